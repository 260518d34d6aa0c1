"""Which PyG goes with a torch, and where its compiled extensions come from."""

from collections.abc import Iterator
from dataclasses import dataclass

from provision.catalog import Build, Catalog, Source, Span
from provision.catalog.model import PygRelease
from provision.core import Version
from provision.host.target import Target
from provision.plan.model import ExtensionRoute, Pin
from provision.recipe.model import Recipe

# PyG works without it, unless a release says that it `needs` it.
_OPTIONAL = "pyg-lib"
# The torch releases whose pages have a pyg-lib from before its driver floor.
_OLD_LIB = Span.parse("-2.11")


@dataclass(frozen=True)
class PygChoice:
    release: PygRelease
    route: ExtensionRoute | None = None
    extensions: tuple[str, ...] = ()


def pyg_choices(
    recipe: Recipe, build: Build, python: Version, catalog: Catalog, target: Target, *, use_index: bool
) -> Iterator[PygChoice]:
    """For each route that is available, the newest release whose extensions it has."""
    releases = [row for row in catalog.pyg if build.version in row.torch and python in row.pythons]
    if build.basis == "assumed" and not releases:
        releases = list(catalog.pyg)
    everything = "pyg-ext" in recipe.features
    if releases and not everything and not releases[0].imports:
        yield PygChoice(releases[0])
        return
    use_index &= not target.glibc or target.glibc >= wheels_glibc(build, catalog)
    for route, key in _routes(recipe, build, catalog, use_index):
        offered = {name for name, row in catalog.pyg_extensions.items() if row.has_route(key, build)}
        if (
            route == "index"
            and driver_limit(_OPTIONAL, build, target, catalog)
            and build.version not in _OLD_LIB
        ):
            offered.discard(_OPTIONAL)
        for release in releases:
            wanted = _wanted(release, recipe) if everything else release.imports
            if (set(wanted) - {_OPTIONAL}) | release.needs <= offered:
                yield PygChoice(release, route, tuple(name for name in wanted if name in offered))
                break


def _wanted(release: PygRelease, recipe: Recipe) -> list[str]:
    """The recipe cannot leave out an extension that something else imports."""
    omitted = recipe.without - {*release.imports, *release.needs}
    if "torch-sparse" not in omitted:
        omitted -= {"torch-scatter"}
    return [name for name in release.uses if name not in omitted]


def wheels_glibc(build: Build, catalog: Catalog) -> Version:
    return next(glibc for torch, glibc in catalog.pyg_glibc.items() if build.version in torch)


def driver_limit(name: str, build: Build, target: Target, catalog: Catalog) -> str:
    """A bound such as <0.7, where later wheels need a newer driver than the target's."""
    floors = catalog.tied[name].driver_floors.items() if build.cuda else ()
    return next((f"<{first}" for first, floor in floors if target.driver and target.driver < floor), "")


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


def pyg_pins(
    choice: PygChoice, build: Build, python: Version, target: Target, catalog: Catalog
) -> Iterator[Pin]:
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
            spec = name + driver_limit(name, build, target, catalog)
            why += " Later ones need a newer driver." if spec != name else ""
            yield Pin(name, "pip", spec, why, prebuilt=True, index=catalog.tied[name].maker_index)
        else:
            yield Pin(name, "pip", name, "compiled against this torch, once; that takes minutes.")
