# JAX for the GPU, with NVIDIA's libraries as wheels.
version: 1
# CUDA 12 runs on any driver from 525. With --gpu and --driver, `auto` may take CUDA 13.
cuda: "12"
with: [jax]
