"""Holds a package of an imported repository below a release that is known to break it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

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
from provision.sources.removed_uses import RemovedUse, removed_uses, uses_later_name
from provision.sources.scripts import Scripts


class _Limit(NamedTuple):
    package: str
    held: HeldBack
    # The uses that it would mend, if that is its reason.
    cured: set[RemovedUse]


def with_known_limits(
    pending: list[PendingLock], solve: Callable[[Workspace], list[PendingLock]], progress: Progress
) -> list[PendingLock]:
    """A hold stays only if it solves on the same stack and builds nothing more."""
    first = pending[0]
    # A release that the author has pinned, or that anyone has locked, is one that they work with.
    fixed = {name for name, one in requested_wheels(first.workspace.recipe.pip).items() if one.is_pinned}
    fixed |= {pypi_name(one.name) for one in first.workspace.preferred(())}
    folders = [Scripts(first.workspace.project.folder / one) for one in first.workspace.recipe.check_imports]
    uses = [use for one in folders for use in removed_uses(one)]
    for name, held, cured in (*_for_used_names(uses, first.lock), *_for_bad_pairs(first.lock)):
        before = pending[0].lock
        if name in fixed or package_api(name).stack or _is_below(before, name, held):
            continue
        if (cured and not cured & _broken(uses, before)) or any(
            uses_later_name(one, name, str(held.limit)) for one in folders
        ):
            continue
        recipe = pending[0].workspace.recipe
        recipe = replace(recipe, held_back={**recipe.held_back, name: held})
        try:
            older = solve(Workspace(first.workspace.project, recipe))
        except (BadInput, WorkFailed):
            continue
        after = older[0].lock
        is_gain = _is_below(after, name, held) and _broken(uses, after) <= _broken(uses, before)
        if is_gain and older[0].is_as_easy_as(pending[0]):
            progress.note(f"Held {name} to {held}.")
            pending = older
    return pending


def _broken(uses: list[RemovedUse], lock: Lock) -> set[RemovedUse]:
    return {use for use in uses if use.is_gone_in(lock.versions.get(use.change.package, ""))}


def _for_used_names(uses: list[RemovedUse], lock: Lock) -> Iterator[_Limit]:
    """The oldest limit first, since it meets the later ones too. Last, those for a name that came back."""
    broken = _broken(uses, lock)
    firsts: dict[str, RemovedUse] = {}
    for use in sorted(uses, key=lambda use: (use not in broken, use.change.version)):
        firsts.setdefault(use.change.limit, use)
    for use in firsts.values():
        name, version = use.change.package, use.change.version
        cured = {one for one in broken if one.change.package == name and one.change.version >= version}
        # The rest of the code may need what an `active` package added in the same release.
        if cured and not package_api(name).active:
            yield _Limit(name, HeldBack(str(version), f"{use}, which {name} {version} removed"), cured)


def _for_bad_pairs(lock: Lock) -> Iterator[_Limit]:
    """Where every later release of the second package breaks the first."""
    for row in (one for one in bad_pairs() if not one.is_partial and one.is_in(lock.versions)):
        (user, _), (name, span) = row.pair.items()
        if span.first and not span.last:
            yield _Limit(
                name, HeldBack(span.first, f"{user} {lock.versions[user]} fails with a later one"), set()
            )


def _is_below(lock: Lock, name: str, held: HeldBack) -> bool:
    return allows(f"{name}<{held.limit}", lock.versions.get(name, "0"))
