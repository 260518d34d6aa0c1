# What this project asks for. Edit it, then run `provision create`.
version: 1
cuda: auto
tensorflow: "2.20"
python: "3.11"
# What the environment must run on.
target:
  platform: linux-64
  driver: "570.86.15"
  gpus: ["8.0"]
