"""What an installed torch was built for, read from its files."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from provision.binaries.gpu_code import supported_archs
from provision.binaries.image import Malformed, open_image
from provision.core.text import read_text
from provision.core.versions import Version
from provision.environment.packages import release

_ARCH_FLAGS = re.compile(rb"\0(sm_[0-9]+[af]?(?: (?:sm|compute)_[0-9]+[af]?)+)\0")


@dataclass(frozen=True)
class TorchBuild:
    folder: Path
    # As torch prints it, like 2.0.1+cu117.
    label: str
    version: Version
    cuda: Version | None
    is_for_other_gpus: bool

    def __str__(self) -> str:
        return f"torch {self.label} ({f'CUDA {self.cuda}' if self.cuda else 'no CUDA'})"

    @cached_property
    def archs(self) -> list[str]:
        """The list that torch itself reports is a constant in its bindings; else the kernels tell."""
        with suppress(OSError, Malformed), open_image(self.folder / "lib/libtorch_python.so") as image:
            constants = image.constants(8 * 2**20)
            if found := _ARCH_FLAGS.search(constants):
                return found[1].decode().split()
        for name in ("libtorch_cuda_cu.so", "libtorch_cuda.so"):
            with suppress(OSError, Malformed):
                return supported_archs(self.folder / "lib" / name)
        return []

    @cached_property
    def preloaded(self) -> list[str]:
        """Newer releases load NVIDIA's wheels by path, in this order, before the loader can search."""
        source = read_text(self.folder / "__init__.py")
        always = re.search(r"^ +_preload_cuda_deps\(\)", source, re.MULTILINE)
        return re.findall(r"\"(lib[\w-]+\.so\.)\*", source) if always else []


def find_torch(import_path: Iterable[Path]) -> TorchBuild | None:
    for folder in (path / "torch" for path in import_path):
        source = read_text(folder / "version.py")
        values = dict(re.findall(r"^(\w+)(?::[^=\n]*)? *= *['\"]([^'\"\n]+)", source, re.MULTILINE))
        if version := release(values.get("__version__", "")):
            cuda = release(values.get("cuda", ""))
            other = "hip" in values or "xpu" in values
            return TorchBuild(folder, values["__version__"], version, cuda and cuda.series, other)
    return None
