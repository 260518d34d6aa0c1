# Written by provision (format 1, checksum 0e7cc1b14dff).
# tensorflow 2.20.0 for CUDA 12.5 from PyPI, on Python 3.11.
# To change it, edit provision.yml and run `provision create`.
name: tensorflow-cu125
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      # tensorflow: this version on PyPI is the CUDA 12.5 build.
      - "tensorflow[and-cuda]==2.20.0"
      - numpy
