"""What is to be repaired: an environment, and the imports that the user says fail in it."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from provision.core import Progress, Remedy, next_step, shell_command
from provision.core.errors import BadInput
from provision.core.findings import Finding, RepairActions, has_error
from provision.diagnose.checks import cxx_versions
from provision.diagnose.doctor import TargetFor, examine
from provision.diagnose.subject import Subject
from provision.environment.installation import Installation
from provision.host.machine import Host, probe
from provision.host.target import Target
from provision.host.toolkits import Toolkit, named_toolkit
from provision.repair.verification import Imports, ImportTester

MODULE_NAME = re.compile(r"[^\W\d]\w*(\.\w+)*")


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
        from provision.explain import explain_log

        try:
            with log.open("rb") as stream:
                explanation = explain_log(stream, self.environ)
        except OSError as error:
            summary = f"Cannot read {log}: {error.strerror}."
            raise BadInput(summary, code="file-unreadable", fix="Name a log that you can read.") from None
        if explanation.prefix and os.path.realpath(explanation.prefix) != str(self.prefix):
            progress.note(f"The log is from {explanation.prefix}, not from {self.prefix}; -p names another.")
        found = [one for one in explanation.findings if one.severity != "info"]
        # Only what is installed: a log can name anything, and importing the user's own script would run it.
        installed = replace(self, named=()).subject()
        modules = [name for one in found for name in one.imports if can_be_found(installed, name)]
        return replace(self, named=tuple(dict.fromkeys([*self.named, *modules])), logged=tuple(found))

    def subject(self) -> Subject:
        """Reads the environment again."""
        installation, folder = Installation.at(self.prefix), Path.cwd() if self.named else None
        return Subject(installation, self.host, self.target, self.environ, working_folder=folder)

    def findings(self, subject: Subject) -> list[Finding]:
        found = examine(subject)
        if any(one.code == "libstdcxx-env-too-old" for one in self.logged):
            # The log shows a need that no file here does, such as that of Mesa's drivers.
            raised = "libstdcxx-older-than-system"
            found = [replace(one, severity="error") if one.code == raised else one for one in found]
        if self.named and not any(one.severity == "error" for one in found):
            # Activation may hide a problem that occurs in Jupyter or an IDE.
            hidden = cxx_versions.check(replace(subject, activated=False))
            found = [one for one in hidden if one.severity == "error" and one.actions.preload_runtime] + found
        return _pointing_at(self.toolkit, subject, found) if self.toolkit else found

    def unexplained(self, findings: list[Finding]) -> list[Finding]:
        """The failures that the user reports, if the environment's files show no error."""
        if has_error(findings):
            return []
        problem = ImportTester.of(self.subject(), activated=True).problem(self.named) if self.named else ""
        if not problem:
            # A logged import that works now has been fixed; anything else in a log needs the user.
            return [one for one in self.logged if not (self.named and one.imports)]
        statement = f"import {', '.join(self.named)}"
        again = next_step("run", "--", "python", "-c", statement, prefix=self.prefix)
        advice = Remedy("To see what that error means:", f"{again} 2>&1 | provision explain")
        summary = f"`{statement}` fails, and not for a reason that the environment's files show."
        return [Finding("import-fails", "error", summary, (problem,), advice)]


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
