"""Describes this machine in one line of JSON. The arguments are patterns of folders that may hold a toolkit.

This is the only reader of the driver's version and GPUs: provision and the smoke test import `read_driver`.
Its text also goes into a job file, so it stands alone and keeps to Python 3.6, which RHEL 7 and 8 have.
"""

import ctypes
import glob
import json
import os
import platform
import re
import shutil
import subprocess
import sys
from typing import Any, Dict, List

LIBRARY_NOT_FOUND, FUNCTION_NOT_FOUND = 12, 13


def read_driver() -> Dict[str, Any]:
    """In place of the driver's facts or a GPU's, there may be an `error` with NVML's code."""
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        return {"error": LIBRARY_NOT_FOUND}
    error = _call(nvml, "Init_v2")
    if error:
        return {"error": error}
    version, cuda, count = ctypes.create_string_buffer(96), ctypes.c_int(), ctypes.c_uint()
    error = (
        _call(nvml, "SystemGetDriverVersion", version, len(version))
        or _call(nvml, "SystemGetCudaDriverVersion", ctypes.byref(cuda))
        or _call(nvml, "DeviceGetCount_v2", ctypes.byref(count))
    )
    gpus = [_read_gpu(nvml, index) for index in range(count.value)]
    _call(nvml, "Shutdown")
    if error:
        return {"error": error}
    return {"version": version.value.decode(), "cuda": cuda_version(cuda.value), "gpus": gpus}


def cuda_version(code: int) -> str:
    return f"{code // 1000}.{code % 1000 // 10}"


def _call(nvml: ctypes.CDLL, name: str, *arguments: Any) -> int:
    function = getattr(nvml, "nvml" + name, None)
    return int(function(*arguments)) if function else FUNCTION_NOT_FOUND


def _read_gpu(nvml: ctypes.CDLL, index: int) -> Dict[str, Any]:
    handle, major, minor = ctypes.c_void_p(), ctypes.c_int(), ctypes.c_int()
    error = _call(nvml, "DeviceGetHandleByIndex_v2", index, ctypes.byref(handle)) or _call(
        nvml, "DeviceGetCudaComputeCapability", handle, ctypes.byref(major), ctypes.byref(minor)
    )
    if error:
        return {"error": error}
    # A plan needs only the capability. Driver 555 under WSL gives a name that is not text.
    name = ctypes.create_string_buffer(96)
    _call(nvml, "DeviceGetName", handle, name, len(name))
    text = name.value.decode(errors="replace")
    return {"name": "" if "\ufffd" in text else text, "capability": f"{major.value}.{minor.value}"}


def toolkits(patterns: List[str]) -> Dict[str, str]:
    nvcc = shutil.which("nvcc")
    homes = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH")]
    # Not for a wrapper script, whose folder is no toolkit.
    if nvcc and os.path.exists(os.path.dirname(os.path.realpath(nvcc)) + "/../include/cuda.h"):
        homes.append(os.path.dirname(os.path.dirname(os.path.realpath(nvcc))))
    homes += [home for pattern in patterns for home in sorted(glob.glob(pattern))]
    found = {}
    for home in map(os.path.realpath, filter(None, homes)):
        try:
            banner = subprocess.check_output([home + "/bin/nvcc", "--version"], timeout=20)
        except (OSError, subprocess.SubprocessError):
            continue
        release = re.search(rb"release (\d+\.\d+)", banner)
        if release:
            found[home] = release.group(1).decode()
    return found


if __name__ == "__main__":
    facts = {
        "node": os.environ.get("SLURMD_NODENAME") or platform.node(),
        "machine": platform.machine(),
        "libc": os.confstr("CS_GNU_LIBC_VERSION"),
        "driver": read_driver(),
        "toolkits": toolkits(sys.argv[1:]),
    }
    print("\n" + json.dumps(facts))
