"""What the package cache holds, and whether it is still intact."""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from provision.backends.conda_installer import conda_folder
from provision.backends.messages import uv_cache_pointers
from provision.core import settings
from provision.core.file_locks import locked
from provision.core.text import read_text
from provision.environment.integrity import edited_files, files_match
from provision.environment.packages import Distribution, wheels_in
from provision.lockfile.model import Package

# Marks a cached package whose archive has no link.json, so that it is not downloaded again and again.
_NEVER_HAD_LINK_FILE = "info/.no-link-json"


def _wheel_pointers(package: Package, cache: Path) -> list[Path]:
    return [
        pointer
        for pointer in uv_cache_pointers(cache / "wheels", package.name)
        if pointer.with_suffix("").is_dir() and package.sha256 in read_text(pointer)
    ]


def _unpacked(package: Package, cache: Path) -> list[Path]:
    if package.manager == "conda":
        return list(filter(os.path.isdir, [conda_folder(package, cache)]))
    return [pointer.with_suffix("") for pointer in _wheel_pointers(package, cache)]


def is_cached(package: Package) -> bool:
    return bool(_unpacked(package, settings.cache_dir()))


def is_borrowed(package: Package) -> bool:
    folder = conda_folder(package, settings.cache_dir())
    return folder.is_symlink() and folder.is_dir()


def borrow_from_read_only_cache(packages: Iterable[Package]) -> None:
    """The installers need a cache that they can write, so ours takes over the other's entries."""
    own, *others = settings.cache_dirs()
    for cache, package in ((cache, one) for cache in others for one in packages if not is_cached(one)):
        for folder in _unpacked(package, cache)[:1]:
            target, suffix = folder.resolve(), ".lock"
            if package.manager != "conda":
                if not _wheel_is_intact(folder):
                    continue
                # uv does not follow a link to an unpacked wheel.
                copy, suffix = own / "wheels" / target.parent.name / target.name, ".http"
                target = Path(shutil.copytree(target, copy, copy_function=_link_or_copy, dirs_exist_ok=True))
            link = own / folder.relative_to(cache)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(target)
            # Last, since this makes the entry count.
            shutil.copyfile(f"{folder}{suffix}", f"{link}{suffix}")


def _link_or_copy(source: str, copy: str) -> None:
    try:
        os.link(source, copy)
    except OSError:
        with suppress(shutil.SameFileError):
            shutil.copy2(source, copy)


def drop_if_damaged(package: Package, *, offline: bool) -> bool:
    """Writing into an installed file also writes into the cache's, through the hard link.

    Returns False if it cannot check the package: conda's old format lists no sizes.
    """
    if package.manager != "conda":
        for pointer in uv_cache_pointers(settings.cache_dir() / "wheels", package.name):
            content = read_text(pointer)
            is_this = package.sha256 in content
            # uv would also offer another file of the same name, and then reject it for its hash.
            if not _wheel_is_intact(pointer.with_suffix("")) if is_this else package.file_name in content:
                pointer.unlink(missing_ok=True)
        return True
    folder = conda_folder(package, settings.cache_dir())
    intact = _is_intact(folder, offline)
    if intact is False:
        # rattler holds this lock while it installs, so no other run is linking from the folder.
        with locked(folder.parent / ".cache.lock"):
            if _is_intact(folder, offline) is False:
                folder.unlink() if folder.is_symlink() else shutil.rmtree(folder, ignore_errors=True)
    return intact is not None or not os.path.isdir(folder)


def mark_as_downloaded(package: Package) -> None:
    """Call after an online install: a link.json that is still missing was never in the archive."""
    folder = conda_folder(package, settings.cache_dir())
    if "/noarch/" in package.url and not (folder / "info/link.json").exists():
        with suppress(OSError):
            (folder / _NEVER_HAD_LINK_FILE).touch()


def installed_paths(package: Package, site: str) -> Iterator[str]:
    """Where its files go, from the prefix. That is all there is to know of a half-installed package."""
    places = {"site-packages": site, "python-scripts": "bin"}
    for folder in _unpacked(package, settings.cache_dir())[:1]:
        if package.manager != "conda":
            yield from (f"{site}/{path}" for wheel in _wheel_in(folder) for path in wheel.files)
            continue
        for entry in _conda_paths(folder) or ():
            top, _, rest = entry["_path"].partition("/")
            yield f"{places[top]}/{rest}" if top in places else entry["_path"]


def _wheel_in(folder: Path) -> list[Distribution]:
    return list(wheels_in(folder).values())[:1]


def _wheel_is_intact(folder: Path) -> bool:
    for wheel in _wheel_in(folder):
        sizes = [row for row in wheel.files.items() if row[1] is not None]
        is_whole = bool(wheel.files) and files_match(folder, sizes)
        return is_whole and not _is_edited(folder, wheel.files, partial(getattr, wheel, "hashes"))
    return False


def _is_edited(folder: Path, paths: Iterable[str], hashes: Callable[[], Mapping[str, str]]) -> bool:
    # The folder was last changed when it was moved into place.
    return bool(edited_files(folder, paths, folder.stat().st_ctime_ns, hashes))


def _conda_paths(folder: Path) -> list[dict[str, Any]] | None:
    try:
        return list(json.loads((folder / "info" / "paths.json").read_bytes())["paths"])
    except (OSError, ValueError, KeyError):
        return None


def _is_intact(folder: Path, offline: bool) -> bool | None:
    if (paths := _conda_paths(folder)) is None:
        return None
    sizes = (
        (path["_path"], path.get("size_in_bytes") if path.get("path_type") == "hardlink" else None)
        for path in paths
        if path.get("path_type") != "directory"
    )
    hashes = {path["_path"]: path["sha256"] for path in paths if path.get("sha256")}
    # Without link.json a noarch package loses its commands. A few never had one, so offline it is kept.
    is_noarch = any(path["_path"].startswith("site-packages/") for path in paths)
    accounted_for = any((folder / name).exists() for name in ("info/link.json", _NEVER_HAD_LINK_FILE))
    is_whole = (offline or accounted_for or not is_noarch) and files_match(folder, sizes)
    return is_whole and not _is_edited(folder, hashes, lambda: hashes)
