"""Dotted numbers: CUDA, drivers, glibc, Python, torch and compute capabilities."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property

_DOTTED = re.compile(r"[0-9]{1,6}(\.[0-9]{1,6}){0,3}")


@dataclass(frozen=True, order=True)
class Version:
    """Compares by number, so 3.10 > 3.9, and prints as written, so 515.43.04 keeps its zero."""

    _key: tuple[int, ...] = field(repr=False)
    text: str = field(compare=False)

    @classmethod
    def parse(cls, text: str) -> Version:
        if not _DOTTED.fullmatch(text):
            raise ValueError(f"'{text}' is not a version number")
        key = [int(part) for part in text.split(".")]
        while key and key[-1] == 0:
            key.pop()
        return cls(tuple(key), text)

    @cached_property
    def parts(self) -> tuple[int, ...]:
        return tuple(int(part) for part in self.text.split("."))

    @property
    def major(self) -> int:
        return self.parts[0]

    @property
    def minor(self) -> int:
        return (*self.parts, 0)[1]

    @property
    def series(self) -> Version:
        return Version.parse(f"{self.major}.{self.minor}")

    def startswith(self, other: Version) -> bool:
        return self.parts[: len(other.parts)] == other.parts

    def __str__(self) -> str:
        return self.text


def cuda_tag(cuda: Version | None) -> str:
    """The name that wheel indexes give a variant: cu117, or cpu."""
    return f"cu{cuda.major}{cuda.minor}" if cuda else "cpu"
