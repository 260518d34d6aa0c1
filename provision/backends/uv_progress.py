"""Follows uv's downloads. It tells the bytes only to a terminal, so for progress bars it is given one."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from provision.backends import uv
from provision.core import processes
from provision.core.progress import Progress

_SIZE = r"([\d.]+) ?([KMG]?)i?B"
_BAR = re.compile(rf"([\w.-]+) +-+ +{_SIZE}/{_SIZE}")
_STARTED = re.compile(rf"Downloading ([\w.-]+) \({_SIZE}\)")
_ENDED = re.compile(r"Downloaded ([\w.-]+)")
_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_ROWS, _COLUMNS = 200, 160


def run_with_progress(
    arguments: Sequence[str],
    folder: Path,
    progress: Progress,
    started: Callable[["subprocess.Popen[bytes]"], None] | None = None,
) -> uv.UvResult:
    reader, writer = _channel(progress.wants_bytes)
    variables = uv.environment() | {"TERM": "xterm"}
    with (
        open(reader, "rb"),
        open(writer, "wb") as output,
        processes.started(
            uv.command(arguments), cwd=folder, env=variables, stdout=output, stderr=output
        ) as child,
    ):
        output.close()
        if started:
            started(child)
        report = _follow(_lines(reader), progress)
        ok = child.wait() == 0
    return uv.UvResult(ok, report)


def _follow(lines: Iterator[str], progress: Progress) -> str:
    """Returns the lines that are not progress."""
    kept: list[str] = []
    before: set[str] = set()
    drawn: set[str] = set()
    for line in lines:
        if bars := _BAR.findall(line):
            for name, done, done_unit, total, total_unit in bars:
                drawn.add(name)
                progress.transfer(name, _bytes(done, done_unit), _bytes(total, total_unit))
        elif started := _STARTED.fullmatch(line):
            progress.transfer(started[1], 0, _bytes(started[2], started[3]))
        elif ended := _ENDED.fullmatch(line):
            progress.transferred(ended[1])
        elif "Preparing packages" not in line:
            kept.append(line)
        if "Preparing packages" in line or line.startswith("Prepared "):
            # A download has ended when a redraw no longer shows its bar.
            for name in (before | drawn) if line.startswith("Prepared ") else (before - drawn):
                progress.transferred(name)
            before, drawn = drawn, set()
    return "\n".join(kept)


def _channel(terminal: bool) -> tuple[int, int]:
    if terminal:
        with suppress(OSError):
            reader, writer = pty.openpty()
            fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("HHHH", _ROWS, _COLUMNS, 0, 0))
            return reader, writer
    return os.pipe()


def _lines(reader: int) -> Iterator[str]:
    pending = ""
    # A terminal reports its end as an error.
    with suppress(OSError):
        while block := os.read(reader, 2**16):
            *whole, pending = re.split(r"[\r\n]", pending + block.decode(errors="replace"))
            yield from filter(None, (_ESCAPE.sub("", line).strip() for line in whole))
    yield _ESCAPE.sub("", pending).strip()


def _bytes(number: str, unit: str) -> int:
    return int(float(number) * 1024 ** " KMG".index(unit or " "))
