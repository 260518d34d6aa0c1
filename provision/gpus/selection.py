"""Which GPUs answer a wish, best first, and why the others do not."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from provision.core.errors import BadInput
from provision.core.versions import Version
from provision.environment.state import read_state
from provision.gpus.devices import Gpu, Machine
from provision.gpus.view import View, is_instance_named
from provision.smoke.standalone.archs import cubin_for, ptx_for

_MIB_PER_UNIT = {"M": 1, "G": 2**10, "T": 2**20}


@dataclass(frozen=True)
class GpuRequest:
    count: int | None = None
    # Physical indices, or the starts of UUIDs.
    ids: tuple[str, ...] = ()
    min_free_mib: int = 0
    wait: bool = False

    def __post_init__(self) -> None:
        if self.ids and self.count is not None:
            raise BadInput("The GPUs are both counted and named.", fix="Give --gpus or --gpu-ids, not both.")
        if self.count is not None and self.count < 1:
            raise BadInput(f"{self.count} is not a number of GPUs.", fix="Ask for 1 or more.")

    @property
    def needed(self) -> int:
        return len(self.ids) or self.count or 1


@dataclass(frozen=True)
class Kernels:
    """What an environment's build was compiled for. No archs is unknown."""

    archs: tuple[str, ...] = ()
    cuda: Version | None = None


def kernels_of(prefix: Path) -> Kernels:
    state = read_state(prefix)
    if state and state.cuda == "cpu":
        raise BadInput(
            f"{prefix} holds a CPU build, which runs on no GPU.",
            fix="For a CUDA build: provision create --cuda auto",
        )
    return Kernels(tuple(state.archs), Version.parse(state.cuda)) if state and state.cuda else Kernels()


def parse_size(text: str) -> int:
    """In MiB. G is GiB, as GPUs and schedulers count."""
    size = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([MGT])(?:I?B)?", text.strip().upper())
    if not size:
        raise BadInput(f"'{text}' is not an amount of memory.", fix="Give it with a unit: 20G or 500M.")
    return math.ceil(float(size[1]) * _MIB_PER_UNIT[size[2]])


def gib(mib: int) -> str:
    return f"{mib / 1024:.1f} GiB"


def candidates(wish: GpuRequest, kernels: Kernels, machine: Machine, view: View) -> list[Gpu]:
    """Those that could serve once others leave them. Too few is an error that no waiting mends."""
    pool = _by_ids(wish.ids, machine, view) if wish.ids else list(view.gpus)
    unfit = {
        gpu: reason for gpu in pool if (reason := view.barred.get(gpu) or _unfit(gpu, wish, kernels, machine))
    }
    fitting = [gpu for gpu in pool if gpu not in unfit]
    if len(fitting) < wish.needed:
        raise BadInput(
            f"{count_of(wish.needed)} asked for, and {len(fitting) or 'none'} can serve here.",
            [*reasons(unfit), *view.mistakes] or [f"The driver shows {count_of(len(pool))}."],
            fix=_way_out(fitting, [gpu for gpu in unfit if gpu not in view.barred], kernels, machine),
        )
    # Compiling PTX takes minutes, so those GPUs come last.
    return fitting if wish.ids else sorted(fitting, key=lambda gpu: needs_ptx(gpu, kernels))


def why_busy(gpu: Gpu, wish: GpuRequest) -> str:
    if gpu.compute_mode == "exclusive" and gpu.processes:
        return f"it takes one process at a time, and process {gpu.processes[0].pid} has it"
    if (gpu.free_mib or 0) < wish.min_free_mib:
        return f"{gib(gpu.free_mib or 0)} is free, less than {gib(wish.min_free_mib)}"
    return ""


def needs_ptx(gpu: Gpu, kernels: Kernels) -> bool:
    return bool(kernels.archs and gpu.capability and not cubin_for(kernels.archs, _numbers(gpu.capability)))


def count_of(number: int) -> str:
    return f"{number} GPU{'s' * (number != 1)}"


def reasons(by_gpu: dict[Gpu, str]) -> list[str]:
    ordered = sorted(by_gpu, key=lambda gpu: gpu.index)
    return [f"GPU {gpu.label}: {by_gpu[gpu].removesuffix('.')}." for gpu in ordered]


def _by_ids(ids: tuple[str, ...], machine: Machine, view: View) -> list[Gpu]:
    found: list[Gpu] = []
    for entry in map(str.strip, ids):
        matching = [
            gpu
            for gpu in view.gpus
            if entry == str(gpu.index)
            or (entry.startswith("GPU-") and machine.uuids[gpu.index].startswith(entry))
            or (entry.startswith("MIG-") and is_instance_named(gpu, entry, machine))
        ]
        if len(matching) != 1 or matching[0] in found:
            fault = "is given twice" if len(matching) == 1 else f"names {len(matching) or 'no'} GPUs"
            raise BadInput(
                f"'{entry}' {fault}.",
                reasons({gpu: gpu.uuid or "no UUID" for gpu in view.gpus}),
                fix="Name each GPU once, by its physical number or the start of its UUID: --gpu-ids 1,3",
            )
        found += matching
    return found


def _unfit(gpu: Gpu, wish: GpuRequest, kernels: Kernels, machine: Machine) -> str:
    if gpu.problem:
        return "it does not work"
    if gpu.compute_mode == "prohibited":
        return "the administrator has closed it to computing"
    if gpu.mig and wish.needed > 1:
        return "a MIG instance cannot work together with another GPU"
    if wish.min_free_mib > (gpu.total_mib or 0):
        return f"it has {gib(gpu.total_mib)} in all" if gpu.total_mib else "it does not tell its memory"
    return _why_no_kernels(gpu, kernels, machine)


def _why_no_kernels(gpu: Gpu, kernels: Kernels, machine: Machine) -> str:
    if not (kernels.cuda and machine.cuda and gpu.capability):
        return ""
    if machine.cuda.major < kernels.cuda.major:
        return f"the build needs CUDA {kernels.cuda}, and driver {machine.driver} runs up to {machine.cuda}"
    compiles = ptx_for(kernels.archs, _numbers(gpu.capability)) and machine.cuda >= kernels.cuda
    if needs_ptx(gpu, kernels) and not compiles:
        return f"its capability is {gpu.capability}, and the build has kernels for {' '.join(kernels.archs)}"
    return ""


def _way_out(fitting: list[Gpu], unfit: list[Gpu], kernels: Kernels, machine: Machine) -> str:
    if unserved := [gpu for gpu in unfit if _why_no_kernels(gpu, kernels, machine)]:
        wanted = (gpu.capability for gpu in (*fitting, *unserved) if gpu.capability)
        flags = " ".join(dict.fromkeys(f"--gpu {capability}" for capability in wanted))
        command = f"provision create --cuda auto --driver {machine.driver} {flags}"
        return f"Make a build that runs there{', or use fewer GPUs' * bool(fitting)}:\n{command}"
    return "Ask for less, or for other GPUs. This shows what there is:\nprovision gpus"


def _numbers(capability: str) -> tuple[int, int]:
    version = Version.parse(capability)
    return version.major, version.minor
