# What a container recipe starts from.

# The first whose glibc is new enough for the lock. None has CUDA: the lock brings its own.
bases:
  "2.36": docker.io/library/debian:12-slim
  "2.41": docker.io/library/debian:13-slim

# It links the lock's conda packages, and does not stay in the container. From conda-forge.
installer:
  file: micromamba-2.9.0-0.tar.bz2
  sha256:
    linux-64: 8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd
    linux-aarch64: e705ffeed90ce0659eb546e4b1e1028c9eaf0bc9cc854867b19ac5ce0ba5852f
