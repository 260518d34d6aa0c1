"""What the user asked an environment for. `create` records it there, so that any later check can prove it."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from provision.core import conda_name, files
from provision.core.records import read_record, record_text
from provision.environment.state import OWN_FOLDER
from provision.lockfile.model import Lock
from provision.recipe.model import Recipe
from provision.smoke.standalone.results import Hint, Result
from provision.sources.local import OwnRequirements, local_packages

HOLD_BACK = Hint("To search for older versions that work:", options={"hold_back": True})
# An error of this kind can come from another version of a package.
CHANGED_API = re.compile(r"\b(Import|ModuleNotFound|Attribute|Type)Error\b")
# In the row of a repository's imports, where all that it needs works.
EXCUSED = "` fails, but "
_FILE = f"{OWN_FOLDER}/requested.json"


def run_hint(lead: str, *command: str) -> Hint:
    """For a step in the checkout, after which the check can pass."""
    advice = f"{lead} Run this, and then `provision create` again:"
    return Hint(advice.lstrip(), "run", arguments=["--", *command])


def is_proven(result: Result) -> bool:
    """A row that was skipped for want of a GPU or a network is not."""
    return result.status == "pass" or (result.status == "skip" and EXCUSED in result.detail)


def modules_named_in(error: str) -> list[str]:
    """A missing name has no frame in its package: cannot import name 'x' from 'package'."""
    return re.findall(r"(?:from|module|module named) '([\w.]+)'", error)


@dataclass(frozen=True)
class Row:
    result: Result
    # For a failure that other versions might fix: the package, and its error.
    culprits: dict[str, str] = field(default_factory=dict)
    # The packages in its traceback, the outermost first.
    through: tuple[str, ...] = ()
    # The removed names that it lacks, and that a shim can bring back.
    shims: frozenset[str] = frozenset()
    # The modules that it lacks and that nothing is known to have, each with the names that are taken from it.
    unknown_modules: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Requested:
    packages: list[str] = field(default_factory=list)
    # The folder of each entry under `local`.
    local: dict[str, str] = field(default_factory=dict)
    commands: list[str] = field(default_factory=list)
    import_folders: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @classmethod
    def of(cls, project: Path, recipe: Recipe, lock: Lock) -> "Requested":
        """The packages come from the lock, which may have been installed without its recipe."""
        inputs, local = json.loads(lock.inputs), local_packages(project, recipe.local)
        own = inputs["requires"] if "requires" in inputs else OwnRequirements(local).specs
        wheels = [*inputs.get("pip", ()), *own]
        names = [*map(conda_name, inputs.get("add", ())), *map(lock.name_of, wheels)]
        return cls(
            sorted(set(names)),
            {one.entry: str(one.path) for one in local},
            list(recipe.checks),
            [os.path.normpath(project / folder) for folder in recipe.check_imports],
        )


def read_requested(prefix: Path) -> Requested:
    advice = "Delete it, and run `provision create` again."
    return read_record(prefix / _FILE, Requested, if_damaged=advice) or Requested()


def write_requested(prefix: Path, requested: Requested) -> None:
    if (requested or (prefix / _FILE).exists()) and os.access(prefix / OWN_FOLDER, os.W_OK):
        files.write(prefix / _FILE, record_text(requested))
