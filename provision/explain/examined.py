"""The environment that a log is about, and the commands that suit it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from provision.core import BadInput, NextStep, next_step, shell_command
from provision.core.specs import Manager

if TYPE_CHECKING:
    from provision.environment.packages import Distribution


@dataclass(frozen=True)
class Examined:
    # It may be on another machine.
    prefix: Path | None = None
    log_file: Path | None = None

    @cached_property
    def distributions(self) -> dict[str, "Distribution"]:
        """Empty unless the environment is here."""
        from provision.environment.installation import Installation
        from provision.environment.packages import distributions_in

        with suppress(BadInput):
            if self.prefix:
                return {one.name: one for one in distributions_in(Installation.at(self.prefix).site)}
        return {}

    @cached_property
    def _project(self) -> str | None:
        """The folder of the project that owns it, if provision made it."""
        from provision.environment.state import read_state

        if self.prefix is None:
            return None
        with suppress(BadInput):
            if state := read_state(self.prefix):
                return state.project
        folder, in_project, _ = str(self.prefix).partition("/.provision/")
        return folder if in_project else None

    def described(self, name: str) -> str:
        return str(self.distributions.get(name, name))

    def install(self, manager: Manager, *specs: str) -> NextStep | str:
        """In provision's own environments a change goes through the recipe, or the next create undoes it."""
        if self._project:
            return NextStep("create", {"dir": self._project, "pip" if manager == "pip" else "add": specs})
        if manager == "conda":
            return shell_command("conda", "install", "-c", "conda-forge", *specs)
        return shell_command("python", "-m", "pip", "install", *specs)

    def upgrade(self, name: str) -> NextStep | str:
        if not self._project:
            return shell_command("python", "-m", "pip", "install", "--upgrade", name)
        if installed := self.distributions.get(name):
            return self.install("pip", f"{name}>{installed.version.partition('+')[0]}")
        return next_step("lock", name, dir=self._project, update=True)

    def other_command(self, command: str) -> str | None:
        """None for a command of pip or conda that would go around provision's lock."""
        goes_around = self._project and command.startswith(("python -m pip ", "conda "))
        return None if goes_around else command

    def repair(self, imports: tuple[str, ...]) -> NextStep:
        """repair reproduces the failure from the log's file, or else from its imports."""
        if self.log_file or not imports:
            return next_step("repair", prefix=self.prefix or False, log=self.log_file or "LOG")
        return next_step("repair", prefix=self.prefix or False, import_=",".join(imports))
