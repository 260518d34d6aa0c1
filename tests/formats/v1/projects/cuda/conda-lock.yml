# Written by provision from provision.yml. Commit it; do not edit it.
#   install:  provision create
#   refresh:  provision lock --update
version: 1
metadata:
  content_hash:
    linux-64: f0bb52b045025e7c51e5ccfc174eb0dc6088987a22c96b1cf9bcbbcfde7e640c
  channels:
  - url: bioconda
    used_env_vars: []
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
    linux-64.packages: '25'
    linux-64.inputs: '{"add": ["samtools", "scipy=1.15"], "channels": ["bioconda"], "cuda": "12.8", "name": "gnn", "pip": ["einops>=0.8", "sympy"], "python": "3.11", "target": {"driver": "570.86.15", "glibc": "2.28", "gpus": ["8.0", "8.6"], "platform": "linux-64"}, "torch": "2.10", "version": 1, "with": ["nvcc", "pyg", "pyg-ext"]}'
    linux-64.environment: bd7a9bb1511a
    linux-64.index: 355a45fc9613
package:
- name: cuda-cccl
  version: '12.8'
  manager: conda
  platform: linux-64
  dependencies: {}
  url: https://public.example.org/conda-forge/linux-64/cuda-cccl-12.8-0.tar.bz2
  hash:
    md5: b24761e77bc1867bc72a00a6c36466d8
    sha256: 0f14747366edce49cfe198b36b5f452e1089358d3bb0aee83d047be3116c0e78
  category: main
  optional: false
- name: cuda-cudart-dev
  version: '12.8'
  manager: conda
  platform: linux-64
  dependencies: {}
  url: https://public.example.org/conda-forge/linux-64/cuda-cudart-dev-12.8-0.tar.bz2
  hash:
    md5: 0db4924141d2c52ddb26512f9401f42f
    sha256: 531a5133730b494d59d2ceb7b6a18d9636737a45e330c5ee63bbba1212ef0e18
  category: main
  optional: false
- name: cuda-nvcc-impl
  version: '12.8'
  manager: conda
  platform: linux-64
  dependencies: {}
  url: https://public.example.org/conda-forge/linux-64/cuda-nvcc-impl-12.8-0.tar.bz2
  hash:
    md5: d674a50ea7093215ec4429f396c21545
    sha256: 4aa06b6ae4e23b1c28ae708d3819854330d5004fa5428a15d57858924bcbc620
  category: main
  optional: false
- name: cuda-nvrtc-dev
  version: '12.8'
  manager: conda
  platform: linux-64
  dependencies: {}
  url: https://public.example.org/conda-forge/linux-64/cuda-nvrtc-dev-12.8-0.tar.bz2
  hash:
    md5: 3b48feb7c91e583cc2109349032d3611
    sha256: 24bb92b20718d7255c6e979b4544304c38be98226caeb7834709583e2eb2a046
  category: main
  optional: false
- name: cuda-version
  version: '12.8'
  manager: conda
  platform: linux-64
  dependencies: {}
  url: https://public.example.org/conda-forge/linux-64/cuda-version-12.8-0.tar.bz2
  hash:
    md5: 0f508b654d07e40012dd7ee83c8dab1c
    sha256: 7b231c1a27477666cdbadd3f3304bfb7c31a9b1040d7da6e5bce5abecd3474e6
  category: main
  optional: false
- name: gxx
  version: '12.8'
  manager: conda
  platform: linux-64
  dependencies: {}
  url: https://public.example.org/conda-forge/linux-64/gxx-12.8-0.tar.bz2
  hash:
    md5: 0feba1b5dd45ce167c3ddb8045e19ffa
    sha256: dbc615684c0c046eb65051b9170de912a285f565890e53ca23340a44a0b4045d
  category: main
  optional: false
- name: libcublas-dev
  version: '12.8'
  manager: conda
  platform: linux-64
  dependencies: {}
  url: https://public.example.org/conda-forge/linux-64/libcublas-dev-12.8-0.tar.bz2
  hash:
    md5: cf35ef37e20aabbefee85af30d3e7a4a
    sha256: ecb8a133dc8524ea7f53bad98fe254cfc874a4c4fb639400b30e86dbd126ad8b
  category: main
  optional: false
- name: libcurand-dev
  version: '12.8'
  manager: conda
  platform: linux-64
  dependencies: {}
  url: https://public.example.org/conda-forge/linux-64/libcurand-dev-12.8-0.tar.bz2
  hash:
    md5: 137bb554d552b6dcfd787c1d3750907e
    sha256: 99ba02e8c4e36000e20abd2277085b426220cc5255f90a122f76ca728f70785d
  category: main
  optional: false
- name: libcusolver-dev
  version: '12.8'
  manager: conda
  platform: linux-64
  dependencies: {}
  url: https://public.example.org/conda-forge/linux-64/libcusolver-dev-12.8-0.tar.bz2
  hash:
    md5: 5068b0628b4c5965c0790cbbc5215aab
    sha256: b65f43101329618b28c44238746b09fa79237b98eb07d25cb02698c8a07c1cb6
  category: main
  optional: false
- name: libcusparse-dev
  version: '12.8'
  manager: conda
  platform: linux-64
  dependencies: {}
  url: https://public.example.org/conda-forge/linux-64/libcusparse-dev-12.8-0.tar.bz2
  hash:
    md5: 01119fee834b9b5147325374b90b2151
    sha256: 83d4565fbd08eb8d45edf9c467c9a92b365128f211204d840c3b04e58f4511ff
  category: main
  optional: false
- name: ninja
  version: '12.8'
  manager: conda
  platform: linux-64
  dependencies: {}
  url: https://public.example.org/conda-forge/linux-64/ninja-12.8-0.tar.bz2
  hash:
    md5: e8492f6b8a695a8c46c6f522d76b406b
    sha256: d03fcd75121926b067951c087bdddfffc579e7771e9fc0ed2df6710662a9b9bb
  category: main
  optional: false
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
- name: samtools
  version: '1.21'
  manager: conda
  platform: linux-64
  dependencies: {}
  url: https://public.example.org/bioconda/linux-64/samtools-1.21-0.tar.bz2
  hash:
    md5: 6f85de56b1a991c988e5457accc416b8
    sha256: 4b27e6ddc82275e4d6e33276125635dfa8b4620bfa54788ea1bb4b32c725d6ae
  category: main
  optional: false
- name: scipy
  version: 1.15.0
  manager: conda
  platform: linux-64
  dependencies:
    numpy: ''
    python: ''
  url: https://public.example.org/conda-forge/linux-64/scipy-1.15.0-0.tar.bz2
  hash:
    md5: d8bcee4f07dfd3572af7a700bed76f4c
    sha256: 537dbdb1f5ecad9172bc36af4aed41d14f593f7a88fc312388c0d03f2286ad51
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
- name: pyg-lib
  version: 0.6.0+pt210cu128
  manager: pip
  platform: linux-64
  dependencies: {}
  url: https://pyg.example.org/whl/torch-2.10.0%2Bcu128/pyg_lib-0.6.0%2Bpt210cu128-py3-none-linux_x86_64.whl
  hash:
    sha256: 260258bf0d59f4caf12440261f0475b41a4deb7cd68d7c5ac83549bc71721214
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
- name: torch-geometric
  version: 2.8.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: http://127.0.0.1:35391/files/torch_geometric-2.8.0-py3-none-any.whl
  hash:
    sha256: fbb951b3597358479bdae16a09661541d675ed5b0c148d8dfe82c6f22efd2c50
  category: main
  optional: false
- name: torch-scatter
  version: 2.1.2+pt210cu128
  manager: pip
  platform: linux-64
  dependencies: {}
  url: https://pyg.example.org/whl/torch-2.10.0%2Bcu128/torch_scatter-2.1.2%2Bpt210cu128-py3-none-linux_x86_64.whl
  hash:
    sha256: 69b58d4580f618903975b5a10656fba4cda1dbd451c3a761b46980e8474e14c0
  category: main
  optional: false
- name: torch-sparse
  version: 0.6.18+pt210cu128
  manager: pip
  platform: linux-64
  dependencies: {}
  url: https://pyg.example.org/whl/torch-2.10.0%2Bcu128/torch_sparse-0.6.18%2Bpt210cu128-py3-none-linux_x86_64.whl
  hash:
    sha256: 174dd12cf47d6ecd5686f0f27799e57c7ca458d716e9e78a70b40d80677c7ec6
  category: main
  optional: false
- name: torchaudio
  version: 2.10.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: http://127.0.0.1:35391/files/torchaudio-2.10.0-py3-none-any.whl
  hash:
    sha256: 3ae385dfd1d14dfdda7e5a28ec0752dc3aeb80dfbc281129aec9607ca0ac7278
  category: main
  optional: false
- name: torchvision
  version: 0.25.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: http://127.0.0.1:35391/files/torchvision-0.25.0-py3-none-any.whl
  hash:
    sha256: 7e57b6611067dc22efccaf3ffed0ffed17b1032c0a3cbaf1d51e1990ebb127b2
  category: main
  optional: false
