"""Calls the site's own scheduler programs."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from provision.core import processes
from provision.core.errors import BadInput
from provision.core.remedies import Remedy, retry_with
from provision.host.schedulers import Scheduler, local_scheduler
from provision.host.visibility import VARIABLE

_SECONDS_TO_ANSWER = 120
# These would filter what we ask, or make a program wait or prompt.
_INTERFERING = ("SQUEUE_", "SCANCEL_", "SINFO_", "SBATCH_WAIT", "SLURM_TIME_FORMAT")
# A profile's count of GPUs would be added to the job's own, or be refused beside it.
_GPU_COUNTS = tuple(
    f"{program}_GPUS{unit}"
    for program in ("SBATCH", "SLURM")
    for unit in ("", "_PER_NODE", "_PER_SOCKET", "_PER_TASK")
)
# Inside a job, every other SLURM_ variable describes that job, and would bind the new one to it.
_SLURM_SETTINGS = (
    "SLURM_CONF",
    "SLURM_JWT",
    "SLURM_SACK_",
    "SLURM_CLUSTERS",
    "SLURM_ACCOUNT",
    "SLURM_PARTITION",
    "SLURM_QOS",
)


@dataclass(frozen=True)
class Reply:
    ok: bool
    out: str
    errors: list[str]
    timed_out: bool = False


def require_program(program: str, scheduler: Scheduler) -> None:
    if shutil.which(program):
        return
    fix = Remedy(
        "Use the cluster's login node, where it may need a `module load`. "
        "On a machine with a GPU, leave out --via."
    )
    local = local_scheduler()
    if local != scheduler and shutil.which(local.submit_program):
        fix = Remedy(f"This machine has {local.submit_program}:", retry_with(via=local.name))
    summary = f"There is no {program} on PATH, so this machine cannot submit the job."
    raise BadInput(summary, code="scheduler-not-found", fix=fix)


def job_variables() -> dict[str, str]:
    """This process's variables, without those that describe this machine or an enclosing job."""
    unwanted = (*_INTERFERING, "SLURMD_", *(["SLURM_"] if "SLURM_JOB_ID" in os.environ else []))
    return {
        name: value
        for name, value in os.environ.items()
        if name not in (VARIABLE, *_GPU_COUNTS)
        and (name.startswith(_SLURM_SETTINGS) or not name.startswith(unwanted))
    }


def ask(*command: str, folder: Path | None = None) -> Reply:
    try:
        # Detached, because a second Ctrl-C must not kill the program that cancels the job.
        done = processes.run(
            command,
            cwd=folder,
            env=job_variables(),
            timeout=_SECONDS_TO_ANSWER,
            on_exit=processes.OnExit.DETACH,
        )
    except processes.TimeoutExpired:
        return Reply(False, "", [f"{command[0]} gave no answer in {_SECONDS_TO_ANSWER} s."], timed_out=True)
    except OSError as error:
        return Reply(False, "", [f"{command[0]}: {error.strerror}."])
    out, err = (stream.decode(errors="replace") for stream in (done.stdout, done.stderr))
    return Reply(done.returncode == 0, out, [line for line in (err or out).splitlines() if line.strip()])
