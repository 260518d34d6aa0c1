"""add and packages, and the output of `remove PKG`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from provision import api
from provision.cli import output, progress
from provision.cli.check import show_report
from provision.cli.lock import show_changes
from provision.cli.options import EditFlags, EnvironmentFlags, Folder, Json, Offline, given, option, switch
from provision.core import conflicting_options, next_step, retry_with

if TYPE_CHECKING:
    from provision.api.editing import EditResult
    from provision.api.listing import Provenance


def add(
    specs: Annotated[list[str], typer.Argument(metavar="PKG...", help="Such as einops, 'timm>=1' or ./ops.")],
    where: EnvironmentFlags,
    edit: EditFlags,
    conda: bool = switch("They are conda packages."),
    editable: bool = switch("They are folders, to install in editable mode."),
    force: bool = switch("Replace packages even while processes are using the environment."),
    dir: Folder = None,
    json: Json = False,
) -> None:
    """Add packages to the recipe, lock them and install them."""
    options = {"conda": conda, "editable": editable, "force": force, "dir": dir}
    show_edit(progress.call(api.add, specs, **options, **given(where, edit)), json)


def show_edit(result: "EditResult", json: bool) -> None:
    created = result.created
    if json:
        output.show_json(result.as_json())
        raise typer.Exit(int(result.failed))
    show_changes(result.changes)
    if created is None:
        output.say("The recipe and the lock are up to date. To install:")
        return output.show_steps(next_step("create"))
    if created.check and created.failed:
        output.say()
        # The fixes are for an environment that still has the package.
        rows = tuple(
            replace(one, fix="", hint=None) if result.undone else one for one in created.check.checks
        )
        show_report(replace(created.check, checks=rows), created.prefix)
    if result.undone:
        output.say("Nothing was added: the recipe and the lock are as they were. To keep it anyway:")
        output.show_steps(retry_with(no_check=True))
    if result.failed:
        raise typer.Exit(1)
    verdict = f" Its check says: {created.check.verdict}." if created.check else ""
    label = "Ready: " if created.changed else "Nothing to install: "
    output.say(f"{created.prefix} matches the recipe.{verdict}", label=label, style="bold green")


def packages(
    why: str | None = option("PKG", "Say what brought this package, and what holds it back."),
    freeze: bool = switch("Print the versions as pip requirements, for any system."),
    platform: str | None = option("NAME", "One of the lock's. Default: this machine's."),
    offline: Offline = False,
    dir: Folder = None,
    json: Json = False,
) -> None:
    """List the locked packages, or say why one is there."""
    if freeze and (why is not None or json):
        raise conflicting_options("--freeze cannot be combined with --why or --json.")
    if why is not None:
        found = progress.call(api.why, why, offline=offline, platform=platform, dir=dir)
        return output.show_json(found.as_json()) if json else _show_provenance(found)
    listed = progress.call(api.packages, platform=platform, dir=dir)
    if json:
        output.show_json(listed.as_json())
    elif freeze:
        print(*listed.pins, sep="\n")
    else:
        rows: list[tuple[str, ...]] = [
            (one.name, one.version, one.manager, one.requested_by or "") for one in listed.packages
        ]
        rows += [(entry, "", "the project", "") for entry in listed.local]
        output.show_table(("package", "version", "from", "asked for in"), rows)


def _show_provenance(found: "Provenance") -> None:
    output.show_heading(f"{found.name} {found.version}, from {found.manager}")
    if found.required_by:
        output.show_table(("required by", "as"), ((one.by, one.spec) for one in found.required_by))
    else:
        output.say("Nothing that provision could read asks for it.")
    if len(found.chain) > 2:
        output.say(f"It comes through: {' > '.join(found.chain)}")
    if found.held_by:
        output.say(
            f"The newest release is {found.newest}. What holds it back:"
            if found.newest
            else "What limits it:"
        )
        for reason in found.held_by:
            output.say(f"{reason}.", label="  - ")
    elif found.newest:
        output.say(f"The newest release is {found.newest}.")
    if found.update_gives:
        output.say(f"The lock keeps the version that it has. To move it to {found.update_gives}:")
        output.show_steps(next_step("lock", found.name, update=True))
