"""The CUDA libraries that are loaded in this process, and the nvcc that it would use."""

from __future__ import annotations

import ctypes
import os
import re
import shutil
from pathlib import Path

from .node_probe import cuda_version, nvcc_version
from .results import Hint, Result


def dotted(numbers: tuple[int, ...]) -> str:
    return ".".join(map(str, numbers))


def numbers(text: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d+", text)[:3])


def loaded(library: str) -> list[str]:
    """The files in this process that are `library`, wheels' renamed copies included."""
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        paths = [line.rstrip("\n").split(None, 5)[-1] for line in maps]
    named = re.compile(rf"{library}(-[0-9a-f]{{8}})?\.so[.\d]*")
    return [path for path in dict.fromkeys(paths) if named.fullmatch(os.path.basename(path))]


def asked_version(path: str, function: str) -> int | None:
    """Calls a library's `int function(int *version)`."""
    version = ctypes.c_int()
    failed = getattr(ctypes.CDLL(path), function)(ctypes.byref(version))
    return None if failed or not version.value else version.value


def runtime_version(path: str) -> tuple[int, ...]:
    """Before CUDA 12 the runtime needs a driver to report its version. Then its header or name is read."""
    code = asked_version(path, "cudaRuntimeGetVersion")
    if code:
        return numbers(cuda_version(code))
    header = Path(path).parent.parent / "include" / "cuda_runtime_api.h"
    found = header.is_file() and re.search(rb"#define CUDART_VERSION\s+(\d+)", header.read_bytes())
    if found:
        return numbers(cuda_version(int(found[1])))
    in_name = numbers(path.rpartition(".so")[2])
    # libcudart.so.11.0 is the name of every 11.x.
    return in_name[:1] if in_name == (11, 0) else in_name[:2]


def nvcc() -> tuple[int, ...] | None:
    """The version of the nvcc that torch would compile with."""
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH")
    program = shutil.which(os.path.join(home, "bin", "nvcc") if home else "nvcc")
    version = program and nvcc_version(program)
    return numbers(version) if version else None


def compared(what: str, compiled: tuple[int, ...], runtime: tuple[int, ...], where: str) -> Result:
    """A newer minor version is compatible. An older one, or another major version, is not."""
    if runtime[0] == compiled[0] and runtime[:2] >= compiled[: min(2, len(runtime))]:
        return Result("pass", where, dotted(compiled), dotted(runtime))
    return Result(
        "fail",
        f"compiled with {what} {dotted(compiled)}, but {dotted(runtime)} is loaded from {where}",
        dotted(compiled),
        dotted(runtime),
        hint=Hint("If that folder is on LD_LIBRARY_PATH, remove it (module unload cuda). Otherwise run:"),
    )
