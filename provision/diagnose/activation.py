"""The variables that activating an environment would give, and where each value comes from."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from provision.diagnose.shell.interpreter import Assignment, Shell
from provision.diagnose.shell.words import UNKNOWN
from provision.environment.installation import Installation
from provision.environment.variables import stored_variables


@dataclass(frozen=True)
class Variables:
    values: Mapping[str, str]
    assignments: list[Assignment] = field(default_factory=list)
    # Script, line and command.
    hazards: list[tuple[str, int, str]] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)

    def setter(self, name: str, part: str = "") -> Assignment | None:
        """The assignment that brought `part` into the variable, or that last changed it."""
        for assignment in reversed(self.assignments):
            if assignment.name == name and assignment.after != assignment.before:
                before, after = (assignment.before or "").split(":"), (assignment.after or "").split(":")
                if not part or (part in after and part not in before):
                    return assignment
        return None

    def origin(self, name: str, part: str = "") -> str:
        setter = self.setter(name, part)
        return f"set in {setter.place}" if setter else "from your shell (~/.bashrc, a module or a job script)"


def after_activation(installation: Installation, environ: Mapping[str, str]) -> Variables:
    prefix = installation.prefix
    path = os.pathsep.join([str(prefix / "bin"), *filter(None, [environ.get("PATH")])])
    if not installation.is_conda:
        return Variables({**environ, "PATH": path, "VIRTUAL_ENV": str(prefix)})
    shell = Shell({**environ, "PATH": path, "CONDA_PREFIX": str(prefix)})
    shell.define(f"`conda env config vars` of {prefix}", stored_variables(prefix))
    for script in sorted((prefix / "etc/conda/activate.d").glob("*.sh")):
        shell.source(str(script))
    known = {
        name: ":".join(parts)
        for name, value in shell.exported.items()
        if (parts := [part for part in value.split(":") if UNKNOWN not in part])
    }
    return Variables(known, shell.assignments, shell.hazards, shell.unreadable)
