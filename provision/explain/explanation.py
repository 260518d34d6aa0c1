"""From a log to findings: one for each cause, the root cause first."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from provision.core.findings import SEVERITIES, Finding
from provision.core.remedies import Remedy
from provision.explain import phrases
from provision.explain.rules import load_rules
from provision.explain.scanner import Hit, Scan
from provision.explain.windows import Readable, windows


@dataclass(frozen=True)
class Explanation:
    findings: tuple[Finding, ...]
    # The last line that looks like an error, whether or not a rule knows it.
    last_error: str
    is_empty: bool
    # The environment that the log shows. An error's traceback counts before a warning's.
    prefix: Path | None

    @property
    def is_recognised(self) -> bool:
        return any(finding.severity != "info" for finding in self.findings)


def explain_log(stream: Readable, environ: Mapping[str, str]) -> Explanation:
    """`environ` gives CUDA_VISIBLE_DEVICES, HOME and PROVISION_TORCH_INDEX."""
    book = load_rules()
    scan = Scan(book, environ)
    for window in windows(stream):
        scan.read(window)
    in_rule_order = [scan.hits[rule] for rule in book.rules if rule in scan.hits]
    hits = _root_cause_first(_one_for_each_cause(in_rule_order))
    prefixes = (Path(hit.facts["prefix"]) for hit in sorted(hits, key=_gravity) if "prefix" in hit.facts)
    return Explanation(tuple(map(_finding, hits)), scan.last_error, scan.is_empty, next(prefixes, None))


def explain_stream(stream: Readable, environ: Mapping[str, str]) -> list[Finding]:  # TRANSITIONAL
    return list(explain_log(stream, environ).findings)


def _gravity(hit: Hit) -> int:
    return SEVERITIES.index(hit.rule.severity)


def _one_for_each_cause(hits: list[Hit]) -> list[Hit]:
    # A hint has nothing to add about a message that an exact wording names.
    named = {hit.message for hit in hits if not hit.rule.is_hint}
    hits = [hit for hit in hits if not (hit.rule.is_hint and hit.message in named)]
    best: dict[str, Hit] = {}
    for hit in sorted(hits, key=_gravity):
        shown = best.setdefault(hit.rule.code, hit)
        if shown.is_aside and not hit.is_aside and _gravity(hit) == _gravity(shown):
            best[hit.rule.code] = replace(shown, is_aside=False)
    replaced = {code for hit in best.values() for code in hit.rule.replaces}
    kept = [hit for code, hit in best.items() if code not in replaced]
    # Where an exact wording names the fatal error, a hint matters only as its cause.
    if certain := {hit.rule.code for hit in kept if not (hit.rule.is_hint or hit.is_aside or _gravity(hit))}:
        kept = [hit for hit in kept if not hit.rule.is_hint or certain.intersection(hit.rule.explains)]
    # Beside a real fault, remarks on harmless lines only distract.
    return [hit for hit in kept if hit.rule.severity != "info"] or kept


def _root_cause_first(hits: list[Hit]) -> list[Hit]:
    """Errors before warnings, fatal ones first, in the log's order; but a cause before what it explains."""
    waiting = sorted(hits, key=lambda hit: (_gravity(hit), hit.is_aside, hit.position))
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
    advice = next(phrases.sentences(rule.advice, facts))
    return Finding(
        code=rule.code,
        severity=rule.severity,
        summary=next(phrases.sentences(rule.summary, facts)),
        evidence=(hit.quote, *phrases.sentences(rule.notes, facts)),
        remedy=Remedy(advice, *phrases.commands(rule.commands, facts)),
        facts=facts,
        imports=hit.imports,
    )
