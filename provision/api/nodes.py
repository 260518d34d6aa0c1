"""Sends part of the work to a GPU node, through a scheduler."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from provision.api.options import PathLike, Several, StackOptions, as_path, several
from provision.api.workspaces import installable_kind, open_workspace
from provision.cluster import jobs
from provision.cluster.jobs import gpu_types, submission_for
from provision.cluster.model import OUT_FILE, Job, Resources, parse_duration
from provision.cluster.monitor import JobMonitor, JobResult
from provision.core import SILENT, NextStep, Progress
from provision.core.errors import BadInput, JobPreview
from provision.host.machine import Host, local_host
from provision.host.schedulers import find_scheduler
from provision.host.target import Target, parse_size
from provision.project.folder import Project
from provision.recipe.model import CudaChoice
from provision.render.templates import Templates

# For each of a job's files that is passed on, what receives its bytes as they arrive.
Relays = Mapping[str, Callable[[bytes], None]]


@dataclass(frozen=True)
class Via:
    """A scheduler, and what to request from it. With `dry_run`, the first job raises JobPreview instead."""

    scheduler: str
    partition: str | None = None
    account: str | None = None
    gpu_type: str | None = None
    job_gpus: int = 1
    mem: str | None = None
    time: str | None = None
    via_option: Several = ()
    queue_timeout: str = "1h"
    dry_run: bool = False

    def __post_init__(self) -> None:
        find_scheduler(self.scheduler)
        self.resources()
        parse_duration(self.queue_timeout, "--queue-timeout")

    def resources(self, nodes: int = 1) -> Resources:
        return Resources(
            partition=self.partition,
            account=self.account,
            gpu_type=self.gpu_type,
            gpus=self.job_gpus,
            memory_mib=None if self.mem is None else parse_size(self.mem),
            nodes=nodes,
            seconds=None if self.time is None else parse_duration(self.time, "--time"),
            raw=tuple(several(self.via_option)),
        )

    def send(
        self, job: Job, progress: Progress, results: Sequence[str] = (), relays: Relays | None = None
    ) -> JobResult:
        submission = submission_for(self.scheduler, job)
        if self.dry_run:
            raise JobPreview(submission.files())
        seconds = parse_duration(self.queue_timeout, "--queue-timeout")
        return JobMonitor(seconds, progress, relays or {}).run(submission, results)

    def command_job(self, step: NextStep, dir: PathLike | None) -> Job:
        """A job that runs a provision command in the current folder."""
        return jobs.command_job(step.words(), self.resources(), templates_in(dir))

    def probe(self, dir: PathLike | None, progress: Progress) -> tuple[Host, str]:
        """A node, and its name."""
        job = jobs.probe_job(self.resources(), templates_in(dir))
        facts = self.send(job, progress, [OUT_FILE]).results[OUT_FILE]
        if not self.gpu_type and len(types := gpu_types(self.scheduler, self.partition)) > 1:
            progress.note(
                f"This partition has {', '.join(types)}, but the job saw only {facts['node']}. "
                "Choose one with --gpu-type. "
                "To serve several, save a `probe --json` of each and give them as --target."
            )
        return jobs.read_probe(facts), facts["node"]

    def target_for(self, options: StackOptions, progress: Progress) -> Target:
        """The node to plan for."""
        cuda = validated_cuda(options)
        host, node = self.probe(options.get("dir"), progress)
        driver = f"Its driver: {host.driver.problem or host.driver.version or 'none'}."
        if host.driver.gpus:
            progress.step(
                f"{node} has driver {host.driver.version} and {', '.join(map(str, host.target.gpus))}."
            )
        elif cuda == "auto" and not any(map(options.get, ("gpu", "driver", "target"))):
            summary = f"{node} has no GPU, so provision cannot choose a CUDA version."
            fix = "Choose GPU nodes with --partition or --gpu-type, or name the version with --cuda."
            raise BadInput(summary, [driver], code="target-unknown", fix=fix)
        elif cuda != "cpu":
            progress.note(f"{node} has no GPU. {driver}")
        return host.target


def validated_cuda(options: StackOptions) -> CudaChoice | None:
    """Parses the options now, so that a typo costs no wait in the queue. None where a file decides."""
    imports = bool(options.get("from_")) and not installable_kind(options)
    own = options.copy()
    if imports:
        del own["from_"]
        own["upgrade"] = False
    cuda = open_workspace(own, local_host().target, SILENT).recipe.cuda
    return None if imports else cuda


def templates_in(dir: PathLike | None) -> Templates:
    return Templates(Project.around(as_path(dir)).folder)
