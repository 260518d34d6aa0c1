"""lock."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from provision import api
from provision.cli import output, progress
from provision.cli.options import JobFlags, Json, Offline, StackFlags, given, switch
from provision.core import Remedy, conflicting_options, next_step, retry_with

if TYPE_CHECKING:
    from provision.api.locks import LockStatus, VersionChange


def lock(
    stack: StackFlags,
    job: JobFlags,
    packages: Annotated[
        list[str] | None, typer.Argument(metavar="[PKG]...", help="With --update: move only these.")
    ] = None,
    update: bool = switch("Move to the newest versions that fit."),
    check: bool = switch("Only say whether the lock is current. Offline."),
    offline: Offline = False,
    json: Json = False,
) -> None:
    """Write provision.yml, environment.yml and conda-lock.yml."""

    if check and (update or packages):
        summary = "--check cannot be combined with --update or with package names."
        raise conflicting_options(summary)
    if packages and not update:
        fix = Remedy("To move them to their newest versions:", retry_with(update=True))
        raise conflicting_options("Package names need --update.", fix)
    if check:
        return _show_status(progress.call(api.check_lock, via=job.for_api(), **given(stack)), json)
    result = progress.call(
        api.lock, update=packages or update, offline=offline, via=job.for_api(), **given(stack)
    )
    if json:
        return output.show_json(result.as_json())
    show_changes(result.updates)
    for one in result.locks:
        platform = f" on {one.build.platform}" if len(result.locks) > 1 else ""
        output.say(f"{result.path} holds {len(one.packages)} packages{platform}: {one.build}.")
    output.say("To install them:")
    output.show_steps(next_step("create"))


def show_changes(changes: Sequence["VersionChange"]) -> None:

    for platform in dict.fromkeys(change.platform for change in changes):
        rows = ((one.name, one.old or "-", one.new or "-") for one in changes if one.platform == platform)
        output.show_table(("package", "was", "is now"), rows)


def _show_status(status: "LockStatus", json: bool) -> None:

    if json:
        output.show_json(status.as_json())
    else:
        output.say("The lock is current." if status.current else "The lock is not current.")
        for reason in status.reasons:
            output.say(reason, indent=2)
        output.show_remedy(status.remedy, label="")
    raise typer.Exit(int(not status.current))
