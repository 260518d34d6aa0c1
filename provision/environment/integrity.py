"""Checks that a package's files are still the ones that were installed."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from stat import S_ISREG
from typing import Any

from provision.core.files import file_digest
from provision.environment.installation import Installation
from provision.environment.packages import CondaPackage, Distribution

_LIBRARY = re.compile(r"\.so(\.[0-9.]+)?$")
_LARGEST_HASHED = 64 * 2**20


def files_match(root: Path, sizes: Iterable[tuple[str, int | None]]) -> bool:
    """Whether each file exists, and has its size where one is given.

    On NFS each system call is a round trip, so files without a size share one listing of their folder.
    """
    unsized: defaultdict[str, set[str]] = defaultdict(set)
    try:
        top = os.open(root, os.O_RDONLY)
        try:
            for path, size in sizes:
                if size is None:
                    folder, _, name = path.rpartition("/")
                    unsized[folder].add(name)
                elif os.stat(path, dir_fd=top).st_size != size:
                    return False
        finally:
            os.close(top)
        return all(_all_in(os.path.join(root, folder), names) for folder, names in unsized.items())
    except (OSError, ValueError):
        return False


def _all_in(folder: str, names: set[str]) -> bool:
    # Listing all of site-packages for each package's one file there would take quadratic time.
    unseen = names.difference(os.listdir(folder)) if len(names) > 4 else names
    return all(os.path.lexists(f"{folder}/{name}") for name in unseen)


def edited_files(
    root: Path, paths: Iterable[str], since: int, hashes: Callable[[], Mapping[str, str]]
) -> list[str]:
    """Those written after the time `since`, in nanoseconds, that no longer have their hash."""
    newer = []
    top = os.open(root, os.O_RDONLY)
    try:
        for path in paths:
            try:
                status = os.lstat(path, dir_fd=top)
            except (OSError, ValueError):
                continue
            if status.st_mtime_ns > since and S_ISREG(status.st_mode) and not path.endswith(".pyc"):
                newer.append(path)
    finally:
        os.close(top)
    expected = hashes() if newer else {}
    return [path for path in newer if path in expected and file_digest(root / path) != expected[path]]


def edits_of(installation: Installation, package: CondaPackage | Distribution) -> list[Path]:
    """The package's files that were changed after it was installed."""
    is_conda = isinstance(package, CondaPackage)
    record = package.record_file if isinstance(package, CondaPackage) else package.folder / "RECORD"
    root = installation.prefix if is_conda else record.parent.parent
    try:
        found = edited_files(root, package.files, record.stat().st_mtime_ns, lambda: package.hashes)
    except OSError:
        return []
    if found and isinstance(package, Distribution) and installation.is_from_conda(package):
        # Its RECORD dates from the package's build, before conda wrote the commands.
        return []
    paths = (Path(os.path.normpath(root / path)) for path in found)
    # Two packages may list the same file, and then one has overwritten the other's copy.
    return [path for path in paths if installation.listings[str(path)] < 2]


def conda_package_is_complete(prefix: Path, package: CondaPackage) -> bool:
    libraries = (entry for entry in package.path_entries(".so") if entry.get("path_type") == "hardlink")
    sizes = {entry["_path"]: entry.get("size_in_bytes") for entry in libraries}
    return _is_complete(prefix, package.files, sizes)


def wheel_is_complete(wheel: Distribution) -> bool:
    return bool(wheel.files) and _is_complete(wheel.folder.parent, wheel.files, wheel.files)


def _is_complete(root: Path, paths: Iterable[str], sizes: dict[str, int | None]) -> bool:
    """Only a library must also have its size. Any other file may hold the user's own edit."""
    expected = (
        (path, sizes.get(path) if ".so" in path and _LIBRARY.search(path) else None)
        for path in paths
        if not path.endswith(".pyc")
    )
    return files_match(root, expected)


def altered_libraries(
    installation: Installation, package: CondaPackage, *, thorough: bool = False
) -> Iterator[tuple[str, str]]:
    """Yields each path and its problem. Unless `thorough`, only a file newer than the record is hashed."""
    for entry in (entry for entry in package.path_entries(".so") if _LIBRARY.search(entry["_path"])):
        path = f"{installation.prefix}/{entry['_path']}"
        try:
            installed = 0 if thorough else package.record_file.stat().st_mtime_ns
            problem = _problem(installation, path, entry, installed)
        except OSError as error:
            problem = f"cannot be read: {error.strerror}"
        if problem and not _is_shared(installation, package, entry["_path"]):
            yield path, problem


def _is_shared(installation: Installation, package: CondaPackage, path: str) -> bool:
    """If two packages list the same file, the later one has overwritten the other's copy."""
    return any(other is not package and path in other.files for other in installation.conda.values())


def _problem(installation: Installation, path: str, entry: dict[str, Any], installed: int) -> str:
    if not os.path.lexists(path):
        return "is missing"
    kind, size = entry.get("path_type"), entry.get("size_in_bytes")
    if os.path.islink(path):
        return _link_problem(installation, path, kind == "softlink", size)
    status = os.stat(path)
    if kind == "softlink":
        return "" if status.st_size == size else "is a file, where conda put a link"
    # A file that holds the prefix was rewritten at installation; not every installer records the result.
    changed_hash = entry.get("sha256_in_prefix") not in (None, entry.get("sha256"))
    rewritten = bool(entry.get("prefix_placeholder")) or changed_hash
    if isinstance(size, int) and size != status.st_size and not rewritten:
        return f"has {status.st_size} bytes, and conda-meta records {size}"
    expected = entry.get("sha256_in_prefix") or (None if rewritten else entry.get("sha256"))
    is_worth_hashing = status.st_mtime_ns > installed and status.st_size <= _LARGEST_HASHED
    if expected and is_worth_hashing and os.path.isfile(path) and file_digest(Path(path)) != expected:
        return "does not have the SHA-256 that conda-meta records"
    return ""


def _link_problem(installation: Installation, path: str, was_link: bool, size: object) -> str:
    real = os.path.realpath(path)
    if not os.path.exists(real):
        # Some packages ship links to files of others, which need not be installed.
        return f"is a link to {os.readlink(path)}, which does not exist" if size else ""
    is_conda_file = installation.conda_owner(real) is not None
    # conda can also be set to link every file to its cache.
    if (was_link and is_conda_file) or os.path.getsize(real) == size or not (size or was_link):
        return ""
    return f"is a link to {real}, which conda did not put there"
