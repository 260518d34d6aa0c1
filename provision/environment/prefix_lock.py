"""Lets only one provision at a time change an environment."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from provision.core import WorkFailed
from provision.environment.state import OWN_FOLDER

_ATTEMPTS = 5


@contextmanager
def lock_prefix(prefix: Path, *, leave_no_trace: bool = False) -> Iterator[None]:
    """With `leave_no_trace`, the lock file and its folders are put back to how they were."""
    path = prefix / OWN_FOLDER / "busy"
    try:
        with _open_locked(path, prefix) as file:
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


def _open_locked(path: Path, prefix: Path) -> BinaryIO:
    """The previous holder may delete the file before we lock it. A lock on a deleted file excludes nobody."""
    holder = []
    for _ in range(_ATTEMPTS):
        with ExitStack() as stack, suppress(FileNotFoundError):
            path.parent.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(path.open("a+b", buffering=0))
            file.seek(0)
            if not _try_lock(file):
                holder = [file.read().decode(errors="replace").strip()]
                break
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                stack.pop_all()
                return file
    summary = f"Another provision is working on {prefix}."
    raise WorkFailed(summary, holder, code="environment-busy", fix="Wait for it to finish.")


def _try_lock(file: BinaryIO) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        # Lustre and some NFS mounts have no locks at all.
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
    return True
