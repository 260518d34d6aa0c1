# JAX's releases on PyPI. docs/catalog.md describes the fields and the sources.

display_name: JAX
example_version: 0.6.2
never_built: [jaxlib]
conda: jax
conda_names: [jax, jaxlib]
planned_names: [jax, jaxlib]
any_minor_cuda: true
breaks_older_users: true

# XLA compiles for the GPU at run time. `archs` are those of the few kernels that come compiled.
# `beside_torch` are the torch releases whose pin of cuDNN it accepts.
shared:
  - &old {cuda: 12.3, sources: pypi, wheel: "jax[cuda12]", archs: 52 60 70 80 90+PTX}
  - &cuda12 {cuda: 12.9, sources: pypi, wheel: "jax[cuda12]", archs: 52 60 70 80 90 100 120+PTX, beside_torch: 2.8-}
  - &cuda13 {cuda: 13.0, sources: pypi, wheel: "jax[cuda13]", archs: 75 80 90 100 120+PTX, beside_torch: 2.9-}
  - &cpu {cuda: cpu, sources: pypi, beside_torch: 1.9-}
  - &arm {platform: linux-aarch64}

releases:
  - patches: {0.4.18: {}, 0.4.19: {}, 0.4.20: {}, 0.4.21: {}, 0.4.22: {}}
    released: 2023-10-07 2023-10-19 2023-11-02 2023-12-04 2023-12-14
    python: 3.9-3.12
    glibc: 2.17
    cxx11_abi: true
    builds: [*cpu]

  - patches: {0.4.23: {}, 0.4.24: {}, 0.4.25: {}}
    released: 2023-12-14 2024-02-07 2024-02-26
    python: 3.9-3.12
    glibc: 2.17
    cxx11_abi: true
    builds: [{<<: *old, needs: {pip: [nvidia-cudnn-cu12<9]}}, *cpu]

  - patches: {0.4.26: {}, 0.4.27: {}, 0.4.28: {}}
    released: 2024-04-03 2024-05-07 2024-05-09
    python: 3.9-3.12
    glibc: 2.17
    cxx11_abi: true
    builds: [{<<: *old, beside_torch: 2.1-2.3}, *cpu]

  - patches: {0.4.29: {}}
    released: 2024-06-10
    python: 3.9-3.12
    glibc: 2.17
    cxx11_abi: true
    builds: [*old, *cpu]

  - patches: {0.4.30: {}}
    released: 2024-06-18
    python: 3.9-3.12
    glibc: 2.17
    cxx11_abi: true
    builds: [{<<: *old, beside_torch: 2.4-}, *cpu]

  - patches: {0.4.31: {}, 0.4.33: {}}
    released: 2024-07-30 2024-09-16
    python: 3.10-3.12
    glibc: 2.17
    cxx11_abi: true
    builds: [{<<: *old, beside_torch: 2.4-}, *cpu]

  - patches: {0.4.34: {}, 0.4.35: {}, 0.4.36: {}, 0.4.37: {}, 0.4.38: {}}
    released: 2024-10-04 2024-10-22 2024-12-05 2024-12-10 2024-12-17
    python: 3.10-3.13
    glibc: 2.17
    cxx11_abi: true
    builds: [{<<: *old, beside_torch: 2.4-}, *cpu]

  - patches: {0.5.0: {}, 0.5.1: {}, 0.5.2: {}, 0.5.3: {}}
    released: 2025-01-17 2025-02-24 2025-03-04 2025-03-19
    python: 3.10-3.13
    glibc: 2.17
    cxx11_abi: true
    builds: [{<<: *old, beside_torch: 2.4-}, *cpu]

  - patches: {0.6.0: {}, 0.6.1: {}, 0.6.2: {}}
    released: 2025-04-17 2025-05-21 2025-06-17
    python: 3.10-3.13
    glibc: 2.17
    cxx11_abi: true
    builds: [*cuda12, {<<: [*cuda12, *arm]}, *cpu, {<<: [*cpu, *arm]}]

  - patches: {0.7.0: {}}
    released: 2025-07-22
    python: 3.11-3.13
    glibc: 2.17
    cxx11_abi: true
    builds: [*cuda12, {<<: [*cuda12, *arm]}, *cpu, {<<: [*cpu, *arm]}]

  - patches: {0.7.1: {}}
    released: 2025-08-20
    python: 3.11-3.14
    glibc: 2.27
    cxx11_abi: true
    builds: [*cuda12, {<<: [*cuda12, *arm]}, *cpu, {<<: [*cpu, *arm]}]

  - patches: {0.7.2: {}, 0.8.0: {}, 0.8.1: {}, 0.8.2: {}, 0.8.3: {}, 0.9.0: {}, 0.9.1: {}, 0.9.2: {}, 0.10.0: {}, 0.10.1: {}, 0.10.2: {}}
    released: 2025-09-16 2025-10-15 2025-11-18 2025-12-18 2026-01-29 2026-01-20 2026-03-02 2026-03-18 2026-04-16 2026-05-20 2026-06-17
    python: 3.11-3.14
    glibc: 2.27
    cxx11_abi: true
    builds: [*cuda12, *cuda13, {<<: [*cuda12, *arm]}, {<<: [*cuda13, *arm]}, *cpu, {<<: [*cpu, *arm]}]

  - patches: {0.11.0: {}}
    released: 2026-07-16
    python: 3.12-3.14
    glibc: 2.27
    cxx11_abi: true
    builds: [*cuda12, *cuda13, {<<: [*cuda12, *arm]}, {<<: [*cuda13, *arm]}, *cpu, {<<: [*cpu, *arm]}]

  - patches: {0.11.1: {}, 0.11.2: {}, 0.12.0: {}, 0.12.1: {}}
    released: 2026-08-17 2026-09-17 2026-10-19 2026-11-18
    python: 3.12-3.15
    glibc: 2.27
    cxx11_abi: true
    builds: [*cuda12, *cuda13, {<<: [*cuda12, *arm]}, {<<: [*cuda13, *arm]}, *cpu, {<<: [*cpu, *arm]}]
