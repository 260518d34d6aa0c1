"""Solves a request, and adjusts what the user left open or did not write until it can be locked."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from provision.api.pending_lock import PendingLock
from provision.api.solve_report import report_choices
from provision.catalog import Build, Source
from provision.core import SILENT, BadInput, Progress, Version, conda_name, pip_name
from provision.host.target import own_platform
from provision.plan.model import Plan
from provision.plan.package_refusal import PackageRefused
from provision.project.workspace import EntryOrigins, Workspace
from provision.recipe.model import Recipe
from provision.solve.errors import (
    CompilerNeeded,
    PackageObstacle,
    PythonWish,
    RequirementConflict,
    StackUnavailable,
)

if TYPE_CHECKING:
    from provision.api.loosening import Loosening
    from provision.backends.conda_solver import Answers
    from provision.project.locking import Solved
    from provision.solve.lessons import Lessons


def solve(
    workspace: Workspace,
    progress: Progress,
    update: Collection[str] = (),
    *,
    offline: bool,
    imported: bool,
    dry_run: bool = False,
) -> list[PendingLock]:
    """Saves nothing, so that a failure on any platform leaves the project unchanged.

    The user did not write the entries of an `imported` file, so those are relaxed until they solve.
    """
    solving = _Solving(progress, update, offline, imported, dry_run)
    pending = solving.run(workspace)
    if imported and pending[0].solved:
        from provision.api.known_limits import with_known_limits
        from provision.api.restored_pins import with_pins_restored

        def again(changed: Workspace) -> list[PendingLock]:
            return _Solving(SILENT, update, offline, False, dry_run).run(changed)

        pending = with_pins_restored(pending, solving.loosening.in_vain.values(), again, progress)
        pending = with_known_limits(pending, again, progress)
    for one in pending:
        if one.solved:
            report_choices(one.workspace, one.solved, progress, update)
    return pending


class _Solving:
    def __init__(
        self, progress: Progress, update: Collection[str], offline: bool, imported: bool, dry_run: bool
    ) -> None:
        self._progress, self._update, self._offline, self._imported = progress, update, offline, imported
        self._dry_run = dry_run
        self._announced: set[str] = set()
        self._noted: set[str] = set()
        self._tried_pythons: set[Version] = set()
        self._given_wheels: set[str] = set()
        self._first_builds: dict[str, Build] = {}
        self._origins = EntryOrigins()
        self._conda_answers: Answers = {}

    @cached_property
    def loosening(self) -> Loosening:
        from provision.api.loosening import Loosening

        return Loosening(self._progress, self._origins.typed)

    @cached_property
    def _lessons(self) -> Lessons:
        from provision.solve.lessons import Lessons

        return Lessons()

    def run(self, workspace: Workspace) -> list[PendingLock]:
        self._origins = workspace.origins
        with_recipe = partial(Workspace, workspace.project, origins=replace(self._origins, guesses=()))
        is_open = workspace.recipe.python is None or "python" in self._origins.guesses
        may_move = is_open and workspace.chooses_stack(self._update)
        fallback: list[PendingLock] = []
        is_essential = True
        while True:
            try:
                pending = [self._solve(one) for one in workspace.every_platform()]
            except PackageRefused as error:
                raise self._offering(error, [error.package], workspace) from None
            except (PackageObstacle, StackUnavailable) as error:
                wish = error.python_wish if may_move and isinstance(error, PackageObstacle) else None
                recipe = wish and self._on_other_python(workspace, wish)
                if fallback and not recipe and (recipe := self._with_wheels(fallback[0])):
                    fallback = []
                if fallback and not recipe:
                    self._progress.note(
                        f"That did not solve, so the lock is for Python {fallback[0].lock.python}."
                    )
                    return fallback
                recipe = recipe or self._adjusted(workspace, error)
            else:
                if changed := [one for one in pending if one.workspace.recipe != workspace.recipe]:
                    workspace = with_recipe(changed[0].workspace.recipe)
                    if len(pending) > 1:
                        continue
                if fallback and not is_essential and (older := _older_choices(fallback[0], pending[0])):
                    python = fallback[0].lock.python
                    self._progress.note(
                        f"That gives an older {older[0]}, so the lock is for Python {python}."
                    )
                    return fallback
                if recipe := self._with_companions(pending[0]):
                    workspace = with_recipe(recipe)
                    continue
                wish = pending[0].solved.python_wish if may_move and pending[0].solved else None
                # After one change of Python, only a missing wheel is worth another.
                wish = wish if wish and (wish.is_essential or len(self._tried_pythons) == 1) else None
                if recipe := wish and self._on_other_python(workspace, wish):
                    fallback, is_essential = pending, bool(wish and wish.is_essential)
                elif recipe := self._with_wheels(pending[0]):
                    fallback, is_essential = pending, True
                else:
                    return pending
            workspace = with_recipe(recipe)

    def _solve(self, workspace: Workspace) -> PendingLock:
        has_news = self._imported and workspace.differs_from_other_lock()
        if not self._update and not has_news and not workspace.stale_reasons():
            kept = workspace.saved_lock if self._dry_run else workspace.keep_lock(self._progress)
            assert kept
            return PendingLock(workspace, kept)
        from provision.backends.conda_solver import CondaSolver

        def solving() -> Solved:
            # The worker starts up during the imports and the planning.
            addresses, answers = workspace.here.addresses, self._conda_answers
            with CondaSolver(addresses, offline=self._offline, answers=answers) as conda:
                from provision.project.locking import Locking

                announce = partial(self._announce, bool(workspace.recipe.other_targets))
                return Locking(
                    workspace,
                    conda,
                    self._progress,
                    announce,
                    self._update,
                    self._offline,
                    self._imported,
                    self._lessons,
                    self._noted,
                ).run()

        from provision.backends.retries import with_retries

        solved = with_retries(solving, self._progress)
        return PendingLock(solved.workspace, solved.lock, solved)

    def _announce(self, has_several_platforms: bool, first: Plan) -> None:
        self._tried_pythons.add(first.python.series)
        self._first_builds[first.build.platform] = first.build
        if (label := f"{first.build.key} {first.python}") not in self._announced:
            self._announced.add(label)
            platform = f" ({first.build.platform})" if has_several_platforms else ""
            self._progress.step(f"Solving {first}{platform}")

    def _on_other_python(self, workspace: Workspace, wish: PythonWish) -> Recipe | None:
        build = self._first_builds[workspace.here.target.platform or own_platform()]
        for python in (one for one in wish.pythons if one not in self._tried_pythons):
            recipe = replace(workspace.recipe, python=python)
            plan = _plan_nearest(Workspace(workspace.project, recipe), build)
            if plan and (wish.is_essential or plan.build.key == build.key):
                instead = "" if plan.build.key == build.key else f" That takes {plan.build}."
                self._progress.note(f"Chose Python {python}: {wish.reason}.{instead}")
                self._tried_pythons.add(python)
                return recipe
        return None

    def _with_companions(self, pending: PendingLock) -> Recipe | None:
        """A companion that comes as a dependency must still be the one that goes with the framework."""
        recipe, build = pending.workspace.recipe, pending.lock.build
        if not pending.solved or build.source == Source.CONDA_FORGE:
            return None
        for name in sorted(recipe.without & build.companions.keys()):
            own, found = build.companions[name], pending.lock.find(name)
            if own and found and f"{name}=={found.version}" != build.wheel_spec(name, own):
                self._progress.note(f"Your packages need {name}, so the stack includes the one for {build}.")
                return replace(recipe, without=recipe.without - {name})
        return None

    def _with_wheels(self, pending: PendingLock) -> Recipe | None:
        """An imported pin with wheels only for other Pythons hardly ever compiles for this one."""
        if not self._imported or not pending.solved:
            return None
        from provision.importing.relaxation import moved_to

        recipe, review = pending.workspace.recipe, pending.solved.review
        settled = {*self._given_wheels, *self._origins.typed}
        for package in (one for one in pending.lock.packages if one.name not in settled):
            if (why := review.why_no_wheel(package)) and (release := review.first_with_wheel(package)):
                self._given_wheels.add(package.name)
                if step := moved_to(recipe, package.name, str(release.version), why):
                    self._progress.note(f"{step[1].what}: {step[1].why}")
                    recipe = step[0]
        return None if recipe is pending.workspace.recipe else recipe

    def _offering(
        self, error: BadInput, names: Iterable[str], workspace: Workspace, also: Iterable[str] = ()
    ) -> BadInput:
        if self._imported:
            from provision.api.leaving_out import offer_to_leave_out
            from provision.api.readme_sources import offer_the_readmes_address, offer_to_compile

            names = list(names)
            offer_the_readmes_address(error, names, workspace)
            offer_to_leave_out(error, names, workspace, self._origins.from_file, also)
            if isinstance(error, PackageRefused):
                offer_to_compile(error, workspace)
        elif isinstance(error, PackageRefused):
            from provision.api.readme_sources import offer_to_keep_the_stack

            offer_to_keep_the_stack(error, workspace)
        return error

    def _adjusted(self, workspace: Workspace, error: BadInput) -> Recipe:
        recipe = workspace.recipe
        if isinstance(error, RequirementConflict):
            if not self._imported or (looser := self.loosening.after(error, workspace)) is recipe:
                specs = [*error.culprits, *(error.inquiry.unusable() if self._imported else ())]
                names = (conda_name(one) if one in recipe.add else pip_name(one) for one in specs)
                also = error.inquiry.served_nowhere() if self._imported else ()
                raise self._offering(error.with_retry(), names, workspace, also) from None
            return looser
        if self._imported and isinstance(error, CompilerNeeded):
            self._progress.note(f"Adding --with-nvcc: {error.summary}")
            return replace(recipe, features=recipe.features | {"nvcc"})
        plan = error.plan if isinstance(error, StackUnavailable) else None
        if (
            self._imported
            and not error.remedy.retry
            and plan
            and plan.build.cuda
            and plan.build.source != Source.PYPI
        ):
            from provision.api.missing_stack import way_to_pypi

            error.remedy = way_to_pypi(workspace)
        raise error


def _older_choices(before: PendingLock, after: PendingLock) -> list[str]:
    from provision.environment.packages import allows

    earlier = {one.name: one.version for one in (before.solved.choices if before.solved else ())}
    now = after.solved.choices if after.solved else ()
    return [one.name for one in now if not allows(f"{one.name}>={earlier.get(one.name, 0)}", one.version)]


def _plan_nearest(workspace: Workspace, build: Build) -> Plan | None:
    """With the same build if that can be, since a package may have chosen it."""
    try:
        plans = list(workspace.plans())
    except BadInput:
        return None
    return next((plan for plan in plans if plan.build.key == build.key), plans[0])
