"""What both solvers are told, and how they say that there is no answer."""

from dataclasses import dataclass

from provision.core.errors import BadInput
from provision.core.versions import Version
from provision.lockfile.model import Package


@dataclass(frozen=True)
class Conditions:
    platform: str
    glibc: Version
    cuda: Version | None
    # Earlier choices, kept where they still fit.
    preferred: tuple[Package, ...] = ()


class Unsolvable(BadInput):
    def __init__(self, explanation: list[str]) -> None:
        super().__init__("The packages cannot be installed together.", explanation)


from provision.solve.errors import CompilerNeeded as NeedsCompiler  # TRANSITIONAL
from provision.solve.errors import RequirementConflict as Blamed  # TRANSITIONAL
from provision.solve.errors import StackUnavailable as Unavailable  # TRANSITIONAL
