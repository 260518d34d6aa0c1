"""Progress on standard error: bars on a terminal, plain lines in a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import filesize
from rich import progress as bars

from provision.cli import output
from provision.core.progress import Progress

# Smaller files come and go too fast to be worth a line or a bar.
_NOTABLE_BYTES = 5_000_000


class _Lines(Progress):
    def __init__(self) -> None:
        self._started: dict[str, tuple[float, int]] = {}

    def step(self, text: str) -> None:
        output.say(text, errors=True)

    def note(self, text: str, *steps: object) -> None:
        output.warn(text)

    def transfer(self, name: str, done: int, total: int | None) -> None:
        self._started[name] = (self._started.get(name, (time.monotonic(),))[0], total or done)

    def transferred(self, name: str) -> None:
        start, size = self._started.pop(name, (0, 0))
        if size >= _NOTABLE_BYTES:
            speed = filesize.decimal(int(size / max(time.monotonic() - start, 1e-3)))
            output.say(f"downloaded {name} ({filesize.decimal(size)}, {speed}/s)", indent=2, errors=True)


class _Bars(_Lines):
    wants_bytes = True

    def __init__(self, display: bars.Progress) -> None:
        self._display = display
        self._tasks: dict[str, bars.TaskID] = {}
        # rattler reports from several threads.
        self._guard = threading.Lock()

    def step(self, text: str) -> None:
        self.clear()
        super().step(text)

    def note(self, text: str, *steps: object) -> None:
        self.clear()
        super().note(text)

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
        if self._display.live.is_started:
            self._display.stop()


@contextmanager
def showing_progress() -> Iterator[Progress]:
    console = output.console(errors=True)
    if not sys.stderr.isatty() or console.is_dumb_terminal:
        yield _Lines()
        return
    columns = (
        bars.TextColumn("  {task.description}", markup=False),
        bars.BarColumn(),
        bars.DownloadColumn(),
        bars.TransferSpeedColumn(),
    )
    shown = _Bars(
        bars.Progress(*columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False)
    )
    try:
        yield shown
    finally:
        shown.clear()
