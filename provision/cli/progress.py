"""Progress on standard error: bars on a terminal, and only the steps in a log."""

import sys
import threading
import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from provision.cli import output
from provision.cli.steps import invocation
from provision.core import NextStep, Progress

if TYPE_CHECKING:
    from rich import progress as bars

T = TypeVar("T")

# Smaller files come and go too fast to be worth a line or a bar.
_NOTABLE_BYTES = 5_000_000


class _Lines(Progress):
    def __init__(self) -> None:
        self._started: dict[str, tuple[float, int]] = {}

    def step(self, text: str) -> None:
        self.clear()
        output.say(text, errors=True)

    def detail(self, text: str) -> None:
        output.say(text, label="  - ", errors=True)

    def note(self, text: str, *steps: NextStep | str) -> None:
        self.clear()
        output.warn(text, *steps)

    def transfer(self, name: str, done: int, total: int | None) -> None:
        self._started[name] = (self._started.get(name, (time.monotonic(),))[0], total or done)

    def transferred(self, name: str) -> None:
        start, size = self._started.pop(name, (0, 0))
        if size >= _NOTABLE_BYTES and invocation.values.get("verbose"):
            from rich import filesize

            speed = filesize.decimal(int(size / max(time.monotonic() - start, 1e-3)))
            output.say(f"downloaded {name} ({filesize.decimal(size)}, {speed}/s)", indent=2, errors=True)

    def clear(self) -> None:
        """Makes room for a line of text."""


class _Bars(_Lines):
    wants_bytes = True

    def __init__(self) -> None:
        self._tasks: dict[str, bars.TaskID] = {}
        # Wheels are downloaded in a second thread while conda packages are installed.
        self._guard = threading.Lock()

    @cached_property
    def _display(self) -> "bars.Progress":
        from rich import progress as bars

        name = bars.TextColumn("  {task.description}", markup=False)
        columns = (name, bars.BarColumn(), bars.DownloadColumn(), bars.TransferSpeedColumn())
        console = output.console(errors=True)
        return bars.Progress(
            *columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False
        )

    def transfer(self, name: str, done: int, total: int | None) -> None:
        if (total or done) < _NOTABLE_BYTES:
            return
        with self._guard:
            self._display.start()
            if name not in self._tasks:
                self._tasks[name] = self._display.add_task(name, total=total)
            self._display.update(self._tasks[name], completed=done)

    def transferred(self, name: str) -> None:
        with self._guard:
            if name in self._tasks:
                self._display.remove_task(self._tasks.pop(name))

    def clear(self) -> None:
        for name in list(self._tasks):
            self.transferred(name)
        if "_display" in vars(self) and self._display.live.is_started:
            self._display.stop()


def call(function: Callable[..., T], /, *arguments: Any, **options: Any) -> T:
    """Calls a function that reports to `progress`, and shows what it reports."""
    # Log lines would break up the bars.
    plain = (
        not sys.stderr.isatty()
        or invocation.values.get("verbose")
        or output.console(errors=True).is_dumb_terminal
    )
    shown = _Lines() if plain else _Bars()
    try:
        return function(*arguments, progress=shown, **options)
    finally:
        shown.clear()
