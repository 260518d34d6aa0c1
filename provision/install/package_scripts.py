"""Renames a conda package's activation scripts if they have the names of ours, as dssp's env_vars.sh does."""

import json
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from provision.core import files
from provision.environment.installation import Installation
from provision.render.activation import SCRIPTS

_OURS = [f"etc/conda/{name}" for name in SCRIPTS]


@contextmanager
def keeping_our_scripts(prefix: Path, incoming: Collection[str]) -> Iterator[None]:
    """Around the linking of the `incoming` packages, which overwrites any file in its way."""
    before = {path: path.read_bytes() for name in _OURS if (path := prefix / name).is_file()}
    for path in (one for one in before if one.lstat().st_nlink > 1 and not one.is_symlink()):
        # A copy goes into the very file, and so would reach the update's backup through its hard link.
        with files.written_whole(path) as copy:
            shutil.copy2(path, copy)
    yield
    for name, package in Installation(prefix).conda.items():
        if name in incoming:
            _rename_scripts(prefix, name, package.record_file)
    for path, content in before.items():
        if not path.exists():
            files.write(path, content)


def _rename_scripts(prefix: Path, package: str, record_file: Path) -> None:
    """The record follows, so that the files go with their package and do not count as missing."""
    content = record_file.read_bytes()
    if b"activate.d/env_vars." not in content:
        return
    record, moves = json.loads(content), {}
    for entry in record["paths_data"]["paths"]:
        # Where two packages have one file, rattler puts the second elsewhere.
        if (wanted := entry.get("original_path") or entry["_path"]) in _OURS:
            moves[entry["_path"]] = wanted.replace("env_vars.", f"env_vars-{package}.")
            entry["_path"] = moves[entry["_path"]]
            entry.pop("original_path", None)
    record["files"] = [moves.get(path, path) for path in record["files"]]
    files.write(record_file, json.dumps(record, indent=2))
    for old, new in moves.items():
        (prefix / old).replace(prefix / new)
