"""A crash or a hang in the checked Python is one named failure. tests/real runs the checks on real stacks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from provision.smoke.standalone import results
from tests.support.background import started, wait_until

CHECKS = """
import os, signal, time
from .results import Result

def trouble():
    print("last words", flush=True)
    {trouble}

def checks(expected):
    yield "before", lambda: Result("pass", "")
    yield "trouble", trouble
    yield "after", lambda: Result("pass", "")
"""


@pytest.fixture
def run_checks(user, tmp_path):
    """The real script, copied away from provision, with checks of the test's own for a framework of its
    own."""

    def run(trouble, *options):
        script = shutil.copytree(results.SCRIPT, tmp_path / "standalone")
        (script / "trial_checks.py").write_text(CHECKS.format(trouble=trouble))
        (user.folder / "trial.py").write_text("__version__ = '1'")
        ran = user.run(sys.executable, "-S", script, "--json", *options, PYTHONPATH=str(user.folder))
        assert ran.code == (ran.json["verdict"] == "failed")
        return ran.json

    return run


@pytest.mark.parametrize(
    ("trouble", "detail"),
    [
        ("os.kill(os.getpid(), signal.SIGSEGV)", "crashed with SIGSEGV: last words"),
        ("os._exit(0)", "Python exited with code 0: last words"),
        ("raise OSError('no')", "OSError: no"),
        ("time.sleep(600)", "gave no answer in 3 s: last words"),
    ],
)
def test_the_checks_before_and_after_still_count(run_checks, trouble, detail):
    report = run_checks(trouble, "--timeout", "3" if "sleep" in trouble else "60")
    assert [(check["name"], check["status"]) for check in report["checks"]] == [
        *(("import", "pass"), ("before", "pass"), ("trouble", "fail"), ("after", "pass"))
    ]
    assert (report["verdict"], report["checks"][2]["detail"]) == ("failed", detail)


@pytest.mark.parametrize(("on_gpu", "verdict"), [(False, "cpu-only"), (True, "verified")])
def test_only_work_on_a_gpu_verifies(run_checks, on_gpu, verdict):
    assert run_checks(f"return Result('pass', '', on_gpu={on_gpu})")["verdict"] == verdict


def test_any_interpreter_can_be_checked_and_one_without_torch_fails_by_name(user):
    report = user.provision("check", "--python", sys.executable, "--json", expect=1).json
    assert [(check["name"], check["detail"]) for check in report["checks"]] == [
        ("import", "ModuleNotFoundError: No module named 'torch'")
    ]
    assert user.provision("check", "--python", os.devnull, expect=2).error_code == "command-not-runnable"


# It hangs in C with the GIL held, as a stuck collective can.
HANGING = """
import ctypes, os
open(os.path.join(os.environ["PIDS"], str(os.getpid())), "w").close()
ctypes.PyDLL(None).sleep(100)
"""
WITH_RANKS = """
import os, pathlib, time
from .children import run_ranks

def checks(expected):
    open(os.path.join(os.environ["PIDS"], str(os.getpid())), "w").close()
    ranks = {rank: ("gloo", rank, 2, rank, "store", 0) for rank in range(2)}
    yield "all-reduce", lambda: run_ranks(ranks, pathlib.Path.cwd(), lambda: time.sleep(0.05))
"""


def is_running(pid):
    try:
        return Path("/proc", pid, "stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def assert_children_die_with(process, pids, count):
    wait_until(lambda: len(os.listdir(pids)) == count, "the children to start")
    process.kill()
    wait_until(lambda: not any(map(is_running, os.listdir(pids))), "the children to end", 10)


def test_the_worker_dies_when_provision_is_killed(user, tmp_path):
    (user.folder / "torch.py").write_text(HANGING)
    (pids := tmp_path / "pids").mkdir()
    variables = {"PYTHONPATH": str(user.folder), "PIDS": str(pids)}
    with started(user, "check", "--python", sys.executable, **variables) as process:
        assert_children_die_with(process, pids, 1)


def test_the_ranks_die_when_the_script_is_killed(user, tmp_path):
    script = shutil.copytree(results.SCRIPT, tmp_path / "standalone")
    (script / "trial_checks.py").write_text(WITH_RANKS)
    (script / "torch_distributed.py").write_text(HANGING)
    (user.folder / "trial.py").write_text("__version__ = '1'")
    (pids := tmp_path / "pids").mkdir()
    variables = user.variables | {"PYTHONPATH": str(user.folder), "PIDS": str(pids)}
    with subprocess.Popen([sys.executable, "-S", script], cwd=user.folder, env=variables) as process:
        assert_children_die_with(process, pids, 3)
