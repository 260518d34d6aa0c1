"""Chooses the commit of a git package that names a branch, or nothing. uv would take the newest."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from provision.backends.failures import Unsolvable
from provision.core import WorkFailed, pip_name
from provision.core.specs import GitAddress
from provision.lockfile.model import Package
from provision.recipe.model import Recipe
from provision.solve.wheel_solver import WheelSolver
from provision.sources.git import commit_as_of


@dataclass(frozen=True)
class Branches:
    wheels: WheelSolver
    recipe: Recipe
    # The requirements that the saved lock was solved for.
    locked_specs: Collection[str]

    def solve(self, run: Callable[[WheelSolver], list[Package]]) -> list[Package]:
        """If a chosen commit cannot be installed with the rest, the newest is tried."""
        wheels = self.wheels
        specs = {spec: self._with_commit(spec) for spec in wheels.requirements.pip}
        chosen = {pip_name(spec) for spec in specs if specs[spec] != spec}
        try:
            return run(replace(wheels, requirements=replace(wheels.requirements, pip=tuple(specs.values()))))
        except (Unsolvable, WorkFailed) as failure:
            if chosen & failure.report.names if isinstance(failure, Unsolvable) else chosen:
                with suppress(Unsolvable):
                    return run(wheels)
            raise

    def _with_commit(self, spec: str) -> str:
        if not (address := GitAddress.of(spec)) or address.names_commit:
            return spec
        source = self.wheels.mirrors.to_public(self.wheels.mirrors.to_local(address.repository))
        kept = next(
            (one for one in self.wheels.conditions.preferred if one.git == (source, address.subdirectory)),
            None,
        )
        if kept and spec in self.locked_specs:
            # Without a branch's name, uv itself keeps the locked commit.
            commit = kept.sha256 if address.revision else None
        else:
            day = None if self.wheels.offline else self._day_of(pip_name(spec))
            commit = self._commit_of(pip_name(spec), address, day) if day else None
        return spec.replace(str(address), str(address._replace(revision=commit))) if commit else spec

    def _day_of(self, name: str) -> date | None:
        """A project that has made releases since has moved on. One that has not has only had fixes."""
        if (held := self.recipe.held_back.get(name)) and isinstance(held.limit, date):
            return held.limit
        day = self.recipe.cutoff
        return (
            day
            if day and any((one.day or day) > day for one in self.wheels.index.final_releases(name))
            else None
        )

    def _commit_of(self, name: str, address: GitAddress, day: date) -> str | None:
        found, progress = self.wheels.lessons.commits, self.wheels.progress
        if (address, day) not in found:
            repository = self.wheels.mirrors.to_local(address.repository)
            with progress.waiting(f"Still reading the history of {name}"):
                found[address, day] = commit_as_of(repository, address.revision, day)
            if found[address, day]:
                progress.note(f"Took {name} as it was on {day}. For another commit, name it after an @.")
        return found[address, day]
