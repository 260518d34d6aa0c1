"""What is really in an environment, and what that lacks of a lock."""

import csv
import json
import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from provision.core.specs import pip_name
from provision.environment.presence import sizes_hold
from provision.environment.state import State
from provision.lockfile.model import Lock, Package

_LIBRARY = re.compile(r"\.so(\.\d+)*$")


@dataclass(frozen=True)
class Work:
    conda: tuple[Package, ...]
    wheels: tuple[Package, ...]
    conda_removals: tuple[str, ...]
    wheel_removals: tuple[str, ...]

    def __bool__(self) -> bool:
        return any(vars(self).values())


def site_packages(prefix: Path, lock: Lock) -> Path:
    return prefix / "lib" / f"python{lock.python}" / "site-packages"


def conda_records(prefix: Path) -> dict[str, Path]:
    return {path.stem.rsplit("-", 2)[0]: path for path in sorted((prefix / "conda-meta").glob("*.json"))}


def distributions(site: Path) -> dict[str, Path]:
    return {pip_name(path.name.partition("-")[0]): path for path in sorted(site.glob("*.dist-info"))}


def package_hash(package: Package) -> str:
    return package.sha256 or package.md5


def work_needed(prefix: Path, lock: Lock, state: State, built_for: str) -> Work:
    """After an interrupted run or a move, no file can be trusted, so everything is installed again."""
    trusted = state.ready and state.prefix == str(prefix)
    records, installed = conda_records(prefix), distributions(site_packages(prefix, lock))
    conda, wheels = lock.managed_by("conda"), lock.managed_by("pip")

    def conda_is_whole(package: Package) -> bool:
        return trusted and package.name in records and _conda_is_whole(prefix, records[package.name], package)

    def wheel_is_whole(package: Package) -> bool:
        same = trusted and state.pip.get(package.name) == package.sha256
        same = same and (not package.is_source or state.built_for == built_for)
        return same and package.name in installed and _wheel_is_whole(installed[package.name], package)

    return Work(
        conda=tuple(package for package in conda if not conda_is_whole(package)),
        wheels=tuple(package for package in wheels if not wheel_is_whole(package)),
        conda_removals=tuple(sorted(state.conda.keys() - {package.name for package in conda})),
        wheel_removals=tuple(sorted(state.pip.keys() - {package.name for package in wheels})),
    )


def _conda_is_whole(prefix: Path, record_file: Path, package: Package) -> bool:
    try:
        record = json.loads(record_file.read_bytes())
    except ValueError:
        return False
    paths = record.get("paths_data", {}).get("paths", ())
    sizes = {
        path["_path"]: path.get("size_in_bytes")
        for path in paths
        if ".so" in path["_path"] and path.get("path_type") == "hardlink"
    }
    files = ((path, sizes.get(path)) for path in record.get("files", ()))
    return package_hash(package) in (record.get("sha256"), record.get("md5")) and _all_there(prefix, files)


def _wheel_is_whole(dist_info: Path, package: Package) -> bool:
    version = dist_info.name.removesuffix(".dist-info").partition("-")[2]
    # A build chooses its own version, and often appends a local part.
    if not package.is_source and not _same_version(version, package.version):
        return False
    try:
        with (dist_info / "RECORD").open(newline="", encoding="utf-8") as record:
            return _all_there(
                dist_info.parent,
                ((row[0], int(row[2]) if row[2] else None) for row in csv.reader(record) if len(row) == 3),
            )
    except (OSError, ValueError):
        return False


def _same_version(one: str, other: str) -> bool:
    if one == other:
        return True
    from packaging.utils import canonicalize_version

    return canonicalize_version(one) == canonicalize_version(other)


def _all_there(root: Path, files: Iterable[tuple[str, int | None]]) -> bool:
    """A library must also have its size. Any other file may hold the user's own edit."""
    return sizes_hold(
        root,
        (
            (path, size if size is not None and _LIBRARY.search(path) else None)
            for path, size in files
            if not path.endswith(".pyc")
        ),
    )


def about_to_be_lost(prefix: Path, lock: Lock, state: State, work: Work) -> list[str]:
    """Wheels installed by hand that the lock overrides, or that belong to a Python which is leaving."""
    lost, records = [], conda_records(prefix).values()
    for site in (
        {path.resolve() for path in prefix.glob("lib/python3.*/site-packages")} if state.ready else ()
    ):
        stays = site == site_packages(prefix, lock)
        is_leaving = not stays and (prefix / "bin" / site.parent.name).exists()
        for name, dist_info in distributions(site).items():
            version = dist_info.name.removesuffix(".dist-info").partition("-")[2]
            locked = next((one for one in work.wheels if one.name == name and not one.is_source), None)
            replaced = stays and locked and state.pip.get(name) == locked.sha256 and locked.version != version
            if replaced or (is_leaving and name not in state.pip and not _is_condas(dist_info, records)):
                lost.append(f"{name} {version}")
    return lost


def installed_by_hand(prefix: Path, lock: Lock, local: Collection[Path]) -> list[str]:
    """With their versions. They are the user's, so they are reported and never removed."""
    records, locked = conda_records(prefix), {package.name for package in lock.packages}
    found = [" ".join(path.stem.rsplit("-", 2)[:2]) for name, path in records.items() if name not in locked]
    for name, dist_info in distributions(site_packages(prefix, lock)).items():
        if (
            name not in locked
            and not _is_condas(dist_info, records.values())
            and not _is_local(dist_info, local)
        ):
            found.append(f"{name} {dist_info.name.removesuffix('.dist-info').partition('-')[2]}")
    return found


def _is_condas(dist_info: Path, records: Iterable[Path]) -> bool:
    installer = dist_info / "INSTALLER"
    if installer.is_file() and installer.read_bytes().strip() == b"conda":
        return True
    return any(os.fsencode(f"/{dist_info.name}/") in record.read_bytes() for record in records)


def _is_local(dist_info: Path, local: Collection[Path]) -> bool:
    origin = dist_info / "direct_url.json"
    text = unquote(origin.read_text(errors="replace")) if origin.is_file() else ""
    return any(f'"file://{path}"' in text for path in local)
