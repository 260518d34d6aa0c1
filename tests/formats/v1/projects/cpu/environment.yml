# Written by provision (format 1, checksum 78b7feb1b2a1).
# torch 2.10.0 for the CPU from conda-forge, on Python 3.11.
# To change it, edit provision.yml and run `provision create`.
name: torch-cpu
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  # torch: without the build string the solver may pick another variant, and say nothing.
  - pytorch=2.10.0=cpu*
  # torchvision: its operators must be built for the same device.
  - torchvision=0.25.*=cpu*
  - torchaudio=2.10.*
  - numpy
