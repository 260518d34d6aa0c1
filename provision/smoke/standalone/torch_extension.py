"""Builds a small extension as users build theirs, reads the result back, and runs it."""

from __future__ import annotations

import os
import re
import tempfile
from pathlib import Path

import torch

from . import libraries
from .fatbin import read_archs
from .results import SCRIPT, Hint, Result
from .worker import require

_SOURCES = Path(SCRIPT, "extension")


def compile_extension(device: str) -> Result:
    on_cuda = bool(torch.version.cuda)
    nvcc = libraries.nvcc()
    if on_cuda and not nvcc:
        hint = Hint("", options={"with_nvcc": True})
        return Result("fail", "there is no nvcc in CUDA_HOME or on PATH", hint=hint)
    asked = _oldest_and_newest_archs()
    with tempfile.TemporaryDirectory() as folder:
        try:
            _build(folder, on_cuda)
        except RuntimeError as error:
            lines = [line.strip() for line in str(error).splitlines() if re.search(r"error|fatal", line)]
            fix = "Check CUDA_HOME, CC and CXX in the activated environment."
            return Result("fail", (lines[0] if lines else str(error))[-400:], fix=fix)
        archs = read_archs(next(Path(folder).glob("*.so")))
    missing = [arch for arch in asked if on_cuda and arch not in archs]
    require(not missing, f"the extension holds {' '.join(archs) or 'no kernels'}, not {' '.join(missing)}")
    result = torch.ops.provision_check.add_one(torch.arange(4.0, device=device))
    require(result.tolist() == [1, 2, 3, 4], f"the extension computed {result.tolist()}")
    if not on_cuda or not nvcc:
        return Result("pass", "a C++ extension compiles and runs")
    ran = f"runs on {device}" if device != "cpu" else "loads; running its kernel needs a GPU"
    detail = f"an extension with {' '.join(archs)} code compiles and {ran}"
    return Result("pass", detail, torch.version.cuda, libraries.dotted(nvcc))


def _oldest_and_newest_archs() -> list[str]:
    """Each architecture costs seconds, so a long list is reduced to its ends and this machine's GPU."""
    listed = [
        arch for arch in re.split(r"[; ]+", os.environ.get("TORCH_CUDA_ARCH_LIST", "")) if arch[:1].isdigit()
    ]
    if len(listed) > 3:
        here = "{}.{}".format(*torch.cuda.get_device_capability()) if torch.cuda.is_available() else None
        ends, major = (listed[0], listed[-1]), here and here.split(".")[0]
        listed = [arch for arch in listed if arch in ends or arch.split(".")[0] == major]
        os.environ["TORCH_CUDA_ARCH_LIST"] = ";".join(listed)
    return ["sm_" + re.sub(r"\D", "", arch) for arch in listed]


def _build(folder: str, on_cuda: bool) -> None:
    from torch.utils import cpp_extension

    sources = ["operator.cpp", "kernel.cu"] if on_cuda else ["operator.cpp"]
    cpp_extension.load(
        "provision_check",
        [str(_SOURCES / name) for name in sources],
        extra_cflags=["-DWITH_CUDA"] if on_cuda else [],
        build_directory=folder,
        is_python_module=False,
    )
