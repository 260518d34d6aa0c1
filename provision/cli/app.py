"""The commands, and the one place where errors become messages."""

import errno
import os
import sys
from typing import Annotated

import typer

from provision import __version__
from provision.cli import (
    check,
    create,
    doctor,
    environments,
    explain,
    export,
    gpus,
    lock,
    pack,
    plan,
    probe,
    run,
)
from provision.cli.options import with_option_groups
from provision.cli.via import with_via
from provision.core.errors import ProvisionError, WorkFailed

app = typer.Typer(
    help="Locked, checked conda environments for CUDA work. Start with: "
    "provision create --cuda 11.7 --with-pyg",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    create.create,
    plan.plan,
    plan.render,
    lock.lock,
    check.check,
    doctor.doctor,
    doctor.repair,
    probe.probe,
    gpus.gpus,
    explain.explain,
    environments.activate,
    environments.deactivate,
    environments.remove,
    environments.list_environments,
    run.run,
    pack.pack,
    plan.recipes,
    export.export,
):
    app.command(
        "list" if command is environments.list_environments else None,
        # Left to itself, the list of commands cuts a long summary short.
        short_help=(command.__doc__ or "").partition("\n")[0],
        context_settings={"allow_interspersed_args": command is not run.run},
    )(with_option_groups(with_via(command)))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"provision {__version__}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def _fill_closed_streams() -> None:
    """As after `>&-`. The next file to be opened would take the stream's number, and get its text."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            stream = os.fdopen(os.open(os.devnull, os.O_RDWR), "r" if name == "stdin" else "w")
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)


def run_command() -> None:
    _fill_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        errors = "surrogateescape" if stream.encoding.lower() == "utf-8" else "replace"
        stream.reconfigure(errors=errors)  # type: ignore[union-attr]
    try:
        app(prog_name="provision")
    except (ProvisionError, OSError) as error:
        from provision.cli.output import show_error

        failure = error if isinstance(error, ProvisionError) else _from_system(error)
        show_error(failure, sys.argv[1:])
        sys.exit(failure.exit_code)


def _from_system(error: OSError) -> WorkFailed:
    full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    return WorkFailed(
        f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.",
        fix=f"{'Free some space' if full else 'Check the permissions'}, "
        "or choose other places with --dir, -p "
        "and PROVISION_CACHE_DIR. Then run the command again.",
    )
