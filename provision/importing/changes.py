"""The differences between a file and the recipe that was made from it."""

from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Adjustment:
    what: str
    why: str


@dataclass
class Adjustments:
    """Changes with the same verb and reason are reported together: an export drops dozens of packages."""

    _subjects: dict[tuple[str, str], list[str]] = field(default_factory=dict)

    def add(self, verb: str, subject: str, why: str) -> None:
        self._subjects.setdefault((verb, why), []).append(subject)

    def drop(self, subject: str, why: str) -> None:
        self.add("Dropped", subject, why)

    def replace(self, old: str, new: str, why: str) -> None:
        self.add("Replaced", f"{old} with {new}", why)

    def __iter__(self) -> Iterator[Adjustment]:
        for (verb, why), subjects in self._subjects.items():
            yield Adjustment(f"{verb} {', '.join(dict.fromkeys(subjects))}", why)
