"""Compares the space that an installation needs with the free space, before the download."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from provision.core import NextStep, Progress, Remedy, WorkFailed, next_step, settings
from provision.host.limits import read_limits
from provision.install.cache import is_cached
from provision.lockfile.model import Package

# Unpacked size for each downloaded byte, estimated low so that nothing that fits is refused.
_GROWTH = {"conda": 2.0, "pip": 1.5}
# Every stack fits into this, so there is no need to ask the servers for sizes.
_PLENTY = 40 * 10**9


def require_space(packages: Sequence[Package], prefix: Path, progress: Progress, *, offline: bool) -> None:
    """Files are unpacked in the cache, and linked from there; the temporary folder holds nothing large."""
    cache = settings.cache_dir()
    cache.mkdir(parents=True, exist_ok=True)
    copies = cache.stat().st_dev != prefix.stat().st_dev
    if copies and packages and not settings.copies_files():
        progress.note(
            f"The cache ({cache}) is on another file system than the environment, "
            "so files are copied, not linked. "
            "To save the space, set PROVISION_CACHE_DIR to a folder beside it."
        )
    copies = copies or settings.copies_files()
    if min(shutil.disk_usage(folder).free for folder in (cache, prefix)) >= _PLENTY:
        return
    from concurrent.futures import ThreadPoolExecutor

    from provision.backends.download import MOST_CONNECTIONS, size_of

    limits = read_limits()
    connections = 4 * limits.threads if limits.may_stop_a_framework else MOST_CONNECTIONS
    asked = [package for package in packages if copies or not is_cached(package)]
    asked = [package for package in asked if not offline or package.url.startswith("file:")]
    with ThreadPoolExecutor(connections) as pool:
        sizes = list(pool.map(lambda package: size_of(package.url) * _GROWTH[package.manager], asked))
    uncached = sum(size for package, size in zip(asked, sizes, strict=True) if not is_cached(package))
    _require(cache, uncached, "export PROVISION_CACHE_DIR=DIR")
    if copies:
        _require(prefix, sum(sizes), next_step("create", prefix="DIR"))


def _require(folder: Path, needed: float, step: NextStep | str) -> None:
    free = shutil.disk_usage(folder).free
    if needed > free:
        evidence = [f"It needs at least {needed / 1e9:.2g} GB more, and has {free / 1e9:.2g} GB free."]
        fix = Remedy("Free some space, or use a larger file system, such as the cluster's scratch:", step)
        raise WorkFailed(f"There is not enough space in {folder}.", evidence, code="disk-full", fix=fix)
