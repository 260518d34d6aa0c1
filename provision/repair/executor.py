"""Applies a repair, verifies it, and rolls it back unless it worked."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path

from provision.catalog import library_facts
from provision.core import Progress, files
from provision.core.findings import SEVERITIES, Finding
from provision.diagnose.subject import Subject
from provision.environment.journal import Journal, require_inside
from provision.environment.prefix_lock import lock_prefix
from provision.environment.state import OWN_FOLDER, read_state, state_file, write_state
from provision.repair.activation import CorrectActivation
from provision.repair.case import Case
from provision.repair.planner import RepairPlan, plan
from provision.repair.verification import ImportTester, modules_to_retest

# Fixing one cause can reveal the next, such as an old copy behind the one that LD_PRELOAD forces.
_MOST_ROUNDS = 3


@dataclass
class RepairOutcome:
    changes: list[str] = field(default_factory=list)
    # What doctor finds afterwards.
    findings: list[Finding] = field(default_factory=list)
    verified: list[str] = field(default_factory=list)
    # Why it was rolled back; empty if it was not.
    failures: list[str] = field(default_factory=list)
    changes_activation: bool = False


def lock_for_repair(prefix: Path) -> AbstractContextManager[None]:
    """The lock that `create` uses. It leaves no file behind."""
    folder = require_inside(prefix, prefix / OWN_FOLDER / "busy").parent
    files.require_writable(folder, "-p, or ask the environment's owner to repair it")
    return lock_prefix(prefix, leave_no_trace=True)


def execute(
    case: Case,
    findings: list[Finding],
    first: RepairPlan,
    agree: Callable[[RepairPlan], bool],
    progress: Progress,
) -> RepairOutcome:
    """`agree` is asked before each further round. Any failure or interruption rolls everything back."""
    with lock_for_repair(case.prefix):
        progress.step("Testing what works before the repair")
        subject = case.subject()
        modules = modules_to_retest(subject)
        before = ImportTester.of(subject, activated=True).survey(modules)
        journal = Journal.begin(case.prefix)
        try:
            outcome, fixed, subject = _apply(case, first, journal, agree, progress)
            progress.step("Verifying")
            outcome.failures += _still_found(fixed, findings, outcome.findings)
            _try_imports(case, subject, fixed, outcome)
            after = {} if outcome.failures else ImportTester.of(subject, activated=True).survey(modules)
            outcome.failures += [
                f"`{what}` worked, and now fails: {why}"
                for what, why in after.items()
                if why and before.get(what) == ""
            ]
            if not outcome.failures:
                _forget_last_check(journal)
                journal.finish(outcome.changes)
        finally:
            if not journal.is_finished:
                journal.undo()
    return replace(outcome, findings=findings, verified=[]) if outcome.failures else outcome


def _apply(
    case: Case,
    repair_plan: RepairPlan,
    journal: Journal,
    agree: Callable[[RepairPlan], bool],
    progress: Progress,
) -> tuple[RepairOutcome, list[Finding], Subject]:
    outcome, fixed = RepairOutcome(), []
    blocked = [finding for finding, _ in repair_plan.obstacles]
    for number in range(1, _MOST_ROUNDS + 1):
        outcome.changes += repair_plan.description
        for step in repair_plan.steps:
            step.apply(journal, progress)
            outcome.changes_activation |= isinstance(step, CorrectActivation)
        fixed += repair_plan.fixes
        subject = case.subject()
        # The journal that doctor sees unfinished is this one.
        outcome.findings = [one for one in case.findings(subject) if one.code != "repair-interrupted"]
        tried = {_identity(finding) for finding in (*fixed, *blocked)}
        repair_plan = plan(
            subject, [one for one in outcome.findings if _identity(one) not in tried], progress
        )
        if not repair_plan.steps or number == _MOST_ROUNDS or not agree(repair_plan):
            break
    return outcome, fixed, subject


def _identity(finding: Finding) -> tuple[object, ...]:
    actions = finding.actions
    return finding.code, finding.facts.get("package"), actions.install, actions.drop, actions.preload_cuda


def _still_found(fixed: list[Finding], before: list[Finding], now: list[Finding]) -> Iterator[str]:
    known = {(one.code, one.facts.get("package")) for one in before if one.severity == "error"}
    for finding in now:
        stops_an_import = finding.severity == "error" and finding.imports
        same = (one for one in fixed if _identity(one) == _identity(finding))
        if any(SEVERITIES.index(finding.severity) <= SEVERITIES.index(one.severity) for one in same):
            yield f"The problem remains: {finding.summary}"
        elif stops_an_import and (finding.code, finding.facts.get("package")) not in known:
            yield f"There is a new problem: {finding.summary}"


def _try_imports(case: Case, subject: Subject, fixed: list[Finding], outcome: RepairOutcome) -> None:
    orders = dict.fromkeys(filter(None, [case.named, *(one.imports for one in fixed)]))
    active, bare = ImportTester.of(subject, activated=True), ImportTester.of(subject, activated=False)
    for imports in orders:
        statement, problem = f"`import {', '.join(imports)}`", active.problem(imports)
        if problem and not subject.host.driver.version and _needs_the_driver(problem):
            outcome.verified.append(f"{statement} needs the NVIDIA driver, so only its files were checked.")
        elif problem:
            outcome.failures.append(f"{statement} still fails: {problem}")
        elif not subject.installation.is_conda:
            outcome.verified.append(f"{statement} works.")
        elif bare.problem(imports):
            outcome.verified.append(f"{statement} works once the environment is activated (again).")
        else:
            outcome.verified.append(f"{statement} works, with and without activation.")


def _needs_the_driver(problem: str) -> bool:
    names_driver = any(map(library_facts().is_driver_library, problem.split()))
    return names_driver and "cannot open shared object file" in problem


def _forget_last_check(journal: Journal) -> None:
    if (state := read_state(journal.prefix)) and state.checked and state.prefix == str(journal.prefix):
        journal.protect([state_file(journal.prefix)])
        write_state(replace(state, checked={}))
