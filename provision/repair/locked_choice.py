"""Chooses packages for a project's environment, and keeps its lock current."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from provision.backends.conda_solver import CondaSolver, matches
from provision.catalog import library_facts
from provision.core import BadInput, Progress, Remedy, join_truncated, next_step
from provision.core.specs import Manager, conda_name, merge_specs, pip_name
from provision.diagnose.requirements import InstalledNeeds
from provision.diagnose.subject import Subject
from provision.environment.journal import Journal
from provision.environment.packages import allows
from provision.environment.state import State, read_state, state_file, write_state
from provision.install.origins import Origins
from provision.lockfile.model import Lock, Package
from provision.plan.model import Plan
from provision.project.folder import Project
from provision.project.locking import Locking
from provision.project.workspace import Workspace


@dataclass(frozen=True)
class Relock:
    workspace: Workspace
    plan: Plan
    lock: Lock
    specs: list[str]

    @property
    def description(self) -> list[str]:
        recipe_file = self.workspace.project.recipe_file
        return [f"Add {join_truncated(self.specs)} to {recipe_file}, and update the lock beside it."]

    def apply(self, journal: Journal, progress: Progress) -> None:
        project = self.workspace.project
        written = (project.recipe_file, project.lock_file, self.workspace.environment_file)
        journal.protect([*(path.resolve() for path in written), state_file(journal.prefix)])
        self.workspace.save(self.plan, self.lock)
        state = read_state(journal.prefix)
        assert state
        conda = {one.name: one.checksum for one in self.lock.managed_by("conda")}
        pip = {one.name: one.checksum for one in self.lock.managed_by("pip")}
        write_state(replace(state, prefix=str(journal.prefix), conda=conda, pip=pip))


@dataclass(frozen=True)
class LockedChoice:
    packages: list[Package]
    # conda packages that the lock does not have and that hold the same files, and wheels that it has lost.
    leaving: list[str]
    relock: Relock | None


@dataclass(frozen=True)
class LockedProject:
    workspace: Workspace
    lock: Lock
    state: State

    @classmethod
    def of(cls, prefix: Path) -> "LockedProject | None":
        state = read_state(prefix)
        project = Project(Path(state.project)) if state else None
        if state and project and (recipe := project.recipe()) and (lock := project.lock()):
            return cls(Workspace(project, recipe), lock, state)
        return None

    def governs(self, manager: Manager, spec: str) -> bool:
        """A wheel that the user installed beside the lock is not governed by it."""
        return manager == "conda" or self.lock.find(pip_name(spec)) is not None

    def choose(
        self, subject: Subject, requests: list[tuple[Manager, str]], progress: Progress
    ) -> LockedChoice:
        create = next_step("create", dir=self.workspace.project.folder)
        if stale := self.workspace.stale_reasons() or self._not_installed():
            summary = "The project has changed since this environment was made."
            fix = Remedy("Update the environment first:", create)
            raise BadInput(summary, stale, code="project-changed", fix=fix)
        names = {_name(*request) for request in requests}
        movable = library_facts().with_families(names)
        unmet = [request for request in requests if not _is_met(self.lock, *request)]
        relock = self._relock(unmet, movable, progress) if unmet else None
        lock = relock.lock if relock else self.lock
        installed = subject.installation.conda
        packages = [
            package
            for package in lock.packages
            if package.name in names
            or self.lock.find(package.name) is None
            or (package.name in movable and not _is_installed(subject, package))
        ]
        if built := [package.name for package in packages if package.is_source]:
            removal = subject.pip_uninstall(*built)
            summary = f"{join_truncated(built)} must be compiled again."
            raise BadInput(summary, code="rebuild-needed", fix=Remedy("That takes minutes:", removal, create))
        leaving = [name for name in sorted(movable) if name in installed and lock.find(name) is None]
        # Unless a package beside the lock needs it.
        needed = {need.name for need in InstalledNeeds(subject).all if not self.lock.find(need.requirer)}
        leaving += [
            one.name
            for one in self.lock.managed_by("pip")
            if not lock.find(one.name) and one.name not in needed
        ]
        wheels = Origins(lock).located([package for package in packages if package.manager == "pip"])
        packages = [*(package for package in packages if package.manager == "conda"), *wheels]
        return LockedChoice(packages, leaving, relock)

    def _not_installed(self) -> list[str]:
        recorded = self.state.conda | self.state.pip
        differing = [one.name for one in self.lock.packages if recorded.get(one.name) != one.checksum]
        return [f"The lock has another {join_truncated(differing)}."] if differing else []

    def _relock(self, unmet: list[tuple[Manager, str]], movable: set[str], progress: Progress) -> Relock:
        recipe = self.workspace.recipe
        specs = {m: [spec for manager, spec in unmet if manager == m] for m in ("conda", "pip")}
        # A new version keeps the extras of the recipe's line, and ends what `create` had held back.
        extras = {pip_name(spec): found[0] for spec in recipe.pip if (found := re.search(r"\[.*?\]", spec))}
        specs["pip"] = [
            re.sub(r"^[\w.-]+", rf"\g<0>{extras.get(pip_name(one), '')}", one) for one in specs["pip"]
        ]
        recipe = replace(
            recipe,
            held_back={name: held for name, held in recipe.held_back.items() if name not in movable},
            add=merge_specs(recipe.add, specs["conda"], conda_name),
            pip=merge_specs(recipe.pip, specs["pip"], pip_name),
        )
        workspace = Workspace(self.workspace.project, recipe)
        create = next_step("create", dir=workspace.project.folder, add=specs["conda"], pip=specs["pip"])
        by_hand = Remedy("If you want that:", create)
        if len(recipe.targets) > 1:
            raise BadInput(
                "That would also change another platform's lock.", code="would-relock", fix=by_hand
            )
        with CondaSolver(workspace.here.addresses, offline=False) as conda:
            solved = Locking(workspace, conda, progress).run()
        plan, lock = solved.plan, solved.lock
        urls = {package.url for package in lock.packages}
        # A wheel that nothing needs any more may go.
        staying = (one for one in self.lock.packages if one.manager == "conda" or lock.find(one.name))
        others = [one.name for one in staying if one.url not in urls and one.name not in movable]
        if others:
            raise BadInput(
                f"That would also change {join_truncated(others)}.", code="would-relock", fix=by_hand
            )
        return Relock(workspace, plan, lock, [spec for _, spec in unmet])


def _name(manager: Manager, spec: str) -> str:
    return conda_name(spec) if manager == "conda" else pip_name(spec)


def _is_met(lock: Lock, manager: Manager, spec: str) -> bool:
    locked = lock.find(_name(manager, spec))
    if locked and manager == "conda" == locked.manager:
        return matches(spec, locked)
    return locked is not None and allows(spec, locked.version)


def _is_installed(subject: Subject, package: Package) -> bool:
    installed = subject.installation.conda.get(package.name)
    return installed is not None and package.checksum in map(installed.record.get, ("sha256", "md5"))
