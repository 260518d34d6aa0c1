# What this project asks for. Edit it, then run `provision create`.
version: 1
cuda: "12.8"
python: "3.11"
without:
  - torchaudio
  - torchvision
# What the environment must run on.
target:
  platform: linux-64
