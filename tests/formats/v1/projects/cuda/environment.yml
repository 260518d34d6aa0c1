# Written by provision (format 1, checksum bd7a9bb1511a).
# torch 2.10.0 for CUDA 12.8 from PyPI, on Python 3.11, with PyG's wheels.
# To change it, edit provision.yml and run `provision create`.
name: gnn
channels:
  - bioconda
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  # cuda-nvcc: nvcc without cuda-nvcc's activation scripts, which need bash and replace CFLAGS.
  - cuda-nvcc-impl=12.8
  # cuda-version: keeps the headers at that version.
  - cuda-version=12.8
  - cuda-cudart-dev
  - cuda-cccl
  - cuda-nvrtc-dev
  - libcublas-dev
  - libcusparse-dev
  - libcusolver-dev
  - libcurand-dev
  # gxx: the newest g++ that works with nvcc 12.8.
  - gxx<15
  - ninja
  - numpy
  - scipy=1.15
  - samtools
  - pip:
      - --find-links https://pyg.example.org/whl/torch-2.10.0%2Bcu128.html
      # Where a wheel is missing, pip would otherwise compile, and say nothing.
      - --only-binary pyg-lib,torch-scatter,torch-sparse
      # torch: this version on PyPI is the CUDA 12.8 build.
      - torch==2.10.0
      # torchvision: the release that loads under torch 2.10.0.
      - torchvision==0.25.0
      # torchaudio: the release that loads under torch 2.10.0.
      - torchaudio==2.10.0
      # torch-geometric: the newest PyG that supports torch 2.10.0 on Python 3.11 and has its extensions here.
      - torch-geometric==2.8.*
      # pyg-lib: PyG's wheel for exactly this torch and CUDA.
      - pyg-lib
      # torch-scatter: PyG's wheel for exactly this torch and CUDA.
      - torch-scatter
      # torch-sparse: PyG's wheel for exactly this torch and CUDA.
      - torch-sparse
      - sympy
      - einops>=0.8
