"""Keeps packages to releases that fit each other in time. docs/versions.md gives the rules and their reasons.

Every limit gives way where a requirement needs more, so a limit never makes a request unsolvable.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import TypeVar

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from provision.backends.failures import Unsolvable
from provision.backends.messages import SolverReport
from provision.backends.package_index import PackageIndex, Release
from provision.catalog import Build, load_catalog
from provision.catalog.known_packages import known_package, known_packages
from provision.core import get_logger, join_truncated
from provision.lockfile.model import Package
from provision.recipe.model import Recipe
from provision.solve.catching_up import CatchingUp
from provision.solve.cutoffs import Cutoffs
from provision.solve.framework_bounds import first_too_new, framework_ranges, measured_bounds
from provision.solve.requested import FREEZE_PINS, RequestedWheel
from provision.solve.wheel_solver import Graph, WheelSolver
from provision.sources.metadata import OLD_SETUPTOOLS

T = TypeVar("T")

# Packages go on testing against a framework for about this long after its release.
FRAMEWORK_SUPPORT = timedelta(456)
# A release that was superseded this long ago is old, and its dependencies may be this much newer than it.
OLD_AGE, DEPENDENCY_GRACE = timedelta(365), timedelta(90)
# Older packages import pkg_resources without declaring it.
_PKG_RESOURCES_REMOVED = date(2026, 2, 8)
# A release's wheels may take a few days to arrive.
_WHEEL_DELAY = timedelta(7)
# The installers, and data that only gets worse with age.
_NEVER_DATED = {"pip", "setuptools", "wheel", "certifi", "tzdata", "pytz"}
_MOST_ROUNDS = 4
_log = get_logger(__name__)


@dataclass
class Dating:
    recipe: Recipe
    build: Build
    # The names of the planner's own packages.
    stack: set[str]
    requested: Mapping[str, RequestedWheel]
    # The versions in the lock that is being changed. No rule moves one that the user has not asked about.
    locked: Mapping[str, str]
    index: PackageIndex
    cutoffs: Cutoffs = field(default_factory=Cutoffs)
    # Why a requested package is held, and for each old one the date of its dependencies.
    reasons: dict[str, str] = field(default_factory=dict)
    dated_dependencies: dict[str, date] = field(default_factory=dict)
    _is_settled: bool = False
    _is_widened: bool = False
    _adds_setuptools: bool = True

    def __post_init__(self) -> None:
        pinned = {name for name, one in self.requested.items() if one.is_pinned}
        self._exempt = (self.stack - {"numpy"}) | pinned | _NEVER_DATED
        self._catching_up = CatchingUp(self._within_limits)
        self._unpinned: list[str] = []
        self._framework_users: set[str] = set()
        self._steps: dict[str, int] = {}
        self.cutoffs.default, self.cutoffs.by_name = self.recipe.cutoff, dict.fromkeys(self._exempt)
        for name, bound in measured_bounds(self.build).items():
            if name not in pinned and not self._is_kept(name):
                self._bound(name, bound, f"newer releases were found not to work with {self._framework}")
        for name, known in known_packages().items():
            if known.first_unusable and name not in pinned and not self._is_kept(name):
                self._bound(name, f"<{known.first_unusable}", "later releases cannot be installed")
        for name, held in self.recipe.held_back.items():
            if isinstance(held.limit, str) and name not in pinned:
                self.cutoffs.bounds[name] = f"<{held.limit}"

    @property
    def _framework(self) -> str:
        return f"{self.build.framework} {self.build.version.series}"

    def _is_kept(self, name: str) -> bool:
        allowed = self.requested[name].versions if name in self.requested else SpecifierSet()
        return name in self.locked and allowed.contains(self.locked[name], prereleases=True)

    def _bound(self, name: str, bound: str, reason: str) -> None:
        self.cutoffs.bounds[name], self.reasons[name] = bound, reason

    def solve(self, wheels: WheelSolver) -> list[Package]:
        """The first call finds the limits. A later one, for the same request, uses them again."""
        wheels.cutoffs = self.cutoffs
        if not self._is_settled:
            self._is_settled = True
            self.cutoffs.raised |= wheels.lessons.later_dates.get((self.build.key, wheels.python), {})
            self._settle(wheels)
        return self._giving_way(
            wheels, WheelSolver.solve, lambda found: {one.name: one.version for one in found}
        )

    def _settle(self, wheels: WheelSolver) -> None:
        fresh = [one for one in self.requested.values() if not one.by_address and not self._is_kept(one.name)]
        unpinned = [one for one in fresh if not one.is_pinned and one.name not in self.stack]
        # Reading a page for each line of a `pip freeze` would take longer than solving it.
        is_freeze = len(fresh) - len(unpinned) >= FREEZE_PINS
        examined = fresh if self.recipe.as_of is None and not is_freeze else unpinned
        self.index.fetch(one.name for one in examined)
        self._unpinned = [one.name for one in unpinned]
        for one in unpinned:
            self._bound_by_extras(one)
        as_of, has_holds = self.recipe.cutoff, bool(self._held_dates)
        if as_of and not is_freeze and as_of < self._python_ready(wheels):
            with suppress(Unsolvable):
                self._wait_for_wheels(wheels, self._undated_graph(wheels).versions)
        implicit = examined if self.recipe.as_of is None else []
        if not has_holds and not (implicit and (self._horizon or any(map(self._may_be_old, implicit)))):
            return
        wheels.progress.step("Matching the dependencies' release dates to your packages")
        if (
            implicit
            and self.index.releases(implicit[0].name)
            and not self.index.releases(implicit[0].name)[-1].day
        ):
            self.cutoffs.undated.add(implicit[0].name)
        self._admit_later_dependencies(wheels)
        for _ in range(_MOST_ROUNDS):
            graph = self._giving_way(wheels, WheelSolver.graph, lambda found: found.versions)
            before = dict(self.cutoffs.by_name)
            self.cutoffs.by_name |= self._dates_in(graph, {one.name for one in implicit})
            if self.cutoffs.by_name == before:
                break
            self._wait_for_wheels(wheels, graph.versions)

    def _admit_later_dependencies(self, wheels: WheelSolver) -> None:
        """A package that is held to a later day may then need others, of which the date admits no release."""
        for day in sorted(
            {one for one in self._held_dates.values() if one > (self.recipe.cutoff or date.max)}
        ):
            cutoffs = replace(self.cutoffs, default=day, by_name=dict.fromkeys(self._exempt))
            with suppress(Unsolvable):
                graph = replace(wheels, cutoffs=cutoffs).graph()
                for name in (name for name, own in self._held_dates.items() if own == day):
                    needed = {name, *graph.closure(name, self.stack)}
                    self.cutoffs.by_name |= dict.fromkeys(needed - self._exempt, day)

    def _allowed(self, wanted: RequestedWheel) -> list[Release]:
        versions = wanted.versions & self.cutoffs.bounds.get(wanted.name, "")
        releases = self.index.releases(wanted.name)
        allowed = set(versions.filter(release.version for release in releases))
        return [release for release in releases if release.version in allowed]

    def _within_limits(self, name: str) -> list[Release]:
        cutoff = self.cutoffs.of(name) or date.max
        return [one for one in self._allowed(self.requested[name]) if (one.day or date.min) <= cutoff]

    def _bound_by_extras(self, wanted: RequestedWheel) -> None:
        if known_package(wanted.name).newest_for(self.build):
            return
        if release := first_too_new(self._allowed(wanted), self.build, self.index):
            needed = framework_ranges(release, self.build, self.index)[0]
            reason = f"{release.version} asks for {self.build.framework}{needed}"
            self._bound(wanted.name, f"<{release.version}", reason)

    @property
    def _horizon(self) -> date | None:
        """The last day on which a new release is likely to work with the framework, if that has passed."""
        day = self.build.released and self.build.released + FRAMEWORK_SUPPORT
        return day if day and day < date.today() else None

    @property
    def _held_dates(self) -> dict[str, date]:
        held = self.recipe.held_back.items()
        return {name: one.limit for name, one in held if isinstance(one.limit, date)}

    def _may_be_old(self, wanted: RequestedWheel) -> bool:
        return any(self._old_since(wanted.name, release) for release in self._allowed(wanted)[-1:])

    def _old_since(self, name: str, release: Release | None) -> date | None:
        """The day of a release that is old, and is not the project's last."""
        newest = self.index.final_releases(name)[-1:]
        if release and release.day and newest and release.version < newest[0].version:
            return release.day if release.day + OLD_AGE < date.today() else None
        return None

    def _dates_in(self, graph: Graph, implicit: set[str]) -> dict[str, date | None]:
        """A dependency that several requested packages share takes the latest of their dates."""
        wishes: dict[str, list[date | None]] = {}
        own: dict[str, date | None] = {}
        self.dated_dependencies = {}
        for name in self.requested.keys() & graph.versions.keys() - self.stack if implicit else ():
            needed, day = graph.closure(name, self.stack), None
            if name in implicit:
                own[name], day = self._implicit_dates(name, graph.versions[name], needed)
            for dependency in needed:
                wishes.setdefault(dependency, []).append(day)
        dates = {name: None if None in days else max(filter(None, days)) for name, days in wishes.items()}
        dates = {name: day for name, day in (dates | own).items() if not self._is_kept(name)}
        for name, day in sorted(self._held_dates.items(), key=lambda held: held[1], reverse=True):
            if name in graph.versions:
                dates |= dict.fromkeys({name, *graph.closure(name, self.stack)}, day)
        return {name: day for name, day in dates.items() if name not in self._exempt}

    def _implicit_dates(self, name: str, version: str, needed: set[str]) -> tuple[date | None, date | None]:
        """The cutoffs of a requested package and of its dependencies."""
        release, known = self.index.release(name, version), known_package(name)
        if not release or not release.day:
            return None, None
        framework = self.build.framework
        if (
            framework in needed
            or any(known_package(one).uses == framework for one in (name, *needed))
            or bool(self._horizon and framework_ranges(release, self.build, self.index))
        ):
            # Remembered, because the older release that this leads to may not name the framework yet.
            self._framework_users.add(name)
        horizon = self._horizon if name in self._framework_users else None
        is_open = name not in self._exempt and not known.states_bounds and not known.newest_for(self.build)
        if horizon and is_open and (allowed := self._allowed(self.requested[name])):
            # The user's own lower bound may ask for something later.
            horizon = max(horizon, allowed[0].day or horizon)
            why = f"{self._framework} is from {self.build.released}, so its users stay at {horizon}"
            self.reasons[name] = why if release.day > horizon else self.reasons.get(name, why)
        own = horizon if is_open else None
        if own and release.day > own:
            return own, own
        if since := self._old_since(name, release):
            if needed - self._exempt:
                self.dated_dependencies[name] = since + DEPENDENCY_GRACE
            return own, since + DEPENDENCY_GRACE
        return own, horizon and max(horizon, release.day + DEPENDENCY_GRACE)

    def _python_ready(self, wheels: WheelSolver) -> date:
        return load_catalog().python_wheels_from.get(wheels.python.series, date.max)

    def _wait_for_wheels(self, wheels: WheelSolver, names: Iterable[str]) -> None:
        """Under a date before this Python, uv would take source archives and try to build them."""
        early = [name for name in names if (self.cutoffs.of(name) or date.max) < self._python_ready(wheels)]
        self.index.fetch(early)
        for name in early:
            wheels.wait_for_wheels(name)

    def _undated_graph(self, wheels: WheelSolver) -> Graph:
        return replace(wheels, cutoffs=Cutoffs()).graph()

    def _giving_way(
        self,
        wheels: WheelSolver,
        run: Callable[[WheelSolver], T],
        versions_of: Callable[[T], Mapping[str, str]],
    ) -> T:
        while True:
            try:
                return self._catching_up.solve(
                    self._with_setuptools(wheels), self._unpinned, run, versions_of
                )
            except Unsolvable as failure:
                if not self._give_way(wheels, failure.report):
                    raise

    def _with_setuptools(self, wheels: WheelSolver) -> WheelSolver:
        days = [self.cutoffs.default, *self.cutoffs.by_name.values()]
        is_old = any(day and day < _PKG_RESOURCES_REMOVED for day in days)
        if not (is_old and self._adds_setuptools and "setuptools" in wheels.offered):
            return wheels
        if "setuptools" in self.requested or (self._is_kept("setuptools") and not self.recipe.held_back):
            return wheels
        pip = (*wheels.requirements.pip, OLD_SETUPTOOLS)
        return replace(wheels, requirements=replace(wheels.requirements, pip=pip))

    def _give_way(self, wheels: WheelSolver, report: SolverReport) -> bool:
        """Lifts the limit that is in the way, as little as it can. False if no limit is."""
        filtered = sorted(report.filtered_by_date)
        if filtered and not self._is_widened:
            wheels.progress.step("Some packages need dependencies that are newer than the date")
            # If this fails, no date can help. So a later call asks again, and does not try each in turn.
            graph, self._is_widened = self._undated_graph(wheels), True
            if self._widen(graph):
                wheels.lessons.later_dates[self.build.key, wheels.python] = dict(self.cutoffs.raised)
                return True
        if [name for name in filtered if self.cutoffs.postpone(name, self._first_day(name, report))]:
            return True
        if [name for name in filtered if self.cutoffs.postpone(name, None)]:
            return True
        if in_the_way := report.names & self.cutoffs.bounds.keys():
            _log.debug("lifting the bounds on %s", join_truncated(sorted(in_the_way)))
            self.cutoffs.bounds = {k: v for k, v in self.cutoffs.bounds.items() if k not in in_the_way}
            return True
        if self._adds_setuptools and "setuptools" in report.names:
            self._adds_setuptools = False
            return True
        return bool(
            [
                name
                for name in report.names & self._limited()
                if self.cutoffs.postpone(name, self._next_day(name))
            ]
        )

    def _limited(self) -> set[str]:
        names = (*self.cutoffs.by_name, *self.cutoffs.raised, *self.requested)
        return {name for name in names if self.cutoffs.of(name)}

    def _widen(self, graph: Graph) -> bool:
        """Gives the dependencies of the stack, and of each pin that is newer, the date that it needs."""
        own = self.requested.keys() & graph.versions.keys() - self.stack
        needed = {name: graph.closure(name, self.stack) for name in own}
        shared = own.union(self.requested, *needed.values())
        days = {one: self.build.released for name in self.stack for one in graph.closure(name) - shared}
        changed = [self.cutoffs.postpone(name, day) for name, day in days.items()]
        limited = [self.requested[name] for name in own if self.requested[name].versions]
        self.index.fetch(wanted.name for wanted in limited)
        for wanted in limited:
            if day := next((release.day for release in self._allowed(wanted)), None):
                changed += [self.cutoffs.postpone(name, day) for name in (wanted.name, *needed[wanted.name])]
        return any(changed)

    def _first_day(self, name: str, report: SolverReport) -> date | None:
        """The first day after its cutoff with a release that the report asks for."""
        ranges, cutoff = [], self.cutoffs.of(name) or date.max
        for text in report.required_of(name):
            with suppress(InvalidSpecifier):
                ranges.append(SpecifierSet(text))
        earlier = [one for one in self.index.final_releases(name) if one.day and one.day <= cutoff]
        unmet = [versions for versions in ranges if not any(one.version in versions for one in earlier)]
        if earlier and not unmet:
            return self._next_day(name)
        later = (one for one in self.index.final_releases(name) if one.day and one.day > cutoff)
        fitting = (one for one in later if not unmet or any(one.version in versions for versions in unmet))
        return min((one.day + _WHEEL_DELAY for one in fitting if one.day), default=None)

    def _next_day(self, name: str) -> date | None:
        """Admits one more release, then two, then four, so that few solves find about the first that fits."""
        cutoff, self._steps[name] = self.cutoffs.of(name) or date.max, self._steps.get(name, 0) * 2 or 1
        later = sorted(one.day for one in self.index.final_releases(name) if one.day and one.day > cutoff)
        return later[self._steps[name] - 1] + _WHEEL_DELAY if len(later) >= self._steps[name] else None
