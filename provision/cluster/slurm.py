"""Slurm: sbatch for provision's jobs, and srun for the user's command, which needs the terminal."""

import math
import os
import re
import shlex
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from provision.cluster.model import (
    ERR_FILE,
    OUT_FILE,
    SCRIPT_FILE,
    Job,
    Phase,
    Status,
    Submission,
    remedy_for,
)
from provision.cluster.programs import Reply, ask, job_variables, require_program
from provision.core import BadInput, ProvisionError, Remedy, WorkFailed, invalid_value, processes
from provision.host.schedulers import find_scheduler

_REJECTED_FIX = Remedy(
    "Name what this site requires with --partition, --account, --gpu-type, --time or --via-option. "
    "This shows each partition's GPUs and time limit:",
    "sinfo -o '%P %G %l'",
)
# A site that counts GPUs in one of these ways would clash with our --gres.
_OTHER_GPU_REQUEST = re.compile(r"--gpus|--gres(=|$)|-G|(--tres-per-task=)?(\S*,)?gres[/:]gpu")
_NO_ANSWER = re.compile(
    r"Unable to contact|timed out|configuration source|Zero Bytes|standby mode"
    r"|Communication connection failure|Rate limit exceeded"
)
_NOT_STARTED = (
    "PENDING", "CONFIGURING", "EXPEDITING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD",
    "SPECIAL_EXIT",
)  # fmt: skip
_PAUSED = ("SUSPENDED", "STOPPED")
# COMPLETING hides the final state for as long as the node's epilogue runs, but the reason shows it.
_ENDING = {"TimeLimit": "TIMEOUT", "OutOfMemory": "OUT_OF_MEMORY"}


class SlurmBatch(Submission):
    scheduler = find_scheduler("slurm")
    directive = "#SBATCH"
    supports_several_nodes = True

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._raw = [_raw_option(text) for text in job.resources.raw]
        # A job sent to another cluster must be asked about there.
        self._cluster = next((words for words in self._raw if re.match(r"-M|--clusters\b", words[0])), [])

    def _options(self) -> list[list[str]]:
        asked = self.job.resources
        own_request = any(_OTHER_GPU_REQUEST.match(word) for words in self._raw for word in words)
        gres = ":".join(filter(None, ["gpu", asked.gpu_type, str(asked.gpus)]))
        values = {
            "partition": asked.partition,
            "account": asked.account,
            "nodes": asked.nodes,
            "ntasks-per-node": 1,
            "gres": gres if asked.gpus and not own_request else None,
            "mem": asked.memory_mib and f"{asked.memory_mib}M",
            "time": asked.seconds and math.ceil(asked.seconds / 60),
            "export": "ALL",
            # By default Slurm gives the job our ulimits, a login node's memory cap among them.
            "propagate": "NONE",
        }
        ours = [[f"--{name}={value}"] for name, value in values.items() if value]
        # We find the job by its name, and its results in these files.
        fixed = [] if self.attached else [f"--output={OUT_FILE}", f"--error={ERR_FILE}", "--no-requeue"]
        return [*ours, *self._raw, *([option] for option in (f"--job-name={self.job.name}", *fixed))]

    def _arguments(self) -> list[str]:
        return [word for words in self._options() for word in words]

    def files(self) -> dict[str, str]:
        return {SCRIPT_FILE: self.script([" ".join(map(_directive, words)) for words in self._options()])}

    def submit(self, folder: Path) -> None:
        require_program("sbatch", self.scheduler)
        # On the command line too: SBATCH_ variables in a profile beat the lines in the file.
        answer = ask("sbatch", "--parsable", *self._arguments(), SCRIPT_FILE, folder=folder)
        submitted = re.search(r"^(?:Submitted batch job )?(\d+)(?:;(\S+))?$", answer.out, re.MULTILINE)
        if not (answer.ok and submitted):
            raise _rejection(answer)
        self.number = submitted[1]
        if submitted[2]:
            self._cluster = [f"--clusters={submitted[2]}"]

    def status(self) -> Status:
        answer = ask("scontrol", *self._cluster, "--oneliner", "show", "job", self.number)
        if answer.ok:
            return read_job(answer.out)
        if "Invalid job id" not in " ".join(answer.errors):
            return Status(Phase.UNKNOWN, " ".join(answer.errors))
        fields = "--format=State,ExitCode"
        return read_accounting(ask("sacct", *self._cluster, "-nPX", fields, f"--jobs={self.number}").out)

    def cancel(self) -> bool:
        return ask("scancel", *self._cluster, self.number or f"--name={self.job.name}").ok


class SlurmAttached(SlurmBatch):
    attached = True
    _srun: processes.Child | None = None

    def submit(self, folder: Path) -> None:
        require_program("srun", self.scheduler)
        terminal = ["--pty"] if os.isatty(0) and os.isatty(1) else []
        command = ["srun", "--quiet", "--disable-status", *terminal, *self._arguments()]
        inherited: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"))
        command += ["/bin/bash", "-c", self.script()]
        srun = processes.started(command, env=job_variables(), on_exit=processes.OnExit.KEEP, **inherited)
        self._srun = self.cleanup.enter_context(srun)

    def has_news(self) -> bool:
        return bool(self._srun and self._srun.returncode is None and self._srun.poll() is not None)

    def status(self) -> Status:
        assert self._srun
        code = self._srun.poll()
        if code == 0:
            return Status(Phase.FINISHED)
        if not self.number:
            listed = ask("squeue", *self._cluster, "--states=all", "--format=%i", f"--name={self.job.name}")
            self.number = next((word for word in listed.out.split() if word.isdigit()), "")
            if code and listed.ok and not self.number:
                raise _rejection(Reply(False, "", [f"srun ended with code {code}; its reason is above."]))
        status = super().status() if self.number else Status(Phase.UNKNOWN)
        if code is None:
            # srun may still be passing on output.
            return Status(Phase.UNKNOWN) if status.phase in (Phase.FINISHED, Phase.KILLED) else status
        # After a signal, the job's final state shows who sent it. That state comes a moment later.
        for _ in range(10 if self.number and not 0 < code < 128 else 0):
            if status.phase in (Phase.RUNNING, Phase.UNKNOWN):
                time.sleep(0.5)
                status = super().status()
        # A command that died of a signal keeps its exit code; it is an error only if Slurm ended it.
        if status.phase in (Phase.KILLED, Phase.STUCK) and not status.code:
            return status
        return Status(Phase.FINISHED, code=code if code > 0 else 128 - code)

    def cancel(self) -> bool:
        cancelled = super().cancel()
        if self._srun:
            with suppress(processes.TimeoutExpired):
                self._srun.wait(5 if self.number else 0)
            # Before the cleanup kills srun, let it release a job that scancel did not find.
            self._srun.terminate()
            with suppress(processes.TimeoutExpired):
                self._srun.wait(5)
        return cancelled


def submission(job: Job) -> Submission:
    return SlurmAttached(job) if job.purpose == "run" else SlurmBatch(job)


def gpu_types(partition: str | None) -> list[str]:
    rows = [line.split() for line in ask("sinfo", "--noheader", "--format=%P %G").out.splitlines()]
    offers = [
        row[1]
        for row in rows
        if len(row) == 2 and (row[0].rstrip("*") in partition.split(",") if partition else row[0][-1] == "*")
    ]
    return sorted(set(re.findall(r"(?:^|,)gpu:([^:,(]+):\d", ",".join(offers))))


def _raw_option(text: str) -> list[str]:
    """Both `--qos=high` and `-C a100`. What follows an = or the first space is one literal value."""
    option = re.fullmatch(r"(--?[A-Za-z][^\s=]*(?:=.*)?)(?:\s+(.+))?", text.strip())
    if not option:
        fix = f"Give it with its dashes: --via-option={shlex.quote('--' + text.lstrip('- '))}"
        raise invalid_value(f"'{text}' is not an option of sbatch.", fix)
    return [word for word in option.groups() if word]


def _directive(word: str) -> str:
    """sbatch reads its lines with rules of its own: a backslash escapes even within quotes."""
    return word if re.fullmatch(r"[\w=:,./@%+-]+", word) else '"' + re.sub(r'(["\\])', r"\\\1", word) + '"'


def _rejection(reply: Reply) -> ProvisionError:
    if reply.timed_out or _NO_ANSWER.search(" ".join(reply.errors)):
        fix = Remedy("Try again when this works:", "sinfo")
        return WorkFailed("Slurm does not answer.", reply.errors, code="scheduler-unreachable", fix=fix)
    return BadInput("Slurm rejected the job.", reply.errors, code="job-rejected", fix=_REJECTED_FIX)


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
