# PyTorch Geometric on CUDA 11.7: torch 2.0.1, for GPUs from the K80 to the A100 and the RTX 3090.
version: 1
cuda: "11.7"
with: [pyg]
