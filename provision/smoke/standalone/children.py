"""Starts the smoke test's child processes so that none outlives its parent, even after SIGKILL."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, Sequence

from .results import SCRIPT


@contextmanager
def started(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """The child joins the process group of a watchdog, which kills the group when our pipe closes."""
    script = ["/bin/sh", "-c", "read -r _; kill -s KILL 0"]
    with subprocess.Popen(script, stdin=subprocess.PIPE, env={}, preexec_fn=os.setpgrp) as watchdog:
        group = watchdog.pid
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, preexec_fn=lambda: os.setpgid(0, group), **options
        )
        try:
            yield child
        finally:
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
            # It may have left the group.
            child.kill()
            child.wait()


def run_ranks(arguments: Mapping[int, Sequence[object]], folder: Path, pause: Callable[[], None]) -> str:
    """Runs this script once for each rank, and describes the first failure, if any. The other ranks are then
    killed, since they would wait for half an hour."""
    with ExitStack() as stack:
        ranks = {}
        for rank, words in arguments.items():
            with rank_log(folder, rank).open("wb") as log:
                command = [sys.executable, SCRIPT, "rank", *map(str, words)]
                ranks[rank] = stack.enter_context(started(command, stdout=log, stderr=log))
        while True:
            codes = {rank: process.poll() for rank, process in ranks.items()}
            for rank, code in codes.items():
                if code:
                    lines = rank_log(folder, rank).read_text(errors="replace").strip().splitlines()
                    return f"rank {rank} ended with code {code}: {' '.join(lines[-3:])[-400:]}"
            if None not in codes.values():
                return ""
            pause()


def rank_log(folder: Path, rank: int) -> Path:
    return folder / f"rank-{rank}.log"
