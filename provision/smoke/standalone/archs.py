"""Which compiled code runs on which GPU. The planner, doctor, `run` and the smoke test share this rule."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import Iterable, Sequence

_ARCH = re.compile(r"(sm|compute)_(\d+)(\d)([af]?)")
# Jetson boards. They run only their own machine code, except Orin from CUDA 13.2.
_EMBEDDED = ((5, 3), (6, 2), (7, 2), (8, 7))


class DriverSupport(Enum):
    FULL = auto()
    # An older driver of the same major CUDA version runs machine code, but cannot compile PTX.
    MINOR_VERSION = auto()
    NONE = auto()

    @classmethod
    def between(cls, driver_cuda: tuple[int, ...], build_cuda: tuple[int, ...]) -> DriverSupport:
        if driver_cuda[:2] >= build_cuda[:2]:
            return cls.FULL
        return cls.MINOR_VERSION if driver_cuda[0] == build_cuda[0] else cls.NONE


class FitKind(Enum):
    MACHINE_CODE = auto()
    PTX = auto()
    PTX_TOO_NEW = auto()
    NO_KERNELS = auto()
    # The build has machine code for the GPU, but its CUDA needs a newer driver.
    DRIVER_TOO_OLD = auto()
    # The build's architectures are not known.
    UNKNOWN = auto()


@dataclass(frozen=True)
class Fit:
    kind: FitKind
    # The entry of the build's architectures that the GPU would run.
    arch: str | None = None


def gpu_fit(
    archs: Sequence[str],
    gpu: tuple[int, int],
    driver: DriverSupport = DriverSupport.FULL,
    cuda: tuple[int, ...] = (),
) -> Fit:
    """Whether a build with these architectures runs on this GPU and driver, and how."""
    cubin, ptx = cubin_for(archs, gpu, cuda), ptx_for(archs, gpu)
    if cubin:
        return Fit(FitKind.DRIVER_TOO_OLD if driver is DriverSupport.NONE else FitKind.MACHINE_CODE, cubin)
    if ptx:
        return Fit(FitKind.PTX if driver is DriverSupport.FULL else FitKind.PTX_TOO_NEW, ptx)
    return Fit(FitKind.NO_KERNELS if archs else FitKind.UNKNOWN)


def _best_match(archs: Iterable[str], kind: str, gpu: tuple[int, int]) -> str | None:
    fitting = []
    for arch in archs:
        match = _ARCH.fullmatch(arch)
        if not match or match[1] != kind:
            continue
        built, suffix = (int(match[2]), int(match[3])), match[4]
        if suffix == "a":
            fits = built == gpu
        elif suffix == "f" or kind == "sm":
            fits = built[0] == gpu[0] and built <= gpu
        else:
            fits = built <= gpu
        if fits:
            fitting.append((built, arch))
    return max(fitting)[1] if fitting else None


def cubin_for(archs: Iterable[str], gpu: tuple[int, int], cuda: tuple[int, ...] = ()) -> str | None:
    """The machine code that this GPU would run: sm_86 runs on 8.9, but no 8.x runs on 9.0."""
    if gpu in _EMBEDDED and cuda < (13, 2):
        archs = [arch for arch in archs if arch == "sm_{}{}".format(*gpu)]
    return _best_match(archs, "sm", gpu)


def ptx_for(archs: Iterable[str], gpu: tuple[int, int]) -> str | None:
    """The PTX that a driver at least as new as the build's CUDA could compile for this GPU."""
    return _best_match(archs, "compute", gpu)
