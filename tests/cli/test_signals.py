"""A signal, delivered at each kind of place where Python would lose or disguise its exception."""

import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from provision.core import processes

PROGRAM = """
import atexit, os, signal, subprocess, time, weakref
from provision.cli.signals import exit_cleanly_on_signals
from provision.core import processes

def send(*_):
    os.kill(os.getpid(), {number})
    for _ in range(1000):
        pass

def fork():
    processes.run(["true"])

class Finalized:
    __del__ = send

class Plain:
    pass

with exit_cleanly_on_signals():
    try:
        {work}
    finally:
        print("cleaned up", flush=True)
"""
PLACES = {
    "plain code": "send()",
    "a finalizer": "Finalized()",
    "a weak reference's callback": "kept = weakref.ref(Plain(), send)",
    "before a fork": "os.register_at_fork(before=send); fork()",
    "after a fork": "os.register_at_fork(after_in_parent=send); fork()",
    "a forked child too": "subprocess.run('true', preexec_fn=lambda: os.killpg(0, {number}))",
    "a wrapper of errors": "type('Owner', (), dict(field=type('Field', (), dict(__set_name__=send))()))",
}


def run(work, number, disposition=signal.SIG_DFL):
    program = PROGRAM.format(number=int(number), work=work.format(number=int(number)))
    done = subprocess.run(
        [sys.executable, "-c", program],
        capture_output=True,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(number, disposition),
    )
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("place", PLACES)
def test_the_work_stops_and_cleans_up(place, number):
    assert run(f"{PLACES[place]}; time.sleep(30)", number) == (128 + number, "cleaned up\n", "")


def test_a_signal_during_the_exit_prints_nothing():
    assert run("atexit.register(send)", signal.SIGINT) == (-signal.SIGINT, "cleaned up\n", "")


def test_nohup_is_respected():
    assert run("send()", signal.SIGHUP, signal.SIG_IGN) == (0, "cleaned up\n", "")


def test_other_errors_in_finalizers_are_still_shown():
    code, _, errors = run("kept = weakref.ref(Plain(), lambda _: 1 / 0)", signal.SIGINT)
    assert code == 0
    assert "ZeroDivisionError" in errors


@pytest.mark.parametrize(
    ("number", "printed"), [(signal.SIGHUP, "waited\n"), (signal.SIGTERM, "waited\n"), (signal.SIGINT, "")]
)
def test_only_a_second_ctrl_c_interrupts_the_cleanup(number, printed):
    work = "try: send()\n        finally: send(); print('waited')"
    assert run(work, number) == (128 + number, f"{printed}cleaned up\n", "")


def test_a_build_tool_is_told_to_stop_before_it_is_killed(tmp_path):
    """As ninja must be, since its compilers are in process groups of their own."""
    tool = "trap 'echo > stopped; exit' TERM; echo started; while :; do sleep 1 & wait; done"
    command, on_exit = ["sh", "-c", 'sh -c "$0"; true', tool], processes.OnExit.KILL_GROUP
    with suppress(KeyboardInterrupt), processes.started(command, cwd=tmp_path, on_exit=on_exit) as child:
        child.stdout.readline()
        raise KeyboardInterrupt
    assert (tmp_path / "stopped").exists()
