# Written by provision from provision.yml. Commit it; do not edit it.
#   install:  provision create
#   refresh:  provision lock --update
version: 1
metadata:
  content_hash:
    linux-64: 316d61a595c4c5989442e0909b7b1f04eece1049a11b971ba2b2e5873303a2ee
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
    linux-64.framework: tensorflow
    linux-64.version: 2.20.0
    linux-64.cuda: '12.5'
    linux-64.source: pypi
    linux-64.archs: sm_60 sm_70 sm_80 sm_89 sm_90 compute_90
    linux-64.driver_floor: 525.60.13
    linux-64.glibc: '2.17'
    linux-64.cxx11_abi: 'true'
    linux-64.basis: measured
    linux-64.packages: '4'
    linux-64.inputs: '{"cuda": "auto", "python": "3.11", "target": {"driver": "570.86.15", "gpus": ["8.0"], "platform": "linux-64"}, "tensorflow": "2.20", "version": 1}'
    linux-64.environment: 0e7cc1b14dff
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
- name: tensorflow
  version: 2.20.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: http://127.0.0.1:35391/files/tensorflow-2.20.0-py3-none-any.whl
  hash:
    sha256: ce0f6bc6695786da6f5727852f6deb37dc333c905dba25056f14c15df8c25780
  category: main
  optional: false
