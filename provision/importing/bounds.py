"""The versions that an entry allows, whichever manager's notation it was written in."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, cached_property

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from provision.core import Version

_PIN = re.compile(r"===?(\d{1,6}(?:\.\d{1,6}){0,3})(?!\d)[^,|]*")
_FLOOR = re.compile(r"(?:>=?|==|~=) *(\d{1,6}(?:\.\d{1,6})?)")
# No release has this many patches.
_PATCHES = range(40)


@dataclass(frozen=True)
class Bound:
    # Alternatives, each in pip's notation. None at all allows any version.
    choices: tuple[str, ...] = ()

    @classmethod
    def from_conda(cls, version: str) -> Bound:
        """Takes the form that rattler prints. A version that pip cannot spell, such as 9e, is no bound."""
        choices = tuple(
            ",".join(f"=={term}" if term[:1].isdigit() else term for term in choice.split(","))
            for choice in version.split("|")
            if choice
        )
        try:
            return cls(tuple(str(SpecifierSet(choice)) for choice in choices))
        except InvalidSpecifier:
            return cls()

    @classmethod
    def starting(cls, version: Version | None) -> Bound:
        return cls((f"=={version}.*",) if version else ())

    def __bool__(self) -> bool:
        return bool(self.choices)

    @cached_property
    def pinned(self) -> Version | None:
        """The number that it names, without what follows it: 2.1.0 of ==2.1.0.dev1+cu118, 2.1 of ==2.1.*."""
        found = _PIN.fullmatch("|".join(self.choices))
        return Version.parse(found[1]) if found else None

    def allows(self, version: Version) -> bool:
        if (pinned := self.pinned) and not self.choices[0].endswith("*"):
            return version == pinned
        return not self or any(SpecifierSet(choice).contains(str(version)) for choice in self.choices)

    def touches(self, series: Version) -> bool:
        """Whether it allows some release of a series such as 3.10."""
        if pinned := self.pinned:
            return series.series.parts[: len(pinned.parts)] == pinned.parts[:2]
        return _allows_a_patch(self, str(series.series))

    def is_above(self, series: Version) -> bool:
        """Whether all that it allows is of a later series."""
        floors = [_FLOOR.search(choice) for choice in self.choices]
        return bool(floors) and all(one and Version.parse(one[1]).series > series.series for one in floors)

    @property
    def for_pip(self) -> str:
        """pip has no `or`."""
        return self.choices[0] if len(self.choices) == 1 else ""


@cache
def _allows_a_patch(bound: Bound, series: str) -> bool:
    """Asked for every build of the catalog."""
    return any(bound.allows(Version.parse(f"{series}.{patch}")) for patch in _PATCHES)
