"""What is to be repaired: an environment, and the imports that the user says fail in it."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from provision.core import Progress, Remedy, shell_command
from provision.core.errors import BadInput
from provision.core.findings import Finding, RepairActions
from provision.diagnose.checks import cxx_versions
from provision.diagnose.doctor import TargetFor, examine
from provision.diagnose.subject import Subject
from provision.environment.installation import Installation
from provision.explain import explain_log
from provision.explain.examined import Examined
from provision.explain.exceptions import CLASH
from provision.explain.failure import Failure, last_failure
from provision.host.machine import Host, probe
from provision.host.target import Target
from provision.host.toolkits import Toolkit, named_toolkit
from provision.repair.bench import Bench
from provision.repair.reported import Reported
from provision.repair.reproduction import Reproduction
from provision.repair.verification import Imports

MODULE_NAME = re.compile(r"[^\W\d]\w*(\.\w+)*")


@dataclass
class _KeepingTheEnd:
    """A log may be a pipe, or too large to hold."""

    file: BinaryIO
    end: bytes = b""

    def read(self, size: int = -1, /) -> bytes:
        block = self.file.read(size)
        self.end = (self.end + block)[-(2**20) :]
        return block


@dataclass(frozen=True)
class Case:
    prefix: Path
    host: Host
    target: Target
    environ: Mapping[str, str]
    # The imports that the user or the log names.
    named: Imports = ()
    # What the user's log shows.
    logged: tuple[Finding, ...] = ()
    # The toolkit that --cuda-home names.
    toolkit: Toolkit | None = None
    # The exception that the log ends in, and once that is worked out, how to bring it about.
    failure: Failure | None = None
    reproduction: Reproduction | None = None
    change_torch: bool = False

    @classmethod
    def here(cls, prefix: Path, target_for: TargetFor) -> "Case":
        host = probe(outside=prefix)
        return cls(Installation.at(prefix).prefix, host, target_for(host.target), os.environ)

    def with_imports(self, names: Sequence[str]) -> "Case":
        case = replace(self, named=tuple(name.strip() for name in names))
        for name in case.named:
            if not can_be_found(case.subject(), name):
                summary = f"{name!r} is not a module in {case.prefix} or in this folder."
                fix = "Give the names as in `import`, in the order that fails: --import torch,scipy"
                raise BadInput(summary, code="module-not-found", fix=fix)
        return case

    def with_toolkit(self, home: Path | None) -> "Case":
        if home is None:
            return self
        subject = self.subject()
        cuda = subject.torch.cuda if subject.torch else None
        stack = str(subject.torch) if cuda else ""
        toolkit = named_toolkit(Path(os.path.realpath(home.expanduser())), cuda, stack)
        if not subject.installation.is_conda:
            summary = "A venv has no activation scripts to add to."
            fix = Remedy("Set it in your shell:", shell_command("export", f"CUDA_HOME={toolkit.home}"))
            raise BadInput(summary, code="needs-conda-environment", fix=fix)
        return replace(self, host=replace(self.host, toolkits=(toolkit,)), toolkit=toolkit)

    def with_log(self, log: Path | None, progress: Progress) -> "Case":
        if log is None:
            return self
        try:
            with log.open("rb") as file:
                stream = _KeepingTheEnd(file)
                explanation = explain_log(stream, self.environ, lambda _: Examined(self.prefix))
        except OSError as error:
            summary = f"Cannot read {log}: {error.strerror}."
            raise BadInput(summary, code="file-unreadable", fix="Name a log that you can read.") from None
        if explanation.prefix and os.path.realpath(explanation.prefix) != str(self.prefix):
            progress.note(f"The log is from {explanation.prefix}, not from {self.prefix}; -p names another.")
        found = [one for one in explanation.findings if one.severity != "info"]
        # Only what is installed: a log can name anything, and importing the user's own script would run it.
        installed = replace(self, named=()).subject()
        # A clash has a test of its own: the modules on its way may be others after the repair.
        imports = (name for one in found if one.code != CLASH for name in one.imports)
        modules = [name for name in imports if can_be_found(installed, name)]
        named = tuple(dict.fromkeys([*self.named, *modules]))
        return replace(
            self, named=named, logged=tuple(found), failure=last_failure(stream.end.decode(errors="replace"))
        )

    def reproduced(self, bench: Bench, progress: Progress) -> "Case":
        if self.failure is None:
            return self
        progress.step("Reproducing the log's failure")
        return replace(self, reproduction=Reproduction.of(self.failure, bench))

    @property
    def has_report(self) -> bool:
        return bool(self.named or self.logged or self.failure)

    @property
    def reported(self) -> Reported:
        return Reported(self.named, self.logged, self.reproduction)

    def subject(self) -> Subject:
        """Reads the environment again."""
        installation, folder = Installation.at(self.prefix), Path.cwd() if self.named else None
        return Subject(installation, self.host, self.target, self.environ, working_folder=folder)

    def findings(self, bench: Bench) -> list[Finding]:
        subject = bench.subject
        found = examine(subject)
        if any(one.code == "libstdcxx-env-too-old" for one in self.logged):
            # The log shows a need that no file here does, such as that of Mesa's drivers.
            raised = "libstdcxx-older-than-system"
            found = [replace(one, severity="error") if one.code == raised else one for one in found]
        if self.named and not any(one.severity == "error" for one in found):
            # Activation may hide a problem that occurs in Jupyter or an IDE.
            hidden = cxx_versions.check(replace(subject, activated=False))
            found = [one for one in hidden if one.severity == "error" and one.actions.preload_runtime] + found
        if not any(one.severity == "error" and one.actions and not one.actions.search for one in found):
            # Where doctor knows why an import fails, a second finding adds nothing.
            is_explained = any(one.severity == "error" and one.imports for one in found)
            found = [
                *(one for one in self.reported.failing(bench) if one.actions or not is_explained),
                *found,
            ]
        return _pointing_at(self.toolkit, subject, found) if self.toolkit else found


def _pointing_at(toolkit: Toolkit, subject: Subject, found: list[Finding]) -> list[Finding]:
    if subject.variables.values.get("CUDA_HOME") == str(toolkit.home):
        return found
    actions = RepairActions(toolkit=toolkit.home)
    if any(one.actions.toolkit for one in found):
        return [replace(one, actions=actions) if one.actions.toolkit else one for one in found]
    summary = f"Activation does not point at {toolkit.home}."
    return [*found, Finding("cuda-home-elsewhere", "info", summary, (), Remedy(), actions=actions)]


def can_be_found(subject: Subject, module: str) -> bool:
    if not MODULE_NAME.fullmatch(module):
        return False
    top = module.partition(".")[0]
    names = (name for folder in subject.import_path for name in subject.files.listing(str(folder)))
    return top in sys.stdlib_module_names or any(name.partition(".")[0] == top for name in names)
