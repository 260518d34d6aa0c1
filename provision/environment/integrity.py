"""Whether the libraries of a conda package are still the ones that conda installed."""

import hashlib
import os
import re
from collections.abc import Iterator
from typing import Any

from provision.environment.installation import Installation
from provision.environment.packages import CondaPackage

_LIBRARY = re.compile(r"\.so(\.[0-9.]+)?$")
_LARGEST_HASHED = 64 * 2**20


def altered_libraries(
    installation: Installation, package: CondaPackage, *, thorough: bool = False
) -> Iterator[tuple[str, str]]:
    """Paths, each with what is wrong. Unless `thorough`, only a file newer than the record is hashed."""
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
    """Of two packages that list one file, the later has overwritten the other's."""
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
    rewritten = bool(entry.get("prefix_placeholder")) or entry.get("sha256_in_prefix") not in (
        None,
        entry.get("sha256"),
    )
    if isinstance(size, int) and size != status.st_size and not rewritten:
        return f"has {status.st_size} bytes, and conda-meta records {size}"
    expected = entry.get("sha256_in_prefix") or (None if rewritten else entry.get("sha256"))
    if (
        expected
        and status.st_mtime_ns > installed
        and status.st_size <= _LARGEST_HASHED
        and os.path.isfile(path)
    ):
        return "" if _sha256(path) == expected else "does not have the SHA-256 that conda-meta records"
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


def _sha256(path: str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()
