"""Reads which framework and CUDA the user's packages ask for, so that they can choose the stack."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from provision.backends.messages import SolverReport
from provision.backends.package_index import PackageIndex, Release
from provision.catalog import Build, library_facts, load_catalog
from provision.catalog.known_packages import known_package
from provision.core import Version, pip_name
from provision.host.target import marker_environment
from provision.plan.routes import Demand, Wanted
from provision.recipe.model import Recipe
from provision.solve.requested import FREEZE_PINS, RequestedWheel, requested_wheels

# How far back to look for a release that suits the other packages too: the newest, then one of each series.
_NEWEST, _SERIES = 6, 18


@dataclass(frozen=True)
class DemandReader:
    recipe: Recipe
    index: PackageIndex
    # The builds that the request allows, and the Python of the best.
    builds: Sequence[Build]
    python: Version
    # The versions that an earlier lock has, and that should stay.
    locked: Mapping[str, str]

    def read(self, specs: Iterable[str]) -> dict[str, tuple[Demand, ...]]:
        """Only for the packages whose newest release rules out the newest framework, or names a CUDA."""
        requested = {name: one for name, one in requested_wheels(specs).items() if not one.by_address}
        # Reading a page for each line of a `pip freeze` would take longer than solving it.
        if sum(one.is_pinned for one in requested.values()) >= FREEZE_PINS:
            requested = {name: one for name, one in requested.items() if known_package(name).builds}
        self.index.fetch(requested)
        releases = {name: found for name, one in requested.items() if (found := self._releases(one))}
        with ThreadPoolExecutor(4) as pool:
            newest = pool.map(lambda name: self._demand(requested[name], releases[name][0]), releases)
            firsts = {name: one for name, one in zip(releases, newest, strict=True) if self._restricts(one)}
            demands: dict[str, tuple[Demand, ...]] = {name: (first,) for name, first in firsts.items()}
            for name, first in firsts.items():
                is_enough = len(demands) == 1 and any(map(first.allows, self.builds))
                if not is_enough and not known_package(name).builds:
                    reading = partial(self._demand, requested[name])
                    demands[name] = tuple(pool.map(reading, _sample(releases[name])))
        return demands

    def _releases(self, wanted: RequestedWheel) -> list[Release]:
        """The newest first."""
        releases = self.index.releases(wanted.name)
        allowed = set(wanted.versions.filter(one.version for one in releases))
        releases = [one for one in reversed(releases) if one.version in allowed]
        if kept := [one for one in releases if str(one.version) == self.locked.get(wanted.name)]:
            return kept
        held = self.recipe.held_back.get(wanted.name)
        day = held.limit if held and isinstance(held.limit, date) else self.recipe.cutoff
        return [one for one in releases if (one.day or date.min) <= (day or date.max)] or releases[-1:]

    def _demand(self, wanted: RequestedWheel, release: Release) -> Demand:
        environment = marker_environment(self.recipe.target.platform or "linux-64", self.python)
        extras = {"", *(extra.strip() for spec in wanted.specs for extra in Wanted(spec).extras.split(","))}

        def applies(one: Requirement) -> bool:
            with suppress(ValueError):
                return any(not one.marker or one.marker.evaluate(environment | {"extra": e}) for e in extras)
            return False

        needs = [one for one in self.index.requirements(release) if applies(one)]
        ranges = {pip_name(one.name): _public(str(one.specifier)) for one in needs}
        majors = {library_facts().cuda_major(str(one)) for one in needs} - {None}
        pinned = {name: ranges.get(name, "") for name in load_catalog().companions(self.recipe.framework)}
        return Demand(
            str(release.version),
            ranges.get(self.recipe.framework, ""),
            majors.pop() if len(majors) == 1 else None,
            {name: pin[2:] for name, pin in pinned.items() if pin[:2] == "==" and not {*pin} & {*",*"}},
        )

    def _restricts(self, demand: Demand) -> bool:
        newest = max(build.version for build in self.builds)
        caps = (one for one in SpecifierSet(demand.framework) if one.operator not in (">=", ">"))
        is_capped = any("==" in one.operator or str(newest) not in one for one in caps)
        return is_capped or demand.cuda is not None


def _public(specifier: str) -> str:
    """torch==2.1.0+cu118 is met by the planner's choice of variant."""
    return ",".join(part.partition("+")[0] for part in specifier.split(","))


def _sample(releases: list[Release]) -> list[Release]:
    by_series = {one.version.release[:2]: one for one in reversed(releases[_NEWEST:])}
    return [*releases[:_NEWEST], *list(reversed(by_series.values()))[:_SERIES]]


def demands_in(report: SolverReport, build: Build) -> tuple[Demand, ...]:
    """What a failed solve shows that some dependency asks for, the newest framework first."""
    catalog, newest = load_catalog(), {}
    known = [one for one in catalog.builds if one.framework == build.framework]
    ranges = set(map(_public, report.required_of(build.framework))) if build.framework else set()
    for name in catalog.companions(build.framework):
        pins = {pin.removeprefix("==") for pin in map(_public, report.required_of(name))}
        pins -= {build.companions.get(name) or ""}
        ranges |= {f"=={one.version}" for one in known if one.companions.get(name) in pins}
    for text in ranges:
        with suppress(InvalidSpecifier):
            demand = Demand("", text)
            if not demand.allows(build) and (fitting := [one.version for one in known if demand.allows(one)]):
                newest[text] = max(fitting)
    by_framework = [Demand("", text) for text in sorted(newest, key=lambda text: (newest[text], text))]
    majors = {library_facts().cuda_major(name) for name in report.names} - {None}
    others = sorted(filter(None, majors - {build.cuda.major})) if build.cuda else []
    return (*reversed(by_framework), *(Demand("", cuda=major) for major in reversed(others)))
