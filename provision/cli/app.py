"""The commands, and the one place where errors become messages."""

import dataclasses
import functools
import inspect
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from inspect import Parameter
from itertools import chain
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.models import OptionInfo

from provision import __version__
from provision.cli import (
    cache,
    check,
    create,
    doctor,
    environments,
    explain,
    export,
    gpus,
    lock,
    packages,
    plan,
    repair,
    run,
)
from provision.cli.options import Env, switch
from provision.cli.output import show_error, show_job_files
from provision.cli.steps import invocation
from provision.core import redact, shell_command
from provision.core.errors import JobPreview, ProvisionError, from_os_error

# By their headings in --help.
COMMANDS: dict[str, tuple[Callable[..., None], ...]] = {
    "Make an environment": (create.create, packages.add, environments.remove, plan.plan, plan.recipes),
    "Use it": (run.run, environments.activate, environments.deactivate, gpus.gpus),
    "Find and fix problems": (check.check, doctor.doctor, repair.repair, explain.explain),
    "Lock and share": (lock.lock, packages.packages, export.pack, export.export, plan.render),
    "This machine": (gpus.probe, environments.list_environments, cache.cache),
}

_WITH_SHORT_FLAG = ("prefix", "name", "output", "yes", "verbose", "editable")


def _name_of(command: Callable[..., None]) -> str:
    return command.__name__.partition("_")[0]


class _GroupedCommands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, commands in COMMANDS.items():
            names = map(_name_of, commands)
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), self.commands[name].short_help) for name in names])


app = typer.Typer(
    cls=_GroupedCommands,
    help="Locked, checked conda environments for CUDA work. Start with: "
    "provision create --cuda 11.7 --with-pyg",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _register(name: str, command: Callable[..., None]) -> None:
    """Shows typer each field of a dataclass parameter as an option, and passes the command the dataclass."""
    groups: dict[str, Any] = {}
    parameters: list[Parameter] = []
    for key, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[key] = parameter.annotation
            parameters += inspect.signature(groups[key]).parameters.values()
        else:
            parameters.append(parameter)
    names = {one.name for one in parameters}
    if adds_env := "dir" in names and "env" not in names:
        parameters.append(Parameter("env", Parameter.KEYWORD_ONLY, default=None, annotation=Env))
    verbose = switch("Log each child command, its time, and the reasons for choices.")
    parameters.append(Parameter("verbose", Parameter.KEYWORD_ONLY, default=verbose, annotation=bool))
    for one in parameters:
        if isinstance(one.default, OptionInfo):
            flag = f"--{one.name.rstrip('_').replace('_', '-')}"
            one.default.param_decls = (flag, flag[1:3]) if one.name in _WITH_SHORT_FLAG else (flag,)

    @functools.wraps(command)
    def call(**values: Any) -> None:
        invocation.values = dict(values)
        if values.pop("verbose"):
            _log_to_standard_error()
        env = values.pop("env") if adds_env else values.get("env")
        for key, group in groups.items():
            values[key] = group(**{field.name: values.pop(field.name) for field in dataclasses.fields(group)})
        if env is None:
            return command(**values)
        from provision.project.folder import selecting

        with selecting(env):
            return command(**values)

    flat = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in parameters]
    call.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    call.__annotations__ = invocation.accepted[name] = {one.name: one.annotation for one in flat}
    app.command(
        name,
        # Otherwise the list of commands truncates a long summary.
        short_help=(command.__doc__ or "").partition("\n")[0],
        context_settings={"allow_interspersed_args": name != "run"},
    )(call)


for _command in chain.from_iterable(COMMANDS.values()):
    _register(_name_of(_command), _command)


def _log_to_standard_error() -> None:
    import logging

    handler, logger = logging.StreamHandler(), logging.getLogger("provision")
    handler.setFormatter(logging.Formatter("debug: [%(relativeCreated)6.0f ms] %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    logger.debug("provision %s, on Python %s", __version__, sys.version.split()[0])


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
    arguments = invocation.arguments = sys.argv[1:]
    if len(arguments) > 1 and arguments[0] in ("-v", "--verbose"):
        arguments.insert(1, arguments.pop(0))
    try:
        try:
            app(arguments, prog_name="provision")
        finally:
            sys.stdout.flush()
    except JobPreview as preview:
        show_job_files(preview.files)
    except Exception as error:
        failure = _as_failure(error)
        try:
            show_error(failure)
            sys.stdout.flush()
        except OSError:
            # The stream itself is the problem. The interpreter would try it once more while exiting.
            os._exit(failure.exit_code)
        sys.exit(failure.exit_code)


def _as_failure(error: Exception) -> ProvisionError:
    if isinstance(error, ProvisionError):
        return error
    if isinstance(error, OSError):
        return from_os_error(error)
    import tempfile
    import traceback

    heading = (
        f"provision {__version__}, Python {sys.version}\n{shell_command('provision', *sys.argv[1:])}\n\n"
    )
    fix = "This is a bug in provision. Please report it"
    with (
        suppress(OSError),
        tempfile.NamedTemporaryFile(prefix="provision-", suffix=".log", delete=False) as log,
    ):
        log.write(redact(heading + "".join(traceback.format_exception(error))).encode(errors="replace"))
        fix += f", with the file {log.name}"
    summary = " ".join(f"Unexpected {type(error).__name__}: {error}".split())[:300]
    return ProvisionError(summary, code="internal-error", fix=f"{fix}.")
