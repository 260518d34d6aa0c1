"""The reasons why a request cannot be locked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from provision.core import BadInput, NextStep, Remedy, Version
from provision.plan.model import Plan
from provision.plan.routes import Demand

if TYPE_CHECKING:
    from provision.solve.conflict_inquiry import ConflictInquiry


@dataclass(frozen=True)
class PythonWish:
    """Pythons that would suit the packages better, the best first."""

    pythons: list[Version]
    reason: str
    # Whether something has no wheel without one. That is worth another release of the framework too.
    is_essential: bool


class PackageObstacle(BadInput):
    python_wish: PythonWish | None = None


class RequirementConflict(PackageObstacle):
    """The stack solves, but not with `culprits`, which are entries of the recipe."""

    culprits: tuple[str, ...] = ()
    # The plan that was tried, and what the solver's answer shows that the culprits ask of it.
    plan: Plan | None = None
    demands: tuple[Demand, ...] = ()
    inquiry: "ConflictInquiry"
    find_retry: Callable[[], NextStep | None] | None = None

    def with_retry(self) -> "RequirementConflict":
        """Adds options that would work. Finding them takes several solves, so call it only to show them."""
        if retry := self.find_retry and self.find_retry():
            self.remedy = Remedy("", retry)
        return self


class StackUnavailable(BadInput):
    """No plan can be locked, even without the recipe's own packages."""

    # The one that ranked first.
    plan: Plan | None = None


class CompilerNeeded(PackageObstacle):
    """A package must be compiled against the framework, and the recipe has no compiler."""
