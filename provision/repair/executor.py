"""Applies a treatment, verifies it, and takes it back unless it worked."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from provision.core import files
from provision.core.findings import Finding
from provision.core.progress import Progress
from provision.diagnose.knowledge import knowledge
from provision.diagnose.subject import Subject
from provision.environment import prefixes
from provision.environment.journal import Journal, require_inside
from provision.environment.state import OWN_FOLDER, read_state, state_file, write_state
from provision.repair.activation import CorrectActivation
from provision.repair.case import Case
from provision.repair.planner import Treatment, plan
from provision.repair.verification import Imports, ImportTester, modules_to_retest

# Mending one cause can bring the next to light: an old copy behind LD_PRELOAD's, say.
_MOST_ROUNDS = 3
_GRAVITY = {"info": 0, "warning": 1, "error": 2}


@dataclass
class RepairOutcome:
    changes: list[str] = field(default_factory=list)
    # What is left to find afterwards.
    findings: list[Finding] = field(default_factory=list)
    verified: list[str] = field(default_factory=list)
    # Why it was rolled back; empty if it was not.
    failures: list[str] = field(default_factory=list)
    changes_activation: bool = False


@contextmanager
def alone_in(prefix: Path) -> Iterator[None]:
    """Holds the lock that `create` uses, and leaves no trace of it."""
    busy = require_inside(prefix, prefix / OWN_FOLDER / "busy")
    files.require_writable(busy.parent, "-p, or ask the environment's owner to repair it")
    before = busy.read_bytes() if busy.exists() else None
    try:
        with prefixes.lock_prefix(prefix):
            try:
                yield
            finally:
                busy.unlink() if before is None else busy.write_bytes(before)
    finally:
        for folder in (busy.parent, busy.parent.parent):
            with suppress(OSError):
                folder.rmdir()


def mend(
    case: Case,
    findings: list[Finding],
    first: Treatment,
    agree: Callable[[Treatment], bool],
    progress: Progress,
) -> RepairOutcome:
    """`agree` is asked before each further round. Any failure or interruption leaves things as they were."""
    with alone_in(case.prefix):
        progress.step("Trying what works now")
        subject = case.subject()
        modules = modules_to_retest(subject)
        before = ImportTester.of(subject, activated=True).survey(modules)
        journal = Journal.begin(case.prefix)
        try:
            outcome, mended, subject = _treat(case, first, journal, agree, progress)
            progress.step("Verifying")
            outcome.failures += _still_found(mended, findings, outcome.findings)
            _try_imports(case, subject, mended, outcome)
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


def _treat(
    case: Case, treatment: Treatment, journal: Journal, agree: Callable[[Treatment], bool], progress: Progress
) -> tuple[RepairOutcome, list[Finding], Subject]:
    outcome, mended = RepairOutcome(), []
    obstructed = [finding for finding, _ in treatment.obstacles]
    for number in range(1, _MOST_ROUNDS + 1):
        outcome.changes += treatment.description
        for step in treatment.steps:
            step.apply(journal, progress)
            outcome.changes_activation |= isinstance(step, CorrectActivation)
        mended += treatment.mends
        subject = case.subject()
        # The journal that doctor sees unfinished is this one.
        outcome.findings = [one for one in case.findings(subject) if one.code != "repair-interrupted"]
        tried = {_identity(finding) for finding in (*mended, *obstructed)}
        treatment = plan(subject, [one for one in outcome.findings if _identity(one) not in tried], progress)
        if not treatment.steps or number == _MOST_ROUNDS or not agree(treatment):
            break
    return outcome, mended, subject


def _identity(finding: Finding) -> tuple[str | None, ...]:
    return finding.code, *map(finding.facts.get, ("package", "install", "drop", "preload_cuda"))


def _still_found(mended: list[Finding], before: list[Finding], now: list[Finding]) -> Iterator[str]:
    known = {
        (finding.code, finding.facts.get("package")) for finding in before if finding.severity == "error"
    }
    for finding in now:
        stops_an_import = finding.severity == "error" and "modules" in finding.facts
        same = (one for one in mended if _identity(one) == _identity(finding))
        if any(_GRAVITY[finding.severity] >= _GRAVITY[one.severity] for one in same):
            yield f"The fault remains: {finding.summary}"
        elif stops_an_import and (finding.code, finding.facts.get("package")) not in known:
            yield f"There is another fault: {finding.summary}"


def _try_imports(case: Case, subject: Subject, mended: list[Finding], outcome: RepairOutcome) -> None:
    of_findings = (tuple(one.facts["modules"].split(",")) for one in mended if "modules" in one.facts)
    orders: list[Imports] = list(dict.fromkeys([*filter(None, [case.named]), *of_findings]))
    active, bare = ImportTester.of(subject, activated=True), ImportTester.of(subject, activated=False)
    for imports in orders:
        statement, problem = f"`import {', '.join(imports)}`", active.problem(imports)
        if problem and not subject.host.driver.version and _lacks_only_the_driver(problem):
            outcome.verified.append(f"{statement} needs the NVIDIA driver, so only its files were checked.")
        elif problem:
            outcome.failures.append(f"{statement} still fails: {problem}")
        elif not subject.installation.is_conda:
            outcome.verified.append(f"{statement} works.")
        elif bare.problem(imports):
            outcome.verified.append(f"{statement} works once the environment is activated (again).")
        else:
            outcome.verified.append(f"{statement} works, with and without activation.")


def _lacks_only_the_driver(problem: str) -> bool:
    return "cannot open shared object file" in problem and any(
        map(knowledge().is_driver_library, problem.split())
    )


def _forget_last_check(journal: Journal) -> None:
    if (state := read_state(journal.prefix)) and state.checked and state.prefix == str(journal.prefix):
        journal.protect([state_file(journal.prefix)])
        write_state(replace(state, checked={}))
