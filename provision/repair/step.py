"""One change that a repair makes."""

from typing import Protocol

from provision.core.progress import Progress
from provision.environment.journal import Journal


class Step(Protocol):
    @property
    def description(self) -> list[str]:
        """A sentence for each thing that changes."""

    def apply(self, journal: Journal, progress: Progress) -> None: ...
