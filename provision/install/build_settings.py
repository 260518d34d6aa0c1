"""The variables of a build from source, and the proof that its result has the kernels that were asked for."""

import os
import re
import shlex
import shutil
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from provision.backends import uv
from provision.binaries.gpu_code import supported_archs
from provision.binaries.image import InvalidElf
from provision.catalog import load_catalog
from provision.catalog.compiler_flags import CompilerFlags
from provision.catalog.package_builds import SourceBuild
from provision.core import Version, files
from provision.environment.variables import activated_variables
from provision.host.limits import compile_jobs
from provision.install import nvcc_for_target
from provision.install.activation import Activation
from provision.sources.metadata import SourceFacts

REMOVED_HEADERS = Path(__file__).with_name("include")
_READS_PYTORCH_NVCC = Version.parse("2.1")
# Nothing can listen on port 0, so a download fails at once.
_NOWHERE = "http://127.0.0.1:0"
_NO_NETWORK = {
    **{
        name: _NOWHERE
        for scheme in ("http", "https", "all")
        for name in (f"{scheme}_proxy", f"{scheme.upper()}_PROXY")
    },
    "no_proxy": "",
    "NO_PROXY": "",
    "GIT_ALLOW_PROTOCOL": "file",
    "PIP_NO_INDEX": "1",
}


def default_variables(activation: Activation, source: SourceBuild, facts: SourceFacts) -> dict[str, str]:
    numbers = activation.arch_numbers
    fields = {
        "arch_numbers": ";".join(numbers),
        "arch_commas": ",".join(numbers),
        # flash-attn knows only the first of each generation.
        "arch_families": ";".join(dict.fromkeys(f"{number[:-1]}0" for number in numbers)),
    }
    only_cuda = (
        facts.builds_unused_copy and activation.build.cuda and "FORCE_CUDA" not in activation.variables
    )
    # Without FORCE_CUDA, a machine with no GPU gets a CPU-only extension and no warning.
    return {
        "FORCE_CUDA" if activation.build.cuda else "FORCE_ONLY_CPU": "1",
        **({"FORCE_ONLY_CUDA": "1"} if only_cuda else {}),
        **{name: value.format(**fields) for name, value in source.variables.items()},
    }


def build_variables(
    prefix: Path, activation: Activation, source: SourceBuild, facts: SourceFacts, *, offline: bool
) -> dict[str, str]:
    """The user's own values win. With `offline`, only a proxy in the recipe lets the build download."""
    variables = default_variables(activation, source, facts) | activated_variables(prefix, uv.environment())
    narrowed = _narrowed_nvcc(activation, source, variables)
    gigabytes = (narrowed and source.gigabytes_per_thread) or source.gigabytes_per_job
    variables |= narrowed | {"MAX_JOBS": variables.get("MAX_JOBS") or str(compile_jobs(gigabytes))}
    if (stubs := prefix / "lib" / "stubs").is_dir():
        # For the linker alone: a login node has no driver's libcuda.
        variables |= appended("LIBRARY_PATH", stubs, variables)
    if activation.own_gxx:
        # For the headers of conda packages. Only some builds give nvcc that folder themselves.
        variables |= appended("CPATH", prefix / "include", variables)
    blocked = {name: value for name, value in _NO_NETWORK.items() if offline}
    return variables | {name: value for name, value in blocked.items() if name not in activation.variables}


def cmake_variables(prefix: Path, scratch: Path) -> dict[str, str]:
    """find_package(Torch) looks for CUDA's headers, and for NVTX, where NVIDIA's installer puts them."""
    headers = next(prefix.glob("targets/*/include"), None)
    variables = {"CUDA_INC_PATH": str(headers.parent)} if headers else {}
    for library in prefix.glob("lib/python*/site-packages/nvidia/nvtx/lib/libnvToolsExt.so.1"):
        link = scratch / "libraries" / library.stem
        if not link.exists():
            link.parent.mkdir()
            link.symlink_to(library)
        variables["CMAKE_LIBRARY_PATH"] = str(link.parent)
    return variables


def ninja_variables(facts: SourceFacts, variables: Mapping[str, str], scratch: Path) -> dict[str, str]:
    """PyG's extensions turn ninja off, and so compile one file at a time whatever MAX_JOBS says."""
    if facts.name not in load_catalog().pyg_extensions or not shutil.which("ninja", path=variables["PATH"]):
        return {}
    files.write(scratch / "ninja.cfg", "[build_ext]\nuse_ninja = 1\n")
    return {"DIST_EXTRA_CONFIG": str(scratch / "ninja.cfg")}


def _narrowed_nvcc(
    activation: Activation, source: SourceBuild, variables: Mapping[str, str]
) -> dict[str, str]:
    """A recipe that gives the package a list of its own, as in FLASH_ATTN_CUDA_ARCHS, wants all of that."""
    archs = variables.get("TORCH_CUDA_ARCH_LIST", "").replace(";", " ").split()
    are_numbers = archs and all(re.fullmatch(r"\d+\.\d[af]?(\+PTX)?", one) for one in archs)
    has_own_list = any(
        name in activation.variables for name, own in source.variables.items() if "{arch" in own
    )
    is_open = activation.build.version >= _READS_PYTORCH_NVCC and "PYTORCH_NVCC" not in variables
    applies = are_numbers and is_open and "CUDA_HOME" in variables and not has_own_list
    return {"PYTORCH_NVCC": nvcc_for_target.command(archs)} if applies else {}


def appended(name: str, folder: Path, variables: Mapping[str, str]) -> dict[str, str]:
    return {name: os.pathsep.join(filter(None, [variables.get(name), str(folder)]))}


def with_flags(added: Sequence[CompilerFlags], variables: Mapping[str, str], scratch: Path) -> dict[str, str]:
    """They come after those of the setup.py, so that the last -std wins."""
    # torch tells the kind of compiler by the file's name.
    wrapper, flags = scratch / "compiler" / "g++", [one.flags for one in added]
    compiler = shlex.join((variables.get("CXX") or "c++").split())
    files.write(wrapper, f'#!/bin/sh\nexec {compiler} "$@" {" ".join(flags)}\n', executable=True)
    for_nvcc = [variables.get("NVCC_APPEND_FLAGS"), *flags, *(one.nvcc for one in added)]
    return {"CXX": str(wrapper), "NVCC_APPEND_FLAGS": " ".join(filter(None, for_nvcc))}


def archs_in(wheel: Path) -> Sequence[str] | None:
    """The GPU code in a wheel's compiled files. None if it has no such files."""
    archs: list[str] | None = None
    with zipfile.ZipFile(wheel) as archive, tempfile.TemporaryDirectory(dir=wheel.parent) as folder:
        for name in (name for name in archive.namelist() if name.endswith(".so") or ".so." in name):
            path, archs = archive.extract(name, folder), archs or []
            with suppress(InvalidElf):
                archs += supported_archs(path)
            os.unlink(path)
    return archs
