"""Submits a job, reports its state in the queue, and cancels it if provision is interrupted."""

import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from provision.cluster.model import ERR_FILE, Phase, Status, Submission
from provision.core import BadInput, Progress, Remedy, WorkFailed, files, invalid_value, retry_with, settings

FOLDER_VARIABLE = "PROVISION_JOB_DIR"
# Every user of a cluster shares its controller, so we ask less and less often.
_SHORTEST_PAUSE, _LONGEST_PAUSE, _TICK = 0.1, 10.0, 0.1
# NFS can take this long to show what another machine wrote.
_SECONDS_FOR_RESULTS, _SECONDS_AFTER_A_REASON = 60, 2
_NOT_MOUNTED_FIX = (
    "The node must see this folder, the environment, provision itself and the job's folder. "
    f"Put them on a file system that all nodes mount; {FOLDER_VARIABLE} moves the last."
)


@dataclass(frozen=True)
class JobResult:
    code: int
    # The JSON object in each file that was asked for.
    results: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class JobMonitor:
    queue_seconds: int
    progress: Progress
    # By the name of a job's file, the function that receives its bytes as they are written.
    relays: Mapping[str, Callable[[bytes], None]] = field(default_factory=dict)

    def run(self, submission: Submission, results: Sequence[str] = ()) -> JobResult:
        """The job's folder stays only where it holds the evidence of a failure."""
        texts = submission.files()
        folder = _jobs_folder() / submission.job.name
        keep = False
        try:
            if not submission.attached:
                files.require_writable(folder, FOLDER_VARIABLE)
                folder.mkdir(0o700, parents=True)
                for name, text in texts.items():
                    files.write(folder / name, text)
            with submission.cleanup, self._cancelling(submission):
                submission.submit(folder)
                status = self._follow(submission, folder)
            keep = True
            # The user's own command keeps its exit code, even where a signal ended it.
            if status.phase != Phase.FINISHED and not (status.code and submission.job.purpose == "run"):
                raise _failure(submission, f"was stopped: {status.detail.rstrip('.')}", status.remedy, folder)
            outcome = JobResult(status.code, _results(submission, status, folder, results))
            keep = False
            return outcome
        finally:
            if not (keep and os.path.exists(folder / ERR_FILE)):
                shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def _cancelling(self, submission: Submission) -> Iterator[None]:
        try:
            yield
        except BadInput:
            raise
        except BaseException:
            cancelled = submission.cancel()
            with suppress(OSError):
                if cancelled:
                    self.progress.step(f"Cancelled {submission.label}.")
                elif submission.number:
                    command = f"{submission.scheduler.cancel_program} {submission.number}"
                    self.progress.note(f"{submission.label} could not be cancelled. Run:", command)
            raise

    def _follow(self, submission: Submission, folder: Path) -> Status:
        shown, pause = Status(Phase.UNKNOWN), _SHORTEST_PAUSE
        offsets = dict.fromkeys(self.relays, 0)
        deadline = time.monotonic() + self.queue_seconds
        while True:
            status = submission.status()
            worth_showing = status.phase in _PHASE_WORDS and (status.detail or status.phase == Phase.RUNNING)
            if worth_showing and status != shown:
                self.progress.step(f"{submission.label} {_PHASE_WORDS[status.phase]} {status.detail}".strip())
                shown, pause = status, _SHORTEST_PAUSE if status.phase != shown.phase else pause
            self._relay(folder, offsets)
            if status.phase in (Phase.FINISHED, Phase.KILLED):
                return status
            if status.phase == Phase.STUCK:
                summary = f"{submission.label} cannot continue."
                raise WorkFailed(summary, [status.detail], code="job-stuck", fix=status.remedy or "")
            # Through srun, a job that we cannot see may well be running.
            if status.phase == Phase.RUNNING or (status.phase == Phase.UNKNOWN and submission.attached):
                deadline = float("inf")
            elif status.phase == Phase.WAITING:
                # A job that goes back to the queue gets the whole limit again.
                # A running job is never ended because the scheduler does not answer.
                deadline = min(deadline, time.monotonic() + self.queue_seconds)
            if time.monotonic() > deadline:
                longer = retry_with(queue_timeout=f"{max(1, self.queue_seconds * 4 // 3600)}h")
                raise WorkFailed(
                    f"{submission.label} did not start within {_duration_text(self.queue_seconds)}.",
                    [f"Its last state: {shown.detail or 'unknown'}."],
                    code="queue-timeout",
                    fix=Remedy("Ask for other GPUs with --gpu-type or --partition, or wait longer:", longer),
                )
            next_poll = min(time.monotonic() + pause, deadline)
            while True:
                time.sleep(min(max(_TICK, pause / 20), 0.5))
                self._relay(folder, offsets)
                if submission.has_news() or time.monotonic() >= next_poll:
                    break
            pause = min(pause * 1.25, _LONGEST_PAUSE)

    def _relay(self, folder: Path, offsets: dict[str, int]) -> None:
        for name, relay in self.relays.items():
            with suppress(FileNotFoundError), (folder / name).open("rb") as file:
                file.seek(offsets[name])
                while block := file.read(2**20):
                    relay(block)
                    offsets[name] += len(block)


_PHASE_WORDS = {Phase.WAITING: "waits:", Phase.RUNNING: "runs", Phase.UNKNOWN: "cannot be seen:"}


def _jobs_folder() -> Path:
    """Not in PROVISION_CACHE_DIR, which is often a disk of the login node alone."""
    chosen = os.environ.get(FOLDER_VARIABLE)
    usual = Path(os.environ.get("XDG_CACHE_HOME") or settings.home() / ".cache", "provision/jobs")
    folder = Path(chosen or usual).expanduser().absolute()
    if re.search(r"[%\\$\n]", os.path.realpath(folder)):
        raise invalid_value(
            f"A job cannot write to {str(folder)!r}: schedulers read %, $ and \\ in its path as patterns.",
            f"Set {FOLDER_VARIABLE} to another folder that all nodes mount.",
        )
    return folder


def _results(
    submission: Submission, status: Status, folder: Path, names: Sequence[str]
) -> dict[str, dict[str, Any]]:
    start = time.monotonic()
    while names:
        # Listing the folder makes NFS look again.
        present = os.listdir(folder)
        found = {name: result for name in names if (result := last_object(_text(folder / name)))}
        if len(found) == len(names):
            return found
        # Once a failed job's error output has arrived, its other files will follow soon.
        explained = status.code and ERR_FILE in present and _text(folder / ERR_FILE).strip()
        if time.monotonic() - start > (_SECONDS_AFTER_A_REASON if explained else _SECONDS_FOR_RESULTS):
            raise _failure(submission, f"ended with code {status.code} and no result", None, folder)
        time.sleep(0.5)
    return {}


def last_object(text: str) -> dict[str, Any] | None:
    """A site's prologue and epilogue write into a job's output too."""
    for start in reversed(list(re.finditer(r"^\{", text, re.MULTILINE))):
        with suppress(ValueError):
            return dict(json.JSONDecoder().raw_decode(text, start.start())[0])
    return None


def _failure(submission: Submission, what: str, fix: Remedy | None, folder: Path) -> WorkFailed:
    evidence = [line for line in _text(folder / ERR_FILE, 2**16).splitlines() if line.strip()][-8:]
    if os.path.exists(folder / ERR_FILE):
        not_mounted = any("No such file" in line for line in evidence)
        evidence.append(f"Its files are in {folder}.")
    else:
        not_mounted = not submission.attached
    usual = _NOT_MOUNTED_FIX if not_mounted else "Fix the error above, and run the command again."
    return WorkFailed(f"{submission.label} {what}.", evidence, code="job-failed", fix=fix or usual)


def _text(path: Path, last_bytes: int = 2**24) -> str:
    try:
        with path.open("rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - last_bytes))
            return file.read().decode(errors="replace")
    except FileNotFoundError:
        return ""


def _duration_text(seconds: int) -> str:
    return f"{seconds} s" if seconds % 60 else f"{seconds // 60} min"
