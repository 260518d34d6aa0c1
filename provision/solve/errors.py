"""The reasons why a request cannot be locked."""

from collections.abc import Callable

from provision.core import BadInput, NextStep, Remedy


class RequirementConflict(BadInput):
    """The stack solves, but not with `culprits`, which are entries of the recipe."""

    culprits: tuple[str, ...] = ()
    find_retry: Callable[[], NextStep | None] | None = None

    def with_retry(self) -> "RequirementConflict":
        """Adds options that would work. Finding them takes several solves, so call it only to show them."""
        if retry := self.find_retry and self.find_retry():
            self.remedy = Remedy("", retry)
        return self


class StackUnavailable(BadInput):
    """No plan can be locked, even without the recipe's own packages."""


class CompilerNeeded(BadInput):
    """A package must be compiled against the framework, and the recipe has no compiler."""
