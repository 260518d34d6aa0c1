"""Runs a framework's checks one after another, and reports each as it starts and ends."""

from __future__ import annotations

import importlib.util
import json
import os
import platform
import re
import time
from dataclasses import replace
from typing import Any, Callable, Iterator, Tuple

from .results import NO_FRAMEWORK, SCRIPT, Expectations, Hint, Result
from .supervisor import IMPORT_CHECK

Check = Tuple[str, Callable[[], Result]]
Checks = Iterator[Check]

_FIXES: dict[str, Hint | str] = {
    r"No module named '(torch|tensorflow|jax)'": Hint(
        "This Python does not have it. For an environment that does:"
    ),
    r"(CXXABI|GLIBCXX)_[\d.]+' not found": Hint(
        "An older libstdc++ was loaded first. To fix that:", "repair"
    ),
    "no kernel image": Hint("Make a build with code for this GPU:", options={"cuda": "auto", "gpu": "NAME"}),
    "CUFFT_INTERNAL_ERROR|invalid value for --gpu-architecture": Hint(
        "This CUDA is older than the GPU. For a newer one:", options={"cuda": "auto"}
    ),
    "out of memory": "The GPU is full. Pick a free one with CUDA_VISIBLE_DEVICES; nvidia-smi shows them.",
    "failed to map segment|MemoryError|Cannot allocate memory": (
        "This machine limits memory. Run the check on a compute node."
    ),
    "cannot enable executable stack": (
        "This glibc refuses that library. Set GLIBC_TUNABLES=glibc.rtld.execstack=2"
    ),
}


def work(descriptor: int, expected: Expectations, skipped: list[str]) -> int:
    os.set_inheritable(descriptor, False)

    def send(event: dict[str, object]) -> None:
        os.write(descriptor, json.dumps(event).encode() + b"\n")

    def run(name: str, check: Callable[[], Result]) -> Result:
        # Our output is the supervisor's file. After a crash it should hold only this check's output.
        os.ftruncate(1, os.lseek(1, 0, os.SEEK_SET))
        send({"starting": name})
        try:
            result = check()
        except Exception as error:
            result = failure(error)
        if name not in skipped or result.status == "fail":
            send(replace(result, name=name).as_json())
        return result

    expected = replace(expected, framework=expected.framework or installed_frameworks()[0])
    if run(IMPORT_CHECK, lambda: _imported(expected.framework)).status == "pass":
        name = "no_framework" if expected.framework == NO_FRAMEWORK else f"{expected.framework}_checks"
        module = importlib.import_module(f".{name}", __package__)
        for name, check in module.checks(expected):
            if name not in skipped:
                run(name, check)
    send({"finished": True})
    return 0


def installed_frameworks() -> list[str]:
    """Each has a module of checks. torch comes first, and is assumed if none is installed."""
    known = [name[: -len("_checks.py")] for name in sorted(os.listdir(SCRIPT)) if name.endswith("_checks.py")]
    ordered = dict.fromkeys(("torch", "tensorflow", *known))
    return [name for name in ordered if importlib.util.find_spec(name)] or ["torch"]


def _imported(framework: str) -> Result:
    if framework == NO_FRAMEWORK:
        return Result("pass", f"Python {platform.python_version()}, with no framework")
    module = importlib.import_module(framework)
    return Result("pass", f"{framework} {module.__version__}, Python {platform.python_version()}")


def failure(error: BaseException, fix: Hint | str = "") -> Result:
    """`fix` is for an error that has no known fix."""
    text = " ".join(f"{type(error).__name__}: {error}".split())
    fix = next((known for pattern, known in _FIXES.items() if re.search(pattern, text)), fix)
    return (
        Result("fail", text[:500], hint=fix) if isinstance(fix, Hint) else Result("fail", text[:500], fix=fix)
    )


def require(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def seconds_each(operation: Callable[[], Any], rounds: int) -> float:
    """`operation` returns a tensor. Reading a value waits for the device. The first call warms up."""
    for count in (1, rounds):
        start = time.perf_counter()
        for _ in range(count):
            result = operation()
        float(result[(0,) * len(result.shape)])
    return (time.perf_counter() - start) / rounds
