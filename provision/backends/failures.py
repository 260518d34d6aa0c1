"""The errors that uv, rattler and our own downloads end in."""

from collections.abc import Sequence

from provision.backends.messages import NetworkCause, NetworkProblem, SolverReport, read_network_problem
from provision.core import BadInput, Remedy, WorkFailed, next_step


def _remedy(cause: NetworkCause) -> Remedy:
    return Remedy(cause.row["fix"], *([next_step("lock", update=True)] if "relock" in cause.row else []))


class NetworkFailure(WorkFailed):
    def __init__(self, action: str, problem: NetworkProblem) -> None:
        reason, fix = problem.cause.row["reason"], _remedy(problem.cause)
        evidence = [problem.detail] if problem.url in problem.detail else [problem.url, problem.detail]
        super().__init__(f"Could not {action}: {reason}.", evidence, code=problem.cause.value, fix=fix)
        self.problem = problem


class WheelIndexFailure(NetworkFailure):
    """Unlike with a conda channel, another plan may not need this index."""


class Unsolvable(BadInput):
    def __init__(self, report: SolverReport) -> None:
        super().__init__("The packages cannot be installed together.", report.lines, code="unsolvable")
        self.report = report


def network_failure(action: str, report: str) -> NetworkFailure | None:
    problem = read_network_problem(report)
    return NetworkFailure(action, problem) if problem else None


def install_failure(action: str, kind: str, report: Sequence[str], urls: Sequence[str] = ()) -> WorkFailed:
    """`urls` are those of the packages that the report names."""
    return network_failure(f"download a {kind}", "\n".join([*urls, *report])) or WorkFailed(
        f"{action} the {kind}s failed.",
        report if len(report) < 14 else [*report[:3], "...", *report[-10:]],
        code="install-failed",
        fix="Check the free space and the quota of the environment and of PROVISION_CACHE_DIR, "
        "then run the command again.",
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
