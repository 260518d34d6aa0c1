# Written by provision from provision.yml. Commit it; do not edit it.
#   install:  provision create
#   refresh:  provision lock --update
version: 1
metadata:
  content_hash:
    linux-64: 6e7713be73d482104feca63663e37a48c421d82e51e6a373ed48f93353e35e9a
  channels:
  - url: conda-forge
    used_env_vars: []
  platforms:
  - linux-64
  sources:
  - environment.yml
  custom_metadata:
    created_by: provision
    format: '1'
    linux-64.framework: torch
    linux-64.version: 2.10.0
    linux-64.cuda: cpu
    linux-64.source: conda-forge
    linux-64.archs: ''
    linux-64.driver_floor: ''
    linux-64.glibc: '2.17'
    linux-64.cxx11_abi: 'true'
    linux-64.basis: documented
    linux-64.packages: '6'
    linux-64.inputs: '{"cuda": "cpu", "python": "3.11", "target": {"platform": "linux-64"}, "torch": "2.10", "version": 1}'
    linux-64.environment: 78b7feb1b2a1
    linux-64.index: 355a45fc9613
package:
- name: numpy
  version: 2.2.0
  manager: conda
  platform: linux-64
  dependencies:
    python: ''
  url: https://public.example.org/conda-forge/linux-64/numpy-2.2.0-0.tar.bz2
  hash:
    md5: f90579f709e84fe07a649df55184b37a
    sha256: 7980951277a5235e899cce14abed21c7986c6e06cb7fecf20d72e8a541270670
  category: main
  optional: false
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
- name: pytorch
  version: 2.10.0
  manager: conda
  platform: linux-64
  dependencies:
    python: ''
  url: https://public.example.org/conda-forge/linux-64/pytorch-2.10.0-cpu_0.tar.bz2
  hash:
    md5: 13629eaeb6e7033565532228bb9f8f69
    sha256: 93240e9206df6b73f8137e95413fdde8cbf6d190f7a07f71e8a02b0ad3e1037a
  category: main
  optional: false
- name: torchaudio
  version: 2.10.0
  manager: conda
  platform: linux-64
  dependencies:
    python: ''
  url: https://public.example.org/conda-forge/linux-64/torchaudio-2.10.0-cpu_0.tar.bz2
  hash:
    md5: 20967a7bf632b792a40ee81e642b59ee
    sha256: b01d59e5fee61795fd34e56d5c175cfd085ea8dfbbcdb853c97767b8d26c9db6
  category: main
  optional: false
- name: torchvision
  version: 0.25.0
  manager: conda
  platform: linux-64
  dependencies:
    python: ''
  url: https://public.example.org/conda-forge/linux-64/torchvision-0.25.0-cpu_0.tar.bz2
  hash:
    md5: 9a487077fc4f25d865471912e0edc204
    sha256: 1a570ec35be013091ff3f68dc6337e1fb3e6caddd367f72ee9aaf67c7936d829
  category: main
  optional: false
