"""Which of the project's own folders must be installed again, or removed."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

from provision.core import files
from provision.core.text import read_object
from provision.environment.installation import Installation
from provision.environment.state import OWN_FOLDER, State
from provision.recipe.values import local_path
from provision.sources.local import local_packages

# For each entry of `local`, a digest of what its files declared when it was installed.
_FILE = f"{OWN_FOLDER}/local.json"


def folders_to_build(
    prefix: Path, built: Collection[str], project: Path, entries: Sequence[str]
) -> list[str]:
    """A new command or version in pyproject.toml takes a new installation, even an editable one."""
    before = read_object(prefix / _FILE) if entries else {}
    now = _digests(project, entries) if before else {}
    return [one for one in entries if one not in built or (one in before and before[one] != now[one])]


def record_folders(prefix: Path, project: Path, entries: Sequence[str]) -> None:
    if entries or (prefix / _FILE).exists():
        files.write(prefix / _FILE, json.dumps(_digests(project, entries)) + "\n")


def _digests(project: Path, entries: Sequence[str]) -> dict[str, str]:
    return {one.entry: one.declared.digest for one in local_packages(project, entries)}


def removed_folders(prefix: Path, state: State, project: Path, entries: Sequence[str]) -> list[str]:
    """The names of the packages that were installed from folders which the recipe no longer has."""
    paths = {
        (project / path).resolve() for path in {*map(local_path, state.local)} - {*map(local_path, entries)}
    }
    wheels = Installation(prefix).wheels if paths else {}
    return sorted(
        name for name, one in wheels.items() if one.source_folder and Path(one.source_folder) in paths
    )
