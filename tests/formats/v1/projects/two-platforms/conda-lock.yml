# Written by provision from provision.yml. Commit it; do not edit it.
#   install:  provision create
#   refresh:  provision lock --update
version: 1
metadata:
  content_hash:
    linux-64: b31e09f7a44b87a0bd8043d55ffc2699f05c7401e1a07aae3b5dc736816512cd
    linux-aarch64: ea4450a04a363bf5d6193858e65c60e0791c8127bea4b01f3bab99eeb6419a9f
  channels:
  - url: conda-forge
    used_env_vars: []
  platforms:
  - linux-64
  - linux-aarch64
  sources:
  - environment.yml
  - environment.linux-aarch64.yml
  custom_metadata:
    created_by: provision
    format: '1'
    linux-64.framework: torch
    linux-64.version: 2.10.0
    linux-64.cuda: '12.8'
    linux-64.source: pypi
    linux-64.archs: sm_70 sm_75 sm_80 sm_86 sm_90 sm_100 sm_120
    linux-64.driver_floor: 525.60.13
    linux-64.glibc: '2.28'
    linux-64.cxx11_abi: 'true'
    linux-64.basis: measured
    linux-64.packages: '5'
    linux-64.inputs: '{"cuda": "auto", "python": "3.11", "target": {"gpus": ["7.0"], "platform": "linux-64"}, "version": 1, "without": ["torchaudio", "torchvision"]}'
    linux-64.environment: 68c5dd3b52ab
    linux-64.index: 355a45fc9613
    linux-aarch64.framework: torch
    linux-aarch64.version: 2.14.1
    linux-aarch64.cuda: '13.0'
    linux-aarch64.source: pypi
    linux-aarch64.archs: sm_80 sm_90 sm_100 sm_110 sm_120
    linux-aarch64.driver_floor: '580'
    linux-aarch64.glibc: '2.28'
    linux-aarch64.cxx11_abi: 'true'
    linux-aarch64.basis: measured
    linux-aarch64.packages: '4'
    linux-aarch64.inputs: '{"cuda": "auto", "environment_file": "environment.linux-aarch64.yml", "python": "3.11", "target": {"driver": "580.65.06", "gpus": ["9.0"], "platform": "linux-aarch64"}, "version": 1, "without": ["torchaudio", "torchvision"]}'
    linux-aarch64.environment: 4c68ec5ca8ec
    linux-aarch64.index: 355a45fc9613
package:
- name: pip
  version: '25.0'
  manager: conda
  platform: linux-64
  dependencies:
    python: ''
  url: https://public.example.org/conda-forge/linux-64/pip-25.0-0.tar.bz2
  hash:
    md5: 139c879e23d3b3811b1f5fb08e6e28f2
    sha256: ca367d4bf6d293cd0cfbb79fdcf522eb0c4759ccf4bec2bf7f59ca8b6efc342b
  category: main
  optional: false
- name: python
  version: 3.11.7
  manager: conda
  platform: linux-64
  dependencies: {}
  url: https://public.example.org/conda-forge/linux-64/python-3.11.7-0.tar.bz2
  hash:
    md5: 52ee9f6b7b0f57eba06b9a499efdd53f
    sha256: 5d2cb5bc53b1c3014d0fbc18944647cc412d1257a3002b57707cff70d5257757
  category: main
  optional: false
- name: numpy
  version: 2.2.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: http://127.0.0.1:35391/files/numpy-2.2.0-py3-none-any.whl
  hash:
    sha256: 9d9d4f311dd35d8cf4a3039b90df2a3834c0895e20fb5a29a1f96580b820e6ff
  category: main
  optional: false
- name: sympy
  version: 1.14.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: http://127.0.0.1:35391/files/sympy-1.14.0-py3-none-any.whl
  hash:
    sha256: 0d500e10d6b0b78d09637b5f962c3c2ff118d955a99b17e3a2f9ff3171bada00
  category: main
  optional: false
- name: torch
  version: 2.10.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: http://127.0.0.1:35391/files/torch-2.10.0-py3-none-any.whl
  hash:
    sha256: 331c45b0159d1e5e1313b0cab5e67bd0736067148a2c810597acbb8d741fb17b
  category: main
  optional: false
- name: pip
  version: '25.0'
  manager: conda
  platform: linux-aarch64
  dependencies:
    python: ''
  url: https://public.example.org/conda-forge/linux-aarch64/pip-25.0-0.tar.bz2
  hash:
    md5: 454b84de53ac26c6e122351eaf69372a
    sha256: 3f5674985c0156759c9f7326b474e414332bab7af4631b28f256b0cce7e743d1
  category: main
  optional: false
- name: python
  version: 3.11.7
  manager: conda
  platform: linux-aarch64
  dependencies: {}
  url: https://public.example.org/conda-forge/linux-aarch64/python-3.11.7-0.tar.bz2
  hash:
    md5: e6d6b500c3ce602c08e7a50014d5cf68
    sha256: e57149d16f42b95a83adb2d9168fe839c664012b357a9d138d89a48d92691dbe
  category: main
  optional: false
- name: numpy
  version: 2.2.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: http://127.0.0.1:35391/files/numpy-2.2.0-py3-none-any.whl
  hash:
    sha256: 9d9d4f311dd35d8cf4a3039b90df2a3834c0895e20fb5a29a1f96580b820e6ff
  category: main
  optional: false
- name: torch
  version: 2.14.1
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: http://127.0.0.1:35391/files/torch-2.14.1-py3-none-manylinux_2_28_aarch64.whl
  hash:
    sha256: 3ae207c4def24d700bc28bfc4962c86e7155c0c7d172bb3e17dd29074c79a80d
  category: main
  optional: false
