"""Which CUDA toolkit an environment compiles with, and for which GPUs."""

import re
from pathlib import Path

from provision.catalog import Build, load_catalog
from provision.core import BadInput, retry_with
from provision.host import toolkits
from provision.host.machine import Host
from provision.host.target import parse_gpu
from provision.install.activation import Activation
from provision.plan.compiler import nvcc_origin
from provision.recipe.model import Recipe


def activation_for(
    build: Build, recipe: Recipe, host: Host, home: Path | None, *, archives: bool = False
) -> Activation:
    """`home` is --cuda-home, which wins over any other nvcc. `archives` says that the lock has NVIDIA's."""
    catalog, cuda, gpus = load_catalog(), build.cuda, recipe.target.gpus or host.target.gpus
    compiles, origin = "nvcc" in recipe.features, nvcc_origin(recipe, build, catalog, use_archives=archives)
    own_nvcc = origin not in (None, "machine")
    toolkit = None
    if home:
        toolkit = toolkits.named_toolkit(home, cuda, str(build), retry_with(cuda_home="auto"))
    elif cuda and not own_nvcc:
        toolkit = toolkits.choose_toolkit(host.toolkits, cuda, build.archs, gpus)
    if cuda and origin == "machine" and not toolkit:
        others = ", ".join(f"CUDA {other.version} at {other.home}" for other in host.toolkits)
        summary = f"--with-nvcc needs a CUDA {cuda} toolkit on this machine, and none fits."
        evidence = [f"Found: {others or 'none'}."]
        raise BadInput(summary, evidence, code="toolkit-not-found", fix=toolkits.how_to_get_a_toolkit(cuda))
    archs = toolkits.compile_targets(cuda, build.archs, gpus) if cuda else []
    if cuda and compiles and not archs:
        # Without a list, torch asks the machine's GPU, and a login node has none.
        supported = (parse_gpu(arch) for arch in build.archs if re.fullmatch(r"sm_\d+", arch))
        archs = toolkits.compile_targets(cuda, build.archs, supported)
    return Activation(
        build,
        toolkit,
        archs,
        recipe.variables,
        own_gxx=compiles,
        own_nvcc=own_nvcc,
        from_archives=origin == "archives" and not toolkit,
        workarounds=catalog.workarounds_for(build, max(host.glibc, recipe.target.glibc or host.glibc)),
    )
