"""Decides when a source package must be built again."""

import json
from collections.abc import Mapping

from provision.catalog import load_catalog
from provision.core import files
from provision.install.activation import Activation
from provision.lockfile.model import Lock

# A setup.py can read any variable, and a stale binary is worse than a rebuild. So every variable of the
# recipe counts, except those whose names start like this. Not all of NCCL_*: builds read NCCL_HOME.
_RUN_TIME_VARIABLES = (
    "WANDB_PROJECT", "WANDB_ENTITY", "WANDB_MODE", "WANDB_DIR", "WANDB_NAME", "WANDB_RUN_", "WANDB_CACHE_DIR",
    "MLFLOW_", "COMET_", "NEPTUNE_", "HF_", "TRANSFORMERS_", "TOKENIZERS_PARALLELISM", "HYDRA_FULL_ERROR",
    "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMEXPR_", "MAX_JOBS",
    "NCCL_DEBUG", "NCCL_SOCKET_", "NCCL_IB_", "NCCL_P2P_", "TORCH_NCCL_", "MASTER_ADDR", "MASTER_PORT",
    "TORCH_HOME", "PYTORCH_CUDA_ALLOC_CONF", "CUDA_LAUNCH_BLOCKING", "CUBLAS_WORKSPACE_CONFIG",
    "TF_CPP_MIN_LOG_LEVEL", "TF_FORCE_GPU_ALLOW_GROWTH", "PYTHONUNBUFFERED", "MPLBACKEND",
)  # fmt: skip


def _build_time(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if not name.startswith(_RUN_TIME_VARIABLES)}


def build_keys(lock: Lock, activation: Activation) -> list[str]:
    """Digests of all that a compiled extension depends on. New builds get the first; both are accepted.

    The second is the first release's key, which counted every variable.
    """
    frameworks = (one for one in load_catalog().frameworks.values() if one.compiles_extensions)
    packages = [lock.find(framework.name, framework.conda) for framework in frameworks]
    packages += [lock.find("gxx"), lock.find("cuda-nvcc-impl", "cuda-nvcc")]
    hashes = [package and package.checksum for package in packages]
    toolkit = activation.toolkit and str(activation.toolkit.version)
    facts = [hashes, str(lock.python), lock.build.platform, activation.archs, toolkit]
    return [
        files.digest(json.dumps([*facts, sorted(variables.items())]))[:16]
        for variables in (_build_time(activation.variables), activation.variables)
    ]


def changed_build_variables(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return sorted({name for name, _ in _build_time(before).items() ^ _build_time(now).items()})
