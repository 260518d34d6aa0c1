"""The errors that uv, rattler and our own downloads end in."""

from collections.abc import Sequence

from provision.backends.messages import NetworkCause, NetworkProblem, SolverReport, read_network_problem
from provision.core.errors import BadInput, WorkFailed
from provision.core.remedies import Remedy, next_step

RUN_ONLINE = "Run the command once without --offline."
RELOCK = Remedy(
    "Nothing from it was installed. Run the command again. If it still fails, the server's copy has changed:",
    next_step("lock", update=True),
)
_EXPLANATIONS: dict[NetworkCause, tuple[str, Remedy | str]] = {
    NetworkCause.HASH_MISMATCH: ("a file does not have the hash that the lock records", RELOCK),
    NetworkCause.UNTRUSTED: (
        "the server's certificate is not trusted",
        "Set SSL_CERT_FILE to your site's CA bundle, then run the command again.",
    ),
    NetworkCause.ACCESS_DENIED: (
        "the server refused access",
        "Put your credentials for that server in ~/.netrc, then run the command again.",
    ),
    NetworkCause.NOT_FOUND: (
        "it was not found on the server",
        Remedy("Check the channel or mirror address. If a locked file was removed:", *RELOCK.steps),
    ),
    NetworkCause.NOT_CACHED: ("it is not in the cache", RUN_ONLINE),
    NetworkCause.INTERRUPTED: (
        "the download was interrupted",
        "Run the command again. Finished downloads are kept.",
    ),
    NetworkCause.UNREACHABLE: (
        "the server cannot be reached",
        "Check the network. Behind a proxy, set HTTPS_PROXY. With a mirror, set channel_alias in ~/.condarc "
        "and index-url in pip.conf.",
    ),
}


class NetworkFailure(WorkFailed):
    def __init__(self, action: str, problem: NetworkProblem) -> None:
        reason, fix = _EXPLANATIONS[problem.cause]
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
    return WorkFailed(summary, file_names, code="not-cached", fix=RUN_ONLINE)
