# torch 1.9 on CUDA 11.1, as many papers of 2021 used it: for GPUs up to the A100 and the RTX 3090.
version: 1
cuda: "11.1"
torch: "1.9"
# conda-forge, which stands in when PyTorch's index cannot be reached, has no torchaudio this old.
without: [torchaudio]
