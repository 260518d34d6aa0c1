"""Reserves a GPU from the moment that a run chooses it until the driver shows the run's process on it.

A claim is a name in Linux's abstract socket namespace. All users of a machine share that, it needs no file
and no permission, and the kernel frees the name when its holder ends, however it ends. Nothing listens on it.
"""

import errno
import os
import secrets
import socket
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from provision.core import files
from provision.gpus.devices import Gpu

# Runs started by a run compete with each other for its GPUs, not with it.
_HELD_VARIABLE = "PROVISION_GPU_CLAIM"
_SECONDS_FOR_A_TURN = 2.0


def claim(gpu: Gpu, variables: Mapping[str, str]) -> socket.socket | None:
    """None where another run was first. The name holds the GPU's processes, so once that run has arrived
    and its memory shows, the GPU can be claimed anew."""
    holder, *held = variables.get(_HELD_VARIABLE, "").split(",")
    pids = sorted(process.pid for process in gpu.processes or ())
    return _bound(files.digest(f"{holder if gpu.uuid in held else ''} {gpu.uuid} {pids}"))


def keep(claims: Iterable[socket.socket], gpus: Iterable[Gpu]) -> dict[str, str]:
    """Holds the claims until this process, or the program that it becomes, ends. Returns variables for it."""
    for held in claims:
        os.set_inheritable(held.detach(), True)
    return {_HELD_VARIABLE: ",".join([secrets.token_hex(4), *(gpu.uuid or "" for gpu in gpus)])}


@contextmanager
def turn_to_choose() -> Iterator[None]:
    """Without turns, two runs that each want both GPUs could get one each, and both give up."""
    deadline = time.monotonic() + _SECONDS_FOR_A_TURN
    # A run that was stopped in its turn must not block the machine.
    while not (turn := _bound("turn")) and time.monotonic() < deadline:
        time.sleep(0.01)
    try:
        yield
    finally:
        if turn:
            turn.close()


def _bound(name: str) -> socket.socket | None:
    held = socket.socket(socket.AF_UNIX)
    try:
        held.bind(f"\0provision-gpu-{name}")
    except OSError as error:
        held.close()
        if error.errno != errno.EADDRINUSE:
            raise
        return None
    return held
