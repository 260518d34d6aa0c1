"""The conversation of `repair`: show, ask, and tell how it went."""

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from provision.backends.mirrors import without_credentials
from provision.cli import output
from provision.cli.doctor import Machine
from provision.cli.findings import harmless, show_findings
from provision.cli.progress import showing_progress
from provision.core.errors import BadInput, WorkFailed
from provision.core.findings import Finding, has_error
from provision.core.quoting import shell_command
from provision.core.remedies import Remedy
from provision.core.text import first_lines
from provision.diagnose.machine import probe_outside
from provision.environment.installation import Installation
from provision.environment.journal import Journal, journals
from provision.host.toolkits import read_toolkit
from provision.repair import executor
from provision.repair.case import MODULE_NAME, Case, can_be_found
from provision.repair.planner import Treatment, plan


@dataclass(frozen=True)
class Dialogue:
    dry_run: bool
    yes: bool
    as_json: bool

    def tell(self, label: str, text: str = "", lines: Iterable[str] = ()) -> None:
        """With --json, standard output is for the object alone."""
        output.say(harmless(text), label=label, style="bold", errors=self.as_json)
        for line in lines:
            output.say(harmless(without_credentials(line)), indent=2, errors=self.as_json)

    def agrees(self, treatment: Treatment) -> bool:
        self.tell("To mend:", lines=(f"{one.summary} [{one.code}]" for one in treatment.mends))
        self.tell("It would:" if self.dry_run else "It will:", lines=treatment.description)
        if self.dry_run or self.yes:
            return not self.dry_run
        print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline() if sys.stdin else ""
        if not (answer and sys.stdin.isatty()):
            print(file=sys.stderr)
        return answer.strip().lower() in ("y", "yes")


def open_case(
    installation: Installation, machine: Machine, imports: list[str], log: Path | None, cuda_home: Path | None
) -> Case:
    host = probe_outside(installation.prefix)
    named = tuple(name.strip() for name in imports)
    case = Case(installation.prefix, host, machine.over(host.target), os.environ, named)
    for name in named:
        if not MODULE_NAME.fullmatch(name) or not can_be_found(case.subject(), name):
            raise BadInput(
                f"{name!r} is not a module in {case.prefix} or in this folder.",
                fix="Give the names as `import` takes them, in the order that fails: --import torch,scipy",
            )
    if cuda_home:
        case = _with_toolkit(case, cuda_home)
    return _with_log(case, log) if log else case


def _with_toolkit(case: Case, home: Path) -> Case:
    toolkit = read_toolkit(Path(os.path.realpath(home.expanduser())))
    if toolkit is None or ":" in str(toolkit.home):
        raise BadInput(
            f"{home} is not a CUDA toolkit: it needs a bin/nvcc that runs, and no colon in its path.",
            fix="`provision probe` lists the toolkits here.",
        )
    subject = case.subject()
    if not subject.installation.is_conda:
        raise BadInput(
            "A venv has no activation scripts to add to.",
            fix=Remedy("Set it in your shell:", shell_command("export", f"CUDA_HOME={toolkit.home}")),
        )
    if subject.torch and subject.torch.cuda and subject.torch.cuda.major != toolkit.version.major:
        raise BadInput(
            f"The toolkit at {home} is CUDA {toolkit.version}, and cannot compile for {subject.torch}.",
            fix="`provision probe` lists the toolkits here.",
        )
    return replace(case, host=replace(case.host, toolkits=(toolkit,)), toolkit=toolkit)


def _with_log(case: Case, log: Path) -> Case:
    from provision.explain import explain_stream

    try:
        with log.open("rb") as stream:
            found = [one for one in explain_stream(stream, case.environ) if one.severity != "info"]
    except OSError as error:
        raise BadInput(
            f"Cannot read {log}: {error.strerror}.", fix="Name a log file that you can read."
        ) from None
    elsewhere = {os.path.realpath(one.facts["prefix"]) for one in found if "prefix" in one.facts}
    if elsewhere and str(case.prefix) not in elsewhere:
        output.warn(harmless(f"The log is from {min(elsewhere)}, not from {case.prefix}; -p names another."))
    names = dict.fromkeys(name.strip() for one in found for name in one.facts.get("modules", "").split(","))
    # Only what is installed: a log can name anything, and importing the user's own script would run it.
    installed = replace(case, named=()).subject()
    modules = [name for name in names if MODULE_NAME.fullmatch(name) and can_be_found(installed, name)]
    return replace(case, named=tuple(dict.fromkeys([*case.named, *modules])), logged=tuple(found))


def mend(case: Case, dialogue: Dialogue) -> int:
    """Returns the exit code."""
    if any(not journal.is_finished for journal in journals(case.prefix)[-1:]):
        _take_back_unfinished(case.prefix, dialogue)
    subject = case.subject()
    findings = case.findings(subject)
    with showing_progress() as progress:
        treatment = plan(subject, findings, progress)
        obstacles = [
            _obstructed(finding, error.summary, error.evidence, error.fix)
            for finding, error in treatment.obstacles
        ]
        if not treatment.steps:
            unexplained = case.unexplained(findings) if not dialogue.dry_run else []
            status, outcome = "unchanged", executor.RepairOutcome(findings=[*unexplained, *findings])
        elif dialogue.agrees(treatment):
            outcome = executor.mend(case, findings, treatment, dialogue.agrees, progress)
            status = "rolled-back" if outcome.failures else "repaired"
        else:
            status, outcome = (
                "planned" if dialogue.dry_run else "declined",
                executor.RepairOutcome(treatment.description, findings),
            )
    blocked = [(one.code, one.summary) for one in obstacles]
    left = [*obstacles, *(one for one in outcome.findings if (one.code, one.summary) not in blocked)]
    if dialogue.as_json:
        report = {**vars(outcome), "findings": [one.as_json() for one in left]}
        output.show_json({"prefix": str(case.prefix), "status": status, **report})
    else:
        waiting = treatment.mends if status != "repaired" else []
        _show(
            case,
            status,
            outcome,
            [one for one in left if one.severity != "info" and one not in waiting],
            dialogue,
        )
    if any(isinstance(error, WorkFailed) for _, error in treatment.obstacles):
        return WorkFailed.exit_code
    return int(has_error(left) or status in ("rolled-back", "declined"))


def _take_back_unfinished(prefix: Path, dialogue: Dialogue) -> None:
    """That changes files, so it needs the same consent as a repair."""
    if dialogue.dry_run or not dialogue.yes:
        raise BadInput(
            "An earlier repair was cut short, and nothing can be planned on top of it.",
            fix=Remedy("Take it back first:", shell_command("provision", "repair", "-p", prefix, "--undo")),
        )
    with executor.alone_in(prefix):
        for journal in journals(prefix)[-1:]:
            if not journal.is_finished:
                _require_untouched(journal)
                journal.undo()
    output.warn("An earlier repair was cut short. Its changes have been taken back.")


def _require_untouched(journal: Journal) -> None:
    if changed := journal.changed_since():
        forcing = shell_command("provision", "repair", "-p", journal.prefix, "--undo", "--force")
        raise BadInput(
            "Files have changed since that repair, and undoing it would overwrite them.",
            first_lines(map(str, changed)),
            fix=Remedy("To undo it all the same:", forcing),
        )


def _obstructed(finding: Finding, summary: str, evidence: Sequence[str], advice: str) -> Finding:
    wanted = finding.facts.get("install") or finding.facts.get("reinstall")
    lines = (*finding.evidence, f"{wanted} cannot be installed here: {summary}", *first_lines(evidence, 8))
    by_hand = f"Install {wanted} yourself, together with the packages that are named above."
    return replace(
        finding,
        evidence=tuple(map(without_credentials, lines)),
        remedy=Remedy(*(advice or by_hand).split("\n")),
    )


def _show(
    case: Case, status: str, outcome: executor.RepairOutcome, left: list[Finding], dialogue: Dialogue
) -> None:
    if status == "repaired":
        dialogue.tell("Repaired: ", str(case.prefix), outcome.verified)
        if any("activate.d" in change for change in outcome.changes):
            dialogue.tell("", "Activate the environment again for that to take effect.")
        dialogue.tell("", "To take it back:")
        output.show_command(shell_command("provision", "repair", "-p", case.prefix, "--undo"))
    elif status == "rolled-back":
        dialogue.tell("Rolled back: ", "that did not work, so every file is as it was.", outcome.failures)
        dialogue.tell("next: ", "To see what that error means, and all that is known about the environment:")
        output.show_command("python YOUR_SCRIPT.py 2>&1 | provision explain")
        output.show_command(shell_command("provision", "doctor", "-p", case.prefix))
    elif status == "unchanged":
        dialogue.tell("Nothing to repair" + (" that provision can." if left else f" in {case.prefix}."))
    else:
        dialogue.tell("Nothing was changed. ", "To go ahead, run it again with --yes.")
    if left:
        dialogue.tell("Left for you:")
        show_findings(left)


def undo(prefix: Path, dialogue: Dialogue, *, force: bool) -> None:
    steps: list[str] = []
    status = "unchanged"
    if journals(prefix):
        with executor.alone_in(prefix):
            journal = journals(prefix)[-1]
            steps = journal.steps
            if not force:
                _require_untouched(journal)
            status = "planned" if dialogue.dry_run else "undone"
            if not dialogue.dry_run:
                journal.undo()
    if dialogue.as_json:
        return output.show_json({"prefix": str(prefix), "status": status, "changes": steps})
    labels = {
        "unchanged": f"There is no repair to undo in {prefix}.",
        "planned": "It would take back:",
        "undone": "Taken back:",
    }
    dialogue.tell(
        labels[status], lines=steps or ([] if status == "unchanged" else ["A repair that was cut short."])
    )
    if status == "undone" and journals(prefix):
        dialogue.tell("", "An earlier repair is still in place; --undo again takes that back too.")
