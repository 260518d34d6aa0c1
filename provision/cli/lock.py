"""lock."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from provision import api
from provision.cli import output, progress
from provision.cli.options import JobFlags, Json, Offline, StackFlags, given, switch
from provision.core import Remedy, conflicting_options, next_step, retry_with

if TYPE_CHECKING:
    from provision.api.locks import LockResult, LockStatus, VersionChange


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
    # With --via, it is the job that is previewed.
    dry_run = job.dry_run and not job.via
    job = replace(job, dry_run=False) if dry_run else job
    if check:
        return _show_status(progress.call(api.check_lock, via=job.for_api(), **given(stack)), json)
    result = progress.call(
        api.lock,
        update=packages or update,
        offline=offline,
        dry_run=dry_run,
        via=job.for_api(),
        **given(stack),
    )
    if json:
        return output.show_json(result.as_json())
    for one in (result, *result.environments.values()):
        _show_lock(one)
    if dry_run:
        return output.say("That was a dry run: nothing was written.")
    output.say("To install them:")
    output.show_steps(next_step("create"))


def _show_lock(result: "LockResult") -> None:
    show_changes(
        result.changes if result.dry_run else result.updates, "would be" if result.dry_run else "is now"
    )
    for one in result.locks:
        platform = f" on {one.build.platform}" if len(result.locks) > 1 else ""
        verb = "would hold" if result.dry_run and result.changes else "holds"
        output.say(f"{result.path} {verb} {len(one.packages)} packages{platform}: {one.build}.")


def show_changes(changes: Sequence["VersionChange"], after: str = "is now") -> None:

    for platform in dict.fromkeys(change.platform for change in changes):
        rows = ((one.name, one.old or "-", one.new or "-") for one in changes if one.platform == platform)
        output.show_table(("package", "was" if after == "is now" else "is", after), rows)


def _show_status(status: "LockStatus", json: bool) -> None:

    if json:
        output.show_json(status.as_json())
    else:
        output.say("The lock is current." if status.current else "The lock is not current.")
        for reason in status.reasons:
            output.say(reason, indent=2)
        output.show_remedy(status.remedy, label="")
    raise typer.Exit(int(not status.current))
