"""`provision run` with GPUs to pick, through the real pynvml."""

import os
import pty
import re
import signal
import subprocess
import sys

import pytest

from tests.support.background import read_until, started
from tests.support.nvml import busy_machine
from tests.support.prefixes import bare_prefix

FOUR = [f"RTX 3090:8.6:24576:{used}" for used in (0, 4096, 1024, 12288)]
TELL = ("--", "sh", "-c", 'echo "$CUDA_VISIBLE_DEVICES"')
TELL_AND_STAY = ("--", "sh", "-c", 'echo "$CUDA_VISIBLE_DEVICES"; exec cat')


@pytest.fixture
def run(user):
    return "run", "-p", bare_prefix(user)


def test_it_takes_the_freer_of_those_that_are_visible(user, gpu_machine, run):
    ran = user.provision(
        *run, "--gpus", "1", *TELL, CUDA_VISIBLE_DEVICES="3,1", **busy_machine(gpu_machine, *FOUR)
    )
    assert (ran.out, ran.err) == ("1\n", "physical GPU 1 is cuda:0 (RTX 3090, 20.0 GiB free)\n")


def test_named_gpus_debugging_input_and_the_exit_code(user, gpu_machine, run):
    script = "echo $CUDA_VISIBLE_DEVICES $CUDA_DEVICE_ORDER $CUDA_LAUNCH_BLOCKING $NCCL_DEBUG $(cat); exit 42"
    flags = "--gpu-ids", "3,0", "--debug-cuda"
    node = busy_machine(gpu_machine, *FOUR)
    ran = user.provision(*run, *flags, "--", "sh", "-c", script, stdin="typed", expect=42, **node)
    assert ran.out == "3,0 PCI_BUS_ID 1 INFO typed\n"


def test_a_gpu_without_kernels_is_refused_with_the_command_that_serves_it(user, gpu_machine, run):
    node = busy_machine(gpu_machine, "H100:9.0:81920:0", FOUR[0])
    refused = user.provision(*run, "--gpus", "2", *TELL, expect=2, **node)
    told = refused.err
    assert refused.error_code == "too-few-gpus"
    assert "GPU 0: its capability is 9.0" in told
    assert re.search(r"provision create .*--cuda auto --driver 535.104.05 --gpu 8.6 --gpu 9.0\b", told)


def test_someone_elses_environment_on_a_mig_machine(user, gpu_machine):
    (user.root / "theirs" / "bin").mkdir(parents=True)
    node = busy_machine(gpu_machine, "A100:8.0:40960:0|mig=5120,0|mig=10240,0")
    ran = user.provision("run", "-p", user.root / "theirs", "--gpus", "1", *TELL, **node)
    assert ran.out.startswith("MIG-00010000-")
    assert "build are unknown" in ran.err


def test_runs_started_together_take_different_gpus_and_the_next_waits(user, gpu_machine, run):
    node = busy_machine(gpu_machine, FOUR[0], FOUR[0])
    one = (*run, "--gpus", "1")
    with started(user, *one, *TELL_AND_STAY, **node) as a, started(user, *one, *TELL_AND_STAY, **node) as b:
        taken = [process.stdout.readline() for process in (a, b)]
        assert sorted(taken) == ["0\n", "1\n"]
        assert "--wait" in user.provision(*one, *TELL, expect=3, **node).err
        with started(user, *one, "--wait", *TELL, **node) as waiting:
            read_until(waiting.stderr, "another run has taken it")
            b.send_signal(signal.SIGTERM)
            assert b.wait() == -signal.SIGTERM
            assert waiting.stdout.readline() == taken[1]


def test_a_gpu_is_shared_once_its_first_run_shows_and_memory_is_free(user, gpu_machine, run):
    state = user.root / "gpus"
    node = busy_machine(gpu_machine, FOUR[0]) | {"FAKE_GPUS_FILE": str(state)}
    with started(user, *run, "--gpus", "1", *TELL_AND_STAY, **node) as first:
        assert first.stdout.readline() == "0\n"
        state.write_text(f"{FOUR[3]}|pid={first.pid},12288")
        with started(user, *run, "--min-free", "20G", "--wait", *TELL, **node) as second:
            read_until(second.stderr, "12.0 GiB is free, less than 20.0 GiB")
            (user.root / "next").write_text(f"{FOUR[2]}|pid={first.pid},1024")
            (user.root / "next").replace(state)
            assert second.stdout.readline() == "0\n"


def test_the_command_has_the_terminal(user, gpu_machine, run):
    ours, theirs = pty.openpty()
    done = subprocess.run(
        [sys.executable, "-m", "provision", *run, "--gpus", "1", "--", "sh", "-c", "test -t 0 && test -t 1"],
        stdin=theirs,
        stdout=theirs,
        env=user.variables | busy_machine(gpu_machine, *FOUR),
    )
    for descriptor in (ours, theirs):
        os.close(descriptor)
    assert done.returncode == 0
