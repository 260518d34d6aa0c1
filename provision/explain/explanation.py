"""Turns a log into findings: one for each cause, with the root cause first."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from provision.core import Remedy
from provision.core.findings import SEVERITIES, Finding
from provision.explain import templates
from provision.explain.rules import load_rules
from provision.explain.scanner import Hit, Scan
from provision.explain.windows import Readable, windows


@dataclass(frozen=True)
class Explanation:
    findings: tuple[Finding, ...]
    # The last line that looks like an error, whether or not a rule matches it.
    last_error: str | None
    is_empty: bool
    # The environment that the log shows. provision.api gives the one that it examined instead.
    prefix: Path | None
    # The log's errors that doctor also finds there, and how to fix those.
    confirmed: tuple[Finding, ...] = ()
    remedy: Remedy | None = None

    @property
    def recognised(self) -> bool:
        return any(finding.severity != "info" for finding in self.findings)

    def as_json(self) -> dict[str, Any]:
        return {
            "findings": [finding.as_json() for finding in self.findings],
            "recognised": self.recognised,
            "last_error": self.last_error,
            "prefix": self.prefix and str(self.prefix),
            "confirmed": [finding.as_json() for finding in self.confirmed],
        }


def explain_log(stream: Readable, environ: Mapping[str, str]) -> Explanation:
    """Reads CUDA_VISIBLE_DEVICES, HOME and PROVISION_TORCH_INDEX from `environ`."""
    book = load_rules()
    scan = Scan(book, environ)
    for window in windows(stream):
        scan.read(window)
    in_rule_order = [scan.hits[rule] for rule in book.rules if rule in scan.hits]
    hits = _root_cause_first(_one_per_cause(in_rule_order))
    # An error's traceback is preferred to a warning's.
    errors_first = sorted(hits, key=_severity_rank)
    prefix = next((Path(hit.facts["prefix"]) for hit in errors_first if "prefix" in hit.facts), None)
    return Explanation(tuple(map(_finding, hits)), scan.last_error or None, scan.is_empty, prefix)


def _severity_rank(hit: Hit) -> int:
    return SEVERITIES.index(hit.rule.severity)


def _one_per_cause(hits: list[Hit]) -> list[Hit]:
    # A hint adds nothing about a message that an exact pattern has matched.
    named = {hit.message for hit in hits if not hit.rule.is_hint}
    hits = [hit for hit in hits if not (hit.rule.is_hint and hit.message in named)]
    best: dict[str, Hit] = {}
    for hit in sorted(hits, key=_severity_rank):
        shown = best.setdefault(hit.rule.code, hit)
        if shown.is_nonfatal and not hit.is_nonfatal and _severity_rank(hit) == _severity_rank(shown):
            best[hit.rule.code] = replace(shown, is_nonfatal=False)
    replaced = {code for hit in best.values() for code in hit.rule.replaces}
    kept = [hit for code, hit in best.items() if code not in replaced]
    # If an exact pattern matched the fatal error, keep only the hints that explain that error.
    fatal = [hit.rule for hit in kept if hit.rule.severity == "error" and not hit.is_nonfatal]
    if certain := {rule.code for rule in fatal if not rule.is_hint}:
        kept = [hit for hit in kept if not hit.rule.is_hint or certain.intersection(hit.rule.explains)]
    # When there is a real problem, notes about harmless lines only distract.
    return [hit for hit in kept if hit.rule.severity != "info"] or kept


def _root_cause_first(hits: list[Hit]) -> list[Hit]:
    """Sorts by severity, then fatal first, then by position. A cause moves before what it explains."""
    waiting = sorted(hits, key=lambda hit: (_severity_rank(hit), hit.is_nonfatal, hit.position))
    ordered: list[Hit] = []

    def place(hit: Hit) -> None:
        waiting.remove(hit)
        while cause := next((other for other in waiting if hit.rule.code in other.rule.explains), None):
            place(cause)
        ordered.append(hit)

    while waiting:
        place(waiting[0])
    return ordered


def _finding(hit: Hit) -> Finding:
    rule, facts = hit.rule, hit.facts
    advice = next(templates.sentences(rule.advice, facts))
    return Finding(
        code=rule.code,
        severity=rule.severity,
        summary=next(templates.sentences(rule.summary, facts)),
        evidence=(hit.quote, *templates.sentences(rule.notes, facts)),
        remedy=Remedy(advice, *templates.commands(rule.commands, facts)),
        facts=facts,
        imports=hit.imports,
    )
