"""Chooses the commit of a git package that names a branch, or nothing. uv would take the newest."""

import re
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
        """If a commit of its date cannot be installed with the rest, the newest is tried."""
        specs = self.wheels.requirements.pip
        branches = {spec: one for spec in specs if (one := GitAddress.of(spec)) and not one.names_commit}
        kept = {spec: self._locked_commit(spec, one) for spec, one in branches.items()}
        revisions = {commit: branches[spec].revision for spec, commit in kept.items() if commit}
        dated = {spec: self._dated(spec, one) for spec, one in branches.items() if not kept[spec]}
        return self._solve(run, revisions, {spec: one for spec, one in dated.items() if one})

    def _solve(
        self, run: Callable[[WheelSolver], list[Package]], revisions: dict[str, str], dated: dict[str, str]
    ) -> list[Package]:
        wheels = self.wheels
        specs = tuple(dated.get(spec, spec) for spec in wheels.requirements.pip)
        try:
            found = run(
                replace(wheels, requirements=replace(wheels.requirements, pip=specs), revisions=revisions)
            )
        except (Unsolvable, WorkFailed) as failure:
            named = failure.report.names if isinstance(failure, Unsolvable) else _names_in(failure)
            if (rest := {spec: one for spec, one in dated.items() if pip_name(spec) not in named}) != dated:
                with suppress(Unsolvable):
                    return self._solve(run, revisions, rest)
            raise
        for spec in dated.keys() - wheels.lessons.noted:
            wheels.lessons.noted.add(spec)
            name = pip_name(spec)
            wheels.progress.note(
                f"Took {name} as it was on {self._day_of(name)}. For another commit, name it after an @."
            )
        return found

    def _locked_commit(self, spec: str, address: GitAddress) -> str | None:
        mirrors = self.wheels.mirrors
        source = (mirrors.to_public(mirrors.to_local(address.repository)), address.subdirectory)
        preferred = self.wheels.conditions.preferred if spec in self.locked_specs else ()
        return next((one.sha256 for one in preferred if one.git == source), None)

    def _dated(self, spec: str, address: GitAddress) -> str | None:
        day = None if self.wheels.offline else self._day_of(pip_name(spec))
        commit = self._commit_of(pip_name(spec), address, day) if day else None
        return commit and spec.replace(str(address), str(address._replace(revision=commit)))

    def _day_of(self, name: str) -> date | None:
        """A project that has made releases since has moved on. One that has not has only had fixes."""
        if (held := self.recipe.held_back.get(name)) and isinstance(held.limit, date):
            return held.limit
        day = self.recipe.cutoff
        has_moved_on = day and any((one.day or day) > day for one in self.wheels.index.final_releases(name))
        return day if has_moved_on else None

    def _commit_of(self, name: str, address: GitAddress, day: date) -> str | None:
        found, progress = self.wheels.lessons.commits, self.wheels.progress
        if (address, day) not in found:
            repository = self.wheels.mirrors.to_local(address.repository)
            with progress.waiting(f"Still reading the history of {name}"):
                found[address, day] = commit_as_of(repository, address.revision, day)
        return found[address, day]


def _names_in(failure: WorkFailed) -> set[str]:
    return set(map(pip_name, re.findall(r"`([\w.-]+)", " ".join(failure.evidence))))
