# From NVIDIA's release notes and compatibility guide; the GCC bounds are those of Spack's CUDA rules.

# driver: the one released with the toolkit, which is needed to compile its PTX.
# gcc: the newest major version that its nvcc accepts.
# gxx: the one to install, where that newest one breaks this nvcc: through its standard library (CUDA 11), or in
# torch's copy of pybind11, with "expected template-name" in cast.h (CUDA 12.0 to 12.2).
toolkits:
  10.2: {driver: 440.33, gcc: 8}
  11.0: {driver: 450.51.05, gcc: 9}
  11.1: {driver: 455.23, gcc: 10, gxx: 9}
  11.2: {driver: 460.27.03, gcc: 10, gxx: 9}
  11.3: {driver: 465.19.01, gcc: 10, gxx: 9}
  11.4: {driver: 470.42.01, gcc: 10, gxx: 9}
  11.5: {driver: 495.29.05, gcc: 11, gxx: 9}
  11.6: {driver: 510.39.01, gcc: 11}
  11.7: {driver: 515.43.04, gcc: 11}
  11.8: {driver: 520.61.05, gcc: 11}
  12.0: {driver: 525.60.13, gcc: 12, gxx: 11}
  12.1: {driver: 530.30.02, gcc: 12, gxx: 11}
  12.2: {driver: 535.54.03, gcc: 12, gxx: 11}
  12.3: {driver: 545.23.06, gcc: 12}
  12.4: {driver: 550.54.14, gcc: 12}  # NVIDIA allows 13; conda-forge's nvcc 12.4 does not
  12.5: {driver: 555.42.02, gcc: 13}
  12.6: {driver: 560.28.03, gcc: 13}
  12.8: {driver: 570.26, gcc: 14}
  12.9: {driver: 575.51.03, gcc: 14}
  13.0: {driver: 580.65.06, gcc: 15}
  13.1: {driver: 590.44.01, gcc: 15}
  13.2: {driver: 595.45.04, gcc: 15}
  13.3: {driver: 610.43.02, gcc: 15}

# The first CUDA whose libraries PyPI has as the extras of cuda-toolkit.
oldest_on_pypi: 11.7

# What compiling a torch extension takes from conda, beside g++ and ninja.
compiler:
  # conda-forge has nvcc from this CUDA on. Older ones are in NVIDIA's channel, from `nvidia_channel` on.
  conda_forge: 12.0
  nvidia_channel: 11.3
  nvidia_packages: [cuda-nvcc, cuda-cudart-dev, cuda-cccl, cuda-libraries-dev]
  # NVIDIA's own archives, each with its hash in a list for the release. They give nvcc for CUDA 11.
  archives: https://developer.download.nvidia.com/compute/cuda/redist
  archive_releases: {11.4: 11.4.4, 11.5: 11.5.2, 11.6: 11.6.2, 11.7: 11.7.1, 11.8: 11.8.0}
  archive_parts: [cuda_nvcc, cuda_cudart, cuda_cccl]
  # Only where the lock has no wheel with their headers.
  archive_libraries: [libcublas, libcusparse, libcusolver, libcurand]
  # ATen's headers include those of cuBLAS, cuSPARSE and cuSOLVER, and many extensions that of cuRAND.
  headers: [cuda-cudart-dev, cuda-cccl, cuda-nvrtc-dev, libcublas-dev, libcusparse-dev, libcusolver-dev, libcurand-dev]

# Minor-version compatibility: this driver runs the compiled kernels of any toolkit of the major version.
driver_floors:
  11: 450.80.02
  12: 525.60.13
  13: 580

# By compute capability: the first and last CUDA that can compile for it, and the cards that have it.
gpus:
  3.5: {cuda: 5.0-11.8, names: [K20, K40]}
  3.7: {cuda: 6.5-11.8, names: [K80]}
  5.0: {cuda: 6.0-12.9, names: [M10, GTX 750 Ti]}
  5.2: {cuda: 6.5-12.9, names: [M40, M60, M6000, GTX 970, GTX 980, GTX 980 Ti]}
  6.0: {cuda: 8.0-12.9, names: [P100]}
  6.1: {cuda: 8.0-12.9, names: [P4, P40, P5000, P6000, GTX 1060, GTX 1070, GTX 1080, GTX 1080 Ti, Titan Xp]}
  7.0: {cuda: 9.0-12.9, names: [V100, V100S, Titan V]}
  7.5:
    cuda: 10.0-
    names: [T4, GTX 1650, GTX 1660, RTX 2060, RTX 2070, RTX 2080, RTX 2080 Ti, Titan RTX,
            Quadro RTX 4000, Quadro RTX 5000, Quadro RTX 6000, Quadro RTX 8000]
  8.0: {cuda: 11.0-, names: [A30, A100, A800]}
  8.6:
    cuda: 11.1-
    names: [A2, A10, A10G, A16, A40, A2000, A4000, A4500, A5000, A5500, A6000,
            RTX 3050, RTX 3060, RTX 3070, RTX 3080, RTX 3090]
  8.7: {cuda: 11.4-, names: [Orin]}
  8.9:
    cuda: 11.8-
    names: [L4, L20, L40, L40S, RTX 4060, RTX 4070, RTX 4080, RTX 4090,
            RTX 2000 Ada, RTX 4000 Ada, RTX 4500 Ada, RTX 5000 Ada, RTX 6000 Ada]
  9.0: {cuda: 11.8-, names: [H20, H100, H200, H800, GH200]}
  10.0: {cuda: 12.8-, names: [B100, B200, GB200]}
  10.3: {cuda: 12.9-, names: [B300, GB300]}
  11.0: {cuda: 13.0-, names: [Thor]}
  12.0:
    cuda: 12.8-
    names: [RTX 5050, RTX 5060, RTX 5070, RTX 5080, RTX 5090, RTX PRO 4000, RTX PRO 5000, RTX PRO 6000]
  12.1: {cuda: 12.9-, names: [GB10, DGX Spark]}
