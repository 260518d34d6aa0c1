"""Locking a `pip freeze`, beside plain uv on the same file and our own solve of its conda packages."""

import subprocess
from pathlib import Path

from measuring import Command, Contender
from peers import BIN, Tool

# With their dependencies, about 130 packages.
_PACKAGES = """torch==2.2.0 torchvision transformers datasets accelerate diffusers lightning tensorboard wandb
scikit-learn matplotlib opencv-python-headless timm einops ipykernel seaborn scikit-image nltk h5py rich"""
_TARGET = ("--python-version=3.11", "--python-platform=x86_64-manylinux_2_28")
# Our lock of a project that has only conda's Python and pip.
_CONDA_ONLY = """channels: [conda-forge]
dependencies: [python=3.11, pip]
"""


def freeze_contenders(root: Path) -> tuple[int, dict[str, Contender]]:
    """Also the number of lines in the freeze."""
    ours, peer = Tool(root / "ours"), Tool(root / "peer")
    compiling: Command = [BIN / "uv", "pip", "compile", "--quiet", "--no-header", "--no-annotate", *_TARGET]
    freeze = subprocess.check_output(
        [*compiling, "--exclude-newer=2024-03-01", "-"],
        input="\n".join(_PACKAGES.split()),
        env=peer.variables,
        text=True,
    )
    for tool in (ours, peer):
        (tool.folder / "requirements.txt").write_text(freeze)
    (peer.folder / "env-templates").mkdir()
    (peer.folder / "env-templates/environment.yml").write_text(_CONDA_ONLY)
    lock: Command = [BIN / "provision", "lock", "--python", "3.11", "--gpu", "A100", "--driver", "550"]
    written = ("provision.yml", "environment.yml", "conda-lock.yml")
    return len(freeze.splitlines()), {
        "provision": ours.contender([*lock, "--from", "requirements.txt"], without=written),
        "uv": peer.contender([*compiling, "requirements.txt"]),
        "conda": peer.contender(lock, without=written),
    }
