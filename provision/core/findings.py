"""A cause, its evidence and its remedy: what doctor, explain and repair all speak of."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from provision.core.remedies import Remedy

Severity = Literal["error", "warning", "info"]
# The most severe first.
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    summary: str
    evidence: tuple[str, ...]
    remedy: Remedy
    # The values behind the summary, for programs.
    facts: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:  # TRANSITIONAL
        if isinstance(self.remedy, str):
            object.__setattr__(self, "remedy", Remedy(*self.remedy.split("\n")))

    @property
    def fix(self) -> str:
        return str(self.remedy)

    def as_json(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "severity": self.severity,
            "summary": self.summary,
            "evidence": list(self.evidence),
            "fix": self.fix,
            "facts": dict(self.facts),
        }


def has_error(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)
