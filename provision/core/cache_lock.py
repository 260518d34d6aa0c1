"""Keeps `cache prune` and the runs that use the cache apart."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from provision.core import files, settings
from provision.core.file_locks import locked, try_lock
from provision.core.progress import Progress

_IN_USE = ".in-use"


@contextmanager
def using_cache(progress: Progress) -> Iterator[None]:
    """Also sweeps up after killed runs, if no other is running."""
    cache = settings.cache_dir()
    files.require_writable(cache, "PROVISION_CACHE_DIR")
    cache.mkdir(parents=True, exist_ok=True)
    if leftovers := list(scratch_folders(cache)):
        with suppress(OSError), (cache / _IN_USE).open("a+b") as file:
            is_supported = [True]
            for folder in (
                leftovers if try_lock(file, if_unsupported=is_supported.clear) and is_supported else ()
            ):
                shutil.rmtree(folder, ignore_errors=True)
    with locked(
        cache / _IN_USE, shared=True, on_wait=lambda: progress.step("Waiting for the cache to be pruned")
    ):
        yield


@contextmanager
def cache_alone(progress: Progress) -> Iterator[None]:
    waiting = "Waiting for other runs of provision that are using the cache"
    with locked(settings.cache_dir() / _IN_USE, on_wait=lambda: progress.step(waiting)):
        yield


def scratch_folders(cache: Path) -> Iterator[Path]:
    """A run that is killed leaves them behind."""
    return (path for pattern in ("fetch-*", "pack-*") for path in cache.glob(pattern))
