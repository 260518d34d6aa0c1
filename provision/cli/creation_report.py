"""What create says at its end."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from provision.catalog import load_catalog
from provision.cli import check, choices, output
from provision.cli.environments import activation_command
from provision.host.machine import Host
from provision.host.modules import cuda_modules
from provision.install.activation import Activation
from provision.install.installer import Installer
from provision.install.toolchain import how_to_get_a_toolkit


@dataclass(frozen=True)
class Outcome:
    creation: Installer
    changed: bool
    by_hand: list[str]
    check: dict[str, Any] | None = None
    # The check is the one that an earlier run made.
    remembered: bool = False
    kernel: Path | None = None

    @property
    def failed(self) -> bool:
        return self.check is not None and self.check["verdict"] == "failed"

    def as_json(self) -> dict[str, Any]:
        lock = self.creation.lock
        return {
            "prefix": str(self.creation.prefix),
            "changed": self.changed,
            "python": str(lock.python),
            "cuda": str(lock.build.cuda or "cpu"),
            **({lock.build.framework: str(lock.build.version)} if lock.build.framework else {}),
            "source": lock.build.source.value,
            "installed_by_hand": self.by_hand,
            "kernel": self.kernel and str(self.kernel),
            "check": self.check,
        }

    def show(self, host: Host, folder: Path | None) -> None:
        prefix, lock = self.creation.prefix, self.creation.lock
        if self.check and not self.remembered:
            output.say()
            check.show_report(self.check, prefix)
        if self.failed:
            return
        last_check = (
            f" Its last check said: {self.check['verdict']}." if self.check and self.remembered else ""
        )
        label = "Ready: " if self.changed else "Nothing to do: "
        output.say(
            f"{prefix} has {lock.build}, on Python {lock.python}.{last_check}",
            label=label,
            style="bold green",
        )
        if self.changed:
            _show_compiler(self.creation.activation, host)
        if self.kernel:
            output.say(f"Jupyter lists it as the kernel '{self.kernel.name}'.")
        output.say("Next:")
        output.show_command(activation_command(f"provision activate{choices.folder_flag(folder)}"))


def _show_compiler(activation: Activation, host: Host) -> None:
    build, toolkit = activation.build, activation.toolkit
    if toolkit:
        output.say(f"Extensions compile with CUDA {toolkit.version} at {toolkit.home}.")
    elif activation.own_nvcc:
        output.say(f"Extensions compile with the environment's own nvcc, for {' '.join(activation.archs)}.")
    elif build.cuda and build.framework == "torch":
        others = ", ".join(sorted({str(other.version) for other in host.toolkits}))
        advice, *commands = how_to_get_a_toolkit(build, cuda_modules(), load_catalog()).split("\n")
        output.say(
            f"Running needs no toolkit. Compiling CUDA extensions needs one for CUDA {build.cuda}, "
            f"and this machine has {f'only {others}' if others else 'none'}. {advice}"
        )
        for command in commands:
            output.show_command(command)
