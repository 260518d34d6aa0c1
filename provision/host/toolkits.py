"""Finds the CUDA toolkits on this machine, and chooses one. A version comes from nvcc, never from a path."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from provision.catalog import load_catalog
from provision.core import BadInput, NextStep, Remedy, Version, next_step, shell_command
from provision.core.processes import output_of
from provision.host.target import GpuModel
from provision.smoke.standalone import node_probe
from provision.smoke.standalone.archs import gpu_fit

HOME_VARIABLES = node_probe.HOME_VARIABLES
SEARCHED = (
    "/usr/local/cuda*",
    "/opt/cuda*",
    "/opt/*/cuda*",
    "/opt/cuda/*",
    "/opt/*/cuda/*",
    "/opt/nvidia/hpc_sdk/*/*/cuda/*",
)
_CUDA_MODULE = re.compile(
    r"(?:.*/)?(?:nvidia[-_])?cuda(?:[-_]?toolkit)?[/_-]?(\d+\.\d+)[^/]*(?:/toolkit(?:/[^/]+)?)?",
    re.IGNORECASE,
)
_CUDA = "[cC][uU][dD][aA]"
_PATTERNS = (f"*{_CUDA}*", f"*{_CUDA}*/*", f"*{_CUDA}*/*/*", f"*/{_CUDA}*/*")


@dataclass(frozen=True)
class Toolkit:
    home: Path
    version: Version


def read_toolkit(home: Path) -> Toolkit | None:
    """None unless the folder holds an nvcc that runs."""
    version = node_probe.nvcc_version(f"{home}/bin/nvcc", output_of)
    return Toolkit(home, Version.parse(version)) if version else None


def find_toolkits(
    environ: Mapping[str, str] = os.environ, searched: Iterable[str] = SEARCHED, outside: Path | None = None
) -> tuple[Toolkit, ...]:
    excluded = os.path.realpath(outside) if outside else ""
    return decode_toolkits(node_probe.read_toolkits(environ, searched, excluded, output_of))


def decode_toolkits(versions: Mapping[str, str]) -> tuple[Toolkit, ...]:
    return tuple(Toolkit(Path(home), Version.parse(version)) for home, version in versions.items())


def compile_targets(cuda: Version, archs: Sequence[str], gpus: Iterable[GpuModel]) -> list[str]:
    """The entries of TORCH_CUDA_ARCH_LIST: a GPU's own architecture if this CUDA can compile for it, or else
    the one of the framework's `archs` that runs on it."""
    entries = []
    for gpu in gpus:
        family = load_catalog().gpus.get(gpu.capability)
        if family and cuda in family.cuda:
            entries.append(str(gpu.capability))
        elif arch := gpu_fit(archs, gpu.numbers).arch:
            kind, _, digits = arch.rstrip("af").partition("_")
            entries.append(f"{digits[:-1]}.{digits[-1]}{'+PTX' if kind == 'compute' else ''}")
    return list(dict.fromkeys(entries))


def choose_toolkit(
    found: Iterable[Toolkit], cuda: Version, archs: Sequence[str], gpus: Iterable[GpuModel]
) -> Toolkit | None:
    """The nearest version that compiles for these GPUs. torch refuses another major version, and only warns
    about another minor one."""
    capabilities = (Version.parse(entry.removesuffix("+PTX")) for entry in compile_targets(cuda, archs, gpus))
    families = list(filter(None, map(load_catalog().gpus.get, capabilities)))
    usable = [
        toolkit
        for toolkit in found
        if toolkit.version.major == cuda.major
        and ":" not in str(toolkit.home)
        and all(toolkit.version in family.cuda for family in families)
    ]
    return min(usable, key=lambda toolkit: abs(toolkit.version.minor - cuda.minor), default=None)


def named_toolkit(home: Path, cuda: Version | None, stack: str, *alternatives: NextStep) -> Toolkit:
    """Validates --cuda-home. `stack` names the build, and is empty if there is none to compare with."""
    toolkit = read_toolkit(home)
    fix = Remedy("To list the toolkits on this machine:", next_step("probe"), *alternatives)
    if toolkit is None or ":" in str(home):
        summary = f"{home} is not a CUDA toolkit: it needs a bin/nvcc that runs, and no colon in its path."
        raise BadInput(summary, code="toolkit-unusable", fix=fix)
    if stack and (cuda is None or toolkit.version.major != cuda.major):
        summary = f"The toolkit at {home} cannot compile for this stack."
        evidence = [f"Its nvcc is CUDA {toolkit.version}.", f"The stack is {stack}."]
        raise BadInput(summary, evidence, code="toolkit-mismatch", fix=fix)
    return toolkit


def how_to_get_a_toolkit(cuda: Version, *, can_download: bool = False) -> Remedy:
    compiler, create = load_catalog().compiler, next_step("create", with_nvcc=True)
    if cuda >= compiler.conda_forge or (cuda in compiler.archive_releases and can_download):
        return Remedy("To put a matching compiler into the environment:", create)
    if modules := {name: version for name, version in cuda_modules().items() if version.major == cuda.major}:
        nearest = min(modules, key=lambda name: abs(modules[name].minor - cuda.minor))
        return Remedy("A module here has one:", shell_command("module", "load", nearest), create)
    channel = f"put `channels: [nvidia/label/cuda-{cuda}.0]` into provision.yml and use --with-nvcc, or "
    return Remedy(
        f"conda-forge has no nvcc for CUDA {cuda.major}. Without root you can "
        f"{channel if cuda >= compiler.nvidia_channel else ''}run NVIDIA's CUDA {cuda} runfile with "
        "`--silent --toolkit --toolkitpath=DIR` and give --cuda-home DIR."
    )


def cuda_modules(environ: Mapping[str, str] = os.environ) -> dict[str, Version]:
    """Lmod's or Tcl's, by the name that `module load` takes: cuda/11.7, devel/cuda/11.7, cuda11.7/toolkit."""
    modules = {}
    for root in map(Path, filter(None, environ.get("MODULEPATH", "").split(os.pathsep))):
        for pattern in _PATTERNS:
            for path in sorted(root.glob(pattern)):
                name = str(path.relative_to(root)).removesuffix(".lua")
                if (found := _CUDA_MODULE.fullmatch(name)) and os.path.isfile(path):
                    modules[name] = Version.parse(found[1])
    return modules
