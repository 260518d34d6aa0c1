"""Turns Ctrl-C, a scheduler's SIGTERM and a closed terminal into a clean exit, wherever they land.

A handler's exception is raised in whatever Python code happens to run. In a finalizer or a fork hook Python
prints it and goes on, and an import or a library may wrap it in an error of its own.
"""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_RETRY_SECONDS = 0.01
_received: list[int] = []


@contextmanager
def exit_cleanly_on_signals() -> Iterator[None]:
    # One that is ignored, as under nohup, stays so.
    ours = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    sys.unraisablehook = _raise_again
    try:
        try:
            for number in ours:
                signal.signal(number, _stop)
            yield
        finally:
            # Nothing is left to clean up, and an exception during the interpreter's exit would be printed.
            for number in ours:
                signal.signal(number, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_REAL, 0)
    except BaseException as error:
        # A command may take Ctrl-C as the end of its input, and succeed.
        if not _received or (isinstance(error, SystemExit) and not error.code):
            raise
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        # Without waiting for threads, which may be in the middle of a download.
        os._exit(128 + _received[-1])


def _stop(number: int, frame: FrameType | None) -> None:
    # A closed terminal sends two, and only a second Ctrl-C means that the user will not wait for the cleanup.
    if number in (signal.SIGHUP, signal.SIGTERM) and set(_received) - {signal.SIGINT}:
        return
    if number != signal.SIGALRM:
        _received.append(number)
        signal.signal(signal.SIGALRM, _stop)
    if len(_received) == 1 and _is_uninterruptible(frame):
        signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS)
    else:
        raise KeyboardInterrupt if _received[-1] == signal.SIGINT else SystemExit(128 + _received[-1])


def _is_uninterruptible(frame: FrameType | None) -> bool:
    """Cutting short the start of a child would leave the fork hooks' locks held, and the child unknown."""
    while frame:
        place = (frame.f_globals.get("__name__"), frame.f_code.co_name)
        if place in (("subprocess", "__init__"), (__name__, _raise_again.__name__)):
            return True
        frame = frame.f_back
    return False


def _raise_again(lost: "sys.UnraisableHookArgs") -> None:
    if _received and lost.exc_type in (KeyboardInterrupt, SystemExit):
        signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS)
    elif not _received:
        sys.__unraisablehook__(lost)
