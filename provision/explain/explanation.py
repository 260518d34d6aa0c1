"""Turns a log into findings: one for each cause, with the root cause first."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from provision.core import Remedy
from provision.core.findings import SEVERITIES, Finding
from provision.explain import templates
from provision.explain.examined import Examined
from provision.explain.failure import Failure
from provision.explain.rules import load_rules
from provision.explain.scanner import Hit, Scan
from provision.explain.tracebacks import environment_of_failures
from provision.explain.windows import Readable, windows


@dataclass(frozen=True)
class Explanation:
    findings: tuple[Finding, ...]
    # The last exception, or else the last line that looks like an error, whether or not a rule matches it.
    last_error: str | None
    is_empty: bool
    # The environment that the log shows. provision.api gives the one that it examined instead.
    prefix: Path | None
    # The log's errors that doctor also finds there, and how to fix those.
    confirmed: tuple[Finding, ...] = ()
    remedy: Remedy | None = None
    # The distribution that raised the last exception.
    raised_by: str | None = None
    # What can help, if no finding accounts for the last exception.
    next: Remedy | None = None

    @property
    def recognised(self) -> bool:
        return any(finding.severity != "info" for finding in self.findings)

    def as_json(self) -> dict[str, Any]:
        return {
            "findings": [finding.as_json() for finding in self.findings],
            "recognised": self.recognised,
            "last_error": self.last_error,
            "raised_by": self.raised_by,
            "next": self.next and str(self.next),
            "prefix": self.prefix and str(self.prefix),
            "confirmed": [finding.as_json() for finding in self.confirmed],
        }


def explain_log(
    stream: Readable, environ: Mapping[str, str], examine: Callable[[Path | None], Examined] = Examined
) -> Explanation:
    """Reads CUDA_VISIBLE_DEVICES, LD_LIBRARY_PATH, HOME and PROVISION_TORCH_INDEX from `environ`.

    `examine` is given the environment that the log shows.
    """
    book = load_rules()
    scan = Scan(book, environ)
    for window in windows(stream):
        scan.read(window)
    in_rule_order = [scan.hits[rule] for rule in book.rules if rule in scan.hits]
    hits = _root_cause_first(_one_per_cause(in_rule_order), scan.failures)
    # An error's traceback is preferred to a warning's.
    shown = [hit.facts.get("prefix") for hit in sorted(hits, key=_severity_rank)]
    shown.append(environment_of_failures(scan.failures, environ))
    prefix = next((Path(one) for one in shown if one), None)
    examined = examine(prefix)
    findings = tuple(_finding(hit, examined) for hit in hits)
    plain = Explanation(findings, scan.last_error or None, scan.is_empty, prefix)
    return _with_exception(plain, hits, scan.failures, examined) if scan.failures else plain


def _with_exception(
    plain: Explanation, hits: list[Hit], chain: list[Failure], examined: Examined
) -> Explanation:
    """Adds what the last exception shows, unless a rule has already accounted for it."""
    from provision.explain import clashes, exceptions

    raised_by = clashes.frame_owner(chain[0].raised_in, examined)
    plain = replace(plain, last_error=str(chain[0]), raised_by=raised_by)
    found = exceptions.exception_finding(chain, examined)
    pairs = list(zip(hits, plain.findings, strict=True))
    errors = [hit for hit in hits if hit.rule.severity == "error" and not hit.rule.is_fallback]
    if found is None:
        is_explained = any(not hit.is_nonfatal for hit in errors) or any(
            _is_about(hit, chain) for hit in hits if hit.rule.severity == "error"
        )
        if is_explained:
            return plain
        return replace(plain, next=exceptions.unknown_error_remedy(chain[0], examined, is_alone=not errors))
    is_certain = "limit" in found.facts
    if any(_is_about(hit, chain) and not (is_certain and hit.rule.is_hint) for hit in errors):
        return plain
    if any(found.code in hit.rule.replaces for hit in hits):
        return plain
    kept = [(hit, one) for hit, one in pairs if hit.rule.severity != "info" and not hit.rule.is_fallback]
    kept = [(hit, one) for hit, one in kept if not (hit.rule.is_hint and _is_about(hit, chain))]
    causes = [one for hit, one in kept if found.code in hit.rule.explains and not is_certain]
    return replace(plain, findings=(*causes, found, *(one for _, one in kept if one not in causes)))


def _is_about(hit: Hit, chain: Sequence[Failure]) -> bool:
    """Whether a rule matched the text of one of these exceptions."""
    matched = "".join(hit.text.split())
    texts = ("".join(str(failure).split()) for failure in chain)
    return any(matched[-40:] in text or text[:40] in matched for text in texts)


def _severity_rank(hit: Hit) -> int:
    return SEVERITIES.index(hit.rule.severity)


def _one_per_cause(hits: list[Hit]) -> list[Hit]:
    # A hint adds nothing about a message that an exact pattern has matched.
    named = {hit.message for hit in hits if not (hit.rule.is_hint or hit.rule.is_fallback)}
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
    if certain := {rule.code for rule in fatal if not (rule.is_hint or rule.is_fallback)}:
        kept = [hit for hit in kept if not hit.rule.is_hint or certain.intersection(hit.rule.explains)]
    if any(hit.rule.severity == "error" and not hit.rule.is_fallback for hit in kept):
        kept = [hit for hit in kept if not hit.rule.is_fallback]
    # When there is a real problem, notes about harmless lines only distract.
    return [hit for hit in kept if hit.rule.severity != "info"] or kept


def _root_cause_first(hits: list[Hit], chain: list[Failure]) -> list[Hit]:
    """Sorts by severity, then fatal first, then what ended the run, then by position.

    A cause moves before what it explains.
    """
    waiting = sorted(
        hits, key=lambda hit: (_severity_rank(hit), hit.is_nonfatal, not _is_about(hit, chain), hit.position)
    )
    ordered: list[Hit] = []

    def place(hit: Hit) -> None:
        waiting.remove(hit)
        while cause := next((other for other in waiting if hit.rule.code in other.rule.explains), None):
            place(cause)
        ordered.append(hit)

    while waiting:
        place(waiting[0])
    return ordered


def _finding(hit: Hit, examined: Examined) -> Finding:
    rule, facts = hit.rule, hit.facts
    advice = next(templates.sentences(rule.advice, facts))
    return Finding(
        code=rule.code,
        severity=rule.severity,
        summary=next(templates.sentences(rule.summary, facts)),
        evidence=(hit.quote, *templates.sentences(rule.notes, facts)),
        remedy=Remedy(advice, *templates.commands(rule.commands, facts, examined)),
        facts=facts,
        imports=hit.imports,
    )
