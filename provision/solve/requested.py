"""The packages that the user asked for, as opposed to the stack and to dependencies."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from provision.core import pip_name
from provision.core.specs import GitAddress, pip_address

# A list with this many pins is a `pip freeze`, which leaves nothing open.
FREEZE_PINS = 40


@dataclass(frozen=True)
class RequestedWheel:
    name: str
    specs: tuple[str, ...]

    @property
    def by_address(self) -> bool:
        return any(map(pip_address, self.specs))

    @cached_property
    def versions(self) -> SpecifierSet:
        listed = (str(Requirement(spec).specifier) for spec in self.specs if not pip_address(spec))
        return SpecifierSet(",".join(listed))

    @property
    def is_pinned(self) -> bool:
        """To one release."""
        exact = (one for one in self.versions if one.operator in ("==", "===") and "*" not in one.version)
        return self.by_address or any(exact)

    @property
    def can_go_back(self) -> bool:
        """To an earlier release, or an earlier commit of its branch."""
        addresses = filter(None, map(GitAddress.of, self.specs))
        return not self.is_pinned or any(not one.names_commit for one in addresses)


def requested_wheels(specs: Iterable[str]) -> dict[str, RequestedWheel]:
    by_name: dict[str, list[str]] = {}
    for spec in specs:
        by_name.setdefault(pip_name(spec), []).append(spec)
    return {name: RequestedWheel(name, tuple(own)) for name, own in by_name.items()}
