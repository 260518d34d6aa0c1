"""repair: show the changes, ask, and report the result."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from provision import api
from provision.cli import output, progress
from provision.cli.options import EnvironmentFlags, Folder, Json, TargetFlags, given, option, switch
from provision.cli.steps import invocation
from provision.core import conflicting_options, next_step

if TYPE_CHECKING:
    from provision.repair.executor import RepairResult
    from provision.repair.workflow import Proposal


def repair(
    where: EnvironmentFlags,
    target: TargetFlags,
    dir: Folder = None,
    import_: list[str] | None = option("A,B", "The imports that fail, in their order."),
    log: Path | None = option("FILE", "A log that shows them.", readable=False),
    cuda_home: Path | None = option("DIR", "A CUDA toolkit that is not found otherwise."),
    change_torch: bool = switch("Let the search for versions try other releases of torch too."),
    dry_run: bool = switch("Show the changes, and make none."),
    yes: bool = switch("Do not ask."),
    undo: bool = switch("Undo the last repair."),
    force: bool = switch("With --undo: overwrite files that changed since."),
    json: Json = False,
) -> None:
    """Fix what doctor finds or a log shows. It can be undone."""

    if undo and (import_ or log or cuda_home or change_torch):
        summary = "--undo cannot be combined with --import, --log, --cuda-home or --change-torch."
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
        options["change_torch"] = change_torch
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

    if result.status == "repaired":
        _say("Repaired: ", str(result.prefix), result.verified)
        if result.needs_reactivation:
            _say("", "Activate the environment again for that to take effect.")
        _say("", "To undo it:")
        output.show_steps(next_step("repair", prefix=result.prefix, undo=True))
    elif result.status == "rolled-back":
        _say("Rolled back: ", "the repair did not work, so every file was restored.", result.failures)
        _say("next: ", "To see which packages fail, and why:")
        output.show_steps(next_step("doctor", prefix=result.prefix, deep=True))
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
