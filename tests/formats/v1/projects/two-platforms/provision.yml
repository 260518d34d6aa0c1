# What this project asks for. Edit it, then run `provision create`.
version: 1
cuda: auto
python: "3.11"
without:
  - torchaudio
  - torchvision
# What the environment must run on.
target:
  - platform: linux-64
    gpus: ["7.0"]
  - platform: linux-aarch64
    driver: "580.65.06"
    gpus: ["9.0"]
