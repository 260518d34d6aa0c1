"""Runs Python code in an environment, as it is or with other wheels in front of its own."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from provision.catalog.bad_pairs import exercise_of
from provision.catalog.known_packages import known_package
from provision.check.modules import InstalledModules
from provision.check.probe import ProbeFailure, Prober
from provision.diagnose.subject import Subject
from provision.environment.installation import Installation
from provision.environment.state import state_file
from provision.repair.verification import BYTECODE, SECONDS, ImportTester


@dataclass(frozen=True)
class Bench:
    """Each piece of code runs only once. After changing the environment, make a new Bench."""

    subject: Subject
    _outcomes: dict[str, ProbeFailure | None] = field(default_factory=dict, init=False)

    @cached_property
    def _prober(self) -> Prober:
        variables = dict(ImportTester.of(self.subject, activated=True).variables)
        variables["PYTHONDONTWRITEBYTECODE"] = "" if BYTECODE in variables else "1"
        return Prober(self.subject.installation.python, variables, SECONDS)

    @cached_property
    def _modules(self) -> InstalledModules:
        return InstalledModules(self.subject.installation)

    def with_site(self, site: Path) -> "Bench":
        environ = self.subject.environ
        path = os.pathsep.join(filter(None, [str(site), environ.get("PYTHONPATH")]))
        return Bench(replace(self.subject, environ={**environ, "PYTHONPATH": path}))

    def _run(self, tests: Sequence[str]) -> list[ProbeFailure | None]:
        outcomes = self._prober.run([("sys", [])], tests)
        # If Python itself did not start, that is the only outcome.
        return [None if one and one.is_skip else one for one in outcomes[1:] or outcomes]

    def failure(self, test: str) -> ProbeFailure | None:
        if test not in self._outcomes:
            self._outcomes[test] = self._run([test])[0]
        return self._outcomes[test]

    def failing(self, tests: Iterable[str]) -> Iterator[tuple[str, ProbeFailure]]:
        """They share a process, so that torch is imported once. One that fails there is tried again alone."""
        wanted = list(dict.fromkeys(tests))
        waiting = [test for test in wanted if test not in self._outcomes]
        while len(waiting) > 1:
            outcomes = self._run(waiting)
            self._outcomes.update(
                (test, None) for test, bad in zip(waiting, outcomes, strict=False) if not bad
            )
            waiting = waiting[len(outcomes) :]
        return ((test, failure) for test in wanted if (failure := self.failure(test)))

    def modules_of(self, name: str) -> list[str]:
        known = known_package(name).module
        return [known] if known else self._modules.modules(name)[0]

    def exercise_of(self, name: str) -> str:
        """Empty if the catalog has none, or it is for a framework that is not installed."""
        uses = known_package(name).uses
        modules = self.modules_of(name) if known_package(name).exercise else []
        return (
            exercise_of(name, modules[0]) if modules and (not uses or uses in self.subject.frameworks) else ""
        )

    def tests_of(self, name: str) -> list[str]:
        """What shows that an installed distribution works."""
        imports = (f"import {module}" for module in self.modules_of(name))
        return list(filter(None, [*imports, self.exercise_of(name)]))


@contextmanager
def with_bytecode_folder(
    installation: Installation, environ: Mapping[str, str]
) -> Iterator[Mapping[str, str]]:
    """The variables for many runs. uv compiles no bytecode, and each import of torch would do that again."""
    by_uv = [one for one in installation.wheels.values() if one.installer == "uv"]
    if not by_uv or state_file(installation.prefix).is_file():
        yield {name: value for name, value in environ.items() if name != BYTECODE}
        return
    with tempfile.TemporaryDirectory(prefix="provision-") as folder:
        yield {**environ, BYTECODE: folder}


def forget_bytecode(environ: Mapping[str, str], changed: Iterable[Path]) -> None:
    """Python would trust it for a new file that has the same size and time as the old one."""
    for folder in {path.parent for path in changed if path.suffix == ".py" and BYTECODE in environ}:
        for compiled in Path(environ[BYTECODE], *folder.parts[1:]).glob("*.pyc"):
            compiled.unlink()
