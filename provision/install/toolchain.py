"""Which CUDA toolkit an environment compiles with, and for which GPUs."""

import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from provision.catalog import Build, Catalog, load_catalog
from provision.core.errors import BadInput
from provision.core.versions import Version
from provision.host.machine import Host
from provision.host.modules import cuda_modules
from provision.host.target import GpuModel
from provision.host.toolkits import Toolkit, read_toolkit
from provision.install.activation import Activation
from provision.plan.compiler import nvcc_origin
from provision.recipe.model import Recipe
from provision.smoke.standalone.archs import cubin_for, ptx_for


def arch_list(build: Build, gpus: Iterable[GpuModel], catalog: Catalog) -> list[str]:
    """A GPU's own architecture where this CUDA can compile for it, else the one that torch serves it with."""
    entries = []
    for gpu in gpus if build.cuda else ():
        family = catalog.gpus.get(gpu.capability)
        if family and build.cuda and build.cuda in family.cuda:
            entries.append(str(gpu.capability))
        elif arch := cubin_for(build.archs, gpu.numbers) or ptx_for(build.archs, gpu.numbers):
            kind, _, digits = arch.rstrip("af").partition("_")
            entries.append(f"{digits[:-1]}.{digits[-1]}{'+PTX' if kind == 'compute' else ''}")
    return list(dict.fromkeys(entries))


def every_arch(build: Build, catalog: Catalog) -> list[str]:
    """For where no GPU is known: torch would otherwise ask the one that a login node lacks."""
    digits = [arch.removeprefix("sm_") for arch in build.archs if re.fullmatch(r"sm_\d+", arch)]
    return arch_list(
        build, (GpuModel(Version.parse(f"{number[:-1]}.{number[-1]}")) for number in digits), catalog
    )


def how_to_get_a_toolkit(build: Build, modules: Mapping[str, Version], catalog: Catalog) -> str:
    """Advice, then a command on each line."""
    cuda = build.cuda
    assert cuda
    if cuda >= catalog.compiler.conda_forge:
        return "To put a matching compiler into the environment:\nprovision create --with-nvcc"
    fitting = [name for name, version in modules.items() if version.major == cuda.major]
    if fitting:
        name = min(fitting, key=lambda name: abs(modules[name].minor - cuda.minor))
        return (
            "A module here has one. Load it, "
            f"then create again with --with-nvcc:\nmodule load {shlex.quote(name)}"
        )
    channel = f"put `channels: [nvidia/label/cuda-{cuda}.0]` into provision.yml and use --with-nvcc, or "
    return (
        f"conda-forge has no nvcc for CUDA {cuda.major}. Without root you can "
        f"{channel if cuda >= catalog.compiler.nvidia_channel else ''}"
        f"run NVIDIA's CUDA {cuda} runfile with `--silent --toolkit --toolkitpath=DIR` and give "
        "--cuda-home DIR."
    )


def named_toolkit(home: Path, build: Build) -> Toolkit:
    toolkit = read_toolkit(home)
    if toolkit is None or ":" in str(home):
        raise BadInput(
            f"{home} is not a CUDA toolkit that can be used: it needs a bin/nvcc that runs, "
            "and no colon in its path.",
            fix="`provision probe` lists the toolkits here. To let provision choose: --cuda-home auto",
        )
    if build.cuda is None or toolkit.version.major != build.cuda.major:
        raise BadInput(
            f"The toolkit at {home} cannot compile for this stack.",
            [f"Its nvcc is CUDA {toolkit.version}.", f"The stack is {build}."],
            retry_with={"--cuda-home": "auto"},
        )
    return toolkit


def matching_toolkit(
    found: Iterable[Toolkit], build: Build, archs: list[str], catalog: Catalog
) -> Toolkit | None:
    """torch refuses another major version, and only warns about another minor one."""
    cuda = build.cuda
    if cuda is None:
        return None
    families = [catalog.gpus.get(Version.parse(arch.removesuffix("+PTX"))) for arch in archs]
    usable = [
        toolkit
        for toolkit in found
        if toolkit.version.major == cuda.major
        and ":" not in str(toolkit.home)
        and all(toolkit.version in family.cuda for family in families if family)
    ]
    return min(usable, key=lambda toolkit: abs(toolkit.version.minor - cuda.minor), default=None)


def activation_for(build: Build, recipe: Recipe, host: Host, home: Path | None) -> Activation:
    """`home` is --cuda-home, which wins over the environment's own nvcc and over any other on the machine."""
    catalog = load_catalog()
    compiles, origin = "nvcc" in recipe.features, nvcc_origin(recipe, build, catalog)
    archs = arch_list(build, recipe.target.gpus or host.target.gpus, catalog)
    own_nvcc = origin in ("conda-forge", "nvidia")
    if home:
        toolkit: Toolkit | None = named_toolkit(home, build)
    else:
        toolkit = None if own_nvcc else matching_toolkit(host.toolkits, build, archs, catalog)
    if origin == "machine" and not toolkit:
        others = ", ".join(f"CUDA {other.version} at {other.home}" for other in host.toolkits)
        raise BadInput(
            f"--with-nvcc needs a CUDA {build.cuda} toolkit on this machine, and none fits.",
            [f"Found: {others or 'none'}."],
            fix=how_to_get_a_toolkit(build, cuda_modules(), catalog),
        )
    return Activation(
        build,
        toolkit,
        (archs or every_arch(build, catalog)) if compiles else archs,
        recipe.variables,
        own_gxx=compiles,
        own_nvcc=own_nvcc,
        workarounds=catalog.workarounds_for(build, max(host.glibc, recipe.target.glibc or host.glibc)),
    )
