"""Finds the CUDA toolkits on this machine. A toolkit's version is its own word, never its folder's name."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from glob import glob
from pathlib import Path

from provision.core.versions import Version

SEARCHED = (
    "/usr/local/cuda*",
    "/opt/cuda*",
    "/opt/*/cuda*",
    "/opt/cuda/*",
    "/opt/*/cuda/*",
    "/opt/nvidia/hpc_sdk/*/*/cuda/*",
)


@dataclass(frozen=True)
class Toolkit:
    home: Path
    version: Version


def read_toolkit(home: Path) -> Toolkit | None:
    """None unless the folder holds an nvcc that runs."""
    found = re.search(r"release (\d+\.\d+)", _output(home / "bin" / "nvcc", "--version"))
    return Toolkit(home, Version.parse(found[1])) if found else None


def find_toolkits(
    environ: Mapping[str, str] = os.environ, searched: Iterable[str] = SEARCHED
) -> tuple[Toolkit, ...]:
    """Links are resolved: /usr/local/cuda will point elsewhere after the next upgrade."""
    named = (Path(environ[name]) for name in ("CUDA_HOME", "CUDA_PATH") if environ.get(name))
    usual = (Path(folder) for pattern in searched for folder in sorted(glob(pattern)))
    homes = dict.fromkeys(Path(os.path.realpath(home)) for home in (*named, *_homes_on_path(environ), *usual))
    return tuple(toolkit for home in homes if (toolkit := read_toolkit(home)))


def _homes_on_path(environ: Mapping[str, str]) -> Iterator[Path]:
    for folder in filter(None, environ.get("PATH", "").split(os.pathsep)):
        nvcc = Path(os.path.realpath(Path(folder, "nvcc")))
        if not os.access(nvcc, os.X_OK):
            continue
        home = nvcc.parent.parent
        if not os.path.exists(home / "include" / "cuda.h"):
            # Perhaps a wrapper script: a dry run makes the real nvcc say where it lives.
            real = re.search(
                r"^#\$ _HERE_=(.+)$", _output(nvcc, "--dryrun", "-E", "-x", "cu", os.devnull), re.M
            )
            home = Path(real[1]).parent if real else home
        yield home


def _output(program: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            [program, *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=20
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout + done.stderr)
