"""What provision records inside an environment that it made."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from provision.core import files
from provision.core.errors import BadInput

STATE_FORMAT = 1
OWN_FOLDER = "etc/provision"


@dataclass(frozen=True)
class State:
    project: str
    prefix: str
    # False from before the first change until after the last.
    ready: bool = False
    stack: str = ""
    framework: str = "torch"
    cuda: str = ""
    # Whether --with-nvcc was asked for, and a digest of what source packages were compiled for.
    compiles: bool = False
    built_for: str = ""
    archs: list[str] = field(default_factory=list)
    gpus: list[str] = field(default_factory=list)
    # What we installed, by name, with its hash. Anything else is the user's.
    conda: dict[str, str] = field(default_factory=dict)
    pip: dict[str, str] = field(default_factory=dict)
    # The entries of the recipe's `local` that are installed.
    local: list[str] = field(default_factory=list)
    # The last check that passed: its `report`, and a digest of the `conditions` that it ran under.
    checked: dict[str, Any] = field(default_factory=dict)


def state_file(prefix: Path) -> Path:
    return prefix / OWN_FOLDER / "state.json"


def read_state(prefix: Path) -> State | None:
    """None for anything that provision did not make."""
    path = state_file(prefix)
    try:
        stored = json.loads(path.read_bytes())
        if stored.pop("version") > STATE_FORMAT:
            raise BadInput(f"{prefix} was made by a newer provision.", fix="Upgrade provision.")
        return State(**stored)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise BadInput(
            f"{path} is damaged, so provision cannot tell whose environment this is.",
            fix=f"If it is yours, delete {prefix} and run: provision create",
        ) from None


def write_state(state: State) -> None:
    files.write(
        state_file(Path(state.prefix)), json.dumps({"version": STATE_FORMAT, **asdict(state)}, indent=1)
    )
