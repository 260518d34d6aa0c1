"""After a failed check, searches for versions of the packages at fault that pass it."""

import re
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from provision.api.leaving_out import advice_to_leave_out, unneeded_among
from provision.api.pending_lock import PendingLock
from provision.api.solving import solve
from provision.backends.mirrors import wheel_mirrors
from provision.backends.package_index import PackageIndex, Release
from provision.catalog import load_catalog, pypi_name
from provision.catalog.api_changes import is_in_module, package_api, removal_in
from provision.catalog.modules import project_of_module
from provision.check.missing import lacks_only_libraries
from provision.check.requested import HOLD_BACK, is_proven, modules_named_in
from provision.core import SILENT, BadInput, Progress, WorkFailed, get_logger, join_truncated, pip_name
from provision.core.check_report import CheckReport
from provision.environment.packages import allows
from provision.importing.dates import last_code_change, written_on
from provision.importing.relaxation import moved_to
from provision.install.build_failures import BuildFailed
from provision.lockfile.model import Lock
from provision.project.workspace import Workspace
from provision.recipe.model import HeldBack, Recipe
from provision.smoke.standalone.results import Hint
from provision.solve.earlier_releases import later_to_try, limits_to_try, release_day
from provision.solve.requested import requested_wheels
from provision.sources.repository import third_party_imports

MOST_TRIES, MOST_MINUTES = 8, 15
_LONGEST_REASON = 120
_log = get_logger(__name__)


@dataclass
class VersionSearch:
    # Its lock is saved and installed, and has failed.
    workspace: Workspace
    # Installs a lock without saving it, and checks the environment.
    attempt: Callable[[PendingLock], CheckReport]
    progress: Progress
    # The packages whose pins may move: with --upgrade those of the file, which were made for an older stack.
    movable: Collection[str] = ()
    tries: int = 0
    # By failing package, what is left to try and what is being tried: the package to move, with a limit
    # or a later release to pin.
    _limits: dict[str, Iterator[tuple[str, HeldBack | Release]]] = field(default_factory=dict)
    _current: dict[str, tuple[str, HeldBack | Release]] = field(default_factory=dict)
    # The rows that passed in some try.
    _cured: set[str] = field(default_factory=set)
    # The steps of the packages that no longer failed, in the last try that broke nothing else.
    _helpful: dict[str, tuple[str, HeldBack | Release]] = field(default_factory=dict)

    def run(self, failed: CheckReport) -> tuple[list[PendingLock], CheckReport] | None:
        """The locks that work, or None. The environment is then left with whatever was tried last."""
        recipe, first = self.workspace.recipe, self.workspace.saved_lock
        assert first
        budget = f"at most {MOST_TRIES} tries or {MOST_MINUTES} minutes"
        for name, error in failed.culprits.items():
            self.progress.step(f"{name} failed: {_shortened(error)}")
        self.progress.step(f"Searching for versions that work ({budget})")
        index, deadline = (
            PackageIndex(wheel_mirrors(recipe.addresses), recipe.indexes),
            time.monotonic() + 60 * MOST_MINUTES,
        )
        to_cure = failed.curable
        unrelated = _failing(failed) - to_cure
        lock, seen, unbuildable = first, {_identity(first)}, set[str]()
        while self.tries < MOST_TRIES and time.monotonic() < deadline:
            for name in failed.culprits.keys() - self._limits.keys():
                self._limits[name] = self._steps_for(name, failed.culprits[name], lock, index)
            if not self._advance(failed.culprits):
                return None
            pending = self._solved(self._with_steps(recipe), first)
            if not pending or (files := _identity(pending[0].lock)) in seen or files & unbuildable:
                continue
            seen.add(files)
            self.tries += 1
            self.progress.step(f"Try {self.tries}: {_moved(first, pending[0].lock, set(self._limits))}")
            try:
                report = self.attempt(pending[0])
            except WorkFailed as error:
                if error.code != "build-failed":
                    raise
                if isinstance(error, BuildFailed) and (package := pending[0].lock.find(error.package)):
                    unbuildable |= {package.checksum} - _identity(first)
                continue
            # A row that is now skipped, or fails in another way, is not cured.
            uncured = {one.name for one in report.checks if one.name in to_cure and not is_proven(one)}
            self._cured |= {one.name for one in report.checks if is_proven(one)}
            left = uncured | (_failing(report) - unrelated)
            if not left or (left <= _failing(report) and lacks_only_libraries(report, left)):
                return pending, report
            if left < to_cure:
                self._helpful = {
                    name: one for name, one in self._current.items() if name not in report.culprits
                }
            if report.culprits:
                lock, failed = pending[0].lock, report
        return None

    def partial_cure(self) -> list[PendingLock]:
        """After a failed search. A later one finds a limit again, but may not move the file's pins."""
        self._current, first = self._helpful, self.workspace.saved_lock
        assert first
        return self._solved(self._with_steps(self.workspace.recipe), first) if self._has_moved_a_pin else []

    def _advance(self, culprits: Collection[str]) -> bool:
        """A step that did not cure its package is taken back."""
        steps = {name: step for name in culprits if (step := next(self._limits[name], None))}
        self._current |= steps
        return bool(steps)

    @property
    def _steps(self) -> dict[str, HeldBack | Release]:
        return dict(self._current.values())

    def _with_steps(self, recipe: Recipe) -> Recipe:
        for name, step in self._steps.items():
            if isinstance(step, HeldBack):
                recipe = replace(recipe, held_back={**recipe.held_back, name: step})
            elif moved := moved_to(recipe, name, str(step.version), ""):
                recipe = moved[0]
        return recipe

    def explained(self, failed: CheckReport) -> CheckReport:
        """The report to show when the search found nothing."""
        sets = "One other set" if self.tries == 1 else f"{self.tries} other sets"
        tried = f"{sets} of versions failed too." if self.tries else "There is nothing else to try."
        advice = f"{tried} Change a pin or the stack, or remove the package."
        if any(one.name.startswith("imports-") for one in failed.failures):
            advice += " If you do not need that file, list only your folders under `check_imports`."
        stuck = [one.name for one in failed.failures if one.hint == HOLD_BACK]
        # Once the hopeless packages are gone, the next search cures the others.
        hopeless = (name for name in stuck if name not in self._cured and not name.startswith("imports-"))
        packages = list(dict.fromkeys(name.removeprefix("binaries-") for name in hopeless))
        unneeded = packages if unneeded_among(packages, self.workspace) == packages else []
        hint = Hint(f"{tried} {advice_to_leave_out(unneeded)}", "remove", arguments=unneeded)
        checks = (
            replace(one, fix=advice, hint=hint if unneeded else None) if one.name in stuck else one
            for one in failed.checks
        )
        return replace(failed, checks=tuple(checks))

    def announce(self, found: PendingLock) -> dict[str, HeldBack]:
        """Tells the user of the new limits, and returns them."""
        before, held = self.workspace.recipe.held_back, found.workspace.recipe.held_back
        news = {name: one for name, one in held.items() if one != before.get(name)}
        for name, one in news.items():
            what = f"{name} and its dependencies" if isinstance(one.limit, date) else name
            what = f"the dependencies of {name}" if name == found.lock.build.framework else what
            self.progress.note(f"Held {what} to {one}")
        now = found.workspace.recipe.projects
        for spec, name in self.workspace.recipe.projects.items():
            if spec not in now and (new := next((one for one in now if now[one] == name), None)):
                why = "the check failed with it" if name in self._steps else "a package that moved needs that"
                self.progress.note(f"Replaced {spec} with {new}: {why}.")
        file, where = self.workspace.project.recipe_file.name, " under `held_back`" if news else ""
        self.progress.note(f"{file} records that{where}. Commit it with the lock.")
        return news

    def _steps_for(
        self, name: str, error: str, lock: Lock, index: PackageIndex
    ) -> Iterator[tuple[str, HeldBack | Release]]:
        """If it lacks a name from another package, that one has removed it, or its pin is too old."""
        change = removal_in(error)
        if change and not package_api(change.package).stack and change.package in lock.versions:
            why = f"{name} failed with {_shortened(error)}"
            below = (
                one for one in index.final_releases(change.package) if allows(change.limit, str(one.version))
            )
            pins = self._other_pins(change.package, list(below)[-1:])
            yield change.package, next(iter(pins), HeldBack(str(change.version), why))
        own = index.release(pypi_name(name), lock.versions.get(pypi_name(name), ""))
        day = own.day if own else None
        recipe = self.workspace.recipe
        in_conda = {recipe.projects[spec] for spec in recipe.add}.intersection(self.movable)
        if own and pypi_name(name) in in_conda and re.search(r"\.so\b", error):
            # An old conda build may not load with today's libraries. The wheel brings its own.
            yield pypi_name(name), own
        for provider in {*map(project_of_module, modules_named_in(error))} - {pypi_name(name)}:
            yield from ((provider, one) for one in self._later_pins(provider, lock, index, day))
        yield from ((pip_name(name), step) for step in self._limits_for(name, error, lock, index))

    def _later_pins(self, project: str, lock: Lock, index: PackageIndex, day: date | None) -> list[Release]:
        if project not in self.movable:
            return []
        return self._other_pins(project, later_to_try(project, lock.versions.get(project, ""), index, day))

    def _other_pins(self, project: str, releases: list[Release]) -> list[Release]:
        """Those that only a change of the file's own pin allows."""
        wanted = requested_wheels(self.workspace.recipe.pip).get(project)
        if project not in self.movable or not wanted or wanted.by_address:
            return []
        return [one for one in releases if one.version not in wanted.versions]

    def _limits_for(
        self, name: str, error: str, lock: Lock, index: PackageIndex
    ) -> Iterator[HeldBack | Release]:
        recipe, project = self.workspace.recipe, pypi_name(name)
        version = lock.versions.get(project, "")
        wanted = requested_wheels(recipe.pip).get(project)
        is_pinned = project == lock.build.framework or bool(wanted and not wanted.can_go_back)
        why = f"{version or 'it'} failed with {_shortened(error)}"
        if written := self._day_of_import(project, error):
            # A bot may have raised the pin since, for security, and nobody ran the code.
            of_the_day = [one for one in index.final_releases(project) if one.day and one.day < written]
            yield from self._other_pins(project, of_the_day[-1:])
            yield from () if is_pinned else (HeldBack(written, why),)
        if recipe.cutoff and not is_pinned:
            # A list of packages is often older than the code, which then needs later releases.
            days = (last_code_change(self.workspace.project.folder / one) for one in recipe.check_imports)
            if (later := max(filter(None, days), default=date.min)) > recipe.cutoff:
                yield HeldBack(later, why)
        yield from self._later_pins(project, lock, index, release_day(lock.build))
        for limit in limits_to_try(project, version, index, lock.build, recipe.cutoff, is_pinned=is_pinned):
            if not isinstance(limit, date) or limit < date.today():
                yield HeldBack(limit, why)

    def _day_of_import(self, project: str, error: str) -> date | None:
        """The repository's import that fails worked on the day that it was written."""
        modules = [one for one in modules_named_in(error) if project_of_module(one) == project]
        if not modules:
            return None
        names = set(re.findall(r"cannot import name '(\w+)'", error))
        folders = [self.workspace.project.folder / one for one in self.workspace.recipe.check_imports]
        days = (
            written_on(folder, one.place)
            for folder in folders
            for one in third_party_imports(folder)
            if names <= set(one.names) and any(is_in_module(one.module, top) for top in modules)
        )
        day = max(filter(None, days), default=None)
        return day + timedelta(1) if day and day < date.today() else None

    @property
    def _has_moved_a_pin(self) -> bool:
        """The file's other pins may then have to give way."""
        return any(isinstance(step, Release) for step in self._steps.values())

    @property
    def _has_later_day(self) -> bool:
        limits = (step.limit for step in self._steps.values() if isinstance(step, HeldBack))
        return any(
            isinstance(one, date) and one > (self.workspace.recipe.cutoff or date.max) for one in limits
        )

    def _solved(self, recipe: Recipe, first: Lock) -> list[PendingLock]:
        """Empty where that does not solve on the same stack."""
        workspace = Workspace(self.workspace.project, recipe)
        moving = [one.name for one in first.packages if pypi_name(one.name) in map(pypi_name, self._limits)]
        if self._has_later_day:
            # The locked dependencies would stay, and they may be the ones that are too old.
            kept = {*recipe.projects.values(), first.build.framework, *load_catalog().companions()}
            moving += [one.name for one in first.packages if one.manager == "pip" and one.name not in kept]
        try:
            pending = solve(workspace, SILENT, moving, offline=False, imported=self._has_moved_a_pin)
        except (BadInput, WorkFailed) as error:
            # An old source package may not even give its requirements. The network's faults end the search.
            if isinstance(error, WorkFailed) and error.code != "solver-failed":
                raise
            _log.debug("passing over that try: %s", " ".join([error.summary, *error.evidence]))
            return []
        lock, gone = pending[0].lock, recipe.projects.keys() - pending[0].workspace.recipe.projects.keys()
        if any(recipe.projects[spec] not in self.movable for spec in gone):
            return []
        return pending if lock.has_stack_of(first) and not _is_before_its_python(pending[0], first) else []


def _is_before_its_python(pending: PendingLock, first: Lock) -> bool:
    """A release with wheels only for other Pythons takes minutes to compile, and then hardly ever does."""
    known = _identity(first)
    new = (one for one in pending.lock.packages if one.checksum not in known)
    return bool(pending.solved and any(map(pending.solved.review.why_no_wheel, new)))


def _shortened(error: str) -> str:
    """It is committed as the reason, so it names no folder of this machine."""
    error = re.sub(r" \(/[^)]*\)|(?<![\w/])/\S*/", "", error)
    return error if len(error) <= _LONGEST_REASON else f"{error[:_LONGEST_REASON]}..."


def _failing(report: CheckReport) -> set[str]:
    return {check.name for check in report.failures}


def _identity(lock: Lock) -> frozenset[str]:
    return frozenset(package.checksum for package in lock.packages)


def _moved(first: Lock, lock: Lock, culprits: set[str]) -> str:
    before = {(package.name, package.version) for package in first.packages}
    moved = [package for package in lock.packages if (package.name, package.version) not in before]
    moved.sort(key=lambda package: package.name not in culprits)
    return join_truncated((f"{package.name} {package.version}" for package in moved), 5)
