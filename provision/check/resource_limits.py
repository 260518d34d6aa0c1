"""A check that a login node's cap stopped says nothing about the environment."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from provision.smoke.standalone import judging
from provision.smoke.standalone.results import Expectations, Result
from provision.smoke.standalone.supervisor import IMPORT_CHECK

_STARVED = re.compile(
    r"failed to map segment|cannot map zero-fill|MemoryError|(?:cannot|can't|unable to) allocate|bad_alloc"
    r"|Memory allocation|pthread_create|thread creation failed|start new thread"
    r"|Resource temporarily unavailable|SIGKILL|ended with code -9",
    re.IGNORECASE,
)
_ARCH_LIST = re.compile(rb"sm_\d+[af]?(?: (?:sm|compute)_\d+[af]?)+")


def was_starved(result: Result) -> bool:
    return result.status == "fail" and bool(_STARVED.search(result.detail))


def excused(results: list[Result], limit: str, python: Path, expected: Expectations) -> list[Result]:
    """Where even the import was stopped, the files are asked instead."""
    kept = [
        replace(result, status="skip", detail=f"not run: {limit}", fix="") if was_starved(result) else result
        for result in results
    ]
    unloaded = results[0].name == IMPORT_CHECK and was_starved(results[0])
    return [*kept, *(_from_files(python, expected) if unloaded else ())]


def _from_files(python: Path, expected: Expectations) -> Iterator[Result]:
    torch = next(python.parent.parent.glob("lib/python3.*/site-packages/torch"), None)
    if not torch or not (torch / "version.py").is_file():
        return
    found = re.search(r"^cuda\b.*= *['\"]([\d.]+)", (torch / "version.py").read_text(), re.MULTILINE)
    cuda = found[1] if found else None
    status = "pass" if expected.cuda in ("", cuda or "cpu") else "fail"
    wanted = "" if status == "pass" else f", but the lock is for {expected.cuda}"
    yield Result(status, f"read from torch/version.py{wanted}", cuda or "cpu", name="cuda")
    library = torch / "lib" / "libtorch_python.so"
    if cuda and library.is_file() and (archs := _ARCH_LIST.search(library.read_bytes())):
        yield replace(judging.arch_list(archs[0].decode().split(), cuda, [], expected), name="arch-list")
