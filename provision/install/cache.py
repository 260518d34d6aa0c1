"""What the package cache holds, and whether it is still intact."""

import fcntl
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from provision.backends.messages import uv_cache_patterns
from provision.core import settings
from provision.environment.integrity import files_match
from provision.lockfile.model import Package

# Marks a cached package whose archive has no link.json, so that it is not downloaded again and again.
_NEVER_HAD_LINK_FILE = "info/.no-link-json"


def _conda_folder(package: Package) -> Path:
    return settings.cache_dir() / "conda" / package.file_name.removesuffix(".conda").removesuffix(".tar.bz2")


def is_cached(package: Package) -> bool:
    """A guess from the folders' names, good enough to plan the work by."""
    if package.manager == "conda":
        return os.path.isdir(_conda_folder(package))
    patterns = uv_cache_patterns(package.name, package.version)
    return any(path.is_dir() for one in patterns for path in (settings.cache_dir() / "wheels").glob(one))


def drop_if_damaged(package: Package, *, offline: bool) -> bool:
    """For a conda package. Copying over an installed file writes through its hard link into the cache.

    Returns False if it cannot check the package: the old format lists no sizes.
    """
    folder = _conda_folder(package)
    intact = _is_intact(folder, offline)
    if intact is False:
        # rattler holds this lock while it installs, so no other run is linking from the folder.
        with (folder.parent / ".cache.lock").open("a") as lock:
            # Some cluster file systems have no locks.
            with suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_EX)
            if _is_intact(folder, offline) is False:
                shutil.rmtree(folder, ignore_errors=True)
    return intact is not None or not os.path.isdir(folder)


def mark_as_downloaded(package: Package) -> None:
    """Call after an online install: a link.json that is still missing was never in the archive."""
    if "/noarch/" in package.url and not (_conda_folder(package) / "info/link.json").exists():
        with suppress(OSError):
            (_conda_folder(package) / _NEVER_HAD_LINK_FILE).touch()


def _is_intact(folder: Path, offline: bool) -> bool | None:
    try:
        paths = json.loads((folder / "info" / "paths.json").read_bytes())["paths"]
    except (OSError, ValueError, KeyError):
        return None
    sizes = (
        (path["_path"], path.get("size_in_bytes") if path.get("path_type") == "hardlink" else None)
        for path in paths
        if path.get("path_type") != "directory"
    )
    # Without link.json a noarch package loses its commands. A few never had one, so offline it is kept.
    is_noarch = any(path["_path"].startswith("site-packages/") for path in paths)
    accounted_for = any((folder / name).exists() for name in ("info/link.json", _NEVER_HAD_LINK_FILE))
    return (offline or accounted_for or not is_noarch) and files_match(folder, sizes)
