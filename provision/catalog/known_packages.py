"""Facts about the packages that users add, from known_packages.yml, gpu_packages.yml and bounds.yml."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from provision.catalog.data_files import DATA, from_row, read_data
from provision.catalog.model import Build
from provision.catalog.package_builds import Namesake, PackageBuild, SourceBuild
from provision.core import Version


@dataclass(frozen=True)
class KnownPackage:
    """docs/catalog.md describes the fields."""

    uses: str = ""
    module: str = ""
    states_bounds: bool = False
    isolated_build: bool = False
    same_files: str = ""
    task: str = ""
    exercise: str = ""
    exercise_from: Version | None = None
    first_unusable: str = ""
    library_wheels: tuple[str, ...] = ()
    # By series of the framework that it uses: its newest series that passed the exercise, or "any".
    newest: Mapping[Version, str] = field(default_factory=dict)
    # The rest is for packages with GPU code.
    kernel: str = ""
    seconds: int = 0
    builds: tuple[PackageBuild, ...] = ()
    source: SourceBuild | None = None
    has_plain_releases: bool = False
    capability: Version | None = None
    variants: str = ""
    libraries: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()
    namesake: Namesake | None = None
    compiles_at_run_time: bool = False
    finds_cuda_by_name: bool = False
    has_variants: bool = False
    gpu_is_optional: bool = False

    def newest_for(self, build: Build) -> str | None:
        """None where nothing was measured."""
        return self.newest.get(build.version.series) if build.framework == self.uses else None

    @property
    def needs_planning(self) -> bool:
        return bool(self.builds or self.source or self.libraries or self.limits or self.compiles_at_run_time)


_UNKNOWN = KnownPackage()


@cache
def known_packages(folder: Path = DATA) -> dict[str, KnownPackage]:
    bounds = read_data("bounds", folder) or {}
    rows = read_data("known_packages", folder) | read_data("gpu_packages", folder)
    return {
        name: from_row(KnownPackage, row | {"newest": bounds.get(name, {})})
        for name, row in rows.items()
        if not name.startswith("_")
    }


def known_package(name: str) -> KnownPackage:
    """A variant, such as cupy-cuda12x, is one of its row's builds already."""
    rows = known_packages()
    families = (row for row in rows.values() if row.variants and fnmatchcase(name, row.variants))
    return rows.get(name) or next((replace(row, builds=()) for row in families), _UNKNOWN)
