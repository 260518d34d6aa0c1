"""A job, and what a scheduler must be able to do with one."""

import math
import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any

from provision.core import Remedy, conflicting_options, documents, invalid_value
from provision.host.schedulers import Scheduler
from provision.render.templates import Templates

SCRIPT_FILE, OUT_FILE, ERR_FILE = "job.sh", "out", "err"
_SECONDS_PER_UNIT = {"s": 1, "m": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True)
class Resources:
    partition: str | None = None
    account: str | None = None
    gpu_type: str | None = None
    # For each node.
    gpus: int = 1
    memory_mib: int | None = None
    nodes: int = 1
    seconds: int | None = None
    # The scheduler's own options. They come last, so they override provision's.
    raw: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for text in (self.partition, self.account, self.gpu_type, *self.raw):
            if text is not None and not (text.strip() and text.isprintable()):
                raise invalid_value(
                    f"{text!r} cannot go into a job file: it is empty or holds a control character.",
                    "Give one line for each option, and repeat --via-option for more.",
                )
        if self.gpu_type and not self.gpus:
            summary = "--gpu-type cannot be combined with --job-gpus 0."
            raise conflicting_options(summary)


@dataclass(frozen=True)
class Job:
    # The command that it is for: probe, check, create or run.
    purpose: str
    resources: Resources
    templates: Templates
    # The template in jobs/ that does the work, and its values.
    work: str
    values: Mapping[str, Any]
    token: str = field(default_factory=lambda: secrets.token_hex(4))

    @property
    def name(self) -> str:
        return f"provision-{self.purpose}-{self.token}"


class Phase(Enum):
    WAITING = auto()
    RUNNING = auto()
    # The scheduler does not answer.
    UNKNOWN = auto()
    # It will not start or go on by itself, but is still in the queue.
    STUCK = auto()
    # Ended by the scheduler or a signal.
    KILLED = auto()
    FINISHED = auto()


@dataclass(frozen=True)
class Status:
    phase: Phase
    # The scheduler's own text, if any.
    detail: str = ""
    code: int = 0
    remedy: Remedy | None = None


def remedy_for(table: str, reason: str) -> Remedy | None:
    """Looks up a scheduler's reason in a table of remedies.yml."""
    rows = documents.load(Path(__file__).with_name("remedies.yml")).fields()[table].fields()
    row = next((row for pattern, row in rows.items() if re.search(pattern, reason)), None)
    return Remedy(*(line.text() for line in row.items())) if row else None


class Submission(ABC):
    """One job with one scheduler, from submission to its end."""

    scheduler: Scheduler
    # The start of an option line in a job script, such as #SBATCH.
    directive = ""
    supports_several_nodes = False
    # The job's input and output are this process's own, so it has no folder.
    attached = False

    def __init__(self, job: Job) -> None:
        if job.resources.nodes > 1 and not self.supports_several_nodes:
            summary = f"--nodes is not supported with {self.scheduler.label}."
            raise conflicting_options(summary, "Leave it out to check one machine's GPUs.")
        self.job = job
        self.number = ""
        # Closed when the job has ended or was cancelled.
        self.cleanup = ExitStack()

    @property
    def label(self) -> str:
        return f"{self.scheduler.label} job {self.number or self.job.name}"

    def script(self, options: Sequence[str] = ()) -> str:
        values = {"directive": self.directive, "sbatch_options": options, "work": self.job.work}
        return self.job.templates.render("jobs/job.sh", **values, **self.job.values)

    @abstractmethod
    def files(self) -> dict[str, str]:
        """The text of each file, by name. The first is the one to submit."""

    @abstractmethod
    def submit(self, folder: Path) -> None:
        """`folder` holds the files, and gets the job's output."""

    @abstractmethod
    def status(self) -> Status: ...

    @abstractmethod
    def cancel(self) -> bool:
        """Also for a job whose submission was interrupted before its number was known."""

    def has_news(self) -> bool:
        """Whether the status may have changed, as far as is known without asking the scheduler."""
        return False


def parse_duration(text: str, flag: str) -> int:
    """In seconds. A bare number is minutes, and the forms with colons are Slurm's."""
    text = text.strip()
    seconds = 0
    if plain := re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?)([smhd]?)", text):
        seconds = math.ceil(float(plain[1]) * _SECONDS_PER_UNIT[plain[2] or "m"])
    elif clock := re.fullmatch(r"(?:([0-9]{1,3})-)?([0-9]{1,4}):([0-5][0-9]):([0-5][0-9])", text):
        units = reversed(_SECONDS_PER_UNIT.values())
        seconds = sum(int(part or 0) * unit for part, unit in zip(clock.groups(), units, strict=True))
    if not seconds:
        fix = f"Give {flag} one such as 30m, 2h or 1:30:00."
        raise invalid_value(f"'{text}' is not a length of time.", fix)
    return seconds
