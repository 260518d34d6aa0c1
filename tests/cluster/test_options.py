"""What needs no scheduler: options, states that the test cluster cannot reach quickly, and refusals."""

import ast
import os
import sys
from pathlib import Path

import pytest

from provision.cluster import jobs, programs
from provision.cluster.condor import Condor
from provision.cluster.jobs import gpu_types, submission_for
from provision.cluster.model import Job, Phase, Resources, parse_duration
from provision.cluster.monitor import JobMonitor, last_object
from provision.cluster.slurm import SlurmBatch, read_accounting, read_job
from provision.core.errors import BadInput, WorkFailed
from provision.core.progress import Progress
from provision.host.schedulers import SCHEDULERS
from provision.render.templates import Templates
from provision.smoke.standalone.results import SCRIPT


def job(**asked):
    return Job("run", Resources(**asked), Templates(), "command", {"folder": "/", "command": ["true"]})


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (("plan", "--partition", "gpu"), "provision plan --via slurm --partition gpu"),
        (("probe", "--via", "slrum"), "Did you mean 'slurm'?"),
        (("probe", "--via", "condor"), "no condor_submit on PATH"),
        (("create", "--via", "condor", "--cuda", "eleven"), "eleven"),
    ],
)
def test_mistakes_are_told_before_anything_is_queued(user, arguments, told):
    assert told in user.provision(*arguments, expect=2, PATH=str(user.home)).err


@pytest.mark.parametrize(
    ("scheduler", "asked"),
    [
        (SlurmBatch, {"partition": "gpu\nid"}),
        (SlurmBatch, {"raw": ("qos=high",)}),
        (Condor, {"raw": ("queue 100",)}),
        (Condor, {"raw": ("rank = 1 \\",)}),
        (Condor, {"account": "$(Owner)"}),
        (Condor, {"partition": "gpu"}),
        (Condor, {"nodes": 2}),
    ],
)
def test_text_that_a_job_file_would_misread_is_refused(scheduler, asked):
    with pytest.raises(BadInput):
        scheduler(job(**asked)).files()


@pytest.mark.parametrize(
    "own", ["--gpus-per-node=a100:1", "--tres-per-task=cpu=4,gres/gpu=1", "--tres-per-task gres/gpu:1"]
)
def test_a_sites_own_way_to_count_gpus_replaces_ours(own):
    assert "--gres=gpu:1" in SlurmBatch(job()).files()["job.sh"]
    assert "--gres" not in SlurmBatch(job(raw=(own,))).files()["job.sh"]


def test_a_job_keeps_the_way_to_the_controller_but_no_other_count_of_gpus(monkeypatch):
    names = ("SLURM_JOB_ID", "SLURM_SACK_SOCKET", "SBATCH_GPUS_PER_NODE", "SBATCH_QOS")
    monkeypatch.setattr(os, "environ", dict.fromkeys(names, "1"))
    assert list(programs.job_variables()) == ["SLURM_SACK_SOCKET", "SBATCH_QOS"]


@pytest.fixture
def submitter(tmp_path, monkeypatch):
    """Call it with the scheduler's programs, each a line of shell."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(**lines):
        for name, line in lines.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
            (tmp_path / name).chmod(0o755)

    return install


@pytest.mark.parametrize(
    "said", ["Zero Bytes were transmitted or received", "Slurm backup controller in standby mode"]
)
def test_a_controller_in_trouble_is_not_the_users_mistake(submitter, tmp_path, said):
    submitter(sbatch=f"echo 'sbatch: error: Batch job submission failed: {said}' >&2; exit 1")
    with pytest.raises(WorkFailed) as failure:
        SlurmBatch(job()).submit(tmp_path)
    assert failure.value.code == "scheduler-unreachable"


@pytest.mark.parametrize("scheduler", SCHEDULERS, ids=lambda scheduler: scheduler.name)
def test_every_scheduler_has_its_module(submitter, scheduler):
    submission = submission_for(scheduler.name, job())
    assert submission.scheduler == scheduler
    assert "exec true" in submission.files()["job.sh"]
    assert gpu_types(scheduler.name, None) == []


def test_job_folders_follow_xdg_cache_home(submitter, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    submitter(sbatch=f"pwd > {tmp_path}/folder; exit 1")
    with pytest.raises(BadInput):
        JobMonitor(1, Progress()).run(SlurmBatch(job()))
    assert (tmp_path / "folder").read_text().startswith(f"{tmp_path}/cache/provision/jobs/")


def test_a_job_runs_provision_itself_whatever_script_sent_it(user, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(user.folder / "provision")])
    for name in ("provision.py", "typer.py"):
        (user.folder / name).write_text("raise SystemExit(9)")
    assert "platform" in user.run(*jobs.own_program(), "probe", "--json").json


def test_durations():
    texts = ("90", "45s", "1.5h", "2d", "1:30:00", "1-00:00:01")
    assert [parse_duration(text, "--time") for text in texts] == [5400, 45, 5400, 172800, 5400, 86401]
    for text in ("", "0", "-5", "soon", "1:30"):
        with pytest.raises(BadInput) as refusal:
            parse_duration(text, "--time")
        assert refusal.value.code == "invalid-value"


@pytest.mark.parametrize(
    ("shown", "phase", "told"),
    [
        ("JobState=PENDING Reason=Priority StartTime=2026-01-02T03:04:05", Phase.WAITING, "to start at 2026"),
        ("JobState=PENDING Reason=QOSMaxJobsPerUserLimit", Phase.WAITING, "QOSMaxJobsPerUserLimit"),
        ("JobState=PENDING Reason=QOSMaxWallDurationPerJobLimit", Phase.STUCK, "--time"),
        ("JobState=PENDING Reason=launch_failed_requeued_held", Phase.STUCK, "held"),
        ("JobState=PENDING Reason=PartitionTimeLimit Partition=short", Phase.STUCK, "--time"),
        ("JobState=PENDING Reason=PartitionTimeLimit Partition=long,short", Phase.WAITING, "TimeLimit"),
        ("Priority=0 JobState=PENDING Reason=BadConstraints Partition=a,b", Phase.STUCK, "--partition"),
        ("JobState=PENDING Reason=JobHeldAdmin Partition=a,b", Phase.STUCK, "--hold"),
        ("Account=lab JobState=PENDING Reason=InvalidAccount", Phase.STUCK, "--account"),
        ("Account=(null) JobState=PENDING Reason=InvalidAccount", Phase.WAITING, "InvalidAccount"),
        ("JobState=PENDING Reason=ReqNodeNotAvail,_UnavailableNodes:sheldon1", Phase.WAITING, "sheldon1"),
        ("JobState=PENDING Reason=MaxMemPerLimit", Phase.STUCK, "--partition"),
        ("JobState=RESV_DEL_HOLD Reason=Reservation_class_was_deleted", Phase.STUCK, "--reservation"),
        ("JobState=SPECIAL_EXIT Reason=job_requeued_in_special_exit_state", Phase.STUCK, "held"),
        ("JobState=SUSPENDED NodeList=n1", Phase.RUNNING, "SUSPENDED"),
        ("JobState=COMPLETING Reason=OutOfMemory ExitCode=0:125", Phase.KILLED, "--mem"),
        ("JobState=TIMEOUT Reason=TimeLimit ExitCode=0:15", Phase.KILLED, "--time"),
        ("JobState=OUT_OF_MEMORY Reason=OutOfMemory ExitCode=0:125", Phase.KILLED, "--mem"),
        ("JobState=RUNNING NodeList=n1 Comment=x JobState=FAILED", Phase.RUNNING, "on n1"),
    ],
)
def test_slurms_states(shown, phase, told):
    status = read_job(f"JobId=1 {shown}")
    assert (status.phase, told in f"{status.detail} {status.remedy}") == (phase, True)


def test_a_job_that_the_controller_forgot():
    assert read_accounting("FAILED|3:0\n").code == 3
    assert read_accounting("CANCELLED by 1000|0:0\n").detail == "CANCELLED"
    assert "no longer knows" in read_accounting("").detail


def test_a_result_is_found_between_a_sites_own_lines():
    assert last_object('{ prologue\n{\n  "a": {\n    "b": 1}\n}\n{ epilogue }\n') == {"a": {"b": 1}}


def test_the_probe_is_written_in_python_3_6():
    source = Path(SCRIPT, "node_probe.py").read_text()
    ast.parse(source, feature_version=(3, 6))
    assert "__future__" not in source


def test_an_htcondor_that_would_ignore_the_gpu_type_does_not_run_the_job(submitter, tmp_path):
    warning = "WARNING: the line 'require_gpus = Capability == 8.0' was unused by condor_submit."
    submitter(
        condor_submit=f'echo "1 job(s) submitted to cluster 7."; echo "{warning}" >&2',
        condor_rm=f'echo "$@" > {tmp_path}/removed',
    )
    with pytest.raises(BadInput, match=r"version 9\.8"):
        Condor(job(gpu_type="8.0")).submit(tmp_path)
    assert (tmp_path / "removed").read_text() == "7\n"
