"""The batch schedulers that provision knows. Each also has a module of the same name in cluster/."""

import shutil
from dataclasses import dataclass

from provision.core import invalid_value, suggest


@dataclass(frozen=True)
class Scheduler:
    # The value of --via.
    name: str
    label: str
    submit_program: str
    cancel_program: str
    # These list the GPUs that a job was given. The first that is set counts.
    gpu_variables: tuple[str, ...]
    # Set in every job, for a scheduler that sets none of the above in a job without GPUs.
    job_variable: str = ""


SCHEDULERS = (
    Scheduler(
        "slurm", "Slurm", "sbatch", "scancel", ("SLURM_STEP_GPUS", "SLURM_JOB_GPUS"), "SLURMD_NODENAME"
    ),
    Scheduler("condor", "HTCondor", "condor_submit", "condor_rm", ("_CONDOR_AssignedGPUs",)),
)


def find_scheduler(name: str) -> Scheduler:
    known = {scheduler.name: scheduler for scheduler in SCHEDULERS}
    if name not in known:
        raise invalid_value(f"'{name}' is not a supported scheduler.", suggest(name, known))
    return known[name]


def local_scheduler() -> Scheduler:
    """The scheduler to name in a hint: the one installed here, or else the most common."""
    return next((one for one in SCHEDULERS if shutil.which(one.submit_program)), SCHEDULERS[0])
