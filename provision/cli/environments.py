"""activate, deactivate, list and remove."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from provision import api
from provision.cli import output, progress
from provision.cli.options import EditFlags, EnvironmentFlags, Folder, Json, given, switch
from provision.cli.packages import show_edit
from provision.cli.steps import invocation
from provision.core import (
    BadInput,
    NextStep,
    Remedy,
    conflicting_options,
    first_lines,
    invalid_value,
    next_step,
    quoting,
    suggest,
)
from provision.core.remedies import flag_of

_SCRIPT_KINDS = dict.fromkeys(("bash", "zsh", "dash", "sh"), "sh") | {
    "fish": "fish",
    "tcsh": "csh",
    "csh": "csh",
}
Shell = Annotated[
    str | None, typer.Option("--shell", metavar="NAME", help="Default: the shell that runs this command.")
]


def _script_kind(shell: str | None) -> str:
    if shell is not None:
        if shell not in _SCRIPT_KINDS:
            raise invalid_value(f"There are no scripts for '{shell}'.", suggest(shell, _SCRIPT_KINDS))
        return _SCRIPT_KINDS[shell]
    try:
        parent = Path(f"/proc/{os.getppid()}/exe").readlink().name
    except OSError:
        return "sh"
    return _SCRIPT_KINDS.get(parent.removeprefix("bsd-"), "sh")


def activation_command(command: str) -> str:
    """How the user's shell evaluates what `command` prints."""
    return {"sh": f'eval "$({command})"', "fish": f"{command} | source", "csh": f'eval "`{command}`"'}[
        _script_kind(None)
    ]


def _print_source_line(prefix: Path, action: str, shell: str | None) -> None:
    from provision.environment.state import OWN_FOLDER

    kind = _script_kind(shell)
    print("." if kind == "sh" else "source", getattr(quoting, kind)(prefix / OWN_FOLDER / f"{action}.{kind}"))
    if sys.stdout.isatty():
        output.warn(
            "That only printed the line. To apply it:", activation_command(invocation.words(NextStep(None)))
        )


def activate(where: EnvironmentFlags, dir: Folder = None, shell: Shell = None) -> None:
    """Activate the environment: eval "$(provision activate)"."""
    from provision.api.environments import ready_prefix
    from provision.environment.state import read_state

    prefix = progress.call(ready_prefix, dir=dir, or_active=False, **given(where))
    if read_state(prefix) is None:
        fix = Remedy(
            "Activate it with the tool that did, or run one command in it:", next_step("run", "--", "python")
        )
        raise BadInput(f"provision did not make {prefix}.", code="environment-not-ours", fix=fix)
    _print_source_line(prefix, "activate", shell)


def deactivate(shell: Shell = None) -> None:
    """Deactivate it: eval "$(provision deactivate)"."""
    active = os.environ.get("_PROVISION_ACTIVE")
    if not active:
        fix = Remedy("For one that conda activated:", "conda deactivate")
        raise BadInput("provision has activated no environment in this shell.", code="not-active", fix=fix)
    _print_source_line(Path(active), "deactivate", shell)


def list_environments(json: Json = False) -> None:
    """List the environments that provision made."""
    from provision.environment.prefixes import our_environments

    found = [
        {"prefix": str(prefix), "project": state.project, "stack": state.stack, "ready": state.ready}
        for prefix, state in our_environments()
    ]
    if json:
        output.show_json({"environments": found})
    elif found:
        rows = (
            (str(row["prefix"]), f"{row['stack']}{'' if row['ready'] else ' (unfinished)'}") for row in found
        )
        output.show_table(("environment", "stack"), rows)
    else:
        output.say("provision has made no environment yet. To make one:")
        output.show_steps(next_step("create", cuda="11.7", with_pyg=True))


def remove(
    where: EnvironmentFlags,
    edit: EditFlags,
    packages: Annotated[
        list[str] | None, typer.Argument(metavar="[PKG]...", help="Remove only these, from the recipe too.")
    ] = None,
    dir: Folder = None,
    yes: bool = switch("Do not ask. It asks only on a terminal."),
    force: bool = switch("Remove it even while processes are using it."),
    json: Json = False,
) -> None:
    """Remove packages; or, with none named, delete the environment.

    The project's files and your own stay when an environment is deleted.
    """
    if packages:
        result = progress.call(api.remove_packages, packages, force=force, dir=dir, **given(where, edit))
        return show_edit(result, json)
    if stray := next(iter(given(edit)), None):
        raise conflicting_options(
            f"{flag_of(stray)} is for removing packages, and none is named.", "Name one."
        )
    from provision.api import environments

    prefix = environments.removable_prefix(dir=dir, **given(where))
    if os.environ.get("_PROVISION_ACTIVE") == str(prefix):
        summary = f"{prefix} is active in this shell, which needs its scripts to deactivate it."
        fix = Remedy("First:", activation_command(str(next_step("deactivate"))))
        raise BadInput(summary, code="environment-active", fix=fix)
    if not yes and sys.stdin.isatty():
        typer.confirm(f"Delete {prefix}?", abort=True, err=True)
    kept = environments.remove(prefix, force=force)
    if json:
        return output.show_json({"removed": str(prefix), "kept": list(map(str, kept))})
    if kept:
        output.say(f"provision did not install these, so they are still in {prefix}:")
        for line in first_lines((str(path.relative_to(prefix)) for path in kept), 12):
            output.say(line, indent=2)
    output.say(f"Removed {'the rest' if kept else prefix}. To make it again from the lock:")
    output.show_steps(next_step("create"))
