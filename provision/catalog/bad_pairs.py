"""Releases of two packages that install together and then fail, from bad_pairs.yml and bounds.yml."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from provision.catalog.data_files import from_row, read_data
from provision.catalog.known_packages import known_package, known_packages
from provision.catalog.package_builds import Releases
from provision.core import Version


@dataclass(frozen=True)
class BadPair:
    """docs/catalog.md describes the fields."""

    pair: Mapping[str, Releases]
    reason: str
    # Without it, the exercise of the first package.
    fails: str = ""
    is_partial: bool = False

    @property
    def test(self) -> str:
        return self.fails or exercise_of(next(iter(self.pair)))

    def is_in(self, versions: Mapping[str, str]) -> bool:
        try:
            return all(name in versions and versions[name] in span for name, span in self.pair.items())
        except ValueError:
            return False


def exercise_of(name: str, module: str = "") -> str:
    """The catalog's exercise as code that stands alone. Empty if there is none."""
    known = known_package(name)
    module = module or known.module or known.same_files or name.replace("-", "_")
    return known.exercise and f"import {module} as package\n{known.exercise}"


@cache
def bad_pairs() -> list[BadPair]:
    return [*(from_row(BadPair, row) for row in read_data("bad_pairs")), *_measured()]


def _measured() -> Iterator[BadPair]:
    for name, known in known_packages().items():
        for series, newest in known.newest.items():
            if newest != "any":
                last = Version.parse(newest)
                later = Releases(f"{last.major}.{last.minor + 1}")
                reason = f"{name} {newest} is the last that passed our test on {known.uses} {series}."
                yield BadPair({name: later, known.uses: Releases.parse(str(series))}, reason, is_partial=True)
