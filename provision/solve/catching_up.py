"""Gives the user's own packages priority over dependencies.

uv keeps its first choice of a dependency and steps a requested package back instead, sometimes by years.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import TypeVar

from packaging.version import Version as PythonVersion

from provision.backends.failures import Unsolvable
from provision.backends.package_index import Release
from provision.core import WorkFailed
from provision.solve.wheel_solver import WheelSolver

T = TypeVar("T")
_MOST_PROBES = 4
_WORTH_A_TRADE = timedelta(365)


@dataclass
class CatchingUp:
    # The releases of a package that are within every limit.
    candidates: Callable[[str], list[Release]]
    _floors: dict[str, PythonVersion] = field(default_factory=dict)
    _unreachable: set[tuple[str, PythonVersion]] = field(default_factory=set)

    def solve(
        self,
        wheels: WheelSolver,
        names: Iterable[str],
        run: Callable[[WheelSolver], T],
        versions_of: Callable[[T], Mapping[str, str]],
    ) -> T:
        """A package moves up only where no other of `names` moves down for it, or by less than it gains."""
        usable = {
            name: {one.version: one.day for one in self.candidates(name) if wheels.can_use(one)}
            for name in names
        }

        def is_better(
            name: str, before: Mapping[str, PythonVersion], after: Mapping[str, PythonVersion]
        ) -> bool:
            if not (lower := [one for one in before if after.get(one, before[one]) < before[one]]):
                return True
            days = [(usable[one].get(before[one]), usable[one].get(after[one])) for one in (name, *lower)]
            gains = [new - old for old, new in days if old and new]
            return len(gains) == len(days) and gains[0] > max(_WORTH_A_TRADE, -sum(gains[1:], timedelta()))

        def attempt(floors: Mapping[str, PythonVersion]) -> tuple[T, dict[str, PythonVersion]]:
            limits = [*wheels.constraints, *(f"{name}>={floor}" for name, floor in floors.items())]
            result = run(replace(wheels, constraints=limits))
            return result, {
                name: PythonVersion(v) for name, v in versions_of(result).items() if v and name in usable
            }

        self._floors = {name: floor for name, floor in self._floors.items() if floor in usable.get(name, ())}
        try:
            result, versions = attempt(self._floors)
        except Unsolvable:
            if not self._floors:
                raise
            self._floors = {}
            result, versions = attempt({})
        for name in sorted(versions):
            for _ in range(_MOST_PROBES):
                newer = [version for version in usable[name] if version > versions[name]]
                # The newest mostly works or fails at once. After that, any newer one is a gain.
                floor = next(
                    (one for one in newer[-1:] + newer[:1] if (name, one) not in self._unreachable), None
                )
                if floor is None:
                    break
                self._unreachable.add((name, floor))
                with suppress(Unsolvable, WorkFailed):
                    better, now = attempt(self._floors | {name: floor})
                    if is_better(name, versions, now):
                        self._unreachable.remove((name, floor))
                        result, versions, self._floors[name] = better, versions | now, now[name]
        return result
