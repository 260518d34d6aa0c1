"""Turns the log of a failed build into an error with its cause."""

import re
from itertools import pairwise
from pathlib import Path

from provision.core import Remedy, WorkFailed, next_step
from provision.core.text import read_text

_DOWNLOAD = re.compile(r"URLError|ProxyError|127\.0\.0\.1(:| port )0\b|transport '\w+' not allowed")
_NO_HEADER = re.compile(r"fatal error: (\S+): No such file")
_NO_LIBRARY = re.compile(r"cannot find -l([\w+.-]+)")
_NO_CMAKE_DRIVER = re.compile(r"^CUDA_(cuda)_driver_LIBRARY", re.MULTILINE)


class BuildFailed(WorkFailed):
    """A package's own build ended with an error. `missing_file` is a header, or a library to link to."""

    def __init__(
        self, package: str, summary: str, evidence: list[str], fix: str | Remedy, missing_file: str = ""
    ) -> None:
        super().__init__(summary, evidence, code="build-failed", fix=fix)
        self.package, self.missing_file = package, missing_file


def build_failure(name: str, log: Path, *, offline: bool, is_users: bool) -> BuildFailed:
    lines = [line.strip()[:300] for line in read_text(log).splitlines()]
    if offline and (tries := list(filter(_DOWNLOAD.search, lines))):
        return BuildFailed(
            name,
            f"Building {name} failed, because it tried to download something that no lock would hold.",
            [tries[-1], f"The whole log: {log}"],
            "Its documentation may name a variable for a local copy: set that under `variables`. "
            "Or build it by hand, and add its wheel with --pip URL.",
        )
    if not is_users and (tries := [line for line in lines if "URLError: " in line]):
        return BuildFailed(
            name,
            f"Building {name} failed, because its setup.py downloads from a host that cannot be reached.",
            [tries[-1], f"The whole log: {log}"],
            "Build it on a machine with an open network, and bring it here with `provision pack`. "
            "Or take it from conda-forge with --add.",
        )
    # CMake names the place on one line, and the cause on the next.
    lines = [
        f"{line} {after}" if line.startswith("CMake Error at") else line
        for line, after in pairwise([*lines, ""])
    ]
    errors = [line for line in lines if re.search(r"error:(?!:)|Error\b|Killed|cannot find -l|c fatal", line)]
    # uv's own first line says nothing of the cause.
    errors = errors if errors[1:] else list(filter(None, lines))[-5:]
    otherwise = (
        "correct its build. To install only what it needs, move it from `local` to `dependencies_of`."
        if is_users
        else "take it from conda-forge with --add, "
        "or choose another version of the package, of the framework or of Python."
    )
    return BuildFailed(
        name,
        f"Building {name} failed.",
        [*errors[:5], f"The whole log: {log}"],
        Remedy(
            f"If it was killed, run the command again with MAX_JOBS=1. Otherwise {otherwise} "
            "To look for the cause:",
            next_step("explain", str(log)),
        ),
        _missing_file("\n".join(lines)),
    )


def _missing_file(log: str) -> str:
    if header := _NO_HEADER.search(log):
        return header[1]
    linked = _NO_LIBRARY.search(log) or _NO_CMAKE_DRIVER.search(log)
    # Only the driver has the real libcuda. A build links to a stub.
    return f"{'stubs/' if linked[1] == 'cuda' else ''}lib{linked[1]}.so" if linked else ""
