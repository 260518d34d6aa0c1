"""Words a next step as a command line that works from where the user is."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from provision.core import redact, shell_command
from provision.core.remedies import NextStep, Remedy, flag_of

_LOCATION = ("dir", "prefix", "name")


@dataclass
class Invocation:
    """The running command: its arguments as typed, and their parsed values."""

    arguments: list[str] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)
    # The options of every command.
    accepted: dict[str, Collection[str]] = field(default_factory=dict)

    def words(self, step: NextStep | str) -> str:
        if isinstance(step, NextStep) and step.command is None:
            return redact(shell_command("provision", *self._retried(step)))
        return redact(str(self._located(step)))

    def locate(self, remedy: Remedy) -> Remedy:
        return Remedy(remedy.advice, *map(self._located, remedy.steps))

    def _located(self, step: NextStep | str) -> NextStep | str:
        """Adds the user's --env, and --dir, -p and -n unless the step already says where it applies."""
        if isinstance(step, str) or step.command is None:
            return step
        accepted, env = self.accepted[step.command], self.values.get("env")
        if env and "env" in accepted and "env" not in step.options:
            step = replace(step, options={**step.options, "env": env})
        if step.options.keys() & _LOCATION:
            return step
        typed = {key: self.values.get(key) for key in _LOCATION}
        if "recipe" in accepted and "recipe" not in self.values and not any(typed.values()):
            # This command found the project from a subfolder. The next one would start a new project there.
            typed["dir"] = _enclosing_project()
        kept = {key: value for key, value in typed.items() if value and key in accepted}
        return replace(step, options={**step.options, **kept})

    def _retried(self, step: NextStep) -> list[str]:
        """The command as it was typed, with other values for some flags. --without only ever adds."""
        replaced = {
            flag_of(key) for key, value in step.options.items() if value is not True and key != "without"
        }
        switches = {flag_of(key) for key, value in step.options.items() if value is True}
        kept: list[str] = []
        words = iter(self.arguments)
        for word in words:
            if word == "--":
                kept += [word, *words]
            elif word in replaced:
                next(words, None)
            elif word.partition("=")[0] not in replaced and word not in switches:
                kept.append(word)
        return [*kept[:1], *step.flags(), *kept[1:]]


def _enclosing_project() -> Path | None:
    from provision.project.folder import Project

    folder = Project.around(None).folder
    return None if folder == Project.at(None).folder else Path(os.path.relpath(folder))


invocation = Invocation()
