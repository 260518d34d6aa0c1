"""The errors that uv, rattler and our own downloads end in."""

from collections.abc import Collection, Sequence

from provision.backends.messages import (
    NetworkCause,
    NetworkProblem,
    SolverReport,
    is_disk_full,
    read_network_problem,
)
from provision.core import BadInput, Remedy, WorkFailed, next_step
from provision.core.errors import FREE_SPACE


def _remedy(cause: NetworkCause) -> Remedy:
    return Remedy(cause.row["fix"], *([next_step("lock", update=True)] if "relock" in cause.row else []))


class NetworkFailure(WorkFailed):
    def __init__(self, action: str, problem: NetworkProblem) -> None:
        reason, fix = problem.cause.row["reason"], _remedy(problem.cause)
        if problem.is_busy:
            reason, fix = problem.cause.row["busy_reason"], Remedy(problem.cause.row["busy_fix"])
        evidence = [problem.detail] if problem.url in problem.detail else [problem.url, problem.detail]
        super().__init__(f"Could not {action}: {reason}.", evidence, code=problem.cause.value, fix=fix)
        self.problem = problem


class WheelIndexFailure(NetworkFailure):
    """Unlike with a conda channel, another plan may not need this index."""


class Unsolvable(BadInput):
    def __init__(self, report: SolverReport) -> None:
        super().__init__("The packages cannot be installed together.", report.lines, code="unsolvable")
        self.report = report
        # The requested wheels of which conda must install a version that was not asked for.
        self.held_by_conda: Collection[str] = ()


def network_failure(action: str, report: str) -> NetworkFailure | None:
    problem = read_network_problem(report)
    return NetworkFailure(action, problem) if problem else None


def tool_failure(action: str, report: str) -> WorkFailed | None:
    """For a report of uv or rattler that shows a full disk or a network problem."""
    if not is_disk_full(report):
        return network_failure(action, report)
    evidence = [line.strip() for line in report.splitlines() if line.strip()][-6:]
    return WorkFailed(
        f"Could not {action}: there is no space left.", evidence, code="disk-full", fix=FREE_SPACE
    )


def install_failure(action: str, kind: str, report: Sequence[str], urls: Sequence[str] = ()) -> WorkFailed:
    """`urls` are those of the packages that the report names."""
    text = "\n".join([*urls, *report])
    return tool_failure(f"{'install' if is_disk_full(text) else 'download'} a {kind}", text) or WorkFailed(
        f"{action} the {kind}s failed.",
        report if len(report) < 14 else [*report[:3], "...", *report[-10:]],
        code="install-failed",
        fix="Correct what the lines above name, then run the command again. --verbose shows each step.",
    )


def not_cached(file_names: Sequence[str]) -> WorkFailed:
    summary = f"{len(file_names)} packages are not in the cache."
    return WorkFailed(summary, file_names, code="not-cached", fix=_remedy(NetworkCause.NOT_CACHED))


def require_hash(name: str, expected: str, found: str, fix: str = "") -> None:
    if found != expected:
        summary = f"{name} does not have the hash that the lock records."
        raise WorkFailed(
            summary,
            [f"expected {expected}", f"received {found}"],
            code="hash-mismatch",
            fix=fix or _remedy(NetworkCause.HASH_MISMATCH),
        )
