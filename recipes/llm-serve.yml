# Serving language models with vLLM, which chooses the torch.
version: 1
# On a login node, add --gpu and --driver: the driver decides which vLLM can run.
cuda: auto
# Some of its kernels are compiled when they are first used.
with: [nvcc]
pip: [vllm]
