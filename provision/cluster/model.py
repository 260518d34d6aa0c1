"""A job, and what a scheduler must be able to do with one."""

import math
import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any

from provision.core.errors import BadInput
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
    # In the scheduler's own words. They come after ours, so they win.
    raw: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for text in (self.partition, self.account, self.gpu_type, *self.raw):
            if text is not None and not (text.strip() and text.isprintable()):
                raise BadInput(
                    f"{text!r} cannot go into a job file: it is empty or holds a control character.",
                    fix="Give one line for each option, and repeat --via-option for more.",
                )
        if self.gpu_type and not self.gpus:
            raise BadInput("--gpu-type has no use with --job-gpus 0.", fix="Give only one of them.")


@dataclass(frozen=True)
class Job:
    # The command that it serves: probe, check, create or run.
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

    def script(self, sbatch_options: list[str]) -> str:
        return self.templates.render(
            "jobs/job.sh", sbatch_options=sbatch_options, work=self.work, **self.values
        )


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
    # In the scheduler's own words, where it has any.
    detail: str = ""
    code: int = 0
    fix: str = ""


class Submission(ABC):
    """One job's life with one scheduler."""

    scheduler: str
    cancel_program: str
    # The job's input and output are this process's own, so it has no folder.
    attached = False

    def __init__(self, job: Job) -> None:
        self.job = job
        self.number = ""

    @property
    def label(self) -> str:
        return f"{self.scheduler} job {self.number or self.job.name}"

    @abstractmethod
    def files(self) -> dict[str, str]:
        """By name, the one that is submitted first."""

    @abstractmethod
    def submit(self, folder: Path) -> None:
        """`folder` holds the files, and gets the job's output."""

    @abstractmethod
    def status(self) -> Status: ...

    @abstractmethod
    def cancel(self) -> bool:
        """Also for a job whose submission was interrupted before it told its number."""

    def has_news(self) -> bool:
        """Whether it is known, without troubling the scheduler, that the status is worth asking for."""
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
        raise BadInput(
            f"'{text}' is not a length of time.", fix=f"Give {flag} one such as 30m, 2h or 1:30:00."
        )
    return seconds
