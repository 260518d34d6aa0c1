"""The error for a solve of the wheels that failed."""

from provision.backends.failures import Unsolvable, WheelIndexFailure, tool_failure
from provision.backends.messages import NetworkCause, UvResult, is_disk_full, read_network_problem
from provision.core import ProvisionError, Remedy, WorkFailed


def solve_failure(outcome: UvResult, offline: bool) -> ProvisionError:
    if conflict := outcome.conflict:
        return Unsolvable(conflict)
    if is_disk_full(outcome.report) and (full := tool_failure("solve the wheels", outcome.report)):
        return full
    problem = read_network_problem(outcome.report)
    if problem and problem.cause is NetworkCause.NOT_CACHED and not offline:
        return WorkFailed(
            "Could not read the wheel index: uv's own settings keep it offline.",
            outcome.error_lines[1:],
            code="uv-offline",
            fix=Remedy("Remove `offline` from your uv.toml, or:", "unset UV_OFFLINE"),
        )
    if problem:
        return WheelIndexFailure("read the wheel index", problem)
    if outcome.git_failed:
        lines = outcome.error_lines
        fix = "Check that `git clone` reaches that address from here, and that the branch or commit exists."
        return WorkFailed(
            "git could not fetch a package.", [lines[0], lines[-1]], code="solver-failed", fix=fix
        )
    fix = "Fix the uv error above, then run the command again."
    return WorkFailed("Solving the wheels failed.", outcome.error_lines[-12:], code="solver-failed", fix=fix)
