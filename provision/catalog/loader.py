"""Reads the catalog's data files."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from provision.catalog.data_files import DATA, from_row, merged, read_data
from provision.catalog.model import Build, Catalog, Source, Span
from provision.core import Version, pip_name


@cache
def load_catalog(folder: Path = DATA) -> Catalog:
    cuda, packages, pyg = (read_data(name, folder) for name in ("cuda", "packages", "pyg"))
    frameworks, builds = {}, []
    for name in sorted(path.stem for path in folder.glob("frameworks/*.yml")):
        data = read_data(f"frameworks/{name}", folder)
        data.pop("shared", None)
        builds += [build for release in data.pop("releases") for build in _builds(name, release)]
        frameworks[name] = {"name": name} | data
    tied = {
        name: {"name": name, "module": name.replace("-", "_")} | row
        for name, row in read_data("tied_packages", folder).items()
    }
    rows = (frameworks | tied).values()
    packages["pypi_names"] |= {pip_name(row["conda"]): row["name"] for row in rows if "conda" in row}
    for version, row in cuda["toolkits"].items():
        row["driver_floor"] = cuda["driver_floors"].get(version.split(".")[0], row["driver"])
        row.setdefault("gxx", row["gcc"])
    tables = packages | {
        "compiler": cuda["compiler"],
        "cuda": cuda["toolkits"],
        "oldest_bare_cuda": cuda["oldest_on_pypi"],
        "gpus": cuda["gpus"],
        "pyg": pyg["releases"],
        "pyg_pages": pyg["pages"],
        "pyg_glibc": pyg["glibc"],
        "frameworks": frameworks,
        "tied": tied,
        "builds": [],
    }
    # There are hundreds of builds, so they take a faster path than `from_row`.
    return replace(
        from_row(Catalog, tables), builds=_with_measurements(builds, read_data("measured", folder))
    )


def _builds(framework: str, release: dict[str, Any]) -> Iterator[Build]:
    days = dict(zip(release["patches"], release["released"].split(), strict=True))
    for own in map(merged, release["builds"]):
        patches = own["only"].split() if "only" in own else release["patches"]
        for patch, cuda, source in product(patches, own["cuda"].split(), own["sources"].split()):
            # conda-forge builds every release the same way, however the wheels of that release were built.
            forge_defaults = {"glibc": "2.17", "cxx11_abi": "true"} if source == Source.CONDA_FORGE else {}
            row: dict[str, Any] = release | forge_defaults | own
            companions = release["patches"][patch] | row.get("instead", {})
            missing = row.get("missing", "").split()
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
                companions={name: version for name, version in companions.items() if name not in missing},
                untagged=frozenset(row.get("untagged", "").split()),
                wheel=row.get("wheel", ""),
                needs=row.get("needs", {}),
                beside_torch=Span.parse(row["beside_torch"]) if "beside_torch" in row else None,
                released=date.fromisoformat(days[patch]),
            )


def _archs(text: str) -> tuple[str, ...]:
    cubins = [f"sm_{word.removesuffix('+PTX')}" for word in text.split()]
    ptx = [f"compute_{word.removesuffix('+PTX')}" for word in text.split() if word.endswith("+PTX")]
    return (*cubins, *ptx)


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


def pypi_name(name: str) -> str:
    """The distribution that a package installs, whichever manager names it."""
    return load_catalog().pypi_names.get(pip_name(name), pip_name(name))
