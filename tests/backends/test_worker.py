"""rattler runs in a child process, so that the caller's process is left alone."""

import os
import platform
import signal
import sys

import pytest

from provision.backends.conda_solver import CondaSolver, matches
from provision.backends.failures import Unsolvable
from provision.backends.rattler_client import RattlerWorker
from provision.core import Version
from provision.core.errors import WorkFailed
from provision.lockfile.model import Conditions, Package
from tests.support.world import SUBDIR

IN_A_NOTEBOOK = f"""
import asyncio, os, sys
from provision.backends.conda_solver import CondaSolver
from provision.lockfile.model import Conditions
from provision.backends.failures import Unsolvable
from provision.core.versions import Version

async def cell():
    conditions = Conditions("{SUBDIR}", Version.parse("2.28"), None)
    with CondaSolver() as solver:
        try:
            solver.solve(["conda-forge"], ["no-such-thing"], [], conditions)
        except Unsolvable:
            # A whole environment is held: rattler does not look up the dependencies of a held package.
            installed = solver.solve(["conda-forge"], ["pip"], [], conditions)
            chosen = solver.solve(["lab"], ["tool"], [], conditions, held=installed)
    assert not os.path.exists(f"/proc/{{solver.pid}}")
    print(*sorted(f"{{one.name}}={{one.version}}" for one in chosen))

before = dict(os.environ)
asyncio.run(cell())
assert before == os.environ and "rattler" not in sys.modules
sys.exit(7)
"""


def test_solves_work_inside_an_event_loop_share_one_index_and_keep_our_exit_code(user, world):
    world.conda("tool", "1.0", channel="lab", depends=["pip", "python"])
    world.conda("python", "3.99", channel="lab")
    (user.home / ".condarc").write_text("proxy_servers:\n  https: http://127.0.0.1:9\n")
    ran = user.run(sys.executable, "-c", IN_A_NOTEBOOK)
    assert (ran.code, ran.out) == (7, f"pip=25.0 python={platform.python_version()} tool=1.0\n"), ran.err
    assert world.requests.count(f"/conda/conda-forge/{SUBDIR}/repodata.json") == 1


def test_a_worker_that_was_killed_is_an_error():
    with RattlerWorker() as worker:
        os.kill(worker.pid, signal.SIGKILL)
        with pytest.raises(WorkFailed) as failure:
            worker.ask("channel_host")
    assert failure.value.code == "solver-failed"


def test_a_spec_is_matched_against_a_locked_package():
    package = Package("tool", "1.2", "conda", "https://example.org/lab/noarch/tool-1.2-h1_0.conda", "")
    assert (matches("tool >=1 h1*", package), matches("tool >=2", package)) == (True, False)


def test_a_question_that_was_answered_needs_no_worker(world, monkeypatch):
    for name, value in world.variables.items():
        monkeypatch.setenv(name, value)
    answers, conditions = {}, Conditions(SUBDIR, Version.parse("2.28"), None)
    with CondaSolver(answers=answers) as solver:
        first = solver.solve(["conda-forge"], ["pip"], [], conditions)
        with pytest.raises(Unsolvable):
            solver.solve(["conda-forge"], ["pip"], ["pip <0"], conditions)
    never_started = CondaSolver(answers=answers)
    assert never_started.solve(["conda-forge"], ["pip"], [], conditions) == first
    with pytest.raises(Unsolvable):
        never_started.solve(["conda-forge"], ["pip"], ["pip <0"], conditions)
