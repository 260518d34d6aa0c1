"""Solves conda packages and wheels as one set, for one plan."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from provision.backends.conda_solver import CondaSolver
from provision.backends.failures import Unsolvable
from provision.backends.mirrors import Mirrors
from provision.catalog import Source, load_catalog, pypi_name
from provision.core import BadInput, Version, get_logger
from provision.host.target import COMMON_GLIBC
from provision.lockfile.model import Conditions, Package
from provision.plan.model import Plan
from provision.solve.provided import python_distributions
from provision.solve.requirements import Requirements
from provision.solve.wheel_solver import WheelSolver

_log = get_logger(__name__)


@dataclass(frozen=True)
class Solution:
    packages: tuple[Package, ...]
    glibc: Version


@dataclass(frozen=True)
class Solver:
    conda: CondaSolver
    wheel_mirrors: Mirrors
    target_glibc: Version | None
    preferred: tuple[Package, ...]
    offline: bool

    def solve(self, plan: Plan, requirements: Requirements) -> Solution:
        """Prefers the lowest glibc floor, so that the lock serves the oldest node, and wheels to source."""

        def attempt(glibc: Version, buildable: Collection[str] | None) -> Solution:
            conditions = Conditions(plan.build.platform, glibc, plan.build.cuda, self.preferred)
            return Solution(self._solve(plan, requirements, conditions, buildable), glibc)

        lowest = self.target_glibc or plan.build.glibc
        highest = self.target_glibc or max(lowest, COMMON_GLIBC)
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
        def solve_conda(*constraints: str) -> list[Package]:
            excluded = [f"{name} <0a0" for name in excluded_conda_names(plan)]
            return self.conda.solve(
                requirements.channels, requirements.conda, [*excluded, *constraints], conditions
            )

        def wheels_over(conda: list[Package], ignored: Collection[str] = ()) -> list[Package]:
            provided = {
                name: found for name, found in python_distributions(conda).items() if name not in ignored
            }
            python = _python_version(conda)
            return WheelSolver(
                requirements, python, provided, conditions, buildable, self.offline, self.wheel_mirrors
            ).solve()

        conda = solve_conda()
        try:
            return (*conda, *wheels_over(conda))
        except Unsolvable as failure:
            # conda chose without knowing what the wheels need. Let them choose first, and conda follow.
            disputed = (failure.report.names & python_distributions(conda).keys()) - {
                *load_catalog().frameworks
            }
            if not disputed:
                raise
            _log.debug("letting the wheels choose the version of %s", ", ".join(sorted(disputed)))
            with suppress(Unsolvable):
                wanted = {
                    one.name: one.version for one in wheels_over(conda, disputed) if one.name in disputed
                }
                limits = {package.name: wanted.get(pypi_name(package.name)) for package in conda}
                conda = solve_conda(*(f"{name} <={version}" for name, version in limits.items() if version))
                return (*conda, *wheels_over(conda))
            raise


def excluded_conda_names(plan: Plan) -> tuple[str, ...]:
    """A conda package that needs the framework would bring a second copy beside the wheel."""
    from_conda = plan.build.source == Source.CONDA_FORGE
    return () if from_conda else load_catalog().frameworks[plan.build.framework].conda_names


def _python_version(conda: list[Package]) -> Version:
    python = next((package for package in conda if package.name == "python"), None)
    if python is None:
        fix = "Put it back into the project's environment.yml template."
        raise BadInput("The environment has no Python.", code="file-invalid", fix=fix)
    return Version.parse(python.version.split("rc")[0])
