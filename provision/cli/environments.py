"""activate, deactivate, list and remove."""

import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from provision.cli.options import Folder, Json, Where
from provision.core.errors import BadInput, suggest

_SCRIPT_KINDS = {
    "bash": "sh",
    "zsh": "sh",
    "dash": "sh",
    "sh": "sh",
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
            raise BadInput(f"There are no scripts for '{shell}'.", fix=suggest(shell, _SCRIPT_KINDS))
        return _SCRIPT_KINDS[shell]
    try:
        parent = Path(f"/proc/{os.getppid()}/exe").readlink().name
    except OSError:
        return "sh"
    return _SCRIPT_KINDS.get(parent.removeprefix("bsd-"), "sh")


def activation_command(command: str) -> str:
    """How the user's shell takes in what `command` prints."""
    return {"sh": f'eval "$({command})"', "fish": f"{command} | source", "csh": f'eval "`{command}`"'}[
        _script_kind(None)
    ]


def _print_source_line(prefix: Path, action: str, shell: str | None) -> None:
    from provision.core import quoting
    from provision.environment.state import OWN_FOLDER

    kind = _script_kind(shell)
    print("." if kind == "sh" else "source", getattr(quoting, kind)(prefix / OWN_FOLDER / f"{action}.{kind}"))
    if sys.stdout.isatty():
        from provision.cli import output

        typed = shlex.join(["provision", *sys.argv[1:]])
        output.warn(f"That only printed the line. To apply it: {activation_command(typed)}")


def activate(where: Where, folder: Folder = None, shell: Shell = None) -> None:
    """Print the line that activates the environment: eval "$(provision activate)"."""
    from provision.cli import choices
    from provision.environment.state import read_state
    from provision.environment.variables import require_ready

    prefix = choices.existing_prefix(where, folder)
    require_ready(prefix)
    if read_state(prefix) is None:
        raise BadInput(
            f"provision did not make {prefix}.",
            fix="Activate it with the tool that did, or use `provision run`.",
        )
    _print_source_line(prefix, "activate", shell)


def deactivate(shell: Shell = None) -> None:
    """Print the line that undoes activate: eval "$(provision deactivate)"."""
    active = os.environ.get("_PROVISION_ACTIVE")
    if not active:
        raise BadInput(
            "provision has activated no environment in this shell.",
            fix="For one that conda activated: conda deactivate",
        )
    _print_source_line(Path(active), "deactivate", shell)


def list_environments(as_json: Json = False) -> None:
    """List the environments that provision made."""
    from provision.cli import output
    from provision.environment.prefixes import our_environments

    found = [
        {"prefix": str(prefix), "project": state.project, "stack": state.stack, "ready": state.ready}
        for prefix, state in our_environments()
    ]
    if as_json:
        output.show_json({"environments": found})
    elif found:
        rows = (
            (str(row["prefix"]), f"{row['stack']}{'' if row['ready'] else ' (unfinished)'}") for row in found
        )
        output.show_table(("environment", "stack"), rows)
    else:
        output.say("provision has made no environment yet. To make one:")
        output.show_command("provision create --cuda 11.7 --with-pyg")


def remove(
    where: Where,
    folder: Folder = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask. It asks only on a terminal.")] = False,
    as_json: Json = False,
) -> None:
    """Delete an environment that provision made. The project's files stay."""
    from provision.cli import choices, output
    from provision.environment import prefixes
    from provision.install.kernel import unregister_kernels
    from provision.project.folder import Project

    prefix = choices.existing_prefix(where, folder)
    state = prefixes.require_ours(prefix)
    if not (where.prefix or where.name) and not prefixes.is_own(prefix, state, Project.around(folder).folder):
        raise BadInput(
            f"{prefix} is the environment of another project, {state.project}.",
            fix="Remove it from there, or name it with -p.",
        )
    if os.environ.get("_PROVISION_ACTIVE") == str(prefix):
        raise BadInput(
            f"{prefix} is active in this shell, which needs its scripts to get back.",
            fix=f"First:\n{activation_command('provision deactivate')}",
        )
    if not yes and sys.stdin.isatty():
        typer.confirm(f"Delete {prefix}?", abort=True, err=True)
    with prefixes.lock_prefix(prefix):
        prefixes.erase(prefix)
    unregister_kernels(prefix)
    if as_json:
        return output.show_json({"removed": str(prefix)})
    output.say(f"Removed {prefix}. `provision create` makes it again from the lock.")
