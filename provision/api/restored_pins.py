"""Puts back an imported pin that was loosened in vain, because another entry was the cause."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from provision.api.pending_lock import PendingLock
from provision.core import BadInput, Progress, WorkFailed, pip_name
from provision.project.workspace import Workspace


def with_pins_restored(
    pending: list[PendingLock],
    pins: Iterable[str],
    solve: Callable[[Workspace], list[PendingLock]],
    progress: Progress,
) -> list[PendingLock]:
    """A pin stays only if it solves on the same stack and builds nothing more."""
    for pin in pins:
        workspace = pending[0].workspace
        specs = dict.fromkeys(pin if pip_name(one) == pip_name(pin) else one for one in workspace.recipe.pip)
        with suppress(BadInput, WorkFailed):
            restored = solve(Workspace(workspace.project, replace(workspace.recipe, pip=tuple(specs))))
            if restored[0].is_as_easy_as(pending[0]):
                progress.note(f"Took {pin} after all, since it solves now.")
                pending = restored
    return pending
