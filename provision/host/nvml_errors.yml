# NVML's error codes: what each means, and what a user without root can do about it.
# A `problem` is also a value in --json, and part of the key of a saved check.
4:
  problem: this user may not open the GPU's device files
  fix: "Ask the scheduler for a GPU, or the administrator for the group that this shows: ls -l /dev/nvidia*"
8:
  problem: a GPU's power cables are not attached
9:
  problem: the driver's library is here, but its kernel module is not loaded
  fix: >-
    On a login node that is normal: use a GPU node. Otherwise remove any stubs folder from LD_LIBRARY_PATH,
    or tell the administrator.
10:
  problem: the driver did not answer in time
  fix: Try again in a minute.
11:
  problem: the kernel gets no interrupts from a GPU
12:
  problem: there is no NVIDIA driver here, as on a login node
  fix: "A container needs --gpus all or --nv. On a cluster, use a GPU node:"
13:
  problem: the driver's library is too old to answer
  fix: Remove any copy of libnvidia-ml.so.1 from LD_LIBRARY_PATH, or ask for a newer driver.
14:
  problem: a GPU's infoROM is corrupted
15:
  problem: a GPU has fallen off the bus and needs a restart
  fix: Use another machine, and ask the administrator to restart this one.
16:
  problem: a GPU must be reset before it works again
  fix: Use another machine, and ask the administrator to restart this one.
17:
  problem: the operating system blocks access to the GPU, as a job's or a container's limits do
  fix: Ask the scheduler for a GPU, or start the container with --gpus all or --nv.
18:
  problem: the driver was updated and the machine has not been restarted since
  fix: Use another machine, and ask the administrator to restart this one.
20:
  problem: the driver's library ran out of memory
  fix: Use a machine or a job with a higher limit; `ulimit -v` shows the current one.
27:
  problem: the driver is not ready yet
  fix: Try again in a minute.
28:
  problem: the driver finds no GPU
  fix: Ask the scheduler for a GPU, or start the container with --gpus all or --nv.
999:
  problem: the driver fails without saying why, as when a running container loses its GPUs
  fix: >-
    In a container, start it again. Otherwise use another machine, and send the administrator the output of:
    nvidia-smi
