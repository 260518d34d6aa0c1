"""Finds the processes that use an environment."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from provision.core import Remedy, WorkFailed, first_lines, redact, retry_with
from provision.core.file_locks import try_lock
from provision.core.text import read_text

# Every conda environment has this file, and no update replaces it.
_MARK = "conda-meta/history"


def mark_in_use(prefix: Path) -> None:
    """Until this process, what it executes and their children end. Other machines see the mark too."""
    with suppress(OSError):
        descriptor = os.open(prefix / _MARK, os.O_RDONLY)
        os.set_inheritable(descriptor, True)
        try_lock(descriptor, shared=True)


def require_unused(prefix: Path, consequence: str) -> None:
    ours = set(_ancestors())
    users = [int(name) for name in os.listdir("/proc") if name.isdecimal() and _uses(name, prefix)]
    evidence = [_described(pid) for pid in sorted(users) if pid not in ours]
    if not users and _is_marked(prefix):
        evidence = ["A `provision run` of another user, or on another machine, has not ended."]
    if evidence:
        fix = Remedy("Wait for them to end. To go ahead now, which may crash them:", retry_with(force=True))
        summary = f"Processes are using {prefix}, and {consequence}."
        raise WorkFailed(summary, first_lines(evidence), code="environment-in-use", fix=fix)


def _is_marked(prefix: Path) -> bool:
    with suppress(OSError), (prefix / _MARK).open("r+b") as file:
        return not try_lock(file)
    return False


def _uses(pid: str, prefix: Path) -> bool:
    """A shell that has only activated it does not count."""
    inside = f"{prefix}/"
    if read_text(f"/proc/{pid}/cmdline").startswith(inside) or f" {inside}" in read_text(f"/proc/{pid}/maps"):
        return True
    with suppress(OSError):
        for link in os.scandir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                if os.readlink(link) == inside + _MARK:
                    return True
    return False


def _ancestors() -> Iterator[int]:
    pid = os.getpid()
    while pid:
        yield pid
        fields = read_text(f"/proc/{pid}/stat").rpartition(") ")[2].split()
        pid = int(fields[1]) if fields else 0


def _described(pid: int) -> str:
    words = read_text(f"/proc/{pid}/cmdline").replace("\0", " ").split()
    return f"process {pid}: {redact(' '.join(words))[:160]}"
