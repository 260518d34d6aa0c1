"""Finds out what really works, by importing in the environment and starting the system's programs."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from provision.check.probe import Prober, with_last_line
from provision.core.text import read_text
from provision.diagnose.subject import Subject
from provision.environment.variables import activated_variables

Imports = tuple[str, ...]
SECONDS = 600
# Where this is not set, our runs write no bytecode.
BYTECODE = "PYTHONPYCACHEPREFIX"
MOST_RETESTED = 30
_PROGRAMS = (("ssh", "-V"), ("git", "--version"))
# Under NumPy 2, a file for NumPy 1 prints this, and its package may still import.
_NUMPY_WARNING = "compiled using NumPy 1.x"


@dataclass(frozen=True)
class ImportTester:
    """Starts the environment's Python as the user would."""

    subject: Subject
    variables: Mapping[str, str]

    @classmethod
    def of(cls, subject: Subject, *, activated: bool) -> "ImportTester":
        if activated and subject.installation.is_conda:
            return cls(subject, activated_variables(subject.prefix, subject.environ))
        return cls(subject, subject.environ)

    def _import(self, modules: Sequence[str]) -> tuple[list[str], str]:
        """The problem of each module that was tried, and what Python printed."""
        code = Path(__file__).with_name("import_probe.py").read_text()
        reach = "local" if self.subject.working_folder else "installed"
        with tempfile.NamedTemporaryFile(prefix="provision-") as results:
            command = [str(self.subject.installation.python), *([] if BYTECODE in self.variables else ["-B"])]
            command += ["-c", code, results.name, reach, *modules]
            ending, printed = self._run(command)
            problems = read_text(results.name).split("\n")[:-1]
        if len(problems) < len(modules):
            problems.append(ending or "Python ended early")
        return problems, printed

    def _run(self, command: list[str]) -> tuple[str, str]:
        prober = Prober(self.subject.installation.python, self.variables, SECONDS)
        ending, printed = prober.command(command, Path())
        return ending and with_last_line(ending, printed), printed

    def problem(self, imports: Imports) -> str:
        """Empty when they all import, in this order."""
        problems, printed = self._import(imports)
        warning = f"NumPy says that a module was {_NUMPY_WARNING}" if _NUMPY_WARNING in printed else ""
        return next(filter(None, problems), warning)

    def survey(self, modules: Sequence[str]) -> dict[str, str]:
        """The problem, if any, of each module and of the programs that a repair must not break."""
        found: dict[str, str] = {}
        while waiting := modules[len(found) :]:
            # A crash ends the process; the remaining modules are tried in a new one.
            problems = self._import(waiting)[0]
            found |= {f"import {name}": problem for name, problem in zip(waiting, problems, strict=False)}
        for name, option in _PROGRAMS:
            if program := shutil.which(name, path=self.variables.get("PATH", "")):
                found[f"{name} {option}"] = self._run([program, option])[0]
        return found


def modules_to_retest(subject: Subject) -> list[str]:
    """What a change of libraries or packages could break: the packages with compiled parts."""
    packages = (load.module.package for load in subject.loads.needed if not load.module.is_standard)
    return list(dict.fromkeys(["ssl", "sqlite3", *packages]))[:MOST_RETESTED]
