"""What both solvers are told, and how they say that there is no answer."""

from collections.abc import Callable
from dataclasses import dataclass

from provision.core.errors import BadInput
from provision.core.remedies import Remedy, retry_with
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


class Blamed(BadInput):
    """The stack solves, but not with these entries of the recipe."""

    def __init__(
        self,
        culprits: list[str],
        summary: str,
        evidence: list[str],
        *,
        fix: str = "",
        nearest: Callable[[], dict[str, str]] = dict,
    ) -> None:
        super().__init__(summary, evidence, fix=fix)
        self.culprits = culprits
        self._nearest = nearest

    def with_retry(self) -> "Blamed":
        """Finding flags that work takes several solves, so it waits until the error is to be shown."""
        if flags := self._nearest():
            self.remedy = Remedy(
                "", retry_with(**{flag[2:].replace("-", "_"): value or True for flag, value in flags.items()})
            )  # TRANSITIONAL
        return self


class Unavailable(BadInput):
    """No plan can be had, even without the recipe's own packages."""


class NeedsCompiler(BadInput):
    """A package would be compiled against torch, and the recipe has no compiler."""
