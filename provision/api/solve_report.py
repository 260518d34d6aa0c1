"""Tells the user which versions a solve chose for their packages."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from provision.core import Progress, join_truncated
from provision.project.preferences import departures
from provision.project.workspace import Workspace

if TYPE_CHECKING:
    from provision.project.locking import Solved


def report_choices(workspace: Workspace, solved: Solved, progress: Progress, update: Collection[str]) -> None:
    """Lists the requested packages that are new to the lock, or have moved, or were asked to."""
    before = {one.name: one.version for one in workspace.saved_lock.packages} if workspace.saved_lock else {}
    news = [one for one in solved.choices if before.get(one.name) != one.version or (update and one.reason)]
    # Under a date nearly all are behind, and for the same reason.
    by_date = f"it is solved as of {workspace.recipe.cutoff}"
    dated = [one for one in news if one.reason == by_date and "source" not in one.flags]
    dated = dated if len(dated) > 2 else []
    plain = [one for one in news if not one.flags and not one.reason]
    if news:
        progress.step("Your packages:")
    if plain:
        progress.detail(", ".join(map(str, plain)))
    if dated:
        versions = ", ".join(f"{one.name} {one.version}" for one in dated)
        progress.detail(f"{versions}: not the newest, but those of {workspace.recipe.cutoff}.")
    for one in (one for one in news if one not in (*plain, *dated)):
        progress.detail(str(one))
    for note in solved.notes:
        progress.note(note)
    if workspace.default_lock and (others := departures(solved.lock, workspace.default_lock)):
        progress.note(f"These differ from the default environment: {join_truncated(others, 8)}.")
    for package in solved.lock.packages:
        if package.url.startswith(("file:", "git+file:")):
            advice = "For a file in the project, use `local`."
            progress.note(f"{package.name} is locked at a path on this machine. {advice}")
