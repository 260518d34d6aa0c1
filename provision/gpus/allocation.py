"""Takes the GPUs that answer a wish, waiting for them if asked to."""

import socket
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from provision.core.errors import WorkFailed
from provision.core.progress import Progress
from provision.gpus import claims
from provision.gpus.devices import Gpu, Machine, read_machine
from provision.gpus.selection import GpuRequest, Kernels, candidates, count_of, needs_ptx, reasons, why_busy
from provision.gpus.view import ORDER_VARIABLE, PCI_ORDER, view_of
from provision.host.visibility import VARIABLE

_LONGEST_PAUSE = 5.0


@dataclass(frozen=True)
class Taken:
    # In the order of cuda:0, cuda:1, ...
    gpus: tuple[Gpu, ...]
    # What makes a process see just these.
    variables: dict[str, str]


def take(wish: GpuRequest, kernels: Kernels, variables: Mapping[str, str], progress: Progress) -> Taken:
    pause, waiting = 0.2, False
    while True:
        machine = read_machine()
        machine.require_driver()
        # The command gets nvidia-smi's order, so indices that are already set are read in it too.
        view = view_of(machine, {**variables, ORDER_VARIABLE: PCI_ORDER})
        held, busy = _claim(candidates(wish, kernels, machine, view), wish, variables)
        if held:
            break
        if not wish.wait:
            raise WorkFailed(
                f"{count_of(wish.needed)} asked for, and too few are free now.",
                reasons(busy),
                fix="Ask for less, or wait for them:",
                retry_with={"--wait": ""},
            )
        if not waiting:
            progress.step(f"Waiting for {count_of(wish.needed)}; Ctrl-C stops. {' '.join(reasons(busy))}")
        time.sleep(pause)
        pause, waiting = min(pause * 1.5, _LONGEST_PAUSE), True
    gpus = tuple(replace(gpu, visible_index=position) for position, gpu in enumerate(held))
    for note in (*view.mistakes, *_about_kernels(gpus, kernels)):
        progress.note(note)
    shown = {VARIABLE: _naming(gpus, machine), ORDER_VARIABLE: PCI_ORDER}
    return Taken(gpus, shown | claims.keep(held.values(), gpus))


def _claim(
    ranked: list[Gpu], wish: GpuRequest, variables: Mapping[str, str]
) -> tuple[dict[Gpu, socket.socket], dict[Gpu, str]]:
    """All that are needed or none, and why each that was passed over is busy."""
    held, busy = {}, {}
    with claims.turn_to_choose():
        for gpu in ranked:
            if reason := why_busy(gpu, wish):
                busy[gpu] = reason
            elif claim := claims.claim(gpu, variables):
                held[gpu] = claim
            else:
                busy[gpu] = "another run has taken it, and shows no work on it yet"
            if len(held) == wish.needed:
                return held, busy
        for claim in held.values():
            claim.close()
    return {}, busy


def _naming(gpus: tuple[Gpu, ...], machine: Machine) -> str:
    """Indices where they are sure, since many tools cannot read UUIDs in that variable."""
    sure = not any(gpu.mig or gpu.problem for gpu in machine.gpus)
    return ",".join(str(gpu.index if sure else gpu.uuid) for gpu in gpus)


def _about_kernels(gpus: tuple[Gpu, ...], kernels: Kernels) -> Iterator[str]:
    if not kernels.archs:
        yield "The architectures of this environment's build are unknown. `provision check` tries the GPUs."
    for gpu in gpus:
        if needs_ptx(gpu, kernels):
            yield f"The build has no kernels for GPU {gpu.label}, so the driver compiles them on first use."
