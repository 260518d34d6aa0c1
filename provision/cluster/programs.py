"""Calls the site's own scheduler programs."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from provision.core.errors import BadInput
from provision.host.visibility import VARIABLE

_SECONDS_TO_ANSWER = 120
_SUBMITTERS = {"slurm": "sbatch", "condor": "condor_submit"}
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


# As the user gave them: building here adds settings that fit this machine's limits, not a node's.
_USERS_VARIABLES = dict(os.environ)


@dataclass(frozen=True)
class Answer:
    ok: bool
    out: str
    complaint: list[str]


def require_program(program: str) -> None:
    if not shutil.which(program):
        others = [name for name, other in _SUBMITTERS.items() if other != program and shutil.which(other)]
        others = [name for name in others if (name, program) != ("slurm", "srun")]
        raise BadInput(
            f"There is no {program} on PATH, so this machine cannot submit the job.",
            fix=f"This machine has {_SUBMITTERS[others[0]]}:"
            if others
            else "Use the cluster's login node, where it may need a `module load`. "
            "On a machine with a GPU, leave out --via.",
            retry_with={"--via": others[0]} if others else None,
        )


def job_variables() -> dict[str, str]:
    """Ours, less what describes this machine or a job that we are in."""
    unwanted = (*_INTERFERING, "SLURMD_", *(["SLURM_"] if "SLURM_JOB_ID" in _USERS_VARIABLES else []))
    return {
        name: value
        for name, value in _USERS_VARIABLES.items()
        if name not in (VARIABLE, *_GPU_COUNTS)
        and (name.startswith(_SLURM_SETTINGS) or not name.startswith(unwanted))
    }


def ask(*command: str, folder: Path | None = None) -> Answer:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=job_variables(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS_TO_ANSWER,
            # A second Ctrl-C must not kill the program that cancels the job.
            start_new_session=True,
        )
    except subprocess.TimeoutExpired:
        return Answer(False, "", [f"{command[0]} gave no answer in {_SECONDS_TO_ANSWER} s."])
    except OSError as error:
        return Answer(False, "", [f"{command[0]}: {error.strerror}."])
    out, err = (stream.decode(errors="replace") for stream in (done.stdout, done.stderr))
    return Answer(done.returncode == 0, out, [line for line in (err or out).splitlines() if line.strip()])
