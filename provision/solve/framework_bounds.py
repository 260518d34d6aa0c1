"""Upper bounds for packages that use the framework, though their plain requirements do not say which."""

import re
from bisect import bisect_left

from packaging.specifiers import SpecifierSet

from provision.backends.package_index import PackageIndex, Release
from provision.catalog import Build
from provision.catalog.known_packages import known_packages
from provision.core import Version, pip_name

# What a package's developers need says nothing about its users.
_DEVELOPMENT_EXTRA = re.compile(r"extra == .\S*(dev|test|doc|lint|quality|bench|example|tutorial|typing)")


def measured_bounds(build: Build) -> dict[str, str]:
    bounds = {}
    for name, known in known_packages().items():
        if (newest := known.newest_for(build)) and newest != "any":
            series = Version.parse(newest)
            bounds[name] = f"<{series.major}.{series.minor + 1}"
    return bounds


def framework_ranges(release: Release, build: Build, index: PackageIndex) -> list[SpecifierSet]:
    """The versions of the framework that a release names, in its requirements or in its extras."""
    named = (one for one in index.requirements(release) if pip_name(one.name) == build.framework)
    return [one.specifier for one in named if not _DEVELOPMENT_EXTRA.search(str(one.marker))]


def first_too_new(releases: list[Release], build: Build, index: PackageIndex) -> Release | None:
    """The oldest of these releases that needs a newer framework. A bisection, since such floors only rise."""

    def is_too_new(release: Release) -> bool:
        ranges = framework_ranges(release, build, index)
        floors = [[one for one in versions if one.operator in (">=", ">")] for versions in ranges]
        return bool(floors) and not any(all(str(build.version) in one for one in floor) for floor in floors)

    if not releases or not is_too_new(releases[-1]):
        return None
    position = bisect_left(releases, True, key=is_too_new)
    return releases[position] if position else None
