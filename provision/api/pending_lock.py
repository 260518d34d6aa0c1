"""The result of a solve, before anything is saved."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from provision.lockfile.model import Lock
from provision.project.workspace import Workspace

if TYPE_CHECKING:
    from provision.project.locking import Solved


@dataclass(frozen=True)
class PendingLock:
    """A lock for one platform that has not been saved yet."""

    workspace: Workspace
    lock: Lock
    # None where the saved lock was current.
    solved: Solved | None = None

    def is_as_easy_as(self, other: PendingLock) -> bool:
        """Whether it has the same stack, and builds nothing more."""
        new, old = ({one.name for one in each.lock.packages if one.is_source} for each in (self, other))
        return new <= old and self.lock.has_stack_of(other.lock)
