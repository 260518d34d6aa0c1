"""Describes this machine in one line of JSON. The arguments are patterns of folders that may hold a toolkit.

This is the only reader of the driver and the toolkits: provision and the smoke test import it too.
Its text also goes into a job file, so it stands alone and keeps to Python 3.6, which RHEL 7 and 8 have.
"""

import ctypes
import glob
import json
import os
import platform
import re
import subprocess
import sys
from typing import Any, Callable, Dict, Iterable, List, Mapping, Optional

LIBRARY_NOT_FOUND, FUNCTION_NOT_FOUND = 12, 13
HOME_VARIABLES = ("CUDA_HOME", "CUDA_PATH")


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


def output_of(*command: str) -> str:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=20
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout)


def nvcc_version(program: str, run: Callable[..., str] = output_of) -> Optional[str]:
    found = re.search(r"release (\d+\.\d+)", run(program, "--version"))
    return found.group(1) if found else None


def read_toolkits(
    environ: Mapping[str, str],
    patterns: Iterable[str],
    outside: str = "",
    run: Callable[..., str] = output_of,
) -> Dict[str, str]:
    """Each toolkit's version, by its folder. No program in the folder `outside` is run."""

    def resolved(paths: Iterable[str]) -> List[str]:
        # /usr/local/cuda is a link, and will point elsewhere after the next upgrade.
        real = dict.fromkeys(os.path.realpath(path) for path in paths if path)
        return [path for path in real if not (outside and f"{path}/".startswith(f"{outside}/"))]

    homes = [environ.get(name, "") for name in HOME_VARIABLES]
    programs = resolved(f"{folder}/nvcc" for folder in resolved(environ.get("PATH", "").split(os.pathsep)))
    homes += [_home_of(nvcc, run) for nvcc in programs if os.access(nvcc, os.X_OK)]
    homes += [home for pattern in patterns for home in sorted(glob.glob(pattern))]
    versions = {home: nvcc_version(f"{home}/bin/nvcc", run) for home in resolved(homes)}
    return {home: version for home, version in versions.items() if version}


def _home_of(nvcc: str, run: Callable[..., str]) -> str:
    home = os.path.dirname(os.path.dirname(nvcc))
    if os.path.exists(f"{home}/include/cuda.h"):
        return home
    # Perhaps a wrapper script: a dry run makes the real nvcc print its folder.
    real = re.search(r"^#\$ _HERE_=(.+)$", run(nvcc, "--dryrun", "-E", "-x", "cu", os.devnull), re.MULTILINE)
    return os.path.dirname(real.group(1)) if real else home


if __name__ == "__main__":
    facts = {
        "node": os.environ.get("SLURMD_NODENAME") or platform.node(),
        "machine": platform.machine(),
        "libc": os.confstr("CS_GNU_LIBC_VERSION"),
        "driver": read_driver(),
        "toolkits": read_toolkits(os.environ, sys.argv[1:]),
    }
    print("\n" + json.dumps(facts))
