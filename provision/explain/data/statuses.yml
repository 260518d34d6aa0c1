# The status codes of NVIDIA's libraries, grouped by what they mean. A rule takes a group with `statuses`.
# Where `cuda` has two numbers, the smaller is from before CUDA 10.1.

out-of-memory:
  - {cuda: 2, names: cudaErrorMemoryAllocation CUDA_ERROR_OUT_OF_MEMORY, said: out of memory}
  - names: CU(?:BLAS|DNN|SOLVER|SPARSE|TENSOR)_STATUS_ALLOC_FAILED CUFFT_ALLOC_FAILED CURAND_STATUS_ALLOCATION_FAILED
  - names: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED OPTIX_ERROR_DEVICE_OUT_OF_MEMORY

stub:
  - {cuda: 34, names: cudaErrorStubLibrary CUDA_ERROR_STUB_LIBRARY, text: CUDA driver is a stub library}

old-driver:
  - {cuda: 35, names: cudaErrorInsufficientDriver CUDA_ERROR_INSUFFICIENT_DRIVER, text: driver version is insufficient}
  - {cuda: 36, names: cudaErrorCallRequiresNewerDriver, text: API call is not supported in the installed CUDA driver}
  - names: CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER

no-device:
  - {cuda: 100 38, names: cudaErrorNoDevice CUDA_ERROR_NO_DEVICE, text: "no CUDA-capable device is (?:detected|available)"}

invalid-device:
  - {cuda: 101, names: cudaErrorInvalidDevice CUDA_ERROR_INVALID_DEVICE, text: invalid device ordinal}

no-kernel:
  - {cuda: 209 48, names: cudaErrorNoKernelImageForDevice CUDA_ERROR_NO_BINARY_FOR_GPU, text: no kernel image is available}
  - {cuda: 98, names: cudaErrorInvalidDeviceFunction, text: invalid device function}
  - {said: no binary for GPU}
  - names: CU(?:BLAS|DNN|SOLVER|SPARSE|RAND)_STATUS_(?:NOT_SUPPORTED_)?ARCH_MISMATCH

invalid-image:
  - {cuda: 200, names: cudaErrorInvalidKernelImage CUDA_ERROR_INVALID_IMAGE, text: device kernel image is invalid}

invalid-ptx:
  - {cuda: 218, names: cudaErrorInvalidPtx CUDA_ERROR_INVALID_PTX, text: "(?:a )?PTX JIT compilation failed"}

newer-ptx:
  - cuda: 222
    names: cudaErrorUnsupportedPtxVersion CUDA_ERROR_UNSUPPORTED_PTX_VERSION
    text: (?:the )?(?:provided )?PTX was compiled with an unsupported toolchain

assertion:
  - {cuda: 710 59, names: cudaErrorAssert CUDA_ERROR_ASSERT, text: "device[- ]side assert(?:ion)? (?:was )?triggered"}

not-ready:
  - {cuda: 802, names: cudaErrorSystemNotReady CUDA_ERROR_SYSTEM_NOT_READY, text: system not yet initialized}

driver-mismatch:
  - cuda: 803
    names: cudaErrorSystemDriverMismatch CUDA_ERROR_SYSTEM_DRIVER_MISMATCH
    text: (?:system has )?unsupported display driver / cuda driver combination
  - {nvml: 18, names: "(?:NVML_?)?ERROR_Lib_?RM_?Version_?Mismatch", text: "(?:Driver/library|NVML/RM) version mismatch"}

forward-compat:
  - cuda: 804
    names: cudaErrorCompatNotSupportedOnDevice CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE
    text: forward compatibility was attempted

unknown:
  - {cuda: 999 30, names: cudaErrorUnknown CUDA_ERROR_UNKNOWN, said: "unknown error(?! (?:code )?\\(?-?(?!999|30\\b)\\d)"}
  - {nvml: 15, names: "NVML_?ERROR_GPU_?IS_?LOST", text: GPU is lost}

no-driver:
  - {nvml: 9, names: "(?:NVML_?)?ERROR_Driver_?Not_?Loaded", text: "(?:NVML|NVIDIA)~driver (?:is )?not loaded"}
  - {nvml: 12, names: "NVML_?ERROR_Library_?Not_?Found", text: NVML Shared Library Not Found}
  - {text: "NVML~ERROR_LIBRARY_NOT_FOUND"}

cudnn-version:
  - names: CUDNN_STATUS_(?:SUBLIBRARY_)?VERSION_MISMATCH

library-missing:
  - names: CUDNN_STATUS_(?:SUBLIBRARY_LOADING_FAILED|(?:NOT_SUPPORTED_)?RUNTIME_PREREQUISITE_MISSING|NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE)

nccl-system:
  - {names: ncclSystemError NCCL_ERROR_SYSTEM_ERROR, text: unhandled system error}
