"""The failures that the user reports, by naming imports or with a log, as findings."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from provision.check.probe import ProbeFailure
from provision.core import Finding, NextStep, Remedy, RepairActions, has_error, next_step, pip_name, redact
from provision.diagnose.subject import Subject
from provision.explain import explain_log
from provision.explain.clashes import distribution_of
from provision.explain.examined import Examined
from provision.repair.bench import Bench
from provision.repair.reproduction import Reproduction
from provision.repair.suspects import suspects_of
from provision.repair.verification import Imports, ImportTester

IMPORT_FAILS, LOGGED_FAILURE = "import-fails", "logged-failure"
_LONGEST_QUOTE = 400


@dataclass(frozen=True)
class Reported:
    named: Imports
    # What `explain` makes of the log.
    logged: tuple[Finding, ...]
    reproduction: Reproduction | None

    def failing(self, bench: Bench) -> Iterator[Finding]:
        """Those that can be shown to fail now."""
        subject, log = bench.subject, self.reproduction
        if log and log.test and (outcome := bench.failure(log.test)):
            yield _failed(
                LOGGED_FAILURE,
                "The log's failure happens here too.",
                subject,
                log.test,
                outcome,
                log.suspects,
            )
        elif log and log.breaks_limit(bench):
            summary = f"The log's failure is known, and needs {log.limit}."
            remedy, actions = subject.repair_hint("Install that:"), RepairActions(search=(log.limit,))
            yield Finding(LOGGED_FAILURE, "error", summary, (_quoted(log.failure),), remedy, actions=actions)
        if not self.named:
            return
        statement, folder = f"import {', '.join(self.named)}", str(subject.working_folder)
        test = f"import os, sys; os.chdir({folder!r}); sys.path.insert(0, {folder!r})\n{statement}"
        if outcome := bench.failure(test):
            yield _failed(IMPORT_FAILS, f"`{statement}` fails.", subject, test, outcome)
        # Packages that import their parts lazily fail only when they are used.
        for name in (
            () if outcome or self.logged or log else (distribution_of(one, subject) for one in self.named)
        ):
            if (test := bench.exercise_of(name)) and (outcome := bench.failure(test)):
                yield _failed(
                    IMPORT_FAILS, f"{name} imports, but using it fails.", subject, test, outcome, (name,)
                )

    def unanswered(
        self, bench: Bench, findings: Sequence[Finding], fixes: Sequence[Finding]
    ) -> list[Finding]:
        """What else is still open, when `findings` are left and `fixes` are made or planned."""
        log = self.reproduction
        if any(map(self._answers_the_log, fixes)):
            return []
        is_tested = bool(log and (log.test or log.limit))
        is_failing = any(one.code == LOGGED_FAILURE for one in findings)
        left = [
            replace(one, remedy=_without_a_circle(one.remedy))
            for one in self.logged
            # A logged import that works now has been fixed.
            if not (self.named and one.imports) and (is_failing or not is_tested)
            if all(one.code != other.code for other in findings)
        ]
        if (
            log
            and not is_tested
            and (log.suspects or not has_error(left))
            and not (self.named and log.failure.imports)
        ):
            left.append(_not_reproduced(log, bench.subject))
        if self.named and not fixes and not has_error(findings):
            left += self._warned_of(bench.subject)
        return left

    def _answers_the_log(self, fix: Finding) -> bool:
        if fix.code == LOGGED_FAILURE or any(fix.code == one.code for one in self.logged):
            return True
        log = self.reproduction
        names = {*map(pip_name, log.suspects if log else ())}
        names |= {pip_name(one.facts.get(key, "")) for one in self.logged for key in ("package", "caller")}
        concerned = {fix.facts.get("package", ""), *fix.actions.install, *fix.actions.search}
        # An import's own test says whether it is mended.
        is_cause = fix.severity == "error" and not (log and log.test) and fix.code != IMPORT_FAILS
        return is_cause and bool(names.intersection(map(pip_name, concerned)) - {""})

    def _warned_of(self, subject: Subject) -> list[Finding]:
        problem = ImportTester.of(subject, activated=True).problem(self.named)
        summary = f"`import {', '.join(self.named)}` fails."
        return (
            [Finding(IMPORT_FAILS, "error", summary, (problem,), _advice(subject, problem))]
            if problem
            else []
        )


def _quoted(error: object) -> str:
    return redact(str(error))[:_LONGEST_QUOTE]


def _failed(
    code: str, summary: str, subject: Subject, test: str, outcome: ProbeFailure, hints: Sequence[str] = ()
) -> Finding:
    suspects = suspects_of(outcome, subject)
    # The log shows more than a test that only looks a name up.
    is_about_versions = suspects or not (outcome.needs_a_gpu or outcome.needs_a_display)
    by_name = {pip_name(spec): spec for spec in (*hints, *suspects)} | {
        pip_name(one): one for one in hints if one != pip_name(one)
    }
    actions = (
        RepairActions(search=tuple(by_name.values()), test=test) if is_about_versions else RepairActions()
    )
    remedy = _advice(subject, outcome.traceback or outcome.error)
    return Finding(code, "error", summary, (_quoted(outcome.error),), remedy, actions=actions)


def _advice(subject: Subject, printed: str) -> Remedy:
    """What `explain` says to that error."""
    explanation = explain_log(
        io.BytesIO(printed.encode(errors="replace")), subject.environ, lambda _: Examined(subject.prefix)
    )
    errors = (one for one in explanation.findings if one.severity == "error")
    if cause := next(errors, None):
        remedy = _without_a_circle(cause.remedy)
        return Remedy(f"{cause.summary} {remedy.advice}", *remedy.steps)
    own = explanation.next and not explanation.next.steps and explanation.next
    return own or Remedy(
        f"Search the issue tracker of {explanation.raised_by or 'that package'} for the message."
    )


def _without_a_circle(remedy: Remedy) -> Remedy:
    """doctor's checks have just run, and so has repair."""
    steps = [
        one for one in remedy.steps if not (isinstance(one, NextStep) and one.command in ("repair", "doctor"))
    ]
    if len(steps) == len(remedy.steps):
        return remedy
    sentences = re.split(r"(?<=[.:]) ", remedy.advice)
    return Remedy(" ".join(one for one in sentences if not re.search(r"\b(repair|doctor)\b", one)), *steps)


def _not_reproduced(log: Reproduction, subject: Subject) -> Finding:
    frame = log.failure.raised_in
    if not log.suspects:
        where = f", in {frame.path}" if frame else ""
        advice = f"No installed package is part of that error. Look at the last frame{where}."
        return Finding(
            LOGGED_FAILURE,
            "error",
            "The log ends in an error that repair cannot mend.",
            (_quoted(log.failure),),
            Remedy(advice),
        )
    remedy = Remedy(
        "If the environment has changed since, run your program again. If it still fails, put the lines that "
        "fail into failing.py, and have repair search for versions under which they run:",
        next_step("repair", prefix=subject.prefix, import_="failing"),
    )
    summary = "The log's error did not come from an import, and repair could not reproduce it."
    return Finding(LOGGED_FAILURE, "error", summary, (_quoted(log.failure),), remedy)
