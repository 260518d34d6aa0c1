# What this project asks for. Edit it, then run `provision create`.
version: 1
cuda: cpu
torch: "2.10"
python: "3.11"
# What the environment must run on.
target:
  platform: linux-64
