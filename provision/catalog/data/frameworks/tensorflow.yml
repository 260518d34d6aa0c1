# The last patch of each TensorFlow release. docs/catalog.md describes the fields and the sources.

display_name: TensorFlow
example_version: 2.15
never_built: [tensorflow]
conda: tensorflow
conda_names: [tensorflow-base]
planned_names: [tensorflow, tensorflow-gpu, tensorflow-cpu]
# It opens CUDA's libraries by name at run time, and several releases do not look in their own wheels.
finds_cuda_by_name: true

shared:
  - &kepler 35 50 60 70 75 80+PTX
  - &maxwell 50 60 70 75 80+PTX
  - &maxwell-hopper 50 60 70 80 90+PTX
  - &pascal 60 70 80 89 90+PTX
  - &and-cuda tensorflow[and-cuda]
  - &cpu {cuda: cpu, sources: pypi, wheel: tensorflow-cpu}
  # The nvcc wheel holds ptxas and libdevice, which XLA compiles with.
  - &cuda112 {conda: [cudatoolkit=11.2, cudnn=8.1], pip: [nvidia-cuda-nvcc-cu11]}
  - &cuda118 {conda: [cudatoolkit=11.8], pip: [nvidia-cudnn-cu11==8.6.*, nvidia-cuda-nvcc-cu11]}
  # 2.14's own and-cuda extra asks for a TensorRT that has no wheel for Python 3.11.
  - &cuda118-cudnn87 {conda: [cudatoolkit=11.8], pip: [nvidia-cudnn-cu11==8.7.*, nvidia-cuda-nvcc-cu11]}

releases:
  - patches: {2.7.4: {}}
    released: 2022-09-02
    python: 3.7-3.9
    glibc: 2.17
    cxx11_abi: false
    builds:
      - {cuda: 11.2, sources: pypi, archs: *kepler, needs: *cuda112}
      - *cpu

  - patches: {2.8.4: {}}
    released: 2022-11-16
    python: 3.7-3.10
    glibc: 2.17
    cxx11_abi: false
    builds:
      - {cuda: 11.2, sources: pypi, archs: *kepler, needs: *cuda112}
      - *cpu

  - patches: {2.9.3: {}}
    released: 2022-11-16
    python: 3.7-3.10
    glibc: 2.17
    cxx11_abi: true
    builds:
      - {cuda: 11.2, sources: pypi, archs: *kepler, needs: *cuda112}
      - *cpu

  - patches: {2.10.1: {}}
    released: 2022-11-16
    python: 3.7-3.10
    glibc: 2.17
    cxx11_abi: true
    builds:
      - {cuda: 11.2, sources: pypi, archs: *kepler, needs: *cuda112}
      - *cpu

  - patches: {2.11.1: {}}
    released: 2023-03-20
    python: 3.8-3.10
    glibc: 2.17
    cxx11_abi: true
    builds:
      - {cuda: 11.2, sources: pypi, archs: *kepler, needs: *cuda112}
      - *cpu

  - patches: {2.12.1: {}}
    released: 2023-07-05
    python: 3.8-3.11
    glibc: 2.17
    cxx11_abi: true
    builds:
      - {cuda: 11.8, sources: pypi, archs: *kepler, needs: *cuda118}
      - *cpu

  - patches: {2.13.1: {}}
    released: 2023-09-26
    python: 3.8-3.11
    glibc: 2.17
    cxx11_abi: true
    builds:
      - {cuda: 11.8, sources: pypi, archs: *kepler, needs: *cuda118}
      - *cpu

  - patches: {2.14.1: {}}
    released: 2023-11-14
    python: 3.9-3.11
    glibc: 2.17
    cxx11_abi: true
    builds:
      - {cuda: 11.8, sources: pypi, archs: *kepler, needs: *cuda118-cudnn87}
      - *cpu

  - patches: {2.15.1: {}}
    released: 2024-03-08
    python: 3.9-3.11
    glibc: 2.17
    cxx11_abi: true
    builds:
      - {cuda: 12.2, sources: pypi, archs: *maxwell, wheel: *and-cuda}
      - *cpu

  - patches: {2.16.2: {}}
    released: 2024-06-28
    python: 3.9-3.12
    glibc: 2.17
    cxx11_abi: true
    builds:
      - {cuda: 12.3, sources: pypi, archs: *maxwell-hopper, wheel: *and-cuda}
      - *cpu

  - patches: {2.17.1: {}}
    released: 2024-10-24
    python: 3.9-3.12
    glibc: 2.17
    cxx11_abi: true
    builds:
      - {cuda: 12.3, sources: pypi, archs: *pascal, wheel: *and-cuda}
      - *cpu

  - patches: {2.18.1: {}}
    released: 2025-03-12
    python: 3.9-3.12
    glibc: 2.17
    cxx11_abi: true
    builds:
      - {cuda: 12.5, sources: pypi, archs: *pascal, wheel: *and-cuda}
      - *cpu

  - patches: {2.19.1: {}}
    released: 2025-08-13
    python: 3.9-3.12
    glibc: 2.17
    cxx11_abi: true
    builds:
      - {cuda: 12.5, sources: pypi, archs: *pascal, wheel: *and-cuda}
      - *cpu

  - patches: {2.20.0: {}}
    released: 2025-08-13
    python: 3.9-3.13
    glibc: 2.17
    cxx11_abi: true
    builds:
      - {cuda: 12.5, sources: pypi, archs: *pascal, wheel: *and-cuda}
      - *cpu

  - patches: {2.21.0: {}}
    released: 2026-03-06
    python: 3.10-3.13
    glibc: 2.28
    cxx11_abi: true
    builds:
      - {cuda: 12.5, sources: pypi, archs: *pascal, wheel: *and-cuda}
      - *cpu

  - patches: {2.22.0: {}}
    released: 2026-11-30
    python: 3.10-3.14
    glibc: 2.28
    cxx11_abi: true
    builds:
      - {cuda: 12.5, sources: pypi, archs: *pascal, wheel: *and-cuda}
      - *cpu
