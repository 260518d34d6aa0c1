"""Calls the site's own scheduler programs."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from provision.core import BadInput, Remedy, processes, retry_with
from provision.host.schedulers import Scheduler, local_scheduler
from provision.host.visibility import VARIABLE

_SECONDS_TO_ANSWER = 120
# These variables would filter a query, or make a program wait or prompt.
_INTERFERING = r"SQUEUE_|SCANCEL_|SINFO_|SBATCH_WAIT|SLURM_TIME_FORMAT"
# A profile's count of GPUs would be added to the job's own, or conflict with it.
_GPU_COUNTS = r"(SBATCH|SLURM)_GPUS(_PER_NODE|_PER_SOCKET|_PER_TASK)?$"
# Inside a job, all but a few SLURM_ variables describe that job, and would bind the new one to it.
_ENCLOSING_JOB = r"SLURM_(?!CONF|JWT|SACK_|CLUSTERS|ACCOUNT|PARTITION|QOS)"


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
    unwanted = [f"{VARIABLE}$", "SLURMD_", _INTERFERING, _GPU_COUNTS]
    if "SLURM_JOB_ID" in os.environ:
        unwanted.append(_ENCLOSING_JOB)
    return {name: value for name, value in os.environ.items() if not re.match("|".join(unwanted), name)}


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
