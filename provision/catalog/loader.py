"""Reads the catalog's data files."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from provision.catalog.model import (
    Build,
    Catalog,
    CompilerPackages,
    CudaRelease,
    Framework,
    GpuFamily,
    KnownPin,
    PygExtension,
    PygRelease,
    Source,
    Span,
    Workaround,
)
from provision.core.documents import TextLoader
from provision.core.versions import Version

DATA = Path(__file__).parent / "data"


def read_data(name: str) -> Any:
    return yaml.load((DATA / f"{name}.yml").read_bytes(), TextLoader)


@cache
def load_catalog() -> Catalog:
    cuda, packages, pyg = read_data("cuda"), read_data("packages"), read_data("pyg")
    frameworks = {
        path.stem: read_data(f"frameworks/{path.stem}") for path in sorted(DATA.glob("frameworks/*.yml"))
    }
    builds = [
        build
        for name, data in frameworks.items()
        for release in data["releases"]
        for build in _builds(name, release)
    ]
    return Catalog(
        frameworks={
            name: Framework(
                tuple(data["conda_names"]),
                tuple(data["planned_names"]),
                data.get("finds_cuda_by_name") == "true",
            )
            for name, data in frameworks.items()
        },
        builds=_with_measurements(builds, read_data("measured")),
        compiler=CompilerPackages(
            Version.parse(cuda["compiler"]["conda_forge"]),
            Version.parse(cuda["compiler"]["nvidia_channel"]),
            tuple(cuda["compiler"]["headers"]),
        ),
        cuda={
            Version.parse(version): CudaRelease(
                driver=Version.parse(row["driver"]),
                driver_floor=Version.parse(cuda["driver_floors"].get(version.split(".")[0], row["driver"])),
                gcc=int(row["gcc"]),
                gxx=int(row.get("gxx", row["gcc"])),
            )
            for version, row in cuda["toolkits"].items()
        },
        gpus={
            Version.parse(capability): GpuFamily(Span.parse(row["cuda"]), tuple(row["names"]))
            for capability, row in cuda["gpus"].items()
        },
        pythons=tuple(map(Version.parse, packages["pythons"])),
        pyg=tuple(_pyg_release(version, row) for version, row in pyg["releases"].items()),
        pyg_extensions={
            name: PygExtension(
                Span.parse(row["wheels"]),
                Span.parse(row["source"]) if "source" in row else None,
                row.get("conda"),
            )
            for name, row in pyg["extensions"].items()
        },
        pyg_pages={
            Span.parse(torch): frozenset(map(Version.parse, cudas.split()))
            for torch, cudas in pyg["pages"].items()
        },
        pins=tuple(map(_pin, packages["pins"])),
        dropped_gpus=tuple(
            _pin({"name": "", "spec": "", "manager": ""} | row) for row in packages["dropped_gpus"]
        ),
        workarounds=tuple(
            Workaround(**row | {"glibc": Span.parse(row["glibc"])}) for row in packages["workarounds"]
        ),
        pypi_names=packages["pypi_names"],
    )


def _builds(framework: str, release: dict[str, Any]) -> Iterator[Build]:
    for own in release["builds"]:
        patches = own["only"].split() if "only" in own else release["patches"]
        for patch, cuda, source in product(patches, own["cuda"].split(), own["sources"].split()):
            # conda-forge builds every release the same way, whatever the wheels of its day did.
            house_rules = {"glibc": "2.17", "cxx11_abi": "true"} if source == Source.CONDA_FORGE else {}
            row = release | house_rules | own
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
                    name: v for name, v in companions.items() if name not in row.get("lacks", "").split()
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


def _pyg_release(version: str, row: dict[str, str]) -> PygRelease:
    return PygRelease(
        Version.parse(version),
        Span.parse(row["torch"]),
        Span.parse(row["python"]),
        uses=tuple(row["uses"].split()),
        needs=frozenset(row.get("needs", "").split()),
        imports=tuple(row.get("imports", "").split()),
    )


def _pin(row: dict[str, str]) -> KnownPin:
    framework, versions = row["under"].split()
    sources = map(Source, row["sources"].split()) if "sources" in row else Source
    return KnownPin(
        row["name"],
        row["spec"],
        row["reason"],
        framework,
        Span.parse(versions),
        frozenset(sources),
        row["manager"],
        Span.parse(row["gpus"]) if "gpus" in row else None,
    )
