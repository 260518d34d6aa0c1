# Written by provision from provision.yml. Commit it; do not edit it.
#   install:  provision create
#   refresh:  provision lock --update
version: 1
metadata:
  content_hash:
    linux-64: 2369ca4459e0b6095e7b1142851c76cbcd2bc0514727a040255e84d3dd0bb57f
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
    linux-64.cuda: '12.8'
    linux-64.source: pypi
    linux-64.archs: sm_70 sm_75 sm_80 sm_86 sm_90 sm_100 sm_120
    linux-64.driver_floor: 525.60.13
    linux-64.glibc: '2.28'
    linux-64.cxx11_abi: 'true'
    linux-64.basis: measured
    linux-64.packages: '6'
    linux-64.inputs: '{"cuda": "12.8", "local": ["./ops"], "python": "3.11", "target": {"platform": "linux-64"}, "version": 1, "without": ["torchaudio", "torchvision"]}'
    linux-64.environment: 99f8412119db
    linux-64.index: 355a45fc9613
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
- name: einops
  version: 0.8.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: http://127.0.0.1:35391/files/einops-0.8.0-py3-none-any.whl
  hash:
    sha256: 4adf54a1f222c5f31ef3bfd79768e2f7ffb55f666565cf91517c2da71985ebc7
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
