"""Lists and picks GPUs from a script, before torch is imported.

>>> from provision.gpus import use_gpus
>>> use_gpus(2, min_free="20G")  # they are now cuda:0 and cuda:1
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from provision.catalog import library_facts
from provision.core import BadInput, Progress, ProvisionError
from provision.gpus.allocation import take
from provision.gpus.devices import Gpu, Process, read_machine
from provision.gpus.selection import GpuRequest, kernels_of
from provision.gpus.view import view_of
from provision.host.target import parse_size

__all__ = ["Gpu", "Process", "ProvisionError", "list_gpus", "use_gpus"]


def list_gpus() -> list[Gpu]:
    """The freest first. Empty on a machine with no driver; a driver that fails raises ProvisionError."""
    machine = read_machine()
    if machine.failure and not machine.failure.driver_absent:
        machine.require_driver()
    return list(view_of(machine, os.environ).gpus)


def use_gpus(
    count: int | None = None, *, ids: Sequence[int | str] = (), min_free: str = "", wait: bool = False
) -> list[Gpu]:
    """Makes the freest `count` GPUs (one by default), or those in `ids`, the only ones that this process
    sees. Returns them in the order of cuda:0, cuda:1, ..."""
    # Each of these can start CUDA on import, and CUDA reads CUDA_VISIBLE_DEVICES only once.
    if imported := [name for name in library_facts().start_cuda if name in sys.modules]:
        summary = f"{imported[0]} is already imported, so a choice of GPUs might have no effect."
        fix = f"Call use_gpus() above `import {imported[0]}`."
        raise BadInput(summary, code="framework-already-imported", fix=fix)
    request = GpuRequest(count, tuple(map(str, ids)), parse_size(min_free) if min_free else 0, wait)
    taken = take(request, kernels_of(Path(sys.prefix)), os.environ, Progress())
    os.environ.update(taken.variables)
    return list(taken.gpus)
