name: gnn
channels: [bioconda]
variables:
  WANDB_MODE: offline
cuda: "12.8"
torch: "2.10"
python: "3.11"
with:
  - nvcc
  - pyg
  - pyg-ext
add:
  - scipy=1.15
  - samtools
pip:
  - sympy
  - einops>=0.8
target:
  platform: linux-64
  driver: "570.86.15"
  gpus:
    - "8.0"
    - "8.6"
  glibc: "2.28"
version: 1
