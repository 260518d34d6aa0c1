"""The checks that are the same for every framework: devices, CUDA versions and the arch list."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import Any

from . import libraries
from .archs import DriverSupport, FitKind, gpu_fit
from .libraries import dotted, numbers
from .node_probe import read_driver
from .results import NO_FRAMEWORK, Expectations, Hint, Result

_AUTO = {"cuda": "auto"}
_FITS = {
    FitKind.MACHINE_CODE: "runs {}",
    FitKind.PTX: "has no kernels, so the driver compiles {} on first use",
    FitKind.PTX_TOO_NEW: "has no kernels, and this driver is too old to compile {}",
    FitKind.DRIVER_TOO_OLD: "would run {} with a newer driver",
}


def _driver() -> dict[str, Any] | None:
    facts = read_driver()
    return None if "error" in facts else facts


def _support(driver: dict[str, Any] | None, built_for: str) -> DriverSupport:
    if not driver:
        return DriverSupport.FULL
    return DriverSupport.between(numbers(driver["cuda"]), numbers(built_for))


def _gpus_are_hidden(count: int) -> bool:
    """The list in CUDA_VISIBLE_DEVICES ends at the first entry that names no GPU."""
    value = os.environ.get("CUDA_VISIBLE_DEVICES")
    if value is None or value.startswith(("GPU-", "MIG-")):
        return False
    first = re.match(r"\s*(\d+)", value)
    return not first or int(first[1]) >= count


def no_usable_gpu(expected: Expectations, built_for: str | None, reason: str) -> Result:
    driver = _driver()
    status = "fail" if expected.require_gpu else "skip"
    if not driver or not driver["gpus"]:
        fix = "Run the check on a machine with a GPU." if expected.require_gpu else ""
        return Result(status, "the driver shows no GPU" if driver else "no NVIDIA driver here", fix=fix)
    count = len(driver["gpus"])
    shown = f"driver {driver['version']} shows {count} {'GPU' if count == 1 else 'GPUs'}"
    if _gpus_are_hidden(count):
        detail = f"{shown}, but CUDA_VISIBLE_DEVICES={os.environ['CUDA_VISIBLE_DEVICES']!r} hides all"
        return Result(status, detail, fix="Ask the scheduler for a GPU, or unset it.")
    if not built_for:
        hint = Hint("For a CUDA build:", options=_AUTO)
        return Result(
            status if expected.cuda == "cpu" else "fail", f"{shown}, but this is a CPU build", hint=hint
        )
    user = "CUDA" if expected.framework == NO_FRAMEWORK else expected.framework
    detail = f"{shown}, but {user} cannot use any: {reason}"
    if _support(driver, built_for) is DriverSupport.NONE:
        return Result("fail", detail, hint=Hint("", options=_AUTO))
    fix = "Check that nvidia-smi works here, and that no stub libcuda is on LD_LIBRARY_PATH."
    return Result("fail", detail, fix=fix)


def cuda_versions(expected: Expectations, built_for: str | None) -> Result:
    if expected.cuda and numbers(expected.cuda) != numbers(built_for or "")[:2]:
        variant = f"CUDA {built_for}" if built_for else "the CPU"
        detail = f"the lock is for {expected.cuda}, but the installed build is for {variant}"
        return Result("fail", detail, built_for or "cpu", hint=Hint("Restore the locked build:"))
    if not built_for:
        return Result("skip", "a CPU build", "cpu")
    compiled = numbers(built_for)[:2]
    copies = [
        libraries.compared("CUDA", compiled, libraries.runtime_version(path), path)
        for path in libraries.loaded("libcudart")
    ]
    linked_in = Result("pass", "the runtime is linked in", dotted(compiled), dotted(compiled))
    result = copies[0] if copies else linked_in
    driver, nvcc = _driver(), libraries.nvcc()
    facts = [
        result.detail,
        f"driver {driver['version']} runs CUDA {driver['cuda']}" if driver else "no driver",
        f"nvcc {dotted(nvcc)}" if nvcc else "no nvcc",
    ]
    if nvcc and nvcc[0] != compiled[0]:
        facts[-1] += ", which cannot compile for this build"
    if driver and driver["gpus"] and _support(driver, built_for) is DriverSupport.NONE:
        result = replace(
            result, status="fail", hint=Hint("The driver is too old for this build:", options=_AUTO)
        )
    return replace(result, detail="; ".join(facts))


def arch_list(
    archs: list[str], built_for: str | None, present: list[tuple[int, int]], expected: Expectations
) -> Result:
    if not built_for:
        return Result("skip", "a CPU build")
    compiled = " ".join(archs)
    intended = [(numbers(capability)[0], numbers(capability)[1]) for capability in expected.gpus]
    gpus = sorted({*present, *intended})
    if not gpus:
        return Result("skip", "no GPU here or in the target to compare with", compiled)
    support = _support(_driver(), built_for) if present else DriverSupport.FULL
    details, all_run = [], True
    for gpu in gpus:
        # The target's driver is not known here.
        fit = gpu_fit(archs, gpu, support if gpu in present else DriverSupport.FULL, numbers(built_for))
        outcome = _FITS.get(fit.kind, "has no kernels").format(fit.arch)
        details.append(f"{'GPU' if gpu in present else 'target'} {dotted(gpu)} {outcome}")
        # The `cuda` check reports a driver that is too old.
        all_run = all_run and fit.kind in (FitKind.MACHINE_CODE, FitKind.PTX, FitKind.DRIVER_TOO_OLD)
    return Result(
        "pass" if all_run else "fail",
        "; ".join(details),
        compiled,
        " ".join(f"sm_{major}{minor}" for major, minor in gpus),
        hint=None if all_run else Hint("", options={**_AUTO, "gpu": [dotted(gpu) for gpu in gpus]}),
    )
