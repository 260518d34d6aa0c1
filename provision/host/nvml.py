"""Asks the NVIDIA driver what it is and which GPUs it has."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pynvml

from provision.core.versions import Version
from provision.host.target import GpuModel

_TELL_ADMINISTRATOR = "Use another machine, and send its administrator the output of: nvidia-smi"
_NEEDS_RESTART = "Use another machine, and ask the administrator to restart this one."
# What each of NVML's codes means, and what a user without root can do about it.
_FAILURES = {
    pynvml.NVML_ERROR_LIBRARY_NOT_FOUND: (
        "there is no NVIDIA driver here, as on a login node",
        "Use a GPU node: provision probe --via slurm (or condor). A container needs --gpus all or --nv.",
    ),
    pynvml.NVML_ERROR_DRIVER_NOT_LOADED: (
        "the driver's library is here, but its kernel module is not loaded",
        "On a login node that is usual: use a GPU node. Otherwise take any stubs folder off "
        "LD_LIBRARY_PATH, or tell the administrator.",
    ),
    pynvml.NVML_ERROR_NO_PERMISSION: (
        "this user may not open the GPU's device files",
        "Ask the scheduler for a GPU, or the administrator for the group that this shows: ls -l /dev/nvidia*",
    ),
    pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH: (
        "the driver was updated and the machine has not been restarted since",
        _NEEDS_RESTART,
    ),
    pynvml.NVML_ERROR_GPU_IS_LOST: ("a GPU has fallen off the bus and needs a restart", _NEEDS_RESTART),
    pynvml.NVML_ERROR_RESET_REQUIRED: ("a GPU must be reset before it works again", _NEEDS_RESTART),
    pynvml.NVML_ERROR_OPERATING_SYSTEM: (
        "the operating system blocks access to the GPU, as a job's or a container's limits do",
        "Ask the scheduler for a GPU, or start the container with --gpus all or --nv.",
    ),
    pynvml.NVML_ERROR_FUNCTION_NOT_FOUND: (
        "the driver's library is too old to answer",
        "Take any copy of libnvidia-ml.so.1 off LD_LIBRARY_PATH, or ask for a newer driver.",
    ),
    pynvml.NVML_ERROR_TIMEOUT: ("the driver did not answer in time", "Try again in a minute."),
    pynvml.NVML_ERROR_NOT_READY: ("the driver is not ready yet", "Try again in a minute."),
    pynvml.NVML_ERROR_GPU_NOT_FOUND: (
        "the driver finds no GPU",
        "Ask the scheduler for a GPU, or start the container with --gpus all or --nv.",
    ),
    pynvml.NVML_ERROR_MEMORY: (
        "the driver's library ran out of memory",
        "Use a machine or a job with a higher limit; `ulimit -v` shows this one's.",
    ),
    pynvml.NVML_ERROR_INSUFFICIENT_POWER: ("a GPU's power cables are not attached", _TELL_ADMINISTRATOR),
    pynvml.NVML_ERROR_IRQ_ISSUE: ("the kernel gets no interrupts from a GPU", _TELL_ADMINISTRATOR),
    pynvml.NVML_ERROR_CORRUPTED_INFOROM: ("a GPU's infoROM is corrupted", _TELL_ADMINISTRATOR),
    pynvml.NVML_ERROR_UNKNOWN: (
        "the driver fails without saying why, as when a running container loses its GPUs",
        f"In a container, start it again. Otherwise: {_TELL_ADMINISTRATOR}",
    ),
}


@dataclass(frozen=True)
class Failure:
    problem: str
    fix: str
    # No driver at all is a normal state, not a fault.
    driver_absent: bool = False


def explain_failure(code: int) -> Failure:
    problem, fix = _FAILURES.get(code, (f"NVML answers with error {code}", _TELL_ADMINISTRATOR))
    return Failure(problem, fix, code == pynvml.NVML_ERROR_LIBRARY_NOT_FOUND)


@dataclass(frozen=True)
class Driver:
    """No version and no problem is a machine without a driver, such as a login node."""

    version: Version | None = None
    cuda: Version | None = None
    gpus: tuple[GpuModel, ...] = ()
    problem: str = ""


@contextmanager
def nvml_started() -> Iterator[None]:
    with _stdout_muted():
        pynvml.nvmlInit()
    try:
        yield
    finally:
        pynvml.nvmlShutdown()


def query_driver() -> Driver:
    try:
        with nvml_started():
            return _read_driver()
    except pynvml.NVMLError as error:
        failure = explain_failure(error.value)
        return Driver(problem="" if failure.driver_absent else failure.problem)


def driver_versions() -> tuple[Version, Version]:
    """The driver's own, and the newest CUDA that it runs."""
    own = Version.parse(pynvml.nvmlSystemGetDriverVersion())
    return own, cuda_version(pynvml.nvmlSystemGetCudaDriverVersion())


def cuda_version(code: int) -> Version:
    return Version.parse(f"{code // 1000}.{code % 1000 // 10}")


def _read_driver() -> Driver:
    gpus, problem = [], ""
    for index in range(pynvml.nvmlDeviceGetCount()):
        try:
            handle = pynvml.nvmlDeviceGetHandleByIndex(index)
            major, minor = pynvml.nvmlDeviceGetCudaComputeCapability(handle)
            gpus.append(GpuModel(Version.parse(f"{major}.{minor}"), _name(handle)))
        except pynvml.NVMLError as error:
            problem = f"GPU {index}: {explain_failure(error.value).problem}"
    return Driver(*driver_versions(), tuple(gpus), problem)


def _name(handle: object) -> str:
    """Driver 555 under WSL gives bytes that are no text. The capability is what a plan needs."""
    try:
        return str(pynvml.nvmlDeviceGetName(handle))
    except UnicodeDecodeError:
        return ""


@contextmanager
def _stdout_muted() -> Iterator[None]:
    """The toolkit's stub library prints a banner from C, which would spoil --json."""
    sys.stdout.flush()
    saved = os.dup(1)
    try:
        with open(os.devnull, "wb") as sink:
            os.dup2(sink.fileno(), 1)
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(saved, 1)
        os.close(saved)
