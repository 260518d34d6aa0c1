"""Installs conda packages with rattler, and tries again when a download stalls or is interrupted."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from provision.backends.failures import NetworkFailure, install_failure
from provision.backends.messages import NetworkCause, NetworkProblem
from provision.backends.rattler_client import RattlerWorker, record_fields
from provision.core import Progress, settings
from provision.host.limits import read_limits
from provision.lockfile.model import Package

_RETRY_DELAYS = (0.5, 1.0)
# rattler retries a refused request itself, but not these.
_RETRIED = (NetworkCause.INTERRUPTED, NetworkCause.HASH_MISMATCH)


class NotCached(Exception):
    """Its arguments are the names of the files."""


def install_conda(
    prefix: Path,
    packages: Sequence[Package],
    urls: Mapping[str, str],
    progress: Progress,
    options: Callable[[], dict[str, Any]],
    meanwhile: Callable[[], None] = lambda: None,
) -> list[str]:
    """Returns the names, dependencies first. `urls` has the local URLs of the packages to download.

    On each attempt `options` is called while the worker starts up, and `meanwhile` while it works.
    """
    job = {
        "prefix": str(prefix),
        "cache": str(settings.cache_dir() / "conda"),
        "downloads": read_limits().conda_downloads,
        "records": [record_fields(package, urls.get(package.name, package.url)) for package in packages],
    }

    def attempt() -> list[str]:
        with RattlerWorker() as worker:
            worker.send("install", **job, **options())
            meanwhile()
            kind, value = _follow(worker, urls, progress)
        if kind == "failed":
            named = [urls.get(one.name, one.url) for one in packages if one.file_name in value]
            raise install_failure("Installing", "conda package", value.splitlines(), named)
        if "missing" in value:
            raise NotCached(*value["missing"])
        return list(value["order"])

    for delay in _RETRY_DELAYS:
        try:
            return attempt()
        except NetworkFailure as failure:
            if failure.problem.cause not in _RETRIED:
                raise
        time.sleep(delay)
    return attempt()


def _follow(worker: RattlerWorker, urls: Mapping[str, str], progress: Progress) -> tuple[str, Any]:
    """rattler's only timeout is for a whole request, which a large file on a slow line exceeds."""
    downloading: set[str] = set()
    with suppress(TimeoutError):
        while True:
            kind, value = worker.receive(settings.http_timeout() if downloading else None)
            if kind == "transfer":
                downloading.add(value[0])
                progress.transfer(*value)
            elif kind == "transferred":
                downloading.discard(value)
                progress.transferred(value)
            else:
                return kind, value
    stalled = NetworkProblem(NetworkCause.INTERRUPTED, urls.get(min(downloading), ""), "It timed out.")
    raise NetworkFailure("download a conda package", stalled)
