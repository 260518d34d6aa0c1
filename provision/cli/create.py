"""create: the whole flow."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from provision.cli.options import Json, Offline, Stack, Where

if TYPE_CHECKING:
    from provision.cli.creation_report import Outcome
    from provision.install.installer import Installer


def create(
    stack: Stack,
    where: Where,
    locked: Annotated[
        bool, typer.Option("--locked", help="Refuse to solve: the lock must be current.")
    ] = False,
    offline: Offline = False,
    no_check: Annotated[bool, typer.Option("--no-check", help="Skip the smoke test.")] = False,
    bytecode: Annotated[
        bool, typer.Option("--compile", help="Write all bytecode now, for a shared environment.")
    ] = False,
    kernel: Annotated[
        bool, typer.Option("--kernel", help="Add ipykernel, and register it with Jupyter.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Plan, render, lock, install and check an environment."""
    from dataclasses import replace

    from provision.check.runner import check_unless_unchanged
    from provision.cli import output
    from provision.cli.preparing import Preparation
    from provision.cli.progress import showing_progress
    from provision.host.limits import fit_helpers, read_limits
    from provision.host.machine import probe

    fit_helpers(read_limits())
    host = probe()
    with showing_progress() as progress, ExitStack() as open_files:
        if host.driver.problem:
            progress.note(f"The NVIDIA driver here is not well: {host.driver.problem}.")
        preparation = Preparation(stack, where, host, progress, locked=locked, offline=offline, kernel=kernel)
        creation = preparation.creation(open_files)
        outcome = _install(creation, kernel=kernel)
        preparation.project.remember(preparation.local)
        open_files.close()
        if bytecode:
            from provision.install.bytecode import compile_bytecode

            progress.step("Compiling bytecode")
            compile_bytecode(creation.prefix, read_limits().threads)
        if not no_check and creation.lock.build.framework:
            report, remembered = check_unless_unchanged(creation.prefix, host, progress)
            outcome = replace(outcome, check=report, remembered=remembered)
    if as_json:
        output.show_json(outcome.as_json())
    else:
        for result in preparation.results:
            result.show_changes()
        outcome.show(host, stack.folder)
    raise typer.Exit(int(outcome.failed))


def _install(creation: "Installer", *, kernel: bool) -> "Outcome":
    from provision.cli.creation_report import Outcome
    from provision.environment.inventory import installed_by_hand
    from provision.sources.local import local_packages

    changed = creation.bring_in_line()
    local = [package.path for package in local_packages(creation.project, creation.recipe.local)]
    by_hand = installed_by_hand(creation.prefix, creation.lock, local)
    if by_hand:
        creation.progress.note(
            f"Installed by hand, and left as they are: {', '.join(by_hand)}. Your team will not get them; "
            "to lock one, use --pip NAME or --add NAME."
        )
    spec = None
    if kernel:
        from provision.install.kernel import register_kernel

        is_default = creation.prefix.parent.name == ".provision"
        spec = register_kernel(creation.prefix, creation.project.name if is_default else creation.prefix.name)
    return Outcome(creation, changed, by_hand, kernel=spec)
