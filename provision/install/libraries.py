"""The few libraries that activation puts on LD_LIBRARY_PATH, as links in a folder of their own.

All of the environment's lib/ there would break ssh, git and others.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from provision.catalog import Build, load_catalog
from provision.environment.state import OWN_FOLDER
from provision.render.activation import Change

_SYSTEM_LIBRARY_FOLDERS = (
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
)
_CXX_RUNTIME = ("libstdc++.so.6", "libgcc_s.so.1")
_CUDA_LIBRARY = re.compile(
    r"lib(cu(dart|blas|fft|rand|solver|sparse|dnn|pti)|nccl|nv(rtc|JitLink|shmem))[\w-]*\.so\.[\d.]+"
)


def exposed_libraries(prefix: Path, build: Build) -> Iterator[Change]:
    libraries = _newer_cxx_runtime(prefix)
    if build.cuda and load_catalog().frameworks[build.framework].finds_cuda_by_name:
        folders = [prefix / "lib", *sorted(prefix.glob("lib/python3.*/site-packages/nvidia/*/lib"))]
        libraries += [
            path
            for folder in folders
            for path in sorted(folder.iterdir())
            if _CUDA_LIBRARY.fullmatch(path.name)
        ]
        yield from _xla_compiler(prefix)
    folder = prefix / OWN_FOLDER / "lib"
    _link(folder, libraries)
    if libraries:
        yield Change("prepend", "LD_LIBRARY_PATH", folder)


def _newer_cxx_runtime(prefix: Path) -> list[Path]:
    """A wheel can load the system's older libstdc++ first, and a conda package then fails: CXXABI not
    found."""
    from provision.binaries.elf import newest_defined

    ours = newest_defined(prefix / "lib" / _CXX_RUNTIME[0], "GLIBCXX")
    copies = (newest_defined(Path(folder, _CXX_RUNTIME[0]), "GLIBCXX") for folder in _SYSTEM_LIBRARY_FOLDERS)
    system = next(filter(None, copies), None)
    if ours is None or (system and system >= ours):
        return []
    return [prefix / "lib" / name for name in _CXX_RUNTIME if (prefix / "lib" / name).exists()]


def _xla_compiler(prefix: Path) -> Iterator[Change]:
    """XLA compiles at run time, with the ptxas and the libdevice of NVIDIA's nvcc wheel."""
    for home in sorted(
        {path.resolve() for path in prefix.glob("lib/python3.*/site-packages/nvidia/cuda_nvcc")}
    ):
        quoted = re.sub(r'(["\\])', r"\\\1", str(home))
        yield Change("default", "XLA_FLAGS", f'--xla_gpu_cuda_data_dir="{quoted}"')
        yield Change("prepend", "PATH", home / "bin")


def _link(folder: Path, libraries: list[Path]) -> None:
    """Of two with one name, the later wins."""
    wanted = {path.name: os.path.relpath(path.parent.resolve() / path.name, folder) for path in libraries}
    for link in folder.glob("*"):
        if link.is_symlink() and os.readlink(link) != wanted.get(link.name):
            link.unlink()
    for name, target in wanted.items():
        if not os.path.lexists(folder / name):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to(target)
