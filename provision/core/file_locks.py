"""Advisory locks on files. Where a file system has none, every attempt succeeds."""

import errno
import fcntl
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

POLL_SECONDS = 0.1
# Lustre and some NFS mounts answer so.
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


def try_lock(
    file: IO[bytes] | int, *, shared: bool = False, if_unsupported: Callable[[], None] = lambda: None
) -> bool:
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        if_unsupported()
    return True


@contextmanager
def locked(
    path: Path,
    *,
    shared: bool = False,
    on_wait: Callable[[], None] = lambda: None,
    if_unsupported: Callable[[], None] = lambda: None,
) -> Iterator[None]:
    """Waits for the lock. A file that can neither be opened nor made has no holder to wait for."""
    with ExitStack() as stack:
        file = None
        with suppress(OSError):
            # NFS gives an exclusive lock only on a file that is open for writing.
            file = stack.enter_context(path.open("rb" if shared and path.exists() else "a+b"))
        if file and not try_lock(file, shared=shared, if_unsupported=if_unsupported):
            on_wait()
            while not try_lock(file, shared=shared):
                time.sleep(POLL_SECONDS)
        yield
