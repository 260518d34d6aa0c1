"""HTCondor. A job is followed through its event log, which costs the scheduler nothing."""

import re
from collections.abc import Sequence
from pathlib import Path

from provision.cluster.model import SCRIPT_FILE, Job, Phase, Status, Submission, remedy_for
from provision.cluster.programs import ask, require_program
from provision.core import BadInput, Remedy, WorkFailed, conflicting_options, invalid_value
from provision.host.schedulers import find_scheduler

_SUBMIT_FILE, _EVENTS_FILE = "job.sub", "events"
# By default a pool gives as little as 128 MB, and holds the job when torch loads.
_DEFAULT_MEMORY_MIB, _PROBE_MEMORY_MIB = 8192, 512
# An event starts with a code and the job's number, and ends with `...`.
_EVENT = re.compile(
    r"^(\d{3}) \((\d+)\.\d+\.\d+\) \S+(?: [\d:.]+Z?)? (.*?)^\.\.\.$", re.MULTILINE | re.DOTALL
)
_EXECUTING, _TERMINATED, _ABORTED, _HELD = "001", "005", "009", "012"
# Evicted, shadow exception, released and reconnection failed: the job goes back to the queue.
_IDLE_AGAIN = ("004", "007", "013", "024")


class Condor(Submission):
    scheduler = find_scheduler("condor")
    _events: Path | None = None

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        if job.resources.partition:
            fix = "Choose machines with --gpu-type, or with --via-option 'requirements = ...'."
            raise conflicting_options("HTCondor has no partitions.", fix)

    def files(self) -> dict[str, str]:
        asked, is_probe = self.job.resources, self.job.purpose == "probe"
        values = {
            "request_gpus": asked.gpus,
            "require_gpus": asked.gpu_type and _gpu_requirement(asked.gpu_type),
            "request_memory": asked.memory_mib or (_PROBE_MEMORY_MIB if is_probe else _DEFAULT_MEMORY_MIB),
            "allowed_execute_duration": asked.seconds,
            "accounting_group": asked.account and _plain(asked.account, "--account"),
        }
        settings = [*(f"{key} = {value}" for key, value in values.items() if value), *map(_raw, asked.raw)]
        description = self.job.templates.render(
            f"jobs/{_SUBMIT_FILE}", name=self.job.name, self_contained=is_probe, settings=settings
        )
        return {_SUBMIT_FILE: description, SCRIPT_FILE: self.script()}

    def submit(self, folder: Path) -> None:
        require_program("condor_submit", self.scheduler)
        self._events = folder / _EVENTS_FILE
        answer = ask("condor_submit", _SUBMIT_FILE, folder=folder)
        submitted = re.search(r"submitted to cluster (\d+)", answer.out)
        if answer.ok and submitted:
            self.number = submitted[1]
            self._require_gpu_choice(answer.errors)
        elif answer.timed_out or re.search(r"Failed to connect|find address", " ".join(answer.errors)):
            fix = Remedy("Try again when this works:", "condor_q")
            raise WorkFailed(
                "HTCondor does not answer.", answer.errors, code="scheduler-unreachable", fix=fix
            )
        else:
            raise BadInput(
                "HTCondor rejected the job.",
                answer.errors,
                code="job-rejected",
                fix="Add or replace a line with --via-option 'KEY = VALUE'. --dry-run shows the file.",
            )

    def _require_gpu_choice(self, warnings: list[str]) -> None:
        """An older HTCondor only warns of the line, and would run the job on any GPU."""
        if ignored := [line for line in warnings if re.search(r"'require_gpus = .* was unused", line)]:
            left = [] if self.cancel() else [f"Its job is still in the queue: condor_rm {self.number}"]
            summary = "This HTCondor cannot choose a GPU by its type; that needs version 9.8."
            fix = "Replace --gpu-type with a machine: --via-option 'requirements = CUDACapability == 8.0'"
            raise BadInput(summary, [*ignored, *left], code="job-rejected", fix=fix)

    def status(self) -> Status:
        assert self._events
        try:
            return read_events(self._events.read_text(errors="replace"), int(self.number))
        except FileNotFoundError:
            return Status(Phase.WAITING, "idle")

    def has_news(self) -> bool:
        return True

    def cancel(self) -> bool:
        which = [self.number] if self.number else ["-constraint", f'JobBatchName == "{self.job.name}"']
        return ask("condor_rm", *which).ok


submission = Condor


def _gpu_requirement(gpu_type: str) -> str:
    if re.fullmatch(r"[0-9]+\.[0-9]", gpu_type):
        return f"Capability == {gpu_type}"
    # An A10 is not an A100.
    name = _plain(gpu_type, "--gpu-type").replace(".", "[.]")
    return f'regexp("{name}($|[^0-9])", DeviceName, "i")'


def _plain(text: str, flag: str) -> str:
    """A submit file has no quoting that holds for every character."""
    if not re.fullmatch(r"[\w .@-]+", text, re.ASCII):
        fix = "Use letters, digits, spaces and . _ - @, or write the line yourself with --via-option."
        raise invalid_value(f"HTCondor cannot take '{text}' for {flag}.", fix)
    return text


def _raw(text: str) -> str:
    if not re.fullmatch(r"(?!queue\b)\+?[A-Za-z_][\w.]* *=.*(?<!\\)", text.strip(), re.IGNORECASE):
        summary = f"'{text}' is not a setting for an HTCondor submit file."
        raise invalid_value(summary, "Give KEY = VALUE, such as: --via-option 'request_cpus = 4'")
    return text.strip()


def read_events(log: str, cluster: int) -> Status:
    """An event that is still being written is left for the next reading."""
    status = Status(Phase.WAITING, "idle")
    for code, number, text in _EVENT.findall(log):
        lines = [line.strip() for line in text.strip().splitlines()]
        if int(number) == cluster:
            status = _status_after(code, lines) or status
    return status


def _status_after(code: str, lines: Sequence[str]) -> Status | None:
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
