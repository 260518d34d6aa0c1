"""What provision records inside an environment that it made."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from provision.catalog import DEFAULT_FRAMEWORK
from provision.core import Remedy, files, next_step
from provision.core.records import read_record, record_text

OWN_FOLDER = "etc/provision"
# Empty files. The environment was removed and the user's files stayed; the user made its folder.
REMOVED_MARK, USERS_FOLDER_MARK = f"{OWN_FOLDER}/removed", f"{OWN_FOLDER}/keep-folder"
# A CUDA toolkit made of NVIDIA's archives, and in it the list of their hashes.
TOOLKIT_FOLDER = f"{OWN_FOLDER}/cuda"
TOOLKIT_HASHES = f"{TOOLKIT_FOLDER}/archives.txt"


@dataclass(frozen=True)
class State:
    """Add no field: the first release rejects a state.json with a key that it does not know."""

    project: str
    prefix: str
    # False from before the first change until after the last.
    ready: bool = False
    stack: str = ""
    framework: str = DEFAULT_FRAMEWORK
    cuda: str = ""
    # Whether --with-nvcc was asked for, and a digest of what source packages were compiled for.
    compiles: bool = False
    built_for: str = ""
    archs: list[str] = field(default_factory=list)
    gpus: list[str] = field(default_factory=list)
    # The hash of each package that provision installed. Anything else is the user's.
    conda: dict[str, str] = field(default_factory=dict)
    pip: dict[str, str] = field(default_factory=dict)
    # The entries of the recipe's `local` that are installed.
    local: list[str] = field(default_factory=list)
    # The last check that passed: its `report`, and a digest of the `conditions` that it ran under.
    checked: dict[str, Any] = field(default_factory=dict)


def state_file(prefix: Path) -> Path:
    return prefix / OWN_FOLDER / "state.json"


def read_state(prefix: Path) -> State | None:
    """Returns None if provision did not make this environment."""
    advice = f"Its owner is unknown. If the environment is yours, delete {prefix} and run:"
    return read_record(state_file(prefix), State, if_damaged=Remedy(advice, next_step("create")))


def write_state(state: State) -> None:
    files.write(state_file(Path(state.prefix)), record_text(state))
