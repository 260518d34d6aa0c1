"""How long-running work reports to whoever shows it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from provision.core.remedies import NextStep

_REMINDER_SECONDS = 10


class Progress:
    """The base class shows nothing."""

    wants_bytes = False

    def step(self, text: str) -> None:
        """A new stage of the work begins."""

    def detail(self, text: str) -> None:
        """One item of a list that belongs to the last step."""

    def note(self, text: str, *steps: NextStep | str) -> None:
        """Something that the user should know, and any commands that they may want to run."""

    @contextmanager
    def waiting(self, text: str) -> Iterator[None]:
        """Reports `text` as a step now and then, for work that says nothing by itself."""
        done, start = threading.Event(), time.monotonic()

        def remind() -> None:
            while not done.wait(_REMINDER_SECONDS):
                self.step(f"{text} ({time.monotonic() - start:.0f} s)")

        threading.Thread(target=remind, daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def transfer(self, name: str, done: int, total: int | None) -> None:
        """A download began or advanced."""

    def transferred(self, name: str) -> None:
        """A download ended."""


SILENT = Progress()
