"""Facts about the popular packages that users add, from data/known_packages.yml and data/bounds.yml."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from provision.catalog.data_files import from_row, read_data
from provision.catalog.model import Build
from provision.core import Version


@dataclass(frozen=True)
class KnownPackage:
    """docs/catalog.md describes the fields."""

    uses: str = ""
    states_bounds: bool = False
    isolated_build: bool = False
    same_files: str = ""
    task: str = ""
    exercise: str = ""
    # By series of the framework that it uses: its newest series that passed the exercise, or "any".
    newest: Mapping[Version, str] = field(default_factory=dict)

    def newest_for(self, build: Build) -> str | None:
        """None where nothing was measured."""
        return self.newest.get(build.version.series) if build.framework == self.uses else None


@cache
def known_packages() -> dict[str, KnownPackage]:
    bounds = read_data("bounds") or {}
    return {
        name: from_row(KnownPackage, row | {"newest": bounds.get(name, {})})
        for name, row in read_data("known_packages").items()
    }


def known_package(name: str) -> KnownPackage:
    return known_packages().get(name, KnownPackage())
