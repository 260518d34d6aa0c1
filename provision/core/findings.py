"""A finding: the cause of a problem, its evidence and its remedy. doctor, explain and repair report them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from provision.core.remedies import Remedy
from provision.core.specs import Manager

Severity = Literal["error", "warning", "info"]
# The most severe first.
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


@dataclass(frozen=True)
class RepairActions:
    """What `repair` can do about a finding. False when there is nothing."""

    # Specs to install with `manager`, and a conda package to install again at its present version.
    manager: Manager = "conda"
    install: tuple[str, ...] = ()
    reinstall: str = ""
    # Wheels to remove.
    remove: tuple[str, ...] = ()
    # Search for other versions of these, the likeliest first: under which the Python code in `test` runs,
    # or without a test, under which their requirements are met.
    search: tuple[str, ...] = ()
    test: str = ""
    # Make Python load libstdc++ first, and these packages' own CUDA libraries.
    preload_runtime: bool = False
    preload_cuda: tuple[str, ...] = ()
    # The rest correct activation. `drop` holds entries of the variable that `drop_from` names.
    drop_from: str = ""
    drop: tuple[str, ...] = ()
    expose_cuda: bool = False
    toolkit: Path | None = None
    no_user_site: bool = False

    def __bool__(self) -> bool:
        return bool(self.as_facts())

    def as_facts(self) -> dict[str, str]:
        """These keys and values are public: --json prints them."""
        rows = (
            (self.install, {"manager": self.manager, "install": " ".join(self.install)}),
            (self.reinstall, {"manager": "conda", "reinstall": self.reinstall}),
            (self.remove, {"remove": " ".join(self.remove)}),
            (self.search, {"search": " ".join(self.search)}),
            (self.preload_cuda, {"preload_cuda": ",".join(self.preload_cuda)}),
            (self.drop_from, {"drop_from": self.drop_from, "drop": ":".join(self.drop)}),
            (self.preload_runtime, {"preload": "runtime"}),
            (self.expose_cuda, {"expose": "cuda"}),
            (self.toolkit, {"toolkit": str(self.toolkit)}),
            (self.no_user_site, {"no_user_site": "1"}),
        )
        return {key: value for is_set, facts in rows if is_set for key, value in facts.items()}


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    summary: str
    evidence: tuple[str, ...]
    remedy: Remedy
    # The values behind the summary, for programs. `imports` and `actions` are added to them as text.
    facts: Mapping[str, str] = field(default_factory=dict)
    # The imports that fail, in their order.
    imports: tuple[str, ...] = ()
    actions: RepairActions = RepairActions()

    def __post_init__(self) -> None:
        modules = {"modules": ",".join(self.imports)} if self.imports else {}
        object.__setattr__(self, "facts", {**modules, **self.facts, **self.actions.as_facts()})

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

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Finding":
        """Reads a finding from another node, in order to show it. Its steps and actions stay text."""
        remedy = Remedy(*data["fix"].split("\n"))
        return cls(
            data["code"], data["severity"], data["summary"], tuple(data["evidence"]), remedy, data["facts"]
        )


def has_error(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)
