"""The whole of `repair` and `repair --undo`, from plain values to a result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from provision.core import Progress, Remedy, first_lines, next_step
from provision.core.errors import BadInput, ProvisionError, WorkFailed
from provision.core.findings import Finding, has_error
from provision.environment.installation import Installation
from provision.environment.journal import Journal, journals
from provision.environment.prefix_lock import require_idle
from provision.repair import executor
from provision.repair.bench import Bench, with_bytecode_folder
from provision.repair.case import Case
from provision.repair.executor import RepairResult, RepairStatus
from provision.repair.planner import RepairPlan, plan


@dataclass(frozen=True)
class Proposal:
    """One round of a repair, before it is applied."""

    findings: tuple[Finding, ...]
    changes: tuple[str, ...]


def repair_case(
    case: Case,
    progress: Progress,
    dry_run: bool = False,
    preview: Callable[[Proposal], None] | None = None,
    confirm: Callable[[Proposal], bool] | None = None,
) -> RepairResult:
    def approve(repair_plan: RepairPlan) -> bool:
        proposal = Proposal(tuple(repair_plan.fixes), tuple(repair_plan.description))
        if preview:
            preview(proposal)
        return not dry_run and (confirm is None or confirm(proposal))

    require_idle(case.prefix)
    if _interrupted(case.prefix):
        _roll_back_interrupted(case.prefix, progress, has_consent=confirm is None and not dry_run)
    with with_bytecode_folder(Installation.at(case.prefix), case.environ) as environ:
        case = replace(case, environ=environ)
        bench = Bench(case.subject())
        case = case.reproduced(bench, progress)
        findings = case.findings(bench)
        repair_plan = plan(case, bench, findings, progress)
        plans = [repair_plan]
        if not repair_plan.steps:
            result = RepairResult(case.prefix, "unchanged", findings=tuple(findings))
        elif approve(repair_plan):
            result, plans = executor.execute(case, findings, repair_plan, approve, progress)
        else:
            status: RepairStatus = "planned" if dry_run else "declined"
            result = RepairResult(case.prefix, status, tuple(repair_plan.description), tuple(findings))
        fixes = [finding for one in plans for finding in one.fixes]
        unanswered = case.reported.unanswered(bench, result.findings, fixes)
    return _concluded(result, plans, unanswered)


def _concluded(result: RepairResult, plans: list[RepairPlan], unanswered: list[Finding]) -> RepairResult:
    obstacles = [obstacle for one in plans for obstacle in one.obstacles]
    if result.status == "repaired":
        still_there = {(one.code, one.summary) for one in result.findings}
        obstacles = [(one, error) for one, error in obstacles if (one.code, one.summary) in still_there]
    blocked = {(one.code, one.summary): _blocked(one, error) for one, error in obstacles}
    gone = {*blocked, *((finding.code, finding.summary) for one in plans for finding in one.disproved)}
    left = (
        *blocked.values(),
        *unanswered,
        *(one for one in result.findings if (one.code, one.summary) not in gone),
    )
    proposed = [] if result.status == "repaired" else plans[0].fixes
    for_user = tuple(one for one in left if one.severity != "info" and one not in proposed)
    exit_code = int(has_error(left) or result.status in ("rolled-back", "declined"))
    if any(isinstance(error, WorkFailed) for _, error in obstacles):
        exit_code = WorkFailed.exit_code
    return replace(result, findings=left, left_for_user=for_user, exit_code=exit_code)


def _blocked(finding: Finding, error: ProvisionError) -> Finding:
    wanted = finding.facts.get("install") or finding.facts.get("reinstall") or "What works"
    lead = "" if error.code == "no-working-versions" else f"{wanted} cannot be installed here: "
    reason = (lead + error.summary, *first_lines(error.evidence, 8))
    by_hand = Remedy("That needs other versions of the packages that are named above. Change them together.")
    return replace(finding, evidence=finding.evidence + reason, remedy=error.remedy if error.fix else by_hand)


def undo_repair(prefix: Path, *, force: bool = False, dry_run: bool = False) -> RepairResult:
    """Undoes the last repair. `force` overwrites the files that have changed since."""
    prefix = Installation.at(prefix).prefix
    if not journals(prefix):
        return RepairResult(prefix, "unchanged", is_undo=True)
    with executor.lock_for_repair(prefix):
        *earlier, journal = journals(prefix)
        if not force:
            _require_unchanged(journal)
        if not dry_run:
            journal.undo()
    status: RepairStatus = "planned" if dry_run else "undone"
    remains = bool(earlier) and not dry_run
    return RepairResult(prefix, status, tuple(journal.steps), is_undo=True, earlier_repair_remains=remains)


def _interrupted(prefix: Path) -> Journal | None:
    return next((journal for journal in journals(prefix)[-1:] if not journal.is_finished), None)


def _roll_back_interrupted(prefix: Path, progress: Progress, *, has_consent: bool) -> None:
    """This changes files, so it needs the same consent as a repair."""
    if not has_consent:
        summary = "An earlier repair was interrupted, so no new repair can be planned."
        fix = Remedy("Undo it first:", next_step("repair", prefix=prefix, undo=True))
        raise BadInput(summary, code="repair-interrupted", fix=fix)
    with executor.lock_for_repair(prefix):
        if journal := _interrupted(prefix):
            _require_unchanged(journal)
            journal.undo()
    progress.note("An earlier repair was interrupted. Its changes have been rolled back.")


def _require_unchanged(journal: Journal) -> None:
    if changed := journal.changed_since():
        summary = "Files have changed since that repair, and undoing it would overwrite them."
        fix = Remedy("To undo anyway:", next_step("repair", prefix=journal.prefix, undo=True, force=True))
        raise BadInput(summary, first_lines(map(str, changed)), code="changed-since-repair", fix=fix)
