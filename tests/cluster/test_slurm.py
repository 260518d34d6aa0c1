"""--via slurm, on a real Slurm. The slower ways of failing are marked `real`."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest
import yaml

from tests.support.background import read_until, started, wait_until
from tests.support.prefixes import bare_prefix
from tests.support.projects import STACK, prefix_of
from tests.support.scenes import Scene

VIA = ("--via", "slurm")
AWKWARD = 'it\'s "$HOME" %j `id` \\ : *\n#SBATCH --hold'


def job_folders(user):
    return list(user.home.glob(".cache/provision/jobs/*"))


def test_the_probe_describes_the_node_as_a_local_probe_would(user, slurm, gpu_machine):
    # A profile's default must not beat the flag.
    there = user.provision("probe", *VIA, "--partition", "volta", "--json", SBATCH_PARTITION="closed").json
    here = user.provision(
        "probe", "--json", **gpu_machine("515.43.04", "11.7", *[("Tesla V100", "7.0")] * 2)
    ).json
    assert there.pop("node") == "node2"
    assert (there | {"toolkits": []}) == (here | {"toolkits": []})
    assert not job_folders(user)


def test_create_plans_for_the_node_builds_here_and_checks_there(user, world, slurm):
    """The miniature torch fails its check, and tells where it was loaded."""
    tell = "import os; raise RuntimeError(os.environ['SLURMD_NODENAME'] + os.environ['FROM_SETUP'])"
    world.wheel("torch", "2.10.0", ["sympy>=1.13"], code=tell)
    (world.root / "pypi/torch/index.html").write_text(
        (world.root / "pypi/torch/index.html").read_text().splitlines()[-1]
    )
    (user.folder / "env-templates/jobs").mkdir(parents=True)
    (user.folder / "env-templates/jobs/setup.sh").write_text("echo '{ noise'; export FROM_SETUP=!\n")
    made = user.provision("create", *STACK, *VIA, "--gpu-type", "a100", "--json", expect=1).json
    assert made["prefix"] == str(prefix_of(user))
    assert (made["check"]["verdict"], made["check"]["checks"][0]["detail"]) == (
        "failed",
        "RuntimeError: node1!",
    )
    target = yaml.safe_load((user.folder / "provision.yml").read_text())["target"]
    assert target["driver"] == "570.86.15"
    assert "8.0" in str(target["gpus"])


def test_run_passes_text_input_and_the_exit_code_but_not_the_login_nodes_limits(user, slurm):
    prefix = bare_prefix(user, name="an env %j")
    user.folder = user.folder / AWKWARD.replace("\n", " ")
    user.folder.mkdir()
    script = 'printf "%s|" "$1" "$PWD" "$SLURMD_NODENAME" "$CUDA_VISIBLE_DEVICES" "$(ulimit -v)"; cat; exit 7'
    command = (
        "run",
        "-p",
        prefix,
        *VIA,
        "--gpu-type",
        "v100",
        "--gpus",
        "2",
        "--",
        "sh",
        "-c",
        script,
        "",
        AWKWARD,
    )
    capped = ("sh", "-c", 'ulimit -S -v 8000000; exec "$@"', "", "provision")
    ran = user.run(*capped, *command, stdin="typed", CUDA_VISIBLE_DEVICES="")
    assert (ran.code, ran.out) == (7, f"{AWKWARD}|{user.folder}|node2|0,1|unlimited|typed"), ran.err
    assert "physical GPU 1 is cuda:1 (Tesla V100" in ran.err


def test_the_printed_job_file_means_the_same_to_sbatch(user, slurm):
    comment = 'it\'s "$HOME" %j \\ #1'
    options = "--account", "lab", "--time", "1:30:00", "--mem", "2G", f"--via-option=--comment={comment}"
    printed = user.provision("probe", *VIA, "--dry-run", *options, "--via-option", "-p closed").out
    assert not slurm.queue()
    assert not job_folders(user)
    shown = slurm.ask("scontrol", "show", "job", user.run("sbatch", "--parsable", stdin=printed).out.strip())
    for part in (
        "Account=lab",
        "TimeLimit=00:05:00",
        "=2G",
        "Partition=closed",
        "gpu:1",
        f"Comment={comment}",
    ):
        assert part in shown


@pytest.mark.parametrize(
    ("options", "code", "reason"),
    [
        (("--partition", "nowhere"), 2, "invalid partition specified: nowhere"),
        (("--via-option=--hold",), 3, "JobHeldUser"),
        (("--partition", "closed", "--queue-timeout", "1s"), 3, "did not start within 1 s"),
    ],
)
def test_a_job_that_cannot_start_gives_slurms_reason_and_is_not_left_behind(
    user, slurm, options, code, reason
):
    assert reason in str(user.provision("probe", *VIA, *options, "--json", expect=code).json["error"])
    assert not slurm.queue()
    assert not job_folders(user)


@pytest.mark.parametrize("number", [signal.SIGINT, pytest.param(signal.SIGHUP, marks=pytest.mark.real)])
def test_an_interruption_cancels_the_waiting_job(user, slurm, number):
    with started(user, "plan", *VIA, "--partition", "closed") as process:
        read_until(process.stderr, "waits: PENDING")
        assert slurm.queue()
        process.send_signal(number)
        assert process.wait() == 128 + number
        assert "Cancelled Slurm job" in process.stderr.read()
    assert not slurm.queue()


@pytest.mark.real
def test_plan_and_lock_choose_for_the_nodes_driver(user, world, slurm):
    assert user.provision("plan", *VIA, "--gpu-type", "v100", "--json").json["cuda"] == "11.8"
    locked = user.provision("lock", *STACK, *VIA, "--via-option=--nodelist=node1")
    assert "This partition has a100, v100" in locked.err
    assert "570.86.15" in (user.folder / "provision.yml").read_text()
    slurm.equip()
    assert "has no GPU" in user.provision("plan", "--cuda", "auto", *VIA, expect=2).err


@pytest.mark.real
def test_build_on_node_does_all_the_work_there(user, world, slurm):
    world.conda_module("numpy", "2.2.0", "numpy")
    world.conda("marked", "1", {"bin/.marked-post-link.sh": 'echo "$SLURMD_NODENAME" > "$PREFIX/built-on"'})
    flags = "--gpu-type", "a100", "--build-on-node", "--add", "marked >=1", "--no-check", "--json"
    ran = user.provision("create", *STACK, *VIA, *flags)
    assert (ran.json["torch"], "Installing" in ran.err) == ("2.10.0", True)
    assert (prefix_of(user) / "built-on").read_text() == "node1\n"
    assert "error" in user.provision("create", *VIA, *flags, "--pip", "absent", expect=2).json


@pytest.mark.real
@pytest.mark.parametrize("how", ["interrupted", "cancelled", "killed"])
def test_a_running_command_that_is_ended(user, slurm, how):
    command = ("run", "-p", bare_prefix(user), *VIA, "--", "sh", "-c", "echo $$; exec sleep 100")
    with started(user, *command) as process:
        pid = int(process.stdout.readline())
        if how == "interrupted":
            process.send_signal(signal.SIGINT)
        elif how == "cancelled":
            slurm.ask("scancel", *slurm.queue())
        else:
            os.kill(pid, signal.SIGKILL)
        assert process.wait() == {"interrupted": 130, "cancelled": 3, "killed": 137}[how]
        assert ("was stopped: CANCELLED" in process.stderr.read()) == (how == "cancelled")
    wait_until(lambda: not slurm.queue(), "the job to end")


@pytest.mark.real
def test_an_environment_that_the_node_does_not_see(user, slurm):
    prefix = bare_prefix(user)
    (user.folder / "env-templates/jobs").mkdir(parents=True)
    (user.folder / "env-templates/jobs/setup.sh").write_text(f"rmdir {prefix}/bin\n")
    told = user.provision("check", "-p", prefix, *VIA, expect=2).err
    assert f"On the node: There is no environment at {prefix}" in told
    assert "mount the same files" in told


@pytest.mark.real
def test_a_command_on_a_terminal_gets_one_on_the_node(user, slurm):
    ours, theirs = pty.openpty()
    command = ("run", "-p", bare_prefix(user), *VIA, "--", "sh", "-c", "test -t 0 && test -t 1 && exit 5")
    done = subprocess.run(
        [sys.executable, "-m", "provision", *command], stdin=theirs, stdout=theirs, env=user.variables
    )
    for descriptor in (ours, theirs):
        os.close(descriptor)
    assert done.returncode == 5


@pytest.mark.real
@pytest.mark.parametrize(
    ("setup", "reason"),
    [
        ("echo no such module >&2; exit 4", "ended with code 4 and no result"),
        ('scancel "$SLURM_JOB_ID"; sleep 100', "was stopped: CANCELLED"),
        ("kill -9 $$", "by signal 9"),
    ],
)
def test_a_job_that_dies_gives_the_reason_and_keeps_its_files(user, slurm, setup, reason):
    (user.folder / "env-templates/jobs").mkdir(parents=True)
    (user.folder / "env-templates/jobs/setup.sh").write_text(setup + "\n")
    error = user.provision("probe", *VIA, "--json", expect=3).json["error"]
    assert reason in error["summary"]
    assert str(job_folders(user)[0]) in json.dumps(error)


@pytest.mark.real
def test_doctor_judges_for_the_nodes_driver(user, slurm):
    scene = Scene(user)
    scene.write(scene.site / "torch/version.py", "__version__ = '2.11.0+cu130'\ncuda = '13.0'\n")
    scene.write(scene.site / "torch/__init__.py", "")
    found = user.provision("doctor", "-p", scene.prefix, *VIA, "--gpu-type", "v100", "--json", expect=1).json
    assert "driver-too-old" in [finding["code"] for finding in found["findings"]]
