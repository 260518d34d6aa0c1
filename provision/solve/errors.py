"""The reasons why a request cannot be locked."""

from collections.abc import Callable
from dataclasses import dataclass

from provision.core import BadInput, NextStep, Remedy, Version
from provision.plan.model import Plan
from provision.plan.routes import Demand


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
    # Whether a looser spec of a culprit admits a release that could end the conflict.
    can_be_met: Callable[[str], bool] | None = None
    # Where a culprit has no usable release at all: every entry of which that is true.
    find_unusable: Callable[[], list[str]] | None = None
    # The pins that a solve moves, when each is only a preference and a lower bound.
    find_outgrown: Callable[[], list[str]] | None = None
    # Whether PyPI has had this release of that name since before the recipe's date.
    is_on_index: Callable[[str, str], bool] | None = None
    # Whether the index lacks a pin, and all that it has of that name is from after the date.
    is_newer_project: Callable[[str], bool] | None = None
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
