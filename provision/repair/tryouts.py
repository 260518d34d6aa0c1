"""Tries other versions beside an environment, which stays as it is."""

import os
import re
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from provision.backends.failures import Unsolvable
from provision.backends.mirrors import wheel_mirrors
from provision.check.probe import ProbeFailure
from provision.core import Progress, join_truncated, pip_name, redact
from provision.install.wheels import install_wheels
from provision.lockfile.model import Conditions
from provision.repair.bench import Bench
from provision.repair.fitting import Moves
from provision.repair.unlocked_choice import choose_wheels
from provision.repair.verification import MOST_RETESTED

MOST_TRIES, MOST_MINUTES = 24, 10
_LONGEST_ERROR = 140


def as_specs(moves: Moves) -> tuple[str, ...]:
    return tuple(f"{name}=={release.version}" for name, release in moves.items())


@dataclass
class Tryouts:
    """Each is a set of wheels in a folder of its own, which comes first on PYTHONPATH."""

    bench: Bench
    conditions: Conditions
    folder: Path
    progress: Progress
    # A sentence for each try since `start`.
    tried: list[str] = field(default_factory=list)
    _deadline: float = 0
    _benches: dict[frozenset[str], Bench | None] = field(default_factory=dict)

    def start(self) -> None:
        self.tried, self._deadline = [], time.monotonic() + 60 * MOST_MINUTES

    @property
    def is_spent(self) -> bool:
        return len(self.tried) >= MOST_TRIES or time.monotonic() > self._deadline

    def bench_for(self, moves: Moves) -> Bench | None:
        """None if uv cannot solve it with everything else held."""
        specs = frozenset(as_specs(moves))
        if specs and specs not in self._benches:
            self._benches[specs] = self._staged(sorted(specs))
        return self._benches[specs] if specs else self.bench

    def _staged(self, specs: list[str]) -> Bench | None:
        installation = self.bench.subject.installation
        try:
            wheels = list(
                map(wheel_mirrors().locate, choose_wheels(self.bench.subject, specs, self.conditions))
            )
        except Unsolvable:
            return None
        stage = Path(tempfile.mkdtemp(dir=self.folder))
        install_wheels(stage, wheels, self.progress, offline=False, for_python=installation.python)
        site = stage / installation.site.relative_to(installation.prefix)
        if any(pip_name(spec).startswith(("nvidia-", "torch")) for spec in specs):
            # torch finds NVIDIA's libraries by their place beside it.
            for library in installation.site.glob("nvidia/*"):
                if not os.path.lexists(link := site / "nvidia" / library.name):
                    link.parent.mkdir(exist_ok=True)
                    link.symlink_to(library)
        return self.bench.with_site(site)

    def attempt(self, moves: Moves, test: str) -> ProbeFailure | None:
        bench = self.bench_for(moves)
        failure = bench.failure(test) if bench else ProbeFailure("it does not fit the other packages")
        self._report(moves, failure.error if failure else "it works")
        return failure

    def breaks_something(self, moves: Moves, changed: Iterable[str]) -> bool:
        """Whether a changed package, or one that uses it, fails in what it could do before."""
        if not (bench := self.bench_for(moves)):
            self._report(moves, "it does not fit the other packages")
            return True
        installed, names = self.bench.subject.distributions, list(changed)
        users = (
            name
            for name, one in installed.items()
            if not set(map(pip_name, one.requirements + one.extra_requirements)).isdisjoint(names)
        )
        retested = list(dict.fromkeys([*names, *users]))[:MOST_RETESTED]
        self.progress.step(
            f"Checking that {join_truncated(retested)} still work{'s' if len(retested) == 1 else ''}"
        )
        for test, failure in bench.failing(test for name in retested for test in self.bench.tests_of(name)):
            if not self.bench.failure(test):
                self._report(moves, f"that breaks {test.split()[1]}: {failure.error}")
                return True
        return False

    def _report(self, moves: Moves, outcome: str) -> None:
        outcome = re.sub(r" \(/[^)]*\)", "", outcome)
        short = outcome if len(outcome) <= _LONGEST_ERROR else f"{outcome[:_LONGEST_ERROR]}..."
        line = redact(f"{join_truncated(spec.replace('==', ' ') for spec in as_specs(moves))}: {short}")
        if line not in self.tried:
            self.tried.append(line)
            self.progress.detail(line)
