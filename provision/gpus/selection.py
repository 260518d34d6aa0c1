"""Which GPUs satisfy a request, best first, and why the others do not."""

from dataclasses import dataclass
from pathlib import Path

from provision.core import BadInput, Remedy, Version, conflicting_options, invalid_value, next_step
from provision.environment.state import read_state
from provision.gpus.devices import Gpu, GpuSnapshot
from provision.gpus.view import View, is_instance_named
from provision.smoke.standalone.archs import DriverSupport, FitKind, gpu_fit


@dataclass(frozen=True)
class GpuRequest:
    count: int | None = None
    # Physical indices, or the starts of UUIDs.
    ids: tuple[str, ...] = ()
    min_free_mib: int = 0
    wait: bool = False

    def __post_init__(self) -> None:
        if self.ids and self.count is not None:
            summary = "--gpus cannot be combined with --gpu-ids."
            raise conflicting_options(summary)
        if self.count is not None and self.count < 1:
            raise invalid_value(f"{self.count} is not a number of GPUs.", "Ask for 1 or more.")

    @property
    def needed(self) -> int:
        return len(self.ids) or self.count or 1


@dataclass(frozen=True)
class Kernels:
    """What an environment's build was compiled for. Empty if that is not known."""

    archs: tuple[str, ...] = ()
    cuda: Version | None = None


def kernels_of(prefix: Path) -> Kernels:
    state = read_state(prefix)
    if state and state.cuda == "cpu":
        fix = Remedy("For a CUDA build:", next_step("create", cuda="auto"))
        raise BadInput(f"{prefix} holds a CPU build, which cannot use a GPU.", code="cpu-build", fix=fix)
    return Kernels(tuple(state.archs), Version.parse(state.cuda)) if state and state.cuda else Kernels()


def gib(mib: int) -> str:
    return f"{mib / 1024:.1f} GiB"


def candidates(request: GpuRequest, kernels: Kernels, machine: GpuSnapshot, view: View) -> list[Gpu]:
    """The GPUs that are suitable once they are free. If there are too few, waiting cannot help."""
    pool = _by_ids(request.ids, machine, view) if request.ids else list(view.gpus)
    unfit = {
        gpu: reason
        for gpu in pool
        if (reason := view.excluded.get(gpu) or _unfit(gpu, request, kernels, machine))
    }
    fitting = [gpu for gpu in pool if gpu not in unfit]
    if len(fitting) < request.needed:
        summary = f"Not enough usable GPUs: requested {request.needed}, found {len(fitting)}."
        evidence = [*reasons(unfit), *view.mistakes] or [f"The driver shows {count_of(len(pool))}."]
        fix = _remedy(fitting, [gpu for gpu in unfit if gpu not in view.excluded], kernels, machine)
        raise BadInput(summary, evidence, code="too-few-gpus", fix=fix)
    # Compiling PTX takes minutes, so those GPUs come last.
    return fitting if request.ids else sorted(fitting, key=lambda gpu: needs_ptx(gpu, kernels))


def why_busy(gpu: Gpu, request: GpuRequest) -> str:
    if gpu.compute_mode == "exclusive" and gpu.processes:
        return f"it takes one process at a time, and process {gpu.processes[0].pid} has it"
    if (gpu.free_mib or 0) < request.min_free_mib:
        return f"{gib(gpu.free_mib or 0)} is free, less than {gib(request.min_free_mib)}"
    return ""


def needs_ptx(gpu: Gpu, kernels: Kernels) -> bool:
    return _fit(gpu, kernels, DriverSupport.FULL) is FitKind.PTX


def count_of(number: int) -> str:
    return "1 GPU" if number == 1 else f"{number} GPUs"


def reasons(by_gpu: dict[Gpu, str]) -> list[str]:
    ordered = sorted(by_gpu, key=lambda gpu: gpu.index)
    return [f"GPU {gpu.label}: {by_gpu[gpu].removesuffix('.')}." for gpu in ordered]


def _by_ids(ids: tuple[str, ...], machine: GpuSnapshot, view: View) -> list[Gpu]:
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
            problem = "is given twice" if len(matching) == 1 else f"names {len(matching) or 'no'} GPUs"
            evidence = reasons({gpu: gpu.uuid or "no UUID" for gpu in view.gpus})
            fix = "Name each GPU once, by its physical number or the start of its UUID: --gpu-ids 1,3"
            raise BadInput(f"'{entry}' {problem}.", evidence, code="invalid-value", fix=fix)
        found += matching
    return found


def _unfit(gpu: Gpu, request: GpuRequest, kernels: Kernels, machine: GpuSnapshot) -> str:
    if gpu.problem:
        return "it does not work"
    if gpu.compute_mode == "prohibited":
        return "the administrator has disabled computing on it"
    if gpu.mig and request.needed > 1:
        return "a MIG instance cannot work together with another GPU"
    if request.min_free_mib > (gpu.total_mib or 0):
        return f"it has {gib(gpu.total_mib)} in total" if gpu.total_mib else "it does not report its memory"
    return _why_no_kernels(gpu, kernels, machine)


def _why_no_kernels(gpu: Gpu, kernels: Kernels, machine: GpuSnapshot) -> str:
    if not (kernels.cuda and machine.cuda and gpu.capability):
        return ""
    support = DriverSupport.between(machine.cuda.parts, kernels.cuda.parts)
    if support is DriverSupport.NONE:
        return f"the build needs CUDA {kernels.cuda}, and driver {machine.driver} runs up to {machine.cuda}"
    if _fit(gpu, kernels, support) in (FitKind.NO_KERNELS, FitKind.PTX_TOO_NEW):
        return f"its capability is {gpu.capability}, and the build has kernels for {' '.join(kernels.archs)}"
    return ""


def _fit(gpu: Gpu, kernels: Kernels, support: DriverSupport) -> FitKind:
    if not gpu.capability:
        return FitKind.UNKNOWN
    capability = Version.parse(gpu.capability)
    return gpu_fit(kernels.archs, (capability.major, capability.minor), support).kind


def _remedy(fitting: list[Gpu], unfit: list[Gpu], kernels: Kernels, machine: GpuSnapshot) -> Remedy:
    if unsupported := [gpu for gpu in unfit if _why_no_kernels(gpu, kernels, machine)]:
        wanted = list(dict.fromkeys(gpu.capability for gpu in (*fitting, *unsupported) if gpu.capability))
        advice = (
            "Use fewer GPUs, or make a build for all of them:" if fitting else "Make a build for these GPUs:"
        )
        return Remedy(advice, next_step("create", cuda="auto", driver=str(machine.driver), gpu=wanted))
    return Remedy("Ask for less, or for other GPUs. To list them:", next_step("gpus"))
