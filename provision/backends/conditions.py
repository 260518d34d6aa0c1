"""The target that both solvers solve for."""

from dataclasses import dataclass

from provision.core.versions import Version
from provision.lockfile.model import Package


@dataclass(frozen=True)
class Conditions:
    platform: str
    glibc: Version
    cuda: Version | None
    # Earlier choices, kept where they still fit.
    preferred: tuple[Package, ...] = ()
