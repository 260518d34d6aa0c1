local: [./ops]
cuda: "12.8"
python: "3.11"
without:
  - torchaudio
  - torchvision
target:
  platform: linux-64
version: 1
