"""Solves conda packages and wheels as one set, for one plan."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from provision.backends.conda_solver import CondaSolver
from provision.backends.conditions import Conditions, Unsolvable
from provision.catalog import Catalog, Source
from provision.core.errors import BadInput
from provision.core.specs import pip_name
from provision.core.versions import Version
from provision.lockfile.model import Package
from provision.plan.model import Plan
from provision.solve.provided import python_distributions
from provision.solve.requirements import Requirements
from provision.solve.wheel_solver import WheelSolver

# The level that most current packages are built for, where they have left 2.17 behind.
COMMON_GLIBC = Version.parse("2.28")


@dataclass(frozen=True)
class Solution:
    packages: tuple[Package, ...]
    glibc: Version


class Solver:
    def __init__(
        self, catalog: Catalog, target_glibc: Version | None, preferred: tuple[Package, ...], *, offline: bool
    ) -> None:
        self._catalog = catalog
        self._target_glibc = target_glibc
        self._preferred = preferred
        self._offline = offline
        self._conda = CondaSolver(offline=offline)

    def solve(self, plan: Plan, requirements: Requirements) -> Solution:
        """Prefers the lowest glibc floor, so that the lock serves the oldest node, and wheels to source."""

        def attempt(glibc: Version, buildable: Collection[str] | None) -> Solution:
            conditions = Conditions(plan.build.platform, glibc, plan.build.cuda, self._preferred)
            return Solution(self._solve(plan, requirements, conditions, buildable), glibc)

        lowest = self._target_glibc or plan.build.glibc
        highest = self._target_glibc or max(lowest, COMMON_GLIBC)
        if lowest == highest:
            return attempt(lowest, None)
        with suppress(Unsolvable):
            return attempt(lowest, ())
        solution = attempt(highest, None)
        # A package that has no wheel at either level is no reason to raise the floor.
        if sources := [package.name for package in solution.packages if package.is_source]:
            with suppress(Unsolvable):
                return attempt(lowest, sources)
        return solution

    def _solve(
        self,
        plan: Plan,
        requirements: Requirements,
        conditions: Conditions,
        buildable: Collection[str] | None,
    ) -> tuple[Package, ...]:
        def solve_conda(constraints: list[str]) -> list[Package]:
            # A conda package that needs the framework would bring a second copy beside the wheel.
            copies = self._catalog.frameworks[plan.build.framework].conda_names
            barred = [f"{name} <0a0" for name in copies if plan.build.source != Source.CONDA_FORGE]
            return self._conda.solve(
                requirements.channels, requirements.conda, [*barred, *constraints], conditions
            )

        def wheels_over(conda: list[Package], provided: dict[str, str]) -> list[Package]:
            python = _python_version(conda)
            return WheelSolver(requirements, python, provided, conditions, buildable, self._offline).solve()

        names = self._catalog.pypi_names
        conda = solve_conda([])
        provided = python_distributions(conda, names)
        try:
            return (*conda, *wheels_over(conda, provided))
        except Unsolvable as failure:
            # conda chose without knowing what the wheels need. Let them choose first, and conda follow.
            disputed = {
                name
                for name in provided
                if name != "torch" and any(name in line for line in failure.evidence)
            }
            if not disputed:
                raise
            settled = {name: version for name, version in provided.items() if name not in disputed}
            try:
                wanted = {
                    wheel.name: wheel.version
                    for wheel in wheels_over(conda, settled)
                    if wheel.name in disputed
                }
                in_conda = {
                    package.name: names.get(pip_name(package.name), pip_name(package.name))
                    for package in conda
                }
                conda = solve_conda(
                    [f"{name} <={wanted[pypi]}" for name, pypi in in_conda.items() if pypi in wanted]
                )
                return (*conda, *wheels_over(conda, python_distributions(conda, names)))
            except Unsolvable:
                raise failure from None


def _python_version(conda: list[Package]) -> Version:
    python = next((package for package in conda if package.name == "python"), None)
    if python is None:
        raise BadInput(
            "The environment has no Python.", fix="Put it back into the project's environment.yml template."
        )
    return Version.parse(python.version.split("rc")[0])
