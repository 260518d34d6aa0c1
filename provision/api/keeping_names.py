"""Holds a package below the release that removed something that an imported repository uses."""

from collections.abc import Callable
from dataclasses import replace

from provision.api.solving import PendingLock
from provision.catalog import pypi_name
from provision.catalog.api_changes import package_api
from provision.core import BadInput, Progress, WorkFailed
from provision.project.workspace import Workspace
from provision.recipe.model import HeldBack
from provision.solve.requested import requested_wheels
from provision.sources.removed_uses import RemovedUse, removed_uses
from provision.sources.scripts import Scripts


def with_used_names(
    pending: list[PendingLock], solve: Callable[[Workspace], list[PendingLock]], progress: Progress
) -> list[PendingLock]:
    """A hold stays only if it solves on the same stack and builds nothing more."""
    project = pending[0].workspace.project
    # A release that the author or the team has locked is one that they work with.
    locked = {pypi_name(one.name) for one in pending[0].workspace.preferred(())}
    folders = (Scripts(project.folder / one) for one in pending[0].workspace.recipe.check_imports)
    uses = sorted((use for one in folders for use in removed_uses(one)), key=lambda use: use.change.version)
    for use in {one.change.limit: one for one in uses}.values():
        if use.change.package in locked or not _may_hold(use, pending[0]):
            continue
        name, recipe = use.change.package, pending[0].workspace.recipe
        held = HeldBack(str(use.change.version), f"{use}, which {name} {use.change.version} removed")
        recipe = replace(recipe, held_back={**recipe.held_back, name: held})
        try:
            older = solve(Workspace(project, recipe))
        except (BadInput, WorkFailed):
            continue
        if not _is_gone(use, older[0]) and _is_as_easy(older[0], pending[0]):
            progress.note(f"Held {name} to {held}.")
            pending = older
    return pending


def _may_hold(use: RemovedUse, pending: PendingLock) -> bool:
    """The rest of the code may need what an `active` package added in the same release."""
    name, recipe = use.change.package, pending.workspace.recipe
    api, wanted = package_api(name), requested_wheels(recipe.pip).get(name)
    is_fixed = api.stack or api.active or bool(wanted and wanted.is_pinned)
    return not is_fixed and _is_gone(use, pending)


def _is_gone(use: RemovedUse, pending: PendingLock) -> bool:
    own = (one for one in pending.lock.packages if pypi_name(one.name) == use.change.package)
    return any(use.is_gone_in(one.version) for one in own)


def _is_as_easy(after: PendingLock, before: PendingLock) -> bool:
    new, old = ({one.name for one in side.lock.packages if one.is_source} for side in (after, before))
    return new <= old and (after.lock.build.key, after.lock.python) == (
        before.lock.build.key,
        before.lock.python,
    )
