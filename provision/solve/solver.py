"""Solves conda packages and wheels as one set, for one plan.

conda goes first, because it brings Python. Its Python packages are then offers: the wheels choose among
them and the index's, conda follows where it can, and what it brought only incidentally gives way.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

from provision.backends.conda_solver import CondaSolver
from provision.backends.failures import Unsolvable
from provision.backends.mirrors import Mirrors
from provision.backends.package_index import PackageIndex
from provision.backends.pylock import glibc_needed
from provision.catalog import Source, load_catalog, pypi_name
from provision.catalog.import_rules import import_rules
from provision.core import SILENT, BadInput, Progress, Version, conda_name, get_logger, pip_name
from provision.environment.packages import allows, release, same_version
from provision.host.target import COMMON_GLIBC
from provision.lockfile.model import Conditions, Package
from provision.plan.model import Plan
from provision.recipe.model import Recipe
from provision.solve.branches import Branches
from provision.solve.dating import Dating
from provision.solve.lessons import Lessons
from provision.solve.one_cuda import conda_cuda_limits
from provision.solve.provided import conda_constraints, python_distributions
from provision.solve.requested import RequestedWheel, requested_wheels
from provision.solve.requirements import Requirements
from provision.solve.wheel_solver import WheelSolver

# conda installs these only because it installs pip.
_INCIDENTAL = ("pip", "setuptools", "wheel", "packaging")
_C_LIBRARY = re.compile(r"lib|xorg-")
_log = get_logger(__name__)


@dataclass(frozen=True)
class Solution:
    packages: tuple[Package, ...]
    # The floor of the whole set, and what the solvers were told of the target.
    glibc: Version
    conditions: Conditions
    # The user's own packages: wheels by name, and the names of conda packages.
    requested: Mapping[str, RequestedWheel]
    requested_conda: tuple[str, ...]
    dating: Dating | None
    # The packages that are older than they could be, to keep the glibc floor down.
    held_for_glibc: tuple[str, ...] = ()

    @cached_property
    def versions(self) -> dict[str, str]:
        return {pypi_name(package.name): package.version for package in self.packages}


@dataclass(frozen=True)
class Solver:
    conda: CondaSolver
    wheel_mirrors: Mirrors
    index: PackageIndex
    recipe: Recipe
    # This machine's glibc. A lock for an unnamed target must at least install here.
    own_glibc: Version
    preferred: tuple[Package, ...]
    offline: bool
    progress: Progress = SILENT
    lessons: Lessons = field(default_factory=Lessons)
    # The requirements that the saved lock was solved for.
    locked_specs: Collection[str] = ()

    def solve(self, plan: Plan, requirements: Requirements, *, dated: bool = True) -> Solution:
        """Without `dated`, only the packages' metadata counts: that is quicker, and fails alike."""
        attempt, named = _Attempt(self, plan, requirements, dated), self.recipe.target.glibc
        lowest = named or plan.build.glibc
        if not (attempt.requested or attempt.requested_conda or self.recipe.cutoff or self.recipe.held_back):
            # The stack alone serves the oldest node that it can.
            with suppress(Unsolvable):
                return attempt.at(lowest, wheels_only=True)
        common = named or max(lowest, COMMON_GLIBC)
        solution = attempt.at(named or max(common, self.own_glibc))
        own = {*attempt.requested, *map(pypi_name, attempt.requested_conda)}
        demanding = {pypi_name(one.name) for one in solution.packages if glibc_needed(one) > common}
        if dated and not named and demanding and not demanding & own:
            with suppress(Unsolvable):
                lower = attempt.at(common)
                older = {
                    name for name, version in lower.versions.items() if solution.versions.get(name) != version
                }
                if not older & own and _sources(lower) <= _sources(solution):
                    return replace(lower, held_for_glibc=tuple(sorted(older & solution.versions.keys())))
        return solution


@dataclass
class _Attempt:
    solver: Solver
    plan: Plan
    requirements: Requirements
    dated: bool
    _conda_bounds: dict[str, str] = field(default_factory=dict)

    @cached_property
    def _planned(self) -> set[str]:
        return {pin.spec for pin in self.plan.pins if not pin.requested} - {*self.solver.recipe.pip}

    @cached_property
    def requested(self) -> dict[str, RequestedWheel]:
        return requested_wheels(spec for spec in self.requirements.pip if spec not in self._planned)

    @cached_property
    def requested_conda(self) -> dict[str, str]:
        """Specs by name."""
        own = (
            spec
            for spec in self.requirements.conda
            if spec not in self._planned or spec in self.solver.recipe.add
        )
        return {conda_name(spec): spec for spec in own}

    def at(self, glibc: Version, *, wheels_only: bool = False) -> Solution:
        solver, build = self.solver, self.plan.build
        conditions = Conditions(build.platform, glibc, build.cuda, solver.preferred)
        dating = self._dating() if self.dated and not wheels_only else None
        conda = self._first_conda(conditions)
        if (closer := self._at_preferred_versions(conda, conditions)) != conda:
            wheels_before = (one for one in conditions.preferred if one.manager == "pip")
            conda, conditions = closer, replace(conditions, preferred=(*closer, *wheels_before))
        wheels = WheelSolver(
            self.requirements, _python_version(conda), {}, conditions, solver.index, solver.offline
        )
        wheels = replace(
            wheels,
            mirrors=solver.wheel_mirrors,
            wheels_only=wheels_only,
            progress=solver.progress,
            lessons=solver.lessons,
        )

        def wheels_over(conda: list[Package], offered: Collection[str], *limits: str) -> list[Package]:
            versions = python_distributions(conda)
            over = replace(
                wheels,
                provided={name: version for name, version in versions.items() if name not in offered},
                offered={name: version for name, version in versions.items() if name in offered},
                constraints=[*self._constraints(conda), *limits],
            )
            run = dating.solve if dating else WheelSolver.solve
            return Branches(over, solver.recipe, solver.locked_specs).solve(run)

        catalog, versions = load_catalog(), python_distributions(conda)
        routed = (route.wanted.name for route in self.plan.routes if route.kind == "conda-forge")
        negotiable = versions.keys() - {*catalog.frameworks, *catalog.tied, *routed}
        cause = None
        if negotiable - self._incidental(conda) and (self.requested or solver.recipe.cutoff):
            try:
                conda = self._following(conda, wheels_over(conda, negotiable), conditions)
            except Unsolvable as failure:
                cause = failure
        try:
            chosen = wheels_over(conda, self._incidental(conda))
        except Unsolvable as failure:
            fixed = {name: one for name, one in python_distributions(conda).items() if name in self.requested}
            held = (name for name, one in fixed.items() if not allows(self.requested[name].specs[0], one))
            failure.held_by_conda = set(held).difference(self._incidental(conda))
            # conda's versions were never fitted to the wheels, so this one may blame an innocent package.
            raise cause or failure from None
        used = {one.name for one in chosen} - _differing(conda, chosen).keys()
        if broken := [f"{one.name}!={one.version}" for one in _broken(conda, chosen) if one.name in used]:
            # An offer has no dependencies, so uv did not see that.
            chosen = wheels_over(conda, self._incidental(conda), *broken)
        if (pip := _differing(conda, chosen).get("pip")) and "pip" in self.requested:
            # Other tools need conda's pip to install the lock's wheels.
            with suppress(Unsolvable):
                conda = self._solve_conda(conditions, [f"pip =={pip}"], keep=conda)
        packages = _joined(conda, chosen)
        floor = solver.recipe.target.glibc or max(build.glibc, *map(glibc_needed, packages))
        return Solution(packages, floor, conditions, self.requested, tuple(self.requested_conda), dating)

    def _dating(self) -> Dating:
        solver, build = self.solver, self.plan.build
        locked = {pypi_name(package.name): package.version for package in solver.preferred}
        if build.framework in locked and not locked[build.framework].startswith(f"{build.version.series}."):
            locked = {}
        stack = {pin.name for pin in self.plan.pins if not pin.requested} | {*load_catalog().tied}
        return Dating(solver.recipe, build, stack, self.requested, locked, solver.index)

    def _first_conda(self, conditions: Conditions) -> list[Package]:
        """A date holds a requested conda package too, where the channel has a release of that time."""
        recipe, channels = self.solver.recipe, self.requirements.channels
        limits: dict[str, date | str | None] = {
            # An old C library often states no upper bounds on those that it links to.
            name: None if _C_LIBRARY.match(name) and not import_rules().is_on_pypi(name) else recipe.cutoff
            for name in (self.requested_conda if self.dated else ())
        }
        limits |= {name: held.limit for name in limits if (held := recipe.held_back.get(pip_name(name)))}
        days = {self.requested_conda[name]: day for name, day in limits.items() if isinstance(day, date)}
        newest = self.solver.conda.newest_before(channels, days, conditions)
        self._conda_bounds = {name: f"<={version}" for name, version in newest.items()}
        # A bound also holds a package that only another one brings.
        bounds = {name: held.limit for name, held in recipe.held_back.items() if self.dated} | limits
        self._conda_bounds |= {name: f"<{limit}" for name, limit in bounds.items() if isinstance(limit, str)}
        while True:
            try:
                return self._solve_conda(conditions)
            except Unsolvable as failure:
                if not self._conda_bounds:
                    raise
                named = [name for name in self._conda_bounds if pip_name(name) in failure.report.names]
                for name in named or list(self._conda_bounds):
                    bound = self._conda_bounds.pop(name)
                    _log.debug("the channel has no %s %s that fits", name, bound)

    def _at_preferred_versions(self, conda: list[Package], conditions: Conditions) -> list[Package]:
        """Where a lock that is followed has a wheel, and here conda installs that package."""
        catalog = load_catalog()
        followed = [one for one in conditions.preferred if not one.url]
        wanted = _differing(conda, followed)
        names = (one.name for one in conda if "python" in one.dependencies)
        free = wanted.keys() - {*catalog.frameworks, *catalog.tied, *_INCIDENTAL}
        limits = [f"{name} =={wanted[pypi_name(name)]}" for name in names if pypi_name(name) in free]
        # The channel may lack some of those versions, so a group that fails is tried in halves.
        kept: list[str] = []
        groups = [limits] if limits else []
        for group in groups:
            try:
                conda = self._solve_conda(conditions, [*kept, *group])
                kept += group
            except Unsolvable:
                half = len(group) // 2
                groups += [group[:half], group[half:]] if half else []
        return conda

    def _solve_conda(
        self, conditions: Conditions, limits: Collection[str] = (), keep: Collection[Package] = ()
    ) -> list[Package]:
        constraints = [f"{name} <0a0" for name in excluded_conda_names(self.plan)]
        constraints += [
            *conda_cuda_limits(conditions.cuda),
            *limits,
            *map(" ".join, self._conda_bounds.items()),
        ]
        conditions = replace(conditions, preferred=tuple(keep) or conditions.preferred)
        solve, requirements = self.solver.conda.solve, self.requirements
        if not self.requested_conda and self.plan.build.glibc < conditions.glibc:
            with suppress(Unsolvable):
                oldest = replace(conditions, glibc=self.plan.build.glibc)
                return solve(requirements.channels, requirements.conda, constraints, oldest)
        return solve(requirements.channels, requirements.conda, constraints, conditions)

    def _incidental(self, conda: list[Package]) -> set[str]:
        """Those that no conda package is compiled against, and that the user did not ask conda for."""
        needed = {name for package in conda for name in package.dependencies}
        leaves = {
            pypi_name(one.name) for one in conda if one.name not in needed and one.name in self.requested
        }
        return {*_INCIDENTAL, *leaves} - {*map(pypi_name, self.requested_conda), *load_catalog().tied}

    def _constraints(self, conda: list[Package]) -> list[str]:
        """What conda's own specs and packages demand of the incidental ones."""
        incidental = self._incidental(conda)
        demands = [one for one in conda if one.name not in _INCIDENTAL]
        known = (pin for pin in load_catalog().pins if pin.name + pin.spec in self._planned)
        limits = [pin.name + pin.spec for pin in known if pin.name in python_distributions(conda)]
        return [*limits, *(spec for name in sorted(incidental) for spec in conda_constraints(name, demands))]

    def _following(
        self, conda: list[Package], wheels: list[Package], conditions: Conditions
    ) -> list[Package]:
        """conda again, with the versions that the wheels chose, or failing that with none far above them."""
        incidental = self._incidental(conda)
        wanted = {
            name: version for name, version in _differing(conda, wheels).items() if name not in incidental
        }
        names = {
            package.name: pypi_name(package.name) for package in conda if pypi_name(package.name) in wanted
        }
        if not names:
            return conda
        _log.debug("the wheels chose other versions of %s", ", ".join(names))
        exact = [f"{name} =={wanted[own]}" for name, own in names.items() if own in self.requested]
        at_most = [f"{name} <={wanted[own]}" for name, own in names.items()]
        # The channel may have only a later patch for this Python.
        series = {name: found.series for name, own in names.items() if (found := release(wanted[own]))}
        in_series = [f"{name} <{one.major}.{one.minor + 1}" for name, one in series.items()]
        for limits in ([*exact, *at_most], at_most, in_series):
            with suppress(Unsolvable):
                return self._solve_conda(conditions, limits)
        return conda


def _differing(conda: list[Package], wheels: list[Package]) -> dict[str, str]:
    own = python_distributions(conda)
    return {
        one.name: one.version
        for one in wheels
        if not same_version(one.version, own.get(one.name, one.version))
    }


def _broken(conda: list[Package], wheels: list[Package]) -> list[Package]:
    """conda's `wheel` may need a newer `packaging` than the one that takes its place."""
    replaced = _differing(conda, wheels)
    return [
        one
        for one in conda
        if one.name in _INCIDENTAL[1:]
        and not all(
            allows(spec, replaced[name]) for name in replaced for spec in conda_constraints(name, [one])
        )
    ]


def _joined(conda: list[Package], wheels: list[Package]) -> tuple[Package, ...]:
    """Each distribution once: conda's copy where the versions agree, and else the wheel."""
    own, replaced = python_distributions(conda), _differing(conda, wheels)
    replaced |= {one.name: one.version for one in wheels if one.name in own and one.git}
    leaving = {one.name for one in conda if pypi_name(one.name) in replaced}
    leaving |= {one.name for one in _broken(conda, wheels)} - {one.name for one in wheels}
    staying = (
        replace(
            one, dependencies={name: spec for name, spec in one.dependencies.items() if name not in leaving}
        )
        for one in conda
        if one.name not in leaving
    )
    return (*staying, *(one for one in wheels if one.name not in own or one.name in replaced))


def _sources(solution: Solution) -> set[str]:
    return {package.name for package in solution.packages if package.is_source}


def excluded_conda_names(plan: Plan) -> tuple[str, ...]:
    """A conda package that needs the framework would bring a second copy beside the wheel."""
    from_conda = plan.build.source == Source.CONDA_FORGE
    return () if from_conda else load_catalog().framework(plan.build.framework).conda_names


def _python_version(conda: list[Package]) -> Version:
    python = next((package for package in conda if package.name == "python"), None)
    if python is None:
        fix = "Put it back into the project's environment.yml template."
        raise BadInput("The environment has no Python.", code="file-invalid", fix=fix)
    return Version.parse(python.version.split("rc")[0])
