"""What an installed torch, TensorFlow or JAX was built for, read from its files without importing it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from provision.binaries.gpu_code import supported_archs
from provision.binaries.image import InvalidElf, open_image
from provision.core import Version
from provision.core.text import read_text
from provision.environment.packages import distributions_in, release

_ARCH_FLAGS = re.compile(rb"\0(sm_[0-9]+[af]?(?: (?:sm|compute)_[0-9]+[af]?)+)\0")
_TENSORFLOW_WHEELS = ("tensorflow", "tensorflow-gpu", "tensorflow-cpu", "tf-nightly")


@dataclass(frozen=True)
class InstalledFramework:
    name: str
    folder: Path
    # The version as the framework prints it, like 2.0.1+cu117.
    label: str
    version: Version
    cuda: Version | None
    # True for a ROCm or XPU build.
    is_for_other_gpus: bool
    # The file that records how it was built.
    build_file: Path

    def __str__(self) -> str:
        return f"{self.name} {self.label} ({f'CUDA {self.cuda}' if self.cuda else 'no CUDA'})"

    @cached_property
    def archs(self) -> list[str]:
        """Like ["sm_80", "compute_80"]; empty if unknown. No library is read into memory whole."""
        if self.name == "jax":
            return _jax_archs(self.folder)
        return _torch_archs(self.folder) if self.name == "torch" else _tensorflow_archs(self.build_file)


def find_frameworks(import_path: Sequence[Path]) -> dict[str, InstalledFramework]:
    """By name, torch first. Of each, the copy that Python would import from these site folders."""
    found = (next(filter(None, map(read, import_path)), None) for read in _READERS)
    return {framework.name: framework for framework in found if framework}


def _read_torch(site: Path) -> InstalledFramework | None:
    file = site / "torch/version.py"
    values = dict(re.findall(r"^(\w+)(?::[^=\n]*)? *= *['\"]([^'\"\n]+)", read_text(file), re.MULTILINE))
    label, cuda = values.get("__version__", ""), release(values.get("cuda", ""))
    if not (version := release(label)):
        return None
    other_gpus = "hip" in values or "xpu" in values
    return InstalledFramework("torch", file.parent, label, version, cuda and cuda.series, other_gpus, file)


def _torch_archs(folder: Path) -> list[str]:
    """The list that torch itself reports is a constant in its bindings. Without it, read the kernels."""
    with suppress(OSError, InvalidElf), open_image(folder / "lib/libtorch_python.so") as image:
        if found := _ARCH_FLAGS.search(image.constants(8 * 2**20)):
            return found[1].decode().split()
    for name in ("libtorch_cuda_cu.so", "libtorch_cuda.so"):
        with suppress(OSError, InvalidElf):
            return supported_archs(folder / "lib" / name)
    return []


def _read_tensorflow(site: Path) -> InstalledFramework | None:
    folder = site / "tensorflow"
    file = folder / "python/platform/build_info.py"
    source = read_text(file)
    wheels = (one for one in distributions_in(site) if one.name in _TENSORFLOW_WHEELS) if source else ()
    label = next((wheel.version for wheel in wheels), "")
    if not (version := release(label)):
        return None
    cuda = None
    if re.search(r"is_cuda_build\W+True", source):
        # Some releases have the version only in the header that they were compiled with.
        header = read_text(folder / "include/third_party/gpus/cuda/cuda_config.h")
        found = re.search(r"(?:cuda_version|TF_CUDA_VERSION)\W+(\d+\.\d+)", f"{header}\n{source}")
        if not found or not (cuda := release(found[1])):
            # Better to say nothing than to call it a CPU build.
            return None
    other_gpus = bool(re.search(r"is_rocm_build\W+True", source))
    return InstalledFramework("tensorflow", folder, label, version, cuda, other_gpus, file)


def _tensorflow_archs(build_file: Path) -> list[str]:
    """In TensorFlow's own list, compute_80 stands for both machine code and PTX."""
    listed = re.findall(r"['\"](sm|compute)_(\d+[af]?)['\"]", read_text(build_file))
    ptx = [f"compute_{number}" for kind, number in listed if kind == "compute"]
    return [*dict.fromkeys(f"sm_{number}" for _, number in listed), *ptx]


def _read_jax(site: Path) -> InstalledFramework | None:
    if not (site / "jaxlib").is_dir():
        return None
    installed = {one.name: one for one in distributions_in(site)}
    jax, jaxlib = installed.get("jax"), installed.get("jaxlib")
    if not jax or not jaxlib or not (version := release(jax.version)):
        return None
    # Older releases, and conda-forge's, have CUDA inside jaxlib.
    signs = " ".join([jaxlib.version, *(path.name for path in site.glob("jax_plugins/xla_*"))])
    major = max(re.findall(r"cuda(\d\d)", signs), default="")
    if not major and any(site.glob("jaxlib/cuda/*.so")):
        # Better to say nothing than to call it a CPU build.
        return None
    cuda, other_gpus = Version.parse(major) if major else None, "rocm" in signs or "libtpu" in installed
    return InstalledFramework("jax", site / "jax", jax.version, version, cuda, other_gpus, jaxlib.folder)


def _jax_archs(folder: Path) -> list[str]:
    """XLA compiles most kernels for the GPU that it finds. These few come compiled."""
    for path in (
        *folder.parent.glob("jax_cuda*_plugin/_prng*.so"),
        *folder.parent.glob("jaxlib/cuda/_prng*.so"),
    ):
        with suppress(OSError, InvalidElf):
            return supported_archs(path)
    return []


_READERS = (_read_torch, _read_tensorflow, _read_jax)
