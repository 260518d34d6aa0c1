"""Waits for a call of rattler's to end altogether."""

import asyncio
import sys
import threading
import time
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")
_LONGEST_WAIT = 2.0


def awaited(call: Coroutine[Any, Any, T]) -> T:
    """rattler's thread hands its result over from inside Python. If we exit before it has left again, the
    process dies of SIGSEGV or SIGABRT and loses its exit code."""
    try:
        return asyncio.run(call)
    finally:
        deadline = time.monotonic() + _LONGEST_WAIT
        while _foreign_threads() and time.monotonic() < deadline:
            time.sleep(0.001)


def _foreign_threads() -> set[int]:
    """Those that run Python code now, and that Python did not start."""
    return sys._current_frames().keys() - {thread.ident for thread in threading.enumerate()}
