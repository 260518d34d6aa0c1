"""Reads HTCondor's job event log: events that start with a code and the job's number, and end with `...`."""

import re
from collections.abc import Sequence

from provision.cluster.model import Phase, Status, remedy_for
from provision.core.remedies import Remedy

_EVENT = re.compile(
    r"^(\d{3}) \((\d+)\.\d+\.\d+\) \S+(?: [\d:.]+Z?)? (.*?)^\.\.\.$", re.MULTILINE | re.DOTALL
)
_EXECUTING, _TERMINATED, _ABORTED, _HELD = "001", "005", "009", "012"
# Evicted, shadow exception, released and reconnection failed: the job goes back to the queue.
_IDLE_AGAIN = ("004", "007", "013", "024")


def read_events(log: str, cluster: int) -> Status:
    """An event that is still being written is left for the next reading."""
    status = Status(Phase.WAITING, "idle")
    for code, number, text in _EVENT.findall(log):
        lines = [line.strip() for line in text.strip().splitlines()]
        if int(number) == cluster:
            status = _after(code, lines) or status
    return status


def _after(code: str, lines: Sequence[str]) -> Status | None:
    text = " ".join(lines)
    if code == _EXECUTING:
        host = re.search(r"alias=([^&>]+)", text) or re.search(r"host: <?([^\s:>]+)", text)
        return Status(Phase.RUNNING, f"on {host[1]}" if host else "")
    if code in _IDLE_AGAIN:
        return Status(Phase.WAITING, f"idle again: {' '.join(lines[:2])}")
    if code == _HELD:
        return Status(Phase.STUCK, text, remedy=remedy_for("condor-held", text))
    if code == _ABORTED:
        return Status(Phase.KILLED, text, remedy=Remedy("If you did not remove it, ask the administrator."))
    if code == _TERMINATED:
        if normal := re.search(r"Normal termination \(return value (\d+)\)", text):
            return Status(Phase.FINISHED, code=int(normal[1]))
        signal = re.search(r"\(signal (\d+)\)", text)
        return Status(Phase.KILLED, " ".join(lines[:2]), 128 + int(signal[1]) if signal else 0)
    return None
