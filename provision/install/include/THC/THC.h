// Stands in for the header that torch 1.11 removed, with the names that old extensions mostly took from it.
#pragma once

#include <ATen/ATen.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>

// torch no longer has a global state, so the macros below drop that argument.
struct THCState;

#define THCudaCheck(result) C10_CUDA_CHECK(result)
#define THCudaMalloc(state, bytes) c10::cuda::CUDACachingAllocator::raw_alloc(bytes)
#define THCudaFree(state, pointer) c10::cuda::CUDACachingAllocator::raw_delete(pointer)
#define THCState_getCurrentStream(state) c10::cuda::getCurrentCUDAStream().stream()
// It used to return that state: THCState *state = at::globalContext().lazyInitCUDA();
#define lazyInitCUDA() hasCUDA() ? (at::globalContext().lazyInitCUDA(), static_cast<THCState *>(nullptr)) : nullptr

#ifndef AT_CHECK
#define AT_CHECK TORCH_CHECK
#endif

template <typename T>
C10_HOST_DEVICE inline T THCCeilDiv(T total, T size) {
  return (total + size - 1) / size;
}
