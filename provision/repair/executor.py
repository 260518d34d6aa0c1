"""Applies a repair, verifies it, and rolls it back unless it worked."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from provision.catalog import library_facts
from provision.core import Progress, files
from provision.core.findings import SEVERITIES, Finding
from provision.diagnose.subject import Subject
from provision.environment.journal import Journal, require_inside
from provision.environment.prefix_lock import lock_prefix
from provision.environment.state import OWN_FOLDER, read_state, state_file, write_state
from provision.repair.activation import CorrectActivation
from provision.repair.bench import Bench, forget_bytecode
from provision.repair.case import Case
from provision.repair.planner import RepairPlan, plan
from provision.repair.verification import ImportTester, modules_to_retest

# Fixing one cause can reveal the next, such as an old copy behind the one that LD_PRELOAD forces.
_MOST_ROUNDS = 4
Approval = Callable[[RepairPlan], bool]


RepairStatus = Literal["unchanged", "planned", "declined", "repaired", "rolled-back", "undone"]


@dataclass(frozen=True)
class RepairResult:
    prefix: Path
    status: RepairStatus
    changes: tuple[str, ...] = ()
    # What doctor still finds.
    findings: tuple[Finding, ...] = ()
    verified: tuple[str, ...] = ()
    # Why the repair was rolled back.
    failures: tuple[str, ...] = ()
    # The errors and warnings that are left, except those that the proposed changes are meant to fix.
    left_for_user: tuple[Finding, ...] = ()
    needs_reactivation: bool = False
    exit_code: int = 0
    is_undo: bool = False
    earlier_repair_remains: bool = False

    def as_json(self) -> dict[str, Any]:
        report = {"prefix": str(self.prefix), "status": self.status, "changes": list(self.changes)}
        if self.is_undo:
            return report
        findings = [finding.as_json() for finding in self.findings]
        return report | {"findings": findings, "verified": [*self.verified], "failures": [*self.failures]}


def lock_for_repair(prefix: Path) -> AbstractContextManager[None]:
    """The lock that `create` uses. It leaves no file behind."""
    folder = require_inside(prefix, prefix / OWN_FOLDER / "busy").parent
    files.require_writable(folder, "-p, or ask the environment's owner to repair it")
    return lock_prefix(prefix, leave_no_trace=True)


def execute(
    case: Case, findings: list[Finding], first: RepairPlan, agree: Approval, progress: Progress
) -> tuple[RepairResult, list[RepairPlan]]:
    """`agree` is asked before each further round. Any failure or interruption rolls everything back.

    Also returns the plans of the rounds.
    """
    with lock_for_repair(case.prefix):
        progress.step("Testing what works before the repair")
        subject = case.subject()
        modules = modules_to_retest(subject)
        before = ImportTester.of(subject, activated=True).survey(modules)
        journal = Journal.begin(case.prefix)
        try:
            applied, left, bench = _apply(case, first, journal, agree, progress)
            subject = bench.subject
            fixed = [finding for one in applied for finding in one.fixes]
            changes = tuple(line for one in applied for line in one.description)
            progress.step("Verifying")
            imports = dict([*_try_imports(case, subject, fixed), *_try_tests(case, bench, fixed)])
            failures = [
                *_still_found(fixed, findings, left),
                *(text for text in imports if not imports[text]),
            ]
            after = {} if failures else ImportTester.of(subject, activated=True).survey(modules)
            broken = (what for what in after if after[what] and before.get(what) == "")
            failures += [f"`{what}` worked, and now fails: {after[what]}" for what in broken]
            if failures:
                result = RepairResult(
                    case.prefix, "rolled-back", changes, tuple(findings), (), tuple(failures)
                )
                return result, applied
            _forget_last_check(journal)
            journal.finish(list(changes))
        finally:
            if not journal.is_finished:
                journal.undo()
                forget_bytecode(case.environ, journal.paths)
    again = any(isinstance(step, CorrectActivation) for one in applied for step in one.steps)
    result = RepairResult(case.prefix, "repaired", changes, tuple(left), tuple(imports))
    return replace(result, needs_reactivation=again), applied


def _apply(
    case: Case, first: RepairPlan, journal: Journal, agree: Approval, progress: Progress
) -> tuple[list[RepairPlan], list[Finding], Bench]:
    """Returns the rounds that were applied, what doctor finds afterwards, and the environment then."""
    applied, tried = [first], set[tuple[object, ...]]()
    while True:
        for step in applied[-1].steps:
            step.apply(journal, progress)
        forget_bytecode(case.environ, journal.paths)
        last = applied[-1]
        tried |= set(map(_identity, [*last.fixes, *last.disproved, *(one for one, _ in last.obstacles)]))
        bench = Bench(case.subject())
        # The journal that doctor sees unfinished is this one.
        left = [one for one in case.findings(bench) if one.code != "repair-interrupted"]
        following = plan(case, bench, [one for one in left if _identity(one) not in tried], progress)
        if not following.steps or len(applied) == _MOST_ROUNDS or not agree(following):
            return [*applied, replace(following, steps=[], fixes=[])], left, bench
        applied.append(following)


def _identity(finding: Finding) -> tuple[object, ...]:
    actions = finding.actions
    package = finding.facts.get("package"), finding.facts.get("other")
    return finding.code, package, actions.install, actions.drop, actions.preload_cuda, actions.test


def _still_found(fixed: list[Finding], before: list[Finding], now: list[Finding]) -> Iterator[str]:
    known = {(one.code, one.facts.get("package")) for one in before if one.severity == "error"}
    for finding in now:
        stops_an_import = finding.severity == "error" and finding.imports
        same = (one for one in fixed if _identity(one) == _identity(finding))
        if any(SEVERITIES.index(finding.severity) <= SEVERITIES.index(one.severity) for one in same):
            yield f"The problem remains: {finding.summary}"
        elif stops_an_import and (finding.code, finding.facts.get("package")) not in known:
            yield f"There is a new problem: {finding.summary}"


def _try_imports(case: Case, subject: Subject, fixed: list[Finding]) -> Iterator[tuple[str, bool]]:
    """A sentence about each import, and whether it works."""
    orders = dict.fromkeys(filter(None, [case.named, *(one.imports for one in fixed)]))
    active, bare = ImportTester.of(subject, activated=True), ImportTester.of(subject, activated=False)
    for imports in orders:
        statement, problem = f"`import {', '.join(imports)}`", active.problem(imports)
        if problem and not subject.host.driver.version and _needs_the_driver(problem):
            yield f"{statement} needs the NVIDIA driver, so only its files were checked.", True
        elif problem:
            yield f"{statement} still fails: {problem}", False
        elif not subject.installation.is_conda:
            yield f"{statement} works.", True
        elif bare.problem(imports):
            yield f"{statement} works once the environment is activated (again).", True
        else:
            yield f"{statement} works, with and without activation.", True


def _try_tests(case: Case, bench: Bench, fixed: list[Finding]) -> Iterator[tuple[str, bool]]:
    """As `_try_imports`, for the log's failure and for the code that a search went by."""
    log = case.reproduction
    for finding in fixed:
        if (test := finding.actions.test) and (name := finding.facts.get("package")):
            if not (failure := bench.failure(test)):
                yield f"The test of {name} passes.", True
            elif failure.needs_a_gpu and not bench.subject.host.driver.version:
                yield f"The test of {name} needs a GPU, so it was not run.", True
            else:
                yield f"The test of {name} still fails: {failure.error}", False
    if log and log.test and not bench.failure(log.test):
        what = f"`{log.test}` works" if "\n" not in log.test else "the code that reproduced it runs"
        yield f"The log's failure is gone: {what}.", True
    elif log and log.limit and not log.breaks_limit(bench):
        yield f"{log.limit} is met. The log's failure could not be run here, so run your program again.", True


def _needs_the_driver(problem: str) -> bool:
    names_driver = any(map(library_facts().is_driver_library, problem.split()))
    return names_driver and "cannot open shared object file" in problem


def _forget_last_check(journal: Journal) -> None:
    if (state := read_state(journal.prefix)) and state.checked and state.prefix == str(journal.prefix):
        journal.protect([state_file(journal.prefix)])
        write_state(replace(state, checked={}))
