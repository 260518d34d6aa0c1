"""Turns Slurm's job states and reasons into a Status."""

import re
from collections.abc import Mapping

from provision.cluster.model import Phase, Status, remedy_for
from provision.core.remedies import Remedy

_NOT_STARTED = (
    "PENDING", "CONFIGURING", "EXPEDITING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD",
    "SPECIAL_EXIT",
)  # fmt: skip
_PAUSED = ("SUSPENDED", "STOPPED")
# COMPLETING hides the final state for as long as the node's epilogue runs, but the reason shows it.
_ENDING = {"TimeLimit": "TIMEOUT", "OutOfMemory": "OUT_OF_MEMORY"}


def read_job(shown: str) -> Status:
    """From `scontrol --oneliner show job`."""
    # Free text, such as a comment, comes after the fields that we need; so the first of a name counts.
    fields = dict(reversed(re.findall(r"(?:^| )(\w+)=(\S*)", shown)))
    state, reason = fields.get("JobState", ""), fields.get("Reason", "None")
    if state in _NOT_STARTED:
        detail = state if reason == "None" else f"{state} ({reason})"
        if remedy := _remedy_if_stuck(reason, fields):
            return Status(Phase.STUCK, detail, remedy=remedy)
        start = fields.get("StartTime", "") if state == "PENDING" else ""
        return Status(Phase.WAITING, f"{detail}, to start at {start}" if start[:1].isdigit() else detail)
    if state == "RUNNING":
        return Status(Phase.RUNNING, f"on {fields.get('NodeList')}")
    if state in _PAUSED:
        return Status(Phase.RUNNING, f"on {fields.get('NodeList')}, but is {state}")
    if state == "COMPLETING":
        state = _ENDING.get(reason, state)
    return _ended(state, fields.get("ExitCode", "0:0")) or Status(Phase.UNKNOWN)


def _remedy_if_stuck(reason: str, fields: Mapping[str, str]) -> Remedy | None:
    # With no accounting, Slurm 23.11 says this of jobs that it goes on to run.
    if reason == "InvalidAccount" and fields.get("Account") == "(null)":
        return None
    # Of several, the reason is about the one that was tried last. Priority 0 is a hold.
    has_choice = "," in fields.get("Partition", "") + fields.get("QOS", "") and fields.get("Priority") != "0"
    return remedy_for("slurm-held", reason) or (
        None if has_choice else remedy_for("slurm-over-limit", reason)
    )


def read_accounting(listed: str) -> Status:
    """From sacct's State|ExitCode, for a job that the controller has forgotten."""
    state, _, code = listed.strip().partition("\n")[0].partition("|")
    lost = Status(Phase.KILLED, "Slurm no longer knows it", remedy=Remedy("Run the command again."))
    return _ended(state.partition(" ")[0], code) or lost


def _ended(state: str, exit_code: str) -> Status | None:
    if remedy := remedy_for("slurm-killed", state):
        return Status(Phase.KILLED, state, remedy=remedy)
    if state not in ("COMPLETED", "FAILED"):
        return None
    code, signal = map(int, exit_code.split(":"))
    if signal:
        remedy = Remedy("Signal 9 usually means too little memory: try --mem 32G.") if signal == 9 else None
        return Status(Phase.KILLED, f"{state}, by signal {signal}", 128 + signal, remedy)
    return Status(Phase.FINISHED, code=code or int(state == "FAILED"))
