"""Skips the checks that a login node's resource limit stopped: they say nothing about the environment."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from provision.environment.installed_framework import find_frameworks
from provision.smoke.standalone.comparisons import arch_list
from provision.smoke.standalone.results import Expectations, Result
from provision.smoke.standalone.supervisor import IMPORT_CHECK

_LIMIT_ERRORS = re.compile(
    r"failed to map segment|cannot map zero-fill|MemoryError|(?:cannot|can't|unable to) allocate|bad_alloc"
    r"|Memory allocation|pthread_create|thread creation failed|start new thread"
    r"|Resource temporarily unavailable|SIGKILL|ended with code -9",
    re.IGNORECASE,
)


def hit_a_limit(result: Result) -> bool:
    return result.status == "fail" and bool(_LIMIT_ERRORS.search(result.detail))


def skip_limited(results: list[Result], limit: str, python: Path, expected: Expectations) -> Iterator[Result]:
    """If even the import was stopped, torch's files are read instead."""
    for result in results:
        skipped = replace(result, status="skip", detail=f"not run: {limit}", fix="", hint=None)
        yield skipped if hit_a_limit(result) else result
    if results[0].name == IMPORT_CHECK and hit_a_limit(results[0]):
        yield from _from_files(python, expected)


def _from_files(python: Path, expected: Expectations) -> Iterator[Result]:
    torch = find_frameworks(list(python.parent.parent.glob("lib/python3.*/site-packages"))).get("torch")
    if not torch:
        return
    cuda = str(torch.cuda or "cpu")
    status = "pass" if expected.cuda in ("", cuda) else "fail"
    wanted = "" if status == "pass" else f", but the lock is for {expected.cuda}"
    yield Result(status, f"read from torch/version.py{wanted}", cuda, name="cuda")
    if torch.cuda and torch.archs:
        yield replace(arch_list(torch.archs, cuda, [], expected), name="arch-list")
