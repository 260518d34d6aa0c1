"""The result of the smoke test: run here, sent back by a node, or saved in an environment."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from provision.core.findings import Finding
from provision.core.remedies import NextStep, Remedy
from provision.smoke.standalone.results import Result, verdict


class CheckResult(Result):
    @property
    def remedy(self) -> Remedy:
        if not self.hint:
            return Remedy(self.fix)
        return Remedy(
            self.hint.advice, NextStep(self.hint.command, self.hint.options, tuple(self.hint.arguments))
        )


@dataclass(frozen=True)
class CheckReport:
    # "verified", "cpu-only" or "failed".
    verdict: str
    checks: tuple[CheckResult, ...]
    # The resource limit that stopped some checks, which then count as skipped.
    limited_by: str = ""
    nodes: tuple[str, ...] = ()
    # Doctor's errors, which explain a failure.
    findings: tuple[Finding, ...] = ()
    # The user's packages that failed, each with its error. Other versions of them might pass.
    culprits: Mapping[str, str] = field(default_factory=dict)
    # The names of the rows that they made fail.
    curable: frozenset[str] = frozenset()
    # The removed names that some row lacks, and that a shim can bring back.
    shims: frozenset[str] = frozenset()
    # The modules that some row lacks and that nothing is known to have, with the names taken from them.
    unknown_modules: Mapping[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, results: Iterable[Result], limited_by: str = "") -> "CheckReport":
        checks = tuple(CheckResult(**vars(result)) for result in results)
        return cls(verdict(checks), checks, limited_by)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "CheckReport":
        """Ignores unknown keys, which a newer release may have written."""
        return cls(
            stored["verdict"],
            tuple(map(CheckResult.from_json, stored["checks"])),
            stored.get("limited_by", ""),
            tuple(stored.get("nodes", ())),
            tuple(map(Finding.from_json, stored.get("findings", ()))),
        )

    @property
    def failed(self) -> bool:
        return self.verdict == "failed"

    @property
    def failures(self) -> tuple[CheckResult, ...]:
        return tuple(check for check in self.checks if check.status == "fail")

    def as_json(self) -> dict[str, Any]:
        report: dict[str, Any] = {
            "verdict": self.verdict,
            "checks": [check.as_json() for check in self.checks],
        }
        if self.failed:
            report["findings"] = [finding.as_json() for finding in self.findings]
        optional = {"limited_by": self.limited_by, "nodes": list(self.nodes)}
        return report | {key: value for key, value in optional.items() if value}
