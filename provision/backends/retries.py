"""The retries that uv and rattler do not make: after a corrupt file, and when a busy server names a time."""

from collections.abc import Callable
from typing import TypeVar

from provision.backends.failures import NetworkFailure
from provision.backends.messages import NetworkCause
from provision.core import Progress

T = TypeVar("T")
_MOST_WAITS = 3
CORRUPT = (NetworkCause.HASH_MISMATCH, NetworkCause.CORRUPT)


def with_retries(work: Callable[[], T], progress: Progress) -> T:
    refetched: set[str] = set()
    waits = 0
    while True:
        try:
            return work()
        except NetworkFailure as failure:
            problem = failure.problem
            if problem.cause in CORRUPT and problem.url not in refetched:
                refetched.add(problem.url)
                progress.step("A download was corrupt. Fetching it once more")
                continue
            if not problem.is_busy or waits == _MOST_WAITS or not _waited_for(problem.url, progress):
                raise
            waits += 1


def _waited_for(url: str, progress: Progress) -> bool:
    """Neither tool shows the server's Retry-After, so we ask for the same address."""
    from provision.backends.download import HTTP_ERRORS, request, wait_as_asked

    try:
        request(url, {}).close()
    except HTTP_ERRORS as error:
        return wait_as_asked(error, progress)
    return True
