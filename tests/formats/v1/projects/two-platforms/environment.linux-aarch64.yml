# Written by provision (format 1, checksum 4c68ec5ca8ec).
# torch 2.14.1 for CUDA 13.0 from PyPI, on Python 3.11.
# To change it, edit provision.yml and run `provision create`.
name: torch-cu130
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      # torch: this version on PyPI is the CUDA 13.0 build.
      - torch==2.14.1
      - numpy
