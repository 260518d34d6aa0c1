# The first GCC release whose libstdc++ has a symbol version; from the libstdc++ manual's ABI page.
first_gcc:
  GLIBCXX: {3.4.19: 4.8, 3.4.20: 4.9, 3.4.21: 5, 3.4.22: 6, 3.4.24: 7.2, 3.4.25: 8, 3.4.26: 9.1, 3.4.28: 9.3,
            3.4.29: 11, 3.4.30: 12, 3.4.31: 13.1, 3.4.32: 13.2, 3.4.33: 14, 3.4.34: 15}
  CXXABI: {1.3.7: 4.8, 1.3.8: 4.9, 1.3.9: 5, 1.3.10: 6, 1.3.11: 7, 1.3.12: 9, 1.3.13: 11, 1.3.14: 13, 1.3.15: 14}

# CUDA's libraries by the start of their names, each with the word for it in the names of NVIDIA's wheels.
cuda_libraries:
  libcublas: cublas
  libcudart: cuda-runtime
  libcudnn: cudnn
  libcudss: cudss
  libcufft: cufft
  libcufile: cufile
  libcupti: cuda-cupti
  libcurand: curand
  libcusolver: cusolver
  libcusparseLt: cusparselt
  libcusparse: cusparse
  libnccl: nccl
  libnpp: npp
  libnvJitLink: nvjitlink
  libnvjpeg: nvjpeg
  libnvrtc: cuda-nvrtc
  libnvshmem: nvshmem
  libnvToolsExt: nvtx

# From CUDA 13 on, only these keep the CUDA version in the name of their wheel.
suffixed_wheels: [cudnn, nccl, cusparselt, nvshmem, cudss]

# The major version of these is CUDA's.
numbered_like_cuda: [cuda-toolkit, cuda-python, cuda-bindings]

# The files that activation exposes to a framework that opens CUDA's libraries by name.
opened_by_name: 'lib(cu(dart|blas|fft|rand|solver|sparse|dnn|pti)|nccl|nv(rtc|JitLink|shmem))[\w-]*\.so\.[\d.]+'

# They come with the driver, so a login node does not have them.
driver_libraries: [libcuda.so, libnvidia-, libnvcuvid.so]

# Each of these modules can start CUDA on its own, and CUDA reads CUDA_VISIBLE_DEVICES only once.
start_cuda: [torch, tensorflow, jax, cupy]

# The system's programs that a user needs.
system_programs: [ssh, git, bash, curl, vim, gdb]

# conda packages that are parts of one build, and so change together.
conda_families:
  - [libstdcxx, libstdcxx-ng, libgcc, libgcc-ng, libgomp, _libgcc_mutex, _openmp_mutex]
  - [numpy, numpy-base]
  - [mkl, mkl-devel, mkl-include, intel-openmp, blas, blas-devel, libblas, libcblas, liblapack, liblapacke]
  - [torchvision, torchvision-extra-decoders]
