"""Turns the scheduler options into jobs, and sends or prints them."""

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TextIO

import typer

from provision.cli import output
from provision.cli.progress import showing_progress
from provision.cli.via import Via
from provision.cluster.condor import Condor
from provision.cluster.model import Job, Resources, Submission, parse_duration
from provision.cluster.monitor import JobMonitor, JobResult
from provision.cluster.slurm import SlurmAttached, SlurmBatch
from provision.core.errors import BadInput, suggest
from provision.gpus.selection import parse_size
from provision.project.folder import Project
from provision.render.templates import Templates

_SCHEDULERS = ("slurm", "condor")
_DEFAULT_QUEUE_TIMEOUT = "1h"


class Sender:
    def __init__(self, options: Via, folder: Path | None, as_json: bool) -> None:
        if options.via not in _SCHEDULERS:
            raise BadInput(
                f"'{options.via}' is not a scheduler that provision knows.",
                fix=suggest(options.via or "", _SCHEDULERS),
            )
        self.options, self.as_json = options, as_json
        self.templates = Templates(Project.around(folder).folder)
        self.resources = Resources(
            partition=options.partition,
            account=options.account,
            gpu_type=options.gpu_type,
            gpus=1 if options.job_gpus is None else options.job_gpus,
            memory_mib=None if options.mem is None else parse_size(options.mem),
            nodes=getattr(options, "nodes", None) or 1,
            seconds=None if options.time is None else parse_duration(options.time, "--time"),
            raw=tuple(options.via_option or ()),
        )
        self._patience = parse_duration(options.queue_timeout or _DEFAULT_QUEUE_TIMEOUT, "--queue-timeout")

    def send(
        self, job: Job, results: Sequence[str] = (), shown: Mapping[str, TextIO] | None = None
    ) -> JobResult:
        """`shown` names the job's files that go to a stream of ours. A dry run ends the command here."""
        submission = self._submission(job)
        if self.options.dry_run:
            self._show_files(submission.files())
            raise typer.Exit
        relays = {name: _writer(stream) for name, stream in (shown or {}).items()}
        with showing_progress() as progress:
            return JobMonitor(self._patience, progress, relays).run(submission, results)

    def _submission(self, job: Job) -> Submission:
        if self.options.via == "condor":
            return Condor(job)
        return SlurmAttached(job) if job.purpose == "run" else SlurmBatch(job)

    def _show_files(self, files: dict[str, str]) -> None:
        if self.as_json:
            return output.show_json({"files": files})
        (_, submitted), *others = files.items()
        sys.stdout.write(submitted)
        for name, text in others:
            print("", f"# {name}:", *(f"#   {line}".rstrip() for line in text.splitlines()), sep="\n")


def _writer(stream: TextIO) -> Callable[[bytes], None]:
    def write(data: bytes) -> None:
        stream.flush()
        stream.buffer.write(data)
        stream.buffer.flush()

    return write
