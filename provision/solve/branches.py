"""Chooses the commit of a git package that names a branch, or nothing. uv would take the newest."""

import re
from collections.abc import Callable, Collection, Iterable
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
        """If the commit of the date cannot be installed, the newest is tried; and the other way round."""
        specs = self.wheels.requirements.pip
        branches = {spec: one for spec in specs if (one := GitAddress.of(spec)) and not one.names_commit}
        kept = {spec: self._locked_commit(spec, one) for spec, one in branches.items()}
        revisions = {commit: branches[spec].revision for spec, commit in kept.items() if commit}
        free = {spec: one for spec, one in branches.items() if not kept[spec] and not self.wheels.offline}
        dated = {
            spec: self._dated(spec, one) for spec, one in free.items() if self._goes_back(pip_name(spec))
        }
        choice = {spec: dated.get(spec) for spec in free}
        tried: list[dict[str, str | None]] = []
        failures: list[Unsolvable | WorkFailed] = []
        while True:
            tried.append(choice)
            try:
                found = run(self._solver_for(choice, revisions))
            except (Unsolvable, WorkFailed) as failure:
                failures.append(failure)
                names = _names_in(failure)
                named = [one for one in free if self.wheels.name_of(choice[one] or one) in names]
                others = (dict.fromkeys(named), {one: self._dated(one, free[one]) for one in named})
                if not (left := [choice | one for one in others if choice | one not in tried]):
                    # Without the commits that were in the way, it may be another package that fails.
                    raise failures[0] if named else failure from None
                choice = left[0]
            else:
                self._note(spec for spec in choice if choice[spec])
                return found

    def _solver_for(self, choice: dict[str, str | None], revisions: dict[str, str]) -> WheelSolver:
        wheels, lessons = self.wheels, self.wheels.lessons
        if any(lessons.last_commits.get(spec, one) != one for spec, one in choice.items()):
            # What was read from another commit. uv knows no version for a git package that it cannot build.
            lessons.declared = {key: one for key, one in lessons.declared.items() if key[1] != "0"}
        lessons.last_commits |= choice
        specs = tuple(choice.get(one) or one for one in wheels.requirements.pip)
        return replace(wheels, requirements=replace(wheels.requirements, pip=specs), revisions=revisions)

    def _note(self, specs: Iterable[str]) -> None:
        for name in sorted(set(map(pip_name, specs)) - self.wheels.lessons.noted):
            self.wheels.lessons.noted.add(name)
            self.wheels.progress.note(
                f"Took {name} as it was on {self._day_of(name)}. For another commit, name it after an @."
            )

    def _locked_commit(self, spec: str, address: GitAddress) -> str | None:
        mirrors = self.wheels.mirrors
        source = (mirrors.to_public(mirrors.to_local(address.repository)), address.subdirectory)
        preferred = self.wheels.conditions.preferred if spec in self.locked_specs else ()
        return next((one.sha256 for one in preferred if one.git == source), None)

    def _dated(self, spec: str, address: GitAddress) -> str | None:
        day = self._day_of(pip_name(spec))
        commit = self._commit_of(pip_name(spec), address, day) if day else None
        return commit and spec.replace(str(address), str(address._replace(revision=commit)))

    def _day_of(self, name: str) -> date | None:
        held = self.recipe.held_back.get(name)
        return held.limit if held and isinstance(held.limit, date) else self.recipe.cutoff

    def _goes_back(self, name: str) -> bool:
        """A project that has made releases since has moved on. One that has not has mostly had fixes."""
        if not (day := self._day_of(name)):
            return False
        releases = self.wheels.index.final_releases
        return name in self.recipe.held_back or any((one.day or day) > day for one in releases(name))

    def _commit_of(self, name: str, address: GitAddress, day: date) -> str | None:
        found, progress = self.wheels.lessons.commits, self.wheels.progress
        if (address, day) not in found:
            repository = self.wheels.mirrors.to_local(address.repository)
            with progress.waiting(f"Still reading the history of {name}"):
                found[address, day] = commit_as_of(repository, address.revision, day)
        return found[address, day]


def _names_in(failure: Unsolvable | WorkFailed) -> set[str]:
    if isinstance(failure, Unsolvable):
        return set(failure.report.names)
    return set(map(pip_name, re.findall(r"`([\w.-]+)", " ".join(failure.evidence))))
