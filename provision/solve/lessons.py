"""What one run's solves of the wheels learn, and pass on to the next."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

from provision.catalog.import_rules import import_rules
from provision.core import Version
from provision.core.specs import GitAddress
from provision.solve.requirements import Requirements
from provision.sources.metadata import build_frameworks


def _with_wheels() -> Iterator[str]:
    """uv builds with our own Python to read requirements. Compiling an old NumPy for that takes minutes."""
    python = Version.parse(f"3.{sys.version_info.minor}")
    for name, table in import_rules().wheels_until.items():
        if too_old := [series for series, last in table.items() if last < python]:
            # A new Python's wheels often came with a later patch, as 3.11's did with NumPy 1.23.2.
            yield f"{name}>={too_old[-1].major}.{too_old[-1].minor + 1}.2"


@dataclass
class Lessons:
    """What earlier solves and builds have shown. uv forgets a failure, so a run's solves share it."""

    # The requirements of source packages that uv cannot build here, read from their files instead.
    declared: dict[tuple[str, str], tuple[str, ...]] = field(default_factory=dict)
    build_tools: dict[str, list[str]] = field(default_factory=dict)
    # A build that requires the framework would download gigabytes of another copy.
    build_limits: list[str] = field(
        default_factory=lambda: [*(f"{one}<0" for one in build_frameworks()), *_with_wheels()]
    )
    # The stacks that were found to solve without the user's packages.
    solvable: list[tuple[str, Requirements]] = field(default_factory=list)
    # The packages whose pages uv has just read from the index.
    refreshed: set[str] = field(default_factory=set)
    # By build and Python, the later dates that the dependencies of the stack and of the pins need.
    later_dates: dict[tuple[str, Version], dict[str, date | None]] = field(default_factory=dict)
    # The commit that a branch had on a day. None stands for its newest.
    commits: dict[tuple[GitAddress, date], str | None] = field(default_factory=dict)
    # By requirement, its form with a commit in the last solve.
    last_commits: dict[str, str | None] = field(default_factory=dict)
    # The packages of whose earlier commit the user has been told.
    noted: set[str] = field(default_factory=set)
