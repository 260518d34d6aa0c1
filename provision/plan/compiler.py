"""The packages of --with-nvcc."""

from collections.abc import Iterator
from typing import Literal

from provision.catalog import Build, Catalog
from provision.plan.model import Pin
from provision.recipe.model import Recipe

NvccOrigin = Literal["conda-forge", "nvidia", "archives", "machine"]


def nvcc_origin(
    recipe: Recipe, build: Build, catalog: Catalog, *, use_archives: bool = False
) -> NvccOrigin | None:
    """None if no nvcc was requested, or the build is for the CPU."""
    if "nvcc" not in recipe.features or build.cuda is None:
        return None
    if build.cuda >= catalog.compiler.conda_forge:
        return "conda-forge"
    has_channel = any("nvidia" in channel.split("/") for channel in recipe.channels)
    if has_channel and build.cuda >= catalog.compiler.nvidia_channel:
        return "nvidia"
    return "archives" if use_archives and build.cuda in catalog.compiler.archive_releases else "machine"


def compiler_pins(recipe: Recipe, build: Build, catalog: Catalog) -> Iterator[Pin]:
    if "nvcc" not in recipe.features:
        return
    origin, cuda = nvcc_origin(recipe, build, catalog), build.cuda
    if origin == "conda-forge":
        why = "nvcc without cuda-nvcc's activation scripts, which need bash and replace CFLAGS."
        yield Pin("cuda-nvcc", "conda", f"cuda-nvcc-impl={cuda}", why)
        yield Pin("cuda-version", "conda", f"cuda-version={cuda}", "keeps the headers at that version.")
        yield from (Pin(name, "conda", name) for name in catalog.compiler.headers)
    elif origin == "nvidia":
        yield from (Pin(name, "conda", f"{name}={cuda}") for name in catalog.compiler.nvidia_packages)
    why = "no newer than this release's own compilers."
    if cuda:
        why = f"the newest g++ that works with nvcc {cuda}."
    yield Pin("gxx", "conda", f"gxx<{_newest_gxx(build, catalog) + 1}", why)
    yield Pin("ninja", "conda", "ninja")


def _newest_gxx(build: Build, catalog: Catalog) -> int:
    own = (other for other in catalog.builds if other.framework == build.framework)
    cudas = (other.cuda for other in own if other.cuda and other.version <= build.version)
    return catalog.cuda_release(build.cuda or max(cudas, default=max(catalog.cuda))).gxx
