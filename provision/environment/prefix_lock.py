"""Lets only one provision at a time change an environment, and any number read it in between."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from provision.core import SILENT, Progress, WorkFailed
from provision.core.file_locks import POLL_SECONDS, locked, try_lock
from provision.core.text import read_text
from provision.environment.state import OWN_FOLDER

# Long enough for those that only read the environment to finish.
_ATTEMPTS = 20
_NO_LOCKS = "The environment's file system has no locks. Start no other create, and no job, until this ends."


def _lock_file(prefix: Path) -> Path:
    return prefix / OWN_FOLDER / "busy"


def _announce(prefix: Path, progress: Progress) -> None:
    progress.step(f"Waiting for another provision that is working on {prefix}. {_holder(prefix)}".strip())


def _holder(prefix: Path) -> str:
    # It writes its name just after it takes the lock.
    time.sleep(POLL_SECONDS)
    return read_text(_lock_file(prefix)).strip()


@contextmanager
def reading_prefix(prefix: Path, progress: Progress) -> Iterator[None]:
    """Waits for an update to end. It writes nothing, so it works on a read-only environment."""
    with ExitStack() as stack:
        if os.path.exists(path := _lock_file(prefix)):
            stack.enter_context(locked(path, shared=True, on_wait=partial(_announce, prefix, progress)))
        yield


@contextmanager
def lock_prefix(
    prefix: Path, *, waiting: Progress | None = None, leave_no_trace: bool = False
) -> Iterator[None]:
    """Without `waiting`, a busy prefix is an error. `leave_no_trace` puts the lock file back as it was."""
    path = _lock_file(prefix)
    try:
        with _open_locked(prefix, waiting) as file:
            before = file.read()
            file.truncate(0)
            file.write(f"It is process {os.getpid()} on {os.uname().nodename}.\n".encode())
            try:
                yield
            finally:
                if leave_no_trace:
                    path.write_bytes(before) if before else path.unlink(missing_ok=True)
    finally:
        for folder in (path.parent, path.parent.parent) if leave_no_trace else ():
            with suppress(OSError):
                folder.rmdir()


def _open_locked(prefix: Path, waiting: Progress | None) -> BinaryIO:
    """The previous holder may delete the file before we lock it. A lock on a deleted file excludes nobody."""
    path, attempts = _lock_file(prefix), 0
    while waiting or attempts < _ATTEMPTS:
        attempts += 1
        with ExitStack() as stack, suppress(FileNotFoundError):
            path.parent.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(path.open("a+b", buffering=0))
            file.seek(0)
            is_ours = try_lock(file, if_unsupported=partial((waiting or SILENT).note, _NO_LOCKS))
            if is_ours and os.path.samestat(os.fstat(file.fileno()), path.stat()):
                stack.pop_all()
                return file
        if waiting and attempts == 2:
            _announce(prefix, waiting)
        time.sleep(POLL_SECONDS)
    raise _busy(prefix)


def require_idle(prefix: Path) -> None:
    """During an update the environment looks broken. It writes nothing."""
    with suppress(OSError), _lock_file(prefix).open("rb") as file:
        if not try_lock(file, shared=True):
            raise _busy(prefix)


def _busy(prefix: Path) -> WorkFailed:
    summary = f"Another provision is working on {prefix}."
    return WorkFailed(summary, [_holder(prefix)], code="environment-busy", fix="Wait for it to finish.")
