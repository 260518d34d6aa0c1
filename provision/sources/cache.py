"""Keeps source archives and git commits in the cache, each under its hash."""

import tempfile
from pathlib import Path

from provision.backends.download import download
from provision.backends.failures import not_cached, require_hash
from provision.core import Progress, settings
from provision.lockfile.model import Package
from provision.sources.git import clone


def fetch_source(package: Package, progress: Progress, *, offline: bool) -> Path:
    """Returns an archive, or for git a folder. The package must have its local URL."""
    inside = package.git.subdirectory if package.git else ""
    folder = settings.cache_dir() / "sources"
    name = "checkout" if package.git else Path(package.file_name).name
    for cache in settings.cache_dirs() if package.sha256 else ():
        if (cached := cache / "sources" / package.sha256 / name).exists():
            return cached / inside
    if offline and not package.url.startswith("file:"):
        raise not_cached([f"the source of {package.name}"])
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        partial = Path(scratch, name)
        if package.git:
            clone(package, partial)
        found = package.sha256 if package.git else _download(package, partial, progress)
        whole = folder / found / name
        whole.parent.mkdir(exist_ok=True)
        try:
            partial.rename(whole)
        except OSError:
            # Another run may have cloned the same commit in the meantime.
            if not whole.exists():
                raise
    return whole / inside


def _download(package: Package, path: Path, progress: Progress) -> str:
    with path.open("wb") as file:
        found = download(package.url, package.name, progress, file)
    require_hash(package.file_name, package.sha256 or found, found)
    return found
