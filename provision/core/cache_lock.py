"""Keeps `cache prune` and the runs that use the cache apart."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from provision.core import files, settings
from provision.core.errors import WorkFailed
from provision.core.file_locks import locked, try_lock
from provision.core.progress import Progress
from provision.core.remedies import Remedy

_IN_USE = ".in-use"


@contextmanager
def using_cache(progress: Progress) -> Iterator[None]:
    """Also sweeps up after killed runs, if no other is running."""
    cache = settings.cache_dir()
    files.require_writable(cache, "PROVISION_CACHE_DIR")
    cache.mkdir(parents=True, exist_ok=True)
    if leftovers := list(scratch_folders(cache)):
        with suppress(OSError), (cache / _IN_USE).open("a+b") as file:
            for folder in leftovers if try_lock(file, if_unsupported=_refuse_without_locks) else ():
                shutil.rmtree(folder, ignore_errors=True)
    announce = partial(progress.step, "Waiting for the cache to be pruned")
    with locked(cache / _IN_USE, shared=True, on_wait=announce, if_unsupported=_refuse_without_locks):
        yield


def _refuse_without_locks() -> None:
    """rattler can neither solve nor install there."""
    summary = f"The cache, {settings.cache_dir()}, is on a file system without locks."
    fix = Remedy("Choose a place that has them, such as a local disk:", "export PROVISION_CACHE_DIR=DIR")
    raise WorkFailed(summary, code="system-error", fix=fix)


@contextmanager
def cache_alone(progress: Progress) -> Iterator[None]:
    waiting = "Waiting for other runs of provision that are using the cache"
    with locked(settings.cache_dir() / _IN_USE, on_wait=lambda: progress.step(waiting)):
        yield


def scratch_folders(cache: Path) -> Iterator[Path]:
    """A run that is killed leaves them behind. rattler unpacks a package into a hidden folder."""
    return (path for pattern in ("fetch-*", "pack-*", "conda/.*-*/") for path in cache.glob(pattern))
