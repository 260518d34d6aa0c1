"""What the package cache holds, and whether it is still whole."""

import csv
import json
import os
import shutil
from pathlib import Path

from provision.core import settings
from provision.environment.presence import sizes_hold
from provision.lockfile.model import Package


def _conda_folder(package: Package) -> Path:
    return settings.cache_dir() / "conda" / package.file_name.removesuffix(".conda").removesuffix(".tar.bz2")


def is_cached(package: Package) -> bool:
    """A guess from the folders' names, good enough to plan the work by."""
    if package.manager == "conda":
        return os.path.isdir(_conda_folder(package))
    places = (f"wheels/wheels-v*/{index}/{package.name}/{package.version}-*" for index in ("pypi", "*/*"))
    return any(path.is_dir() for place in places for path in settings.cache_dir().glob(place))


def drop_if_damaged(package: Package, *, offline: bool) -> bool:
    """For a conda package. Copying over an installed file writes through its hard link into the cache.

    Returns False for one that it cannot judge: the old kind lists no sizes.
    """
    folder = _conda_folder(package)
    try:
        paths = json.loads((folder / "info" / "paths.json").read_bytes())["paths"]
    except (OSError, ValueError, KeyError):
        return not os.path.isdir(folder)
    sizes = (
        (path["_path"], path.get("size_in_bytes") if path.get("path_type") == "hardlink" else None)
        for path in paths
        if path.get("path_type") != "directory"
    )
    # Without link.json a noarch package loses its commands. A few never had one, so offline it is spared.
    is_noarch = any(path["_path"].startswith("site-packages/") for path in paths)
    doubtful = is_noarch and not offline and not (folder / "info" / "link.json").exists()
    if doubtful or not sizes_hold(folder, sizes):
        shutil.rmtree(folder, ignore_errors=True)
    return True


def wheel_arrived_whole(dist_info: Path | None) -> bool:
    """Only for one that was just installed: later, a file of another size may be the user's own edit."""
    if dist_info is None or not (dist_info / "RECORD").is_file():
        return False
    with (dist_info / "RECORD").open(newline="", encoding="utf-8", errors="replace") as record:
        rows = (row for row in csv.reader(record) if len(row) == 3 and row[2].isdigit())
        return sizes_hold(dist_info.parent, ((row[0], int(row[2])) for row in rows))
