# Written by provision (format 1, checksum 68c5dd3b52ab).
# torch 2.10.0 for CUDA 12.8 from PyPI, on Python 3.11.
# To change it, edit provision.yml and run `provision create`.
name: torch-cu128
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      # torch: this version on PyPI is the CUDA 12.8 build.
      - torch==2.10.0
      - numpy
