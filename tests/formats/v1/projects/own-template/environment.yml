# Written by provision (format 1, checksum afd98d3e2ac5).
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip: [torch==2.10.0, einops]
