"""Holds a package of an imported repository below a release that is known to break it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from provision.api.pending_lock import PendingLock
from provision.catalog import pypi_name
from provision.catalog.api_changes import package_api
from provision.catalog.bad_pairs import bad_pairs
from provision.core import BadInput, Progress, WorkFailed
from provision.environment.packages import allows
from provision.lockfile.model import Lock
from provision.project.workspace import Workspace
from provision.recipe.model import HeldBack
from provision.solve.requested import requested_wheels
from provision.sources.removed_uses import removed_uses
from provision.sources.scripts import Scripts


def with_known_limits(
    pending: list[PendingLock], solve: Callable[[Workspace], list[PendingLock]], progress: Progress
) -> list[PendingLock]:
    """A hold stays only if it solves on the same stack and builds nothing more."""
    first = pending[0]
    # A release that the author has pinned, or that anyone has locked, is one that they work with.
    fixed = {name for name, one in requested_wheels(first.workspace.recipe.pip).items() if one.is_pinned}
    fixed |= {pypi_name(one.name) for one in first.workspace.preferred(())}
    for name, held in (*_for_used_names(first), *_for_bad_pairs(first.lock)):
        if name in fixed or package_api(name).stack or _is_below(pending[0].lock, name, held):
            continue
        recipe = pending[0].workspace.recipe
        recipe = replace(recipe, held_back={**recipe.held_back, name: held})
        try:
            older = solve(Workspace(first.workspace.project, recipe))
        except (BadInput, WorkFailed):
            continue
        if _is_below(older[0].lock, name, held) and _is_as_easy(older[0].lock, pending[0].lock):
            progress.note(f"Held {name} to {held}.")
            pending = older
    return pending


def _for_used_names(pending: PendingLock) -> Iterator[tuple[str, HeldBack]]:
    """The oldest limit first, since it meets the later ones too."""
    workspace, versions = pending.workspace, pending.lock.versions
    folders = (Scripts(workspace.project.folder / one) for one in workspace.recipe.check_imports)
    uses = {use.change.limit: use for one in folders for use in removed_uses(one)[::-1]}
    for use in sorted(uses.values(), key=lambda use: use.change.version):
        name, version = use.change.package, use.change.version
        # The rest of the code may need what an `active` package added in the same release.
        if not package_api(name).active and use.is_gone_in(versions.get(name, "")):
            yield name, HeldBack(str(version), f"{use}, which {name} {version} removed")


def _for_bad_pairs(lock: Lock) -> Iterator[tuple[str, HeldBack]]:
    """Where every later release of the second package breaks the first."""
    for row in (one for one in bad_pairs() if not one.is_partial and one.is_in(lock.versions)):
        (user, _), (name, span) = row.pair.items()
        if span.first and not span.last:
            yield name, HeldBack(span.first, f"{user} {lock.versions[user]} fails with a later one")


def _is_below(lock: Lock, name: str, held: HeldBack) -> bool:
    return allows(f"{name}<{held.limit}", lock.versions.get(name, "0"))


def _is_as_easy(after: Lock, before: Lock) -> bool:
    new, old = ({one.name for one in lock.packages if one.is_source} for lock in (after, before))
    return new <= old and (after.build.key, after.python) == (before.build.key, before.python)
