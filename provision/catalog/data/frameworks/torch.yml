# Every torch build that the planner may choose. docs/catalog.md describes the fields and the sources.
# Where measured.yml has the same build, its architectures win.

display_name: torch
example_version: 2.0.1
index: pytorch
compiles_extensions: true
never_built: [torch, triton]
conda: pytorch
conda_builds: {cuda: "cuda{major}{minor}*", cpu: "cpu*"}
conda_names: [pytorch, libtorch]
planned_names: [torch, pytorch, pytorch-gpu, pytorch-cpu, pytorch-cuda]

shared:
  cu102: &cu102 37 50 60 70
  cu111: &cu111 37 50 60 70 75 80 86
  cu118: &cu118 37 50 60 70 75 80 86 90
  cu121: &cu121 50 60 70 75 80 86 90
  volta-blackwell: &volta-blackwell 70 75 80 86 90 100 120
  turing-blackwell: &turing-blackwell 75 80 86 90 100 120
  arm126: &arm126 80 90
  arm130: &arm130 80 90 100 110 120
  forge102: &forge102 35 50 60 61 70 75
  forge110: &forge110 35 50 60 61 70 75 80
  forge111: &forge111 35 50 60 61 70 75 80 86
  forge112: &forge112 35 50 60 61 70 75 80 86+PTX
  forge118: &forge118 35 50 60 61 70 75 80 86 89+PTX
  forge120: &forge120 50 60 61 70 75 80 86 89 90+PTX
  forge129: &forge129 50 60 70 75 80 86 90 100 120+PTX
  forge130: &forge130 75 80 86 90 100 110 120+PTX

releases:
  - patches:
      1.9.0: {torchvision: 0.10.0, torchaudio: 0.9.0}
      1.9.1: {torchvision: 0.10.1, torchaudio: 0.9.1}
    released: 2021-06-15 2021-09-20
    python: 3.7-3.9
    glibc: 2.17
    cxx11_abi: false
    builds:
      - {cuda: 10.2, sources: pypi pytorch, archs: *cu102, untagged: torchaudio}
      - {cuda: 11.1, sources: pytorch, archs: *cu111, untagged: torchaudio}
      - {cuda: cpu, sources: pytorch, untagged: torchaudio}
      - {cuda: 10.2, sources: conda-forge, archs: *forge102, missing: torchaudio}
      - {cuda: 11.0, sources: conda-forge, archs: *forge110, missing: torchaudio}
      - {cuda: 11.1 11.2, sources: conda-forge, archs: *forge111, missing: torchaudio}
      - {cuda: cpu, sources: conda-forge, missing: torchaudio}

  - patches:
      1.10.0: {torchvision: 0.11.1, torchaudio: 0.10.0}
      1.10.1: {torchvision: 0.11.2, torchaudio: 0.10.1}
      1.10.2: {torchvision: 0.11.3, torchaudio: 0.10.2}
    released: 2021-10-21 2021-12-15 2022-01-27
    python: 3.7-3.9
    glibc: 2.17
    cxx11_abi: false
    builds:
      - {cuda: 10.2, sources: pypi pytorch, archs: *cu102}
      - {cuda: 11.1 11.3, sources: pytorch, archs: *cu111}
      - {cuda: cpu, sources: pytorch}
      - {cuda: 10.2, sources: conda-forge, archs: *forge102, missing: torchaudio}
      - {cuda: 11.0, sources: conda-forge, archs: *forge110, missing: torchaudio}
      - {cuda: 11.1 11.2, sources: conda-forge, archs: *forge111, missing: torchaudio}
      - {cuda: cpu, sources: conda-forge, missing: torchaudio}

  - patches:
      1.11.0: {torchvision: 0.12.0, torchaudio: 0.11.0}
    released: 2022-03-10
    python: 3.7-3.10
    glibc: 2.17
    cxx11_abi: false
    builds:
      - {cuda: 10.2, sources: pypi pytorch, archs: *cu102}
      - {cuda: 11.3 11.5, sources: pytorch, archs: *cu111}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pypi, platform: linux-aarch64}
      - {cuda: 10.2, sources: conda-forge, archs: *forge102, missing: torchaudio}
      - {cuda: 11.0, sources: conda-forge, archs: *forge110, missing: torchaudio}
      - {cuda: 11.1 11.2, sources: conda-forge, archs: *forge112, missing: torchaudio}
      - {cuda: cpu, sources: conda-forge, missing: torchaudio}

  - patches:
      1.12.0: {torchvision: 0.13.0, torchaudio: 0.12.0}
      1.12.1: {torchvision: 0.13.1, torchaudio: 0.12.1}
    released: 2022-06-28 2022-08-05
    python: 3.7-3.10
    glibc: 2.17
    cxx11_abi: false
    builds:
      - {cuda: 10.2, sources: pypi pytorch, archs: *cu102}
      - {cuda: 11.3 11.6, sources: pytorch, archs: *cu111}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pypi, platform: linux-aarch64}
      - {cuda: 11.2, sources: conda-forge, archs: *forge112, missing: torchaudio}
      - {cuda: cpu, sources: conda-forge, missing: torchaudio}

  - patches:
      1.13.0: {torchvision: 0.14.0, torchaudio: 0.13.0}
      1.13.1: {torchvision: 0.14.1, torchaudio: 0.13.1}
    released: 2022-10-28 2022-12-15
    python: 3.7-3.10
    glibc: 2.17
    cxx11_abi: false
    builds:
      - {cuda: 11.7, sources: pypi pytorch, archs: *cu111}
      - {cuda: 11.6, sources: pytorch, archs: *cu111}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pypi, platform: linux-aarch64}
      - {cuda: 11.2, sources: conda-forge, archs: *forge112, python: 3.8-3.11, missing: torchaudio}
      - {cuda: cpu, sources: conda-forge, python: 3.8-3.11, missing: torchaudio}

  - patches:
      2.0.0: {torchvision: 0.15.1, torchaudio: 2.0.1}
      2.0.1: {torchvision: 0.15.2, torchaudio: 2.0.2}
    released: 2023-03-15 2023-05-08
    python: 3.8-3.11
    glibc: 2.17
    cxx11_abi: false
    builds:
      - {cuda: 11.7, sources: pypi pytorch, archs: *cu111}
      - {cuda: 11.8, sources: pytorch, archs: *cu118}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pypi, platform: linux-aarch64}
      - {cuda: 11.2, sources: conda-forge, archs: *forge112, only: 2.0.0, missing: torchaudio}
      - {cuda: 11.8, sources: conda-forge, archs: *forge118, only: 2.0.0, missing: torchaudio}
      - {cuda: 12.0, sources: conda-forge, archs: *forge120, only: 2.0.0, missing: torchaudio}
      - {cuda: cpu, sources: conda-forge, only: 2.0.0, missing: torchaudio}

  - patches:
      2.1.0: {torchvision: 0.16.0, torchaudio: 2.1.0}
      2.1.1: {torchvision: 0.16.1, torchaudio: 2.1.1}
      2.1.2: {torchvision: 0.16.2, torchaudio: 2.1.2}
    released: 2023-10-04 2023-11-15 2023-12-14
    python: 3.8-3.11
    glibc: 2.17
    cxx11_abi: false
    builds:
      - {cuda: 12.1, sources: pypi pytorch, archs: *cu121}
      - {cuda: 11.8, sources: pytorch, archs: *cu118}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pypi, platform: linux-aarch64}
      - {cuda: 11.8, sources: conda-forge, archs: *forge118, only: 2.1.0 2.1.2, missing: torchaudio}
      - {cuda: 12.0, sources: conda-forge, archs: *forge120, only: 2.1.0 2.1.2, missing: torchaudio}
      - {cuda: cpu, sources: conda-forge, only: 2.1.0 2.1.2, missing: torchaudio}

  - patches:
      2.2.0: {torchvision: 0.17.0, torchaudio: 2.2.0}
      2.2.1: {torchvision: 0.17.1, torchaudio: 2.2.1}
      2.2.2: {torchvision: 0.17.2, torchaudio: 2.2.2}
    released: 2024-01-30 2024-02-22 2024-03-27
    python: 3.8-3.12
    glibc: 2.17
    cxx11_abi: false
    builds:
      - {cuda: 12.1, sources: pypi pytorch, archs: *cu121}
      - {cuda: 11.8, sources: pytorch, archs: *cu118}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pypi, platform: linux-aarch64}

  - patches:
      2.3.0: {torchvision: 0.18.0, torchaudio: 2.3.0}
      2.3.1: {torchvision: 0.18.1, torchaudio: 2.3.1}
    released: 2024-04-24 2024-06-05
    python: 3.8-3.12
    glibc: 2.17
    cxx11_abi: false
    builds:
      - {cuda: 12.1, sources: pypi pytorch, archs: *cu121}
      - {cuda: 11.8, sources: pytorch, archs: *cu118}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pypi, platform: linux-aarch64}
      - {cuda: 11.8, sources: conda-forge, archs: *forge118, missing: torchaudio}
      - {cuda: 12.0, sources: conda-forge, archs: *forge120, missing: torchaudio}
      - {cuda: cpu, sources: conda-forge, missing: torchaudio}

  - patches:
      2.4.0: {torchvision: 0.19.0, torchaudio: 2.4.0}
      2.4.1: {torchvision: 0.19.1, torchaudio: 2.4.1}
    released: 2024-07-24 2024-09-04
    python: 3.8-3.12
    glibc: 2.17
    cxx11_abi: false
    builds:
      - {cuda: 12.1, sources: pypi pytorch, archs: *cu121}
      - {cuda: 11.8, sources: pytorch, archs: *cu118}
      - {cuda: 12.4, sources: pytorch, archs: *cu121}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pypi, platform: linux-aarch64}
      - {cuda: 11.8, sources: conda-forge, archs: *forge118, python: 3.9-3.12, only: 2.4.1}
      - {cuda: 12.0, sources: conda-forge, archs: *forge120, python: 3.9-3.12, only: 2.4.1}
      - {cuda: cpu, sources: conda-forge, python: 3.9-3.12, only: 2.4.1}

  - patches:
      2.5.0: {torchvision: 0.20.0, torchaudio: 2.5.0}
      2.5.1: {torchvision: 0.20.1, torchaudio: 2.5.1}
    released: 2024-10-17 2024-10-29
    python: 3.9-3.12
    glibc: 2.17
    cxx11_abi: false
    builds:
      - {cuda: 12.4, sources: pypi pytorch, archs: *cu121}
      - {cuda: 11.8, sources: pytorch, archs: *cu118}
      - {cuda: 12.1, sources: pytorch, archs: *cu121}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pypi, platform: linux-aarch64}
      - {cuda: 11.8, sources: conda-forge, archs: *forge118, only: 2.5.1}
      - {cuda: 12.0 12.6, sources: conda-forge, archs: *forge120, only: 2.5.1}
      - {cuda: cpu, sources: conda-forge, only: 2.5.1}

  - patches:
      2.6.0: {torchvision: 0.21.0, torchaudio: 2.6.0}
    released: 2025-01-29
    python: 3.9-3.13
    glibc: 2.17
    cxx11_abi: false
    builds:
      - {cuda: 12.4, sources: pypi pytorch, archs: *cu121}
      - {cuda: 11.8, sources: pytorch, archs: *cu118}
      - {cuda: 12.6, sources: pytorch, archs: *cu121, glibc: 2.28, cxx11_abi: true}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pypi, platform: linux-aarch64, glibc: 2.28, cxx11_abi: true}
      - {cuda: 12.6, sources: conda-forge, archs: *forge120}
      - {cuda: cpu, sources: conda-forge}

  - patches:
      2.7.0: {torchvision: 0.22.0, torchaudio: 2.7.0}
      2.7.1: {torchvision: 0.22.1, torchaudio: 2.7.1}
    released: 2025-04-23 2025-06-04
    python: 3.9-3.13
    glibc: 2.28
    cxx11_abi: true
    builds:
      - {cuda: 12.6, sources: pypi pytorch, archs: *cu121}
      - {cuda: 11.8, sources: pytorch, archs: *cu118}
      - {cuda: 12.8, sources: pytorch, archs: 75 80 86 90 100 120+PTX}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pypi, platform: linux-aarch64}
      - {cuda: 12.6, sources: conda-forge, archs: *forge120}
      - {cuda: 12.9, sources: conda-forge, archs: *forge129, only: 2.7.1}
      - {cuda: cpu, sources: conda-forge}

  - patches:
      2.8.0: {torchvision: 0.23.0, torchaudio: 2.8.0}
    released: 2025-08-06
    python: 3.9-3.13
    glibc: 2.28
    cxx11_abi: true
    builds:
      - {cuda: 12.8, sources: pypi pytorch, archs: *volta-blackwell}
      - {cuda: 12.6, sources: pytorch, archs: *cu121}
      - {cuda: 12.9, sources: pytorch, archs: 70 75 80 86 90 100 120+PTX}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pypi, platform: linux-aarch64}
      - {cuda: 12.9, sources: conda-forge, archs: *forge129, python: 3.10-3.13}
      - {cuda: cpu, sources: conda-forge, python: 3.10-3.13}

  - patches:
      2.9.0: {torchvision: 0.24.0, torchaudio: 2.9.0}
      2.9.1: {torchvision: 0.24.1, torchaudio: 2.9.1}
    released: 2025-10-15 2025-11-12
    python: 3.10-3.14
    glibc: 2.28
    cxx11_abi: true
    builds:
      - {cuda: 12.8, sources: pypi pytorch, archs: *volta-blackwell}
      - {cuda: 12.6, sources: pytorch, archs: *cu121}
      - {cuda: 12.9, sources: pytorch, archs: 70 75 80 86 90 100 120+PTX, only: 2.9.1}
      - {cuda: 13.0, sources: pytorch, archs: *turing-blackwell}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pypi, platform: linux-aarch64}
      - {cuda: 12.9, sources: conda-forge, archs: *forge129, python: 3.10-3.13, only: 2.9.1}
      - {cuda: cpu, sources: conda-forge, python: 3.10-3.13, only: 2.9.1}

  - patches:
      2.10.0: {torchvision: 0.25.0, torchaudio: 2.10.0}
    released: 2026-01-21
    python: 3.10-3.14
    glibc: 2.28
    cxx11_abi: true
    builds:
      - {cuda: 12.8, sources: pypi pytorch, archs: *volta-blackwell}
      - {cuda: 12.6, sources: pytorch, archs: *cu121}
      - {cuda: 12.9, sources: pytorch, archs: 70 75 80 86 90 100 120+PTX}
      - {cuda: 13.0, sources: pytorch, archs: *turing-blackwell}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pypi, platform: linux-aarch64}
      - {cuda: 12.6, sources: pytorch, platform: linux-aarch64, archs: *arm126}
      - {cuda: 13.0, sources: pytorch, platform: linux-aarch64, archs: *arm130}
      - {cuda: 12.9, sources: conda-forge, archs: *forge129}
      - {cuda: 13.0, sources: conda-forge, archs: *forge130, glibc: 2.28}
      - {cuda: cpu, sources: conda-forge}

  - patches:
      2.11.0: {torchvision: 0.26.0, torchaudio: 2.11.0}
    released: 2026-03-23
    python: 3.10-3.14
    glibc: 2.28
    cxx11_abi: true
    builds:
      - {cuda: 13.0, sources: pypi pytorch, archs: *turing-blackwell}
      - {cuda: 12.6, sources: pytorch, archs: *cu121}
      - {cuda: 12.8 12.9, sources: pytorch, archs: *turing-blackwell}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pytorch, platform: linux-aarch64}
      - {cuda: 12.6, sources: pytorch, platform: linux-aarch64, archs: *arm126}
      - {cuda: 13.0, sources: pypi pytorch, platform: linux-aarch64, archs: *arm130}
      - {cuda: 12.9, sources: conda-forge, archs: *forge129, missing: torchaudio}
      - {cuda: 13.0, sources: conda-forge, archs: *forge130, glibc: 2.28, missing: torchaudio}

  # From here on torchaudio stays at 2.11, which loads under any later torch of the same CUDA.
  - patches:
      2.12.0: {torchvision: 0.27.0, torchaudio: 2.11.0}
      2.12.1: {torchvision: 0.27.1, torchaudio: 2.11.0}
    released: 2026-05-13 2026-06-17
    python: 3.10-3.14
    glibc: 2.28
    cxx11_abi: true
    builds:
      - {cuda: 13.0, sources: pypi pytorch, archs: *turing-blackwell}
      - {cuda: 12.6, sources: pytorch, archs: *cu121}
      - {cuda: 12.9, sources: pytorch, archs: *turing-blackwell, only: 2.12.1}
      - {cuda: 13.2, sources: pytorch, archs: *turing-blackwell, untagged: torchaudio, instead: {torchaudio: 2.11.1}}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pytorch, platform: linux-aarch64}
      - {cuda: 12.6, sources: pytorch, platform: linux-aarch64, archs: *arm126}
      - {cuda: 13.0, sources: pypi pytorch, platform: linux-aarch64, archs: *arm130}
      - {cuda: 12.9, sources: conda-forge, archs: *forge129, missing: torchaudio}
      - {cuda: 13.0, sources: conda-forge, archs: *forge130, glibc: 2.28, missing: torchaudio}
      - {cuda: cpu, sources: conda-forge, missing: torchaudio}

  - patches:
      2.13.0: {torchvision: 0.28.0, torchaudio: 2.11.0}
    released: 2026-07-08
    python: 3.10-3.14
    glibc: 2.28
    cxx11_abi: true
    builds:
      - {cuda: 13.0, sources: pypi pytorch, archs: *turing-blackwell}
      - {cuda: 12.6, sources: pytorch, archs: *cu121}
      - {cuda: 12.9, sources: pytorch, archs: *turing-blackwell}
      - {cuda: 13.2, sources: pytorch, archs: *turing-blackwell, untagged: torchaudio, instead: {torchaudio: 2.11.1}}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pytorch, platform: linux-aarch64}
      - {cuda: 12.6, sources: pytorch, platform: linux-aarch64, archs: *arm126}
      - {cuda: 13.0, sources: pypi pytorch, platform: linux-aarch64, archs: *arm130}
      - {cuda: 12.9, sources: conda-forge, archs: *forge129, missing: torchaudio}
      - {cuda: 13.0, sources: conda-forge, archs: *forge130, glibc: 2.28, missing: torchaudio}
      - {cuda: cpu, sources: conda-forge, missing: torchaudio}

  - patches:
      2.14.0: {torchvision: 0.29.0, torchaudio: 2.11.0}
      2.14.1: {torchvision: 0.29.1, torchaudio: 2.11.0}
    released: 2026-09-02 2026-09-30
    python: 3.10-3.14
    glibc: 2.28
    cxx11_abi: true
    builds:
      - {cuda: 13.0, sources: pypi pytorch, archs: *turing-blackwell}
      - {cuda: 12.6, sources: pytorch, archs: *cu121}
      - {cuda: 13.2, sources: pytorch, archs: *turing-blackwell, untagged: torchaudio, instead: {torchaudio: 2.11.1}}
      - {cuda: cpu, sources: pytorch}
      - {cuda: cpu, sources: pytorch, platform: linux-aarch64}
      - {cuda: 13.0, sources: pypi pytorch, platform: linux-aarch64, archs: *arm130}
      - {cuda: cpu, sources: conda-forge, only: 2.14.1, missing: torchvision torchaudio}

  - patches:
      2.15.0: {torchvision: 0.29.2, torchaudio: 2.11.1}
    released: 2026-10-28
    python: 3.11-3.15
    glibc: 2.28
    cxx11_abi: true
    builds:
      - {cuda: 13.2, sources: pypi, archs: *turing-blackwell}
      - {cuda: 13.2, sources: pypi, platform: linux-aarch64, archs: *arm130}

  - patches:
      2.16.0: {torchvision: 0.29.2, torchaudio: 2.11.1}
    released: 2026-12-17
    python: 3.11-3.15
    glibc: 2.28
    cxx11_abi: true
    builds:
      - {cuda: 13.2, sources: pypi, archs: *turing-blackwell}
      - {cuda: 13.2, sources: pypi, platform: linux-aarch64, archs: *arm130}
