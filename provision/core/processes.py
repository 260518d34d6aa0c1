"""Runs every child process: logs its command and its time, and keeps it from outliving us."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from enum import Enum, auto
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, TimeoutExpired
from typing import IO, Any

from provision.core.quoting import shell_command
from provision.core.redaction import get_logger, redact

__all__ = ["DEVNULL", "PIPE", "STDOUT", "Child", "OnExit", "TimeoutExpired", "output_of", "run", "started"]

Child = subprocess.Popen[bytes]
Stream = int | IO[Any] | None

_PR_SET_PDEATHSIG = 1
_log = get_logger(__name__)


class OnExit(Enum):
    """What happens to a child when provision dies, even of SIGKILL."""

    KILL = auto()
    # For a child that starts programs of its own. It cannot read the terminal.
    KILL_GROUP = auto()
    # It lives on, and shares the terminal: srun must release its job.
    KEEP = auto()
    # It lives on, out of reach of Ctrl-C: scancel must finish.
    DETACH = auto()


@contextmanager
def started(
    command: Sequence[str | Path],
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | str | None = None,
    stdin: Stream = DEVNULL,
    stdout: Stream = PIPE,
    stderr: Stream = PIPE,
    on_exit: OnExit = OnExit.KILL,
) -> Iterator[Child]:
    """A child that is still running at the end of the block is killed."""
    name, start = os.path.basename(command[0]), time.monotonic()
    _log.debug("running %s", shell_command(*(_abridged(redact(str(word))) for word in command)))
    with ExitStack() as stack:
        prepare = _kill_on_parent_exit() if on_exit is OnExit.KILL else None
        if on_exit is OnExit.KILL_GROUP:
            prepare = stack.enter_context(_watchdog())
        child = subprocess.Popen(
            command,
            env=env,
            cwd=cwd,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            preexec_fn=prepare,
            start_new_session=on_exit is OnExit.DETACH,
        )
        with child:
            try:
                yield child
            finally:
                child.kill()
                code = child.wait()
                _log.debug("%s ended with code %s after %.2f s", name, code, time.monotonic() - start)


def run(
    command: Sequence[str | Path], *, input: bytes | None = None, timeout: float | None = None, **options: Any
) -> subprocess.CompletedProcess[bytes]:
    """Takes the options of `started`. Raises OSError if it cannot start, and TimeoutExpired."""
    with started(command, stdin=DEVNULL if input is None else PIPE, **options) as child:
        out, err = child.communicate(input, timeout)
    return subprocess.CompletedProcess(command, child.returncode, out, err)


def output_of(*command: str | Path) -> str:
    """All that a quick query such as `nvcc --version` prints. Empty if it does not run or answer."""
    try:
        return os.fsdecode(run(command, stderr=STDOUT, timeout=20).stdout)
    except (OSError, TimeoutExpired):
        return ""


def _abridged(word: str) -> str:
    """An inline script may hold the user's variables, and would fill the screen."""
    return "<script>" if "\n" in word else word


def _kill_on_parent_exit() -> Callable[[], object] | None:
    if sys.platform != "linux":
        return None
    import ctypes

    # Looked up now: between fork and exec, the loader's lock may be held by a thread that is gone.
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


@contextmanager
def _watchdog() -> Iterator[Callable[[], None]]:
    """A shell that kills its process group when our pipe closes early. Yields the way to join that group."""
    # SIGTERM comes first: ninja gives each compiler a group of its own, and only it can stop those.
    ending = "trap '' TERM; kill -s TERM 0; sleep 0.5; kill -s KILL 0"
    watching = ["/bin/sh", "-c", f"read -r _ || {{ {ending}; }}"]
    with subprocess.Popen(watching, stdin=PIPE, bufsize=0, env={}, preexec_fn=os.setpgrp) as watchdog:
        assert watchdog.stdin
        yield lambda: os.setpgid(0, watchdog.pid)
        # A script may have signalled its whole group.
        with suppress(BrokenPipeError):
            watchdog.stdin.write(b"\n")
