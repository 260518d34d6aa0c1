"""A machine's GPUs as a process with given variables sees them, and which of them it may use."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from provision.gpus.devices import Gpu, GpuSnapshot
from provision.host.schedulers import SCHEDULERS
from provision.host.visibility import VARIABLE, parse_visibility

ORDER_VARIABLE, PCI_ORDER = "CUDA_DEVICE_ORDER", "PCI_BUS_ID"
_FIRST_DRIVER_WITH_SEVERAL_INSTANCES = 570
# What HTCondor and older Slurm put there for a job that has no GPU.
_NO_GPU_IN_JOB = ("10000", "NoDevFiles")


@dataclass(frozen=True)
class View:
    # The freest first.
    gpus: tuple[Gpu, ...]
    # Why this process may not use a GPU.
    excluded: Mapping[Gpu, str]
    # GPUs that have failed, and variables that do not do what they seem to.
    mistakes: tuple[str, ...]
    # Why the cuda:N numbers may be wrong.
    doubts: tuple[str, ...]


def view_of(machine: GpuSnapshot, variables: Mapping[str, str]) -> View:
    value = variables.get(VARIABLE)
    named, problem = _named(machine, value)
    numbered = _numbered(named, machine)
    assigned, scheduler = _assigned(machine, variables)
    gpus, excluded = [], {}
    for gpu in sorted(machine.gpus, key=_freest_first):
        gpus.append(replace(gpu, visible_index=numbered.index(gpu) if gpu in numbered else None))
        if gpu not in named:
            excluded[gpus[-1]] = f"{VARIABLE}={value!r} hides it"
        elif gpu not in assigned:
            excluded[gpus[-1]] = f"{scheduler} did not give it to this job"
    warnings = [f"GPU {gpu.label}: {gpu.problem}" for gpu in machine.gpus if gpu.problem]
    if problem and machine.gpus:
        warnings.append(_visibility_warning(value or "", problem, machine))
    if others := [gpu.label for gpu in named if gpu not in assigned]:
        warnings.append(
            f"{scheduler} did not give this job GPU {', '.join(others)}. Ask it for GPUs, and leave "
            f"{VARIABLE} as it sets it. At a site that does not schedule GPUs, set that variable yourself."
        )
    return View(tuple(gpus), excluded, tuple(warnings), tuple(_doubts(machine, named, variables)))


def _freest_first(gpu: Gpu) -> tuple[int, int, int]:
    return 1 if gpu.free_mib is None else -gpu.free_mib, gpu.load_percent or 0, gpu.index


def _named(machine: GpuSnapshot, value: str | None) -> tuple[list[Gpu], str]:
    """The GPUs that the value makes visible, in order, and why any of its entries are ignored."""
    parsed = parse_visibility(value, machine.uuids)
    named: list[Gpu] = []
    for device in parsed.devices or ():
        if isinstance(device, int):
            named += [gpu for gpu in machine.gpus if gpu.index == device]
            continue
        matching = [gpu for gpu in machine.gpus if is_instance_named(gpu, device, machine)]
        if len(matching) != 1:
            return named, f"'{device}' names no MIG instance, so it and all after it are ignored"
        if matching[0] in named:
            return [], f"GPU {matching[0].label} is listed twice, which hides every GPU"
        named += matching
    return named, parsed.problem


def is_instance_named(gpu: Gpu, entry: str, machine: GpuSnapshot) -> bool:
    if older_form := re.fullmatch(r"MIG-(GPU-[^/]*)/(\d+/\d+)", entry):
        return gpu.mig == older_form[2] and machine.uuids[gpu.index].startswith(older_form[1])
    return bool(gpu.mig and gpu.uuid and gpu.uuid.startswith(entry))


def _numbered(named: list[Gpu], machine: GpuSnapshot) -> list[Gpu]:
    """CUDA numbers one compute instance of each GPU instance; under older drivers, only one in total."""
    working = [gpu for gpu in named if not gpu.problem]
    instances = [gpu for gpu in working if gpu.mig]
    if instances and machine.driver and machine.driver.major < _FIRST_DRIVER_WITH_SEVERAL_INSTANCES:
        return instances[:1]
    firsts: dict[tuple[int, str], Gpu] = {}
    for gpu in working:
        firsts.setdefault((gpu.index, (gpu.mig or "").partition("/")[0]), gpu)
    return list(firsts.values())


def _assigned(machine: GpuSnapshot, variables: Mapping[str, str]) -> tuple[list[Gpu], str]:
    """The GPUs of this job, and its scheduler. A scheduler's own variables are still right after a profile
    or a script resets CUDA_VISIBLE_DEVICES."""
    for scheduler in SCHEDULERS:
        if values := [variables[name] for name in scheduler.gpu_variables if name in variables]:
            listed = re.sub(r"CUDA|\s", "", next(filter(None, values), ""))
            return _listed_gpus(machine, listed), scheduler.label
    for scheduler in SCHEDULERS:
        if scheduler.job_variable in variables and VARIABLE not in variables:
            return [], scheduler.label
    return list(machine.gpus), ""


def _listed_gpus(machine: GpuSnapshot, listed: str) -> list[Gpu]:
    if listed in _NO_GPU_IN_JOB:
        return []
    # These are the node's numbers. Where a cgroup hides the rest, or MIG splits GPUs, they are not NVML's.
    confined = len(listed.split(",")) >= len(machine.uuids) or any(gpu.mig for gpu in machine.gpus)
    return list(machine.gpus) if listed[:1].isdigit() and confined else _named(machine, listed)[0]


def _visibility_warning(value: str, problem: str, machine: GpuSnapshot) -> str:
    if value in _NO_GPU_IN_JOB:
        return f"{VARIABLE}={value} is a scheduler's way to say that this job has no GPU. Ask it for one."
    numbers = ",".join(map(str, range(len(machine.uuids))))
    return f"{VARIABLE}={value!r}: {problem}. List each GPU once, out of {numbers}, or: unset {VARIABLE}"


def _doubts(machine: GpuSnapshot, named: list[Gpu], variables: Mapping[str, str]) -> Iterator[str]:
    if not named or variables.get(VARIABLE, "").startswith(("GPU-", "MIG-")):
        return
    if any(gpu.mig or gpu.problem for gpu in machine.gpus):
        yield (
            "With MIG or a failed GPU, CUDA may count differently from nvidia-smi, so the cuda:N numbers may "
            "be wrong. The `run` command names GPUs by UUID, which is reliable."
        )
    elif len({gpu.name for gpu in machine.gpus}) > 1 and variables.get(ORDER_VARIABLE) != PCI_ORDER:
        yield (
            "The GPUs differ and CUDA counts the fastest first, so its numbers may not match "
            f"nvidia-smi's. To make them agree: export {ORDER_VARIABLE}={PCI_ORDER}"
        )
