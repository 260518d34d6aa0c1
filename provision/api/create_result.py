"""What `create` returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from provision.api import locks
from provision.core import Remedy
from provision.core.check_report import CheckReport
from provision.host.toolkits import Toolkit
from provision.lockfile.model import Lock
from provision.recipe.model import HeldBack

if TYPE_CHECKING:
    from provision.solve.choices import Choice


@dataclass(frozen=True)
class Compiler:
    """What would compile CUDA extensions in an environment."""

    # A toolkit on the machine. None where the environment has its own nvcc, or where none fits.
    toolkit: Toolkit | None
    own_nvcc: bool
    archs: tuple[str, ...]
    # Where none fits: the machine's other toolkits, and how to get one.
    others: tuple[Toolkit, ...] = ()
    remedy: Remedy | None = None
    # Whether the recipe, one of its packages or --cuda-home asks for a compiler.
    is_needed: bool = False


@dataclass(frozen=True)
class CreateResult:
    prefix: Path
    changed: bool
    lock: Lock
    # Only where an earlier lock was replaced.
    changes: tuple[locks.VersionChange, ...]
    installed_by_hand: tuple[str, ...]
    compiler: Compiler
    kernel: Path | None = None
    check: CheckReport | None = None
    # The environment and the machine are unchanged, so `check` is the result of an earlier run.
    check_is_cached: bool = False
    # The user's own packages, if this run solved; and those that it held back after a failed check.
    requested: tuple[Choice, ...] = ()
    held_back: Mapping[str, HeldBack] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        return self.check is not None and self.check.failed

    def as_json(self) -> dict[str, Any]:
        build = self.lock.build
        return {
            "prefix": str(self.prefix),
            "changed": self.changed,
            "python": str(self.lock.python),
            "cuda": str(build.cuda or "cpu"),
            **({build.framework: str(build.version)} if build.framework else {}),
            "source": build.source.value,
            "installed_by_hand": list(self.installed_by_hand),
            "kernel": self.kernel and str(self.kernel),
            "check": self.check and self.check.as_json(),
            "requested": [choice.as_json() for choice in self.requested],
            "held_back": {name: str(held) for name, held in self.held_back.items()},
        }
