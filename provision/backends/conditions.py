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


from provision.solve.errors import CompilerNeeded as NeedsCompiler  # TRANSITIONAL
from provision.solve.errors import RequirementConflict as Blamed  # TRANSITIONAL
from provision.solve.errors import StackUnavailable as Unavailable  # TRANSITIONAL
