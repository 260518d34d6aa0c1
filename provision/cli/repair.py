"""repair: show the changes, ask, and report the result."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from provision import api
from provision.cli.options import EnvironmentFlags, Folder, Json, TargetFlags, given
from provision.cli.steps import invocation
from provision.core.errors import conflicting_options
from provision.core.remedies import next_step

if TYPE_CHECKING:
    from provision.repair.workflow import Proposal, RepairResult


def repair(
    where: EnvironmentFlags,
    target: TargetFlags,
    dir: Folder = None,
    import_: Annotated[
        list[str] | None, Option("--import", metavar="A,B", help="The imports that fail, in their order.")
    ] = None,
    log: Annotated[
        Path | None, Option("--log", metavar="FILE", help="A log that shows them.", readable=False)
    ] = None,
    cuda_home: Annotated[
        Path | None, Option("--cuda-home", metavar="DIR", help="A CUDA toolkit that is not found otherwise.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the changes, and make none.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
    undo: Annotated[bool, Option("--undo", help="Undo the last repair.")] = False,
    force: Annotated[
        bool, Option("--force", help="With --undo: overwrite files that changed since.")
    ] = False,
    json: Json = False,
) -> None:
    """Fix what doctor finds, verify it by importing, and keep a way to undo it."""
    from provision.cli import output, progress

    if undo and (import_ or log or cuda_home):
        summary = "--undo cannot be combined with --import, --log or --cuda-home."
        raise conflicting_options(summary, "Give it alone.")
    if force and not undo:
        raise conflicting_options("--force needs --undo.", "To repair without being asked, use --yes.")

    def preview(proposal: "Proposal") -> None:
        _say("To fix:", lines=(f"{one.summary} [{one.code}]" for one in proposal.findings))
        _say("It would:" if dry_run else "It will:", lines=proposal.changes)

    options: dict[str, Any] = given(where) | {"dir": dir, "dry_run": dry_run}
    if undo:
        result = api.undo_repair(force=force, **options)
    else:
        options |= given(target) | {"import_": import_ or (), "log": log, "cuda_home": cuda_home}
        result = progress.call(api.repair, preview=preview, confirm=None if yes else _confirm, **options)
    if json:
        output.show_json(result.as_json())
    elif undo:
        _show_undo(result)
    else:
        _show(result)
    raise typer.Exit(result.exit_code)


def _say(label: str, text: str = "", lines: Iterable[str] = ()) -> None:
    """With --json, standard output is for the object alone."""
    from provision.cli import output

    output.say(text, label=label, style="bold", errors=invocation.values["json"])
    for line in lines:
        output.say(line, indent=2, errors=invocation.values["json"])


def _confirm(proposal: "Proposal") -> bool:
    print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not (answer and sys.stdin.isatty()):
        print(file=sys.stderr)
    return answer.strip().lower() in ("y", "yes")


def _show(result: "RepairResult") -> None:
    from provision.cli import output

    if result.status == "repaired":
        _say("Repaired: ", str(result.prefix), result.verified)
        if result.needs_reactivation:
            _say("", "Activate the environment again for that to take effect.")
        _say("", "To undo it:")
        output.show_steps(next_step("repair", prefix=result.prefix, undo=True))
    elif result.status == "rolled-back":
        _say("Rolled back: ", "the repair did not work, so every file was restored.", result.failures)
        _say("next: ", "To see what that error means, and all that is known about the environment:")
        output.show_steps(
            "python YOUR_SCRIPT.py 2>&1 | provision explain", next_step("doctor", prefix=result.prefix)
        )
    elif result.status != "unchanged":
        _say("Nothing was changed. ", "To go ahead, run it again with --yes.")
    elif result.left_for_user:
        _say("provision cannot fix these problems automatically.")
    else:
        _say(f"Nothing to repair in {result.prefix}.")
    if result.left_for_user:
        _say("Left for you:")
        output.show_findings(result.left_for_user)


def _show_undo(result: "RepairResult") -> None:
    if result.status == "unchanged":
        return _say(f"There is no repair to undo in {result.prefix}.")
    _say(
        "Undone:" if result.status == "undone" else "It would undo:",
        lines=result.changes or ["An interrupted repair."],
    )
    if result.earlier_repair_remains:
        _say("", "An earlier repair is still in place; --undo again undoes that too.")
