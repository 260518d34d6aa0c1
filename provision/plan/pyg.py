"""Which PyG goes with a torch, and where its compiled extensions come from."""

from collections.abc import Iterator
from dataclasses import dataclass

from provision.catalog import Build, Catalog, Source
from provision.catalog.model import PygRelease
from provision.core import Version
from provision.plan.model import ExtensionRoute, Pin
from provision.recipe.model import Recipe

# PyG works without it, unless a release says that it `needs` it.
_OPTIONAL = "pyg-lib"


@dataclass(frozen=True)
class PygChoice:
    release: PygRelease
    route: ExtensionRoute | None = None
    extensions: tuple[str, ...] = ()


def pyg_choices(
    recipe: Recipe, build: Build, python: Version, catalog: Catalog, *, use_index: bool
) -> Iterator[PygChoice]:
    """For each route that is available, the newest release whose extensions it has."""
    releases = [row for row in catalog.pyg if build.version in row.torch and python in row.pythons]
    if build.basis == "assumed" and not releases:
        releases = list(catalog.pyg)
    everything = "pyg-ext" in recipe.features
    if releases and not everything and not releases[0].imports:
        yield PygChoice(releases[0])
        return
    for route, key in _routes(recipe, build, catalog, use_index):
        offered = {name for name, row in catalog.pyg_extensions.items() if row.has_route(key, build)}
        for release in releases:
            wanted = release.uses if everything else release.imports
            if (set(wanted) - {_OPTIONAL}) | release.needs <= offered:
                yield PygChoice(release, route, tuple(name for name in wanted if name in offered))
                break


def _routes(
    recipe: Recipe, build: Build, catalog: Catalog, use_index: bool
) -> Iterator[tuple[ExtensionRoute, str]]:
    """Each route that is available, as a plan names it and as tied_packages.yml does."""
    if build.source == Source.CONDA_FORGE:
        yield "conda-forge", "conda-forge"
    elif use_index and _has_page(build, catalog):
        yield "index", "pyg"
    if "nvcc" in recipe.features:
        yield "source", "source"


def _has_page(build: Build, catalog: Catalog) -> bool:
    pages = (cudas for torch, cudas in catalog.pyg_pages.items() if build.version in torch)
    return build.platform == "linux-64" and any(build.cuda is None or build.cuda in cudas for cudas in pages)


def pyg_pins(choice: PygChoice, build: Build, python: Version, catalog: Catalog) -> Iterator[Pin]:
    version = choice.release.version
    why = f"the newest PyG that supports torch {build.version} on Python {python}"
    why += " and has its extensions here." if choice.route else "."
    versions = f"=={version}.*" if build.version in choice.release.torch else f">={version}"
    yield Pin("torch-geometric", "pip", f"torch-geometric{versions}", why)
    for name in choice.extensions:
        if choice.route == "conda-forge":
            why = "the lock takes the build for this torch and device."
            yield Pin(name, "conda", catalog.tied[name].conda or name, why)
        elif choice.route == "index":
            why = "PyG's wheel for exactly this torch and CUDA."
            yield Pin(name, "pip", name, why, prebuilt=True, index=catalog.tied[name].maker_index)
        else:
            yield Pin(name, "pip", name, "compiled against this torch, once; that takes minutes.")
