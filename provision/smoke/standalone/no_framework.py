"""The checks of an environment that has CUDA's libraries and no framework."""

from __future__ import annotations

import ctypes
from functools import partial

from . import comparisons, libraries
from .results import Expectations, Hint, Result
from .worker import Checks


def checks(expected: Expectations) -> Checks:
    if expected.cuda != "cpu":
        yield "devices", partial(_devices, expected)
        yield "cuda", partial(_cuda, expected)


def _runtime(expected: Expectations) -> ctypes.CDLL:
    major = libraries.numbers(expected.cuda)[0]
    return ctypes.CDLL(f"libcudart.so.{'11.0' if major == 11 else major}")


def _devices(expected: Expectations) -> Result:
    count = ctypes.c_int()
    status = _runtime(expected).cudaGetDeviceCount(ctypes.byref(count))
    if status or not count.value:
        return comparisons.no_usable_gpu(expected, expected.cuda, f"cudaGetDeviceCount returns {status}")
    return Result("pass", f"{count.value} available")


def _cuda(expected: Expectations) -> Result:
    try:
        _runtime(expected)
    except OSError as error:
        return Result("fail", str(error), hint=Hint("To install it again:"))
    return comparisons.cuda_versions(expected, expected.cuda)
