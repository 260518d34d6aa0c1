"""Reads the catalog's data files."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from provision.catalog import model
from provision.catalog.data_files import DATA, convert, read_data
from provision.catalog.model import Build, Catalog, Source, Span
from provision.core.specs import pip_name
from provision.core.versions import Version


@cache
def load_catalog(folder: Path = DATA) -> Catalog:
    cuda, packages, pyg = (read_data(name, folder) for name in ("cuda", "packages", "pyg"))
    frameworks, builds = {}, []
    for name in sorted(path.stem for path in folder.glob("frameworks/*.yml")):
        data = read_data(f"frameworks/{name}", folder)
        data.pop("shared", None)
        builds += [build for release in data.pop("releases") for build in _builds(name, release)]
        frameworks[name] = convert(model.Framework, {"name": name} | data)
    tied = {
        name: convert(model.TiedPackage, {"name": name, "module": name.replace("-", "_")} | row)
        for name, row in read_data("tied_packages", folder).items()
    }
    conda_names = {pip_name(row.conda): name for name, row in (frameworks | tied).items() if row.conda}
    for version, row in cuda["toolkits"].items():
        row["driver_floor"] = cuda["driver_floors"].get(version.split(".")[0], row["driver"])
        row.setdefault("gxx", row["gcc"])
    return Catalog(
        frameworks=frameworks,
        tied=tied,
        builds=_with_measurements(builds, read_data("measured", folder)),
        compiler=convert(model.CompilerPackages, cuda["compiler"]),
        cuda=convert(Mapping[Version, model.CudaRelease], cuda["toolkits"]),
        gpus=convert(Mapping[Version, model.GpuFamily], cuda["gpus"]),
        pythons=convert(tuple[Version, ...], packages["pythons"]),
        pyg=convert(tuple[model.PygRelease, ...], pyg["releases"]),
        pyg_pages=convert(Mapping[Span, frozenset[Version]], pyg["pages"]),
        pins=convert(tuple[model.KnownPin, ...], packages["pins"]),
        dropped_gpus=convert(tuple[model.KnownPin, ...], packages["dropped_gpus"]),
        workarounds=convert(tuple[model.Workaround, ...], packages["workarounds"]),
        pypi_names=packages["pypi_names"] | conda_names,
        aliases=packages["aliases"],
    )


def _builds(framework: str, release: dict[str, Any]) -> Iterator[Build]:
    for own in release["builds"]:
        patches = own["only"].split() if "only" in own else release["patches"]
        for patch, cuda, source in product(patches, own["cuda"].split(), own["sources"].split()):
            # conda-forge builds every release the same way, whatever the wheels of its day did.
            forge_defaults = {"glibc": "2.17", "cxx11_abi": "true"} if source == Source.CONDA_FORGE else {}
            row = release | forge_defaults | own
            companions = release["patches"][patch] | row.get("instead", {})
            yield Build(
                framework=framework,
                version=Version.parse(patch),
                cuda=None if cuda == "cpu" else Version.parse(cuda),
                source=Source(source),
                platform=row.get("platform", "linux-64"),
                pythons=Span.parse(row["python"]),
                glibc=Version.parse(row["glibc"]),
                archs=_archs(row.get("archs", "")),
                cxx11_abi=row["cxx11_abi"] == "true",
                companions={
                    name: v for name, v in companions.items() if name not in row.get("missing", "").split()
                },
                untagged=frozenset(row.get("untagged", "").split()),
                wheel=row.get("wheel", ""),
                needs=row.get("needs", {}),
            )


def _archs(text: str) -> tuple[str, ...]:
    cubins = [f"sm_{word.removesuffix('+PTX')}" for word in text.split()]
    return (
        *cubins,
        *(f"compute_{word.removesuffix('+PTX')}" for word in text.split() if word.endswith("+PTX")),
    )


def _with_measurements(builds: list[Build], measured: dict[str, dict[str, str]]) -> tuple[Build, ...]:
    """The stack flag comes from how a release is linked, so its other patches and variants share it."""

    def release(build: Build) -> tuple[str, Version, bool]:
        return build.framework, build.version.series, build.source == Source.CONDA_FORGE

    flagged = {release(b) for b in builds if measured.get(b.key, {}).get("executable_stack") == "true"}

    def completed(build: Build) -> Build:
        if row := measured.get(build.key):
            archs, cxx11_abi = tuple(row["archs"].split()), row["cxx11_abi"] == "true"
            build = replace(build, archs=archs, cxx11_abi=cxx11_abi, basis="measured")
        return replace(build, executable_stack=True) if flagged and release(build) in flagged else build

    return tuple(map(completed, builds))
