# In order of preference. The newest come late because research packages take a year or two to follow.
pythons: [3.12, 3.11, 3.10, 3.13, 3.14, 3.9, 3.8, 3.7, 3.15]
# When the common compiled packages had wheels for each Python: about half a year after its release.
python_wheels_from:
  3.7: 2019-01-01
  3.8: 2020-04-01
  3.9: 2021-04-01
  3.10: 2022-04-01
  3.11: 2023-05-01
  3.12: 2024-04-01
  3.13: 2025-04-01
  3.14: 2026-04-01
  3.15: 2027-04-01

# Pairs that install without complaint and then fail. `manager: either` follows the rest of the stack.
pins:
  - name: numpy
    spec: <2
    framework: torch
    versions: -2.2
    manager: either
    reason: torch before 2.3 was compiled against NumPy 1; under NumPy 2, tensor.numpy() raises.
  - name: setuptools
    spec: <70
    framework: torch
    versions: 1.11-2.1
    manager: conda
    reason: this torch's cpp_extension imports pkg_resources.packaging, which setuptools 70 removed.
  - name: setuptools
    spec: <59.6
    framework: torch
    versions: -1.10
    manager: conda
    reason: this torch reads distutils.version without importing it, which fails from setuptools 59.6.
  - name: mkl
    spec: <2024.1
    framework: torch
    versions: -2.1
    sources: conda-forge
    manager: conda
    reason: MKL 2024.1 dropped iJIT_NotifyEvent, without which this torch does not import.
  - name: numpy
    spec: <2
    framework: tensorflow
    versions: -2.11
    manager: either
    reason: this TensorFlow was compiled against NumPy 1, and does not import under NumPy 2.
  - name: numpy
    spec: <2.6
    framework: tensorflow
    versions: 2.22
    manager: either
    reason: this TensorFlow sets an attribute on numpy.issubdtype, which NumPy 2.6 does not allow.
  - name: cudnn
    spec: <9.11
    framework: torch
    versions: 2.4-
    sources: conda-forge
    gpus: -7.2
    manager: conda
    reason: &no-volta cuDNN 9.11 dropped the GPUs before Turing, and this build would take the newest.
  - name: nvidia-cudnn-cu12
    spec: <9.11
    framework: tensorflow
    versions: 2.20-
    gpus: -7.2
    manager: pip
    reason: *no-volta
  - {name: nvidia-cudnn-cu12, spec: <9.11, framework: jax, versions: 0.4.29-, cuda: 12, gpus: -7.2, manager: pip, reason: *no-volta}
  - name: nvidia-cuda-nvcc-cu12
    spec: <12.9
    framework: jax
    versions: -0.5
    cuda: 12
    manager: pip
    reason: this JAX finds ptxas through a module that later wheels do not have.
  - {name: numpy, spec: <2, framework: jax, versions: -0.4.25, manager: either, reason: this JAX was compiled against NumPy 1.}
  - {name: scipy, spec: <1.13, framework: jax, versions: -0.4.23, manager: either, reason: "this JAX imports scipy.linalg.tril, which 1.13 removed."}
  - name: cudnn
    spec: <8.8
    framework: torch
    versions: -1.13
    sources: conda-forge
    gpus: -3.7
    manager: conda
    reason: later cuDNN releases dropped Kepler GPUs.

# Bounds on a framework's own dependencies that its metadata leaves out. Unlike pins, they are not in environment.yml.
limits:
  - {name: typing-extensions, spec: ">=4.1", framework: torch, versions: 2.0-2.1, reason: this torch imports ParamSpec and Self from it.}

# Builds that have kernels for a GPU, and need a library that has none.
dropped_gpus:
  - {framework: torch, versions: 2.4-, gpus: -3.7, reason: "It needs cuDNN 9, which starts at sm_50."}
  - {framework: torch, versions: 2.0-, sources: conda-forge, gpus: -3.7, reason: "It needs cuDNN 8.8 or later; 8.9 starts at sm_50."}

# `trait` is a field of measured.yml.
workarounds:
  - trait: executable_stack
    glibc: 2.41-
    variable: GLIBC_TUNABLES
    value: glibc.rtld.execstack=2
    reason: this build's libraries ask for an executable stack, which glibc 2.41 no longer grants on import.

# A setup.py can read any variable, and a stale binary is worse than a rebuild. So a change to any variable of the
# recipe rebuilds its source packages, unless its name starts like this. Not all of NCCL_*: builds read NCCL_HOME.
run_time_variables: >
  WANDB_PROJECT WANDB_ENTITY WANDB_MODE WANDB_DIR WANDB_NAME WANDB_RUN_ WANDB_CACHE_DIR MLFLOW_ COMET_
  NEPTUNE_ HF_ TRANSFORMERS_ TOKENIZERS_PARALLELISM HYDRA_FULL_ERROR OMP_NUM_THREADS MKL_NUM_THREADS
  OPENBLAS_NUM_THREADS NUMEXPR_ MAX_JOBS NCCL_DEBUG NCCL_SOCKET_ NCCL_IB_ NCCL_P2P_ TORCH_NCCL_ MASTER_ADDR
  MASTER_PORT TORCH_HOME PYTORCH_CUDA_ALLOC_CONF CUDA_LAUNCH_BLOCKING CUBLAS_WORKSPACE_CONFIG
  TF_CPP_MIN_LOG_LEVEL TF_FORCE_GPU_ALLOW_GROWTH PYTHONUNBUFFERED MPLBACKEND

# conda packages whose project on PyPI has another name. Any other is taken to have the same.
# Frameworks and tied packages give their conda names in their own rows.
pypi_names:
  antlr-python-runtime: antlr4-python3-runtime
  brotli-python: brotli
  cython-blis: blis
  dask-core: dask
  docker-py: docker
  faiss: faiss-cpu
  matplotlib-base: matplotlib
  msgpack-python: msgpack
  nbconvert-core: nbconvert
  py-opencv: opencv-python
  py-xgboost: xgboost
  pyarrow-core: pyarrow
  pytables: tables
  python-build: build
  python-duckdb: duckdb
  python-fastjsonschema: fastjsonschema
  python-flatbuffers: flatbuffers
  python-graphviz: graphviz
  python-kaleido: kaleido
  python-lmdb: lmdb
  python-tzdata: tzdata
  python-xxhash: xxhash
  pytorch-geometric: torch-geometric
  ray-core: ray
  redis-py: redis
  seaborn-base: seaborn

# Names that people write for a project, such as metapackages. The importer reads them as that project.
# The solver does not: it must count only the package that really installs a project's files.
aliases:
  ignite: pytorch-ignite
  opencv: opencv-python
  pyg: torch-geometric
  pytorch-cpu: torch
  pytorch-gpu: torch
  ray-air: ray
  ray-all: ray
  ray-data: ray
  ray-default: ray
  ray-rllib: ray
  ray-serve: ray
  ray-train: ray
  ray-tune: ray
  sklearn: scikit-learn
  tensorflow-cpu: tensorflow
  tensorflow-gpu: tensorflow
  tensorflow-macos: tensorflow
  torchvision-cpu: torchvision
