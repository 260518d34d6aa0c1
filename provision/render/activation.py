"""Renders the activation and deactivation scripts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from provision.core import files
from provision.core.quoting import InActivePrefix
from provision.render.templates import Templates

SHELLS = ("sh", "fish", "csh")
SCRIPTS = tuple(f"{folder}/env_vars.{shell}" for folder in ("activate.d", "deactivate.d") for shell in SHELLS)
HOOKS = {f"{action}.{shell}": (action, shell) for action in ("activate", "deactivate") for shell in SHELLS}


@dataclass(frozen=True)
class Change:
    """`set` a variable, give it a `default`, or `prepend` a folder to it."""

    kind: Literal["set", "default", "prepend"]
    name: str
    value: str | Path | InActivePrefix
    # The change is skipped on a machine that does not have this file.
    needs: Path | None = None

    @property
    def key(self) -> str:
        """Identifies the change in every version of a script."""
        return files.digest(f"{self.name}={self.value}")[:6].upper()


def memory_prefix(owner: str) -> str:
    """Starts the names of the variables that save earlier values. It is unique, so environments can stack."""
    return f"_PROVISION_{files.digest(owner)[:8].upper()}"


def env_vars_scripts(
    templates: Templates, owner: str, changes: list[Change], retired: Sequence[Change] = ()
) -> Mapping[str, str]:
    """`retired` are changes of earlier scripts, which a shell that is still open may need to undo."""
    lists = {"activate.d": changes, "deactivate.d": [*changes, *retired]}
    memory = memory_prefix(owner)
    return {
        name: templates.render(name, changes=lists[name.partition("/")[0]], memory=memory) for name in SCRIPTS
    }


def hook_script(templates: Templates, action: str, shell: str, prefix: Path) -> str:
    """Does what `conda activate` or `conda deactivate` would, where there is no conda."""
    changes = [
        Change("set", "CONDA_PREFIX", str(prefix)),
        Change("set", "CONDA_DEFAULT_ENV", prefix.name if prefix.parent.name == "envs" else str(prefix)),
        Change("set", "_PROVISION_ACTIVE", str(prefix)),
        Change("prepend", "PATH", str(prefix / "bin")),
    ]
    memory = memory_prefix(f"hook {prefix}")
    return templates.render(f"hooks/{action}.{shell}", prefix=prefix, changes=changes, memory=memory)


def prepare_templates(templates: Templates) -> None:
    """Compiles them early. That is most of the time of rendering, and needs no environment."""
    hooks = (f"hooks/{part}.{shell}" for part in ("activate", "deactivate", "scripts") for shell in SHELLS)
    templates.compile([*SCRIPTS, *hooks, *(f"shells/{shell}" for shell in SHELLS)])
