"""The current memory, load and processes of each GPU. A field that a device does not support is None."""

import pwd
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pynvml

from provision.core import Version, WorkFailed
from provision.host.nvml import DriverFailure, query_driver, stdout_muted

_COMPUTE_MODES = {
    pynvml.NVML_COMPUTEMODE_PROHIBITED: "prohibited",
    pynvml.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS: "exclusive",
}


@dataclass(frozen=True)
class Process:
    pid: int
    used_mib: int | None
    user: str | None
    name: str | None


@dataclass(frozen=True)
class Gpu:
    """A whole GPU, or one MIG instance of the GPU at `index`."""

    # As nvidia-smi numbers it.
    index: int
    # The N of cuda:N, or None where it is hidden.
    visible_index: int | None = None
    uuid: str | None = None
    name: str | None = None
    capability: str | None = None
    free_mib: int | None = None
    total_mib: int | None = None
    load_percent: int | None = None
    processes: tuple[Process, ...] | None = None
    compute_mode: str = "default"
    # "GPU instance/compute instance".
    mig: str | None = None
    problem: str | None = None

    @property
    def label(self) -> str:
        return f"{self.index} (MIG {self.mig})" if self.mig else str(self.index)


@dataclass(frozen=True)
class GpuSnapshot:
    gpus: tuple[Gpu, ...] = ()
    # Those of the whole GPUs, by index; empty where one does not answer.
    uuids: tuple[str, ...] = ()
    driver: Version | None = None
    cuda: Version | None = None
    failure: DriverFailure | None = None

    def require_driver(self) -> None:
        if self.failure:
            summary = f"No GPU can be used: {self.failure.problem}."
            raise WorkFailed(summary, code="driver-unavailable", fix=self.failure.remedy)


def read_machine() -> GpuSnapshot:
    # NVML counts its users, so this one slow start also covers query_driver.
    with stdout_muted():
        _ask("Init")
    try:
        driver = query_driver()
        if not driver.version:
            return GpuSnapshot(failure=driver.failure)
        cards = [_read_card(index) for index in range(_ask("DeviceGetCount") or 0)]
        gpus = tuple(gpu for _, parts in cards for gpu in parts)
        return GpuSnapshot(gpus, tuple(uuid for uuid, _ in cards), driver.version, driver.cuda)
    finally:
        _ask("Shutdown")


def _read_card(index: int) -> tuple[str, list[Gpu]]:
    try:
        handle = pynvml.nvmlDeviceGetHandleByIndex(index)
        uuid = pynvml.nvmlDeviceGetUUID(handle)
    except pynvml.NVMLError as error:
        failure = DriverFailure(error.value)
        return "", [Gpu(index, problem=f"{failure.problem}. {failure.fix}")]
    capability = _ask("DeviceGetCudaComputeCapability", handle)
    mode = _COMPUTE_MODES.get(_ask("DeviceGetComputeMode", handle), "default")
    card = Gpu(index, capability=capability and "{}.{}".format(*capability), compute_mode=mode)
    whole = _measured(card, handle)
    if not (_ask("DeviceGetMigMode", handle) or [0])[0]:
        return uuid, [whole]
    unusable = "it is in MIG mode, with no instance for this user. Ask the scheduler or the administrator."
    return uuid, list(_instances(card, handle)) or [replace(whole, problem=unusable)]


def _instances(card: Gpu, handle: object) -> Iterator[Gpu]:
    for position in range(_ask("DeviceGetMaxMigDeviceCount", handle) or 0):
        if part := _ask("DeviceGetMigDeviceHandleByIndex", handle, position):
            numbers = ("DeviceGetGpuInstanceId", "DeviceGetComputeInstanceId")
            yield _measured(replace(card, mig="/".join(str(_ask(each, part)) for each in numbers)), part)


def _measured(gpu: Gpu, handle: object) -> Gpu:
    memory = _ask("DeviceGetMemoryInfo", handle)
    load = _ask("DeviceGetUtilizationRates", handle)
    # The older call first: drivers before 510 do not have the newer, and 535.43 to 535.86 misformat it.
    running = _ask("DeviceGetComputeRunningProcesses_v2", handle)
    if running is None:
        running = _ask("DeviceGetComputeRunningProcesses_v3", handle)
    return replace(
        gpu,
        uuid=_ask("DeviceGetUUID", handle),
        name=_ask("DeviceGetName", handle),
        free_mib=memory.free >> 20 if memory else None,
        total_mib=memory.total >> 20 if memory else None,
        load_percent=load.gpu if load else None,
        processes=None if running is None else tuple(map(_process, running)),
    )


def _ask(function: str, *arguments: object) -> Any:
    """None if the call fails, or if this driver or this pynvml does not have it."""
    try:
        return getattr(pynvml, f"nvml{function}")(*arguments)
    except (pynvml.NVMLError, pynvml.NVMLLibraryMismatchError, AttributeError, UnicodeDecodeError):
        return None


def _process(running: Any) -> Process:
    """Its user and name are unknown where /proc hides other users, or it is in another container."""
    used = None if running.usedGpuMemory is None else running.usedGpuMemory >> 20
    folder = Path("/proc", str(running.pid))
    try:
        owner, name = folder.stat().st_uid, (folder / "comm").read_text(errors="replace").strip()
    except OSError:
        return Process(running.pid, used, None, None)
    try:
        user = pwd.getpwuid(owner).pw_name
    except KeyError:
        user = str(owner)
    # Another user chose this name, and it goes to our terminal.
    return Process(running.pid, used, user, "".join(filter(str.isprintable, name)))
