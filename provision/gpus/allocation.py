"""Takes the GPUs that satisfy a request, waiting for them if asked to."""

import socket
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

from provision.core import Progress, Remedy, WorkFailed, next_step, retry_with
from provision.gpus import claims
from provision.gpus.devices import Gpu, GpuSnapshot, read_machine
from provision.gpus.selection import GpuRequest, Kernels, candidates, count_of, needs_ptx, reasons, why_busy
from provision.gpus.view import ORDER_VARIABLE, PCI_ORDER, view_of
from provision.host.visibility import VARIABLE

_LONGEST_PAUSE = 5.0


@dataclass(frozen=True)
class Allocation:
    # In the order of cuda:0, cuda:1, ...
    gpus: tuple[Gpu, ...]
    # The variables that make a process see only these GPUs.
    variables: dict[str, str]


def take(
    request: GpuRequest, kernels: Kernels, variables: Mapping[str, str], progress: Progress
) -> Allocation:
    pause, waiting = 0.2, False
    while True:
        machine = read_machine()
        machine.require_driver()
        # The command gets nvidia-smi's order, so indices that are already set are read in it too.
        view = view_of(machine, {**variables, ORDER_VARIABLE: PCI_ORDER})
        held, busy = _claim(candidates(request, kernels, machine, view), request, variables)
        if held:
            break
        if not request.wait:
            summary = f"Requested {count_of(request.needed)}, but too few are free now."
            fix = Remedy("Ask for less, or wait for them:", retry_with(wait=True))
            raise WorkFailed(summary, reasons(busy), code="gpus-busy", fix=fix)
        if not waiting:
            progress.step(f"Waiting for {count_of(request.needed)}; Ctrl-C stops. {' '.join(reasons(busy))}")
        time.sleep(pause)
        pause, waiting = min(pause * 1.5, _LONGEST_PAUSE), True
    gpus = tuple(replace(gpu, visible_index=position) for position, gpu in enumerate(held))
    for note in view.mistakes:
        progress.note(note)
    if not kernels.archs:
        progress.note("The architectures of this build are unknown. To test the GPUs:", next_step("check"))
    for gpu in gpus:
        if needs_ptx(gpu, kernels):
            progress.note(
                f"The build has no kernels for GPU {gpu.label}; the driver compiles them on first use."
            )
    shown = {VARIABLE: _device_list(gpus, machine), ORDER_VARIABLE: PCI_ORDER}
    return Allocation(gpus, shown | claims.keep(held.values(), gpus))


def _claim(
    ranked: list[Gpu], request: GpuRequest, variables: Mapping[str, str]
) -> tuple[dict[Gpu, socket.socket], dict[Gpu, str]]:
    """Claims all the GPUs that are needed, or none. Also returns why each skipped GPU is busy."""
    held, busy = {}, {}
    with claims.turn_to_choose():
        for gpu in ranked:
            if reason := why_busy(gpu, request):
                busy[gpu] = reason
            elif claim := claims.claim(gpu, variables):
                held[gpu] = claim
            else:
                busy[gpu] = "another run has taken it, and shows no work on it yet"
            if len(held) == request.needed:
                return held, busy
        for claim in held.values():
            claim.close()
    return {}, busy


def _device_list(gpus: tuple[Gpu, ...], machine: GpuSnapshot) -> str:
    """Uses indices where they are reliable, since many tools cannot read UUIDs in that variable."""
    reliable = not any(gpu.mig or gpu.problem for gpu in machine.gpus)
    return ",".join(str(gpu.index if reliable else gpu.uuid) for gpu in gpus)
