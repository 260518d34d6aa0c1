"""Runs the checks in a child process, so that a crash or a hang is one check's failure."""

from __future__ import annotations

import json
import os
import select
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import IO, Any, Iterator, Mapping

from .children import started
from .results import SCRIPT, Expectations, Hint, Result

# The first import from a cold network file system can take minutes.
SECONDS_PER_CHECK = 300.0
IMPORT_CHECK = "import"

_SIGNAL_FIXES = {
    signal.SIGKILL: "It was probably killed for its memory. Run the check on a compute node.",
    signal.SIGILL: "A library uses instructions that this CPU does not have. "
    "Run the check on the node that will do the work.",
}


def supervise_all(
    python: str, variables: Mapping[str, str], expected: Expectations, seconds: float
) -> Iterator[Result]:
    """The rows of a further framework start with its name."""
    yield from supervise(python, variables, expected, seconds)
    for other in expected.others:
        for result in supervise(python, variables, replace(expected, framework=other), seconds):
            yield replace(result, name=f"{other}-{result.name}")


def supervise(
    python: str, variables: Mapping[str, str], expected: Expectations, seconds: float
) -> Iterator[Result]:
    done: list[str] = []
    while True:
        died = False
        for result, died in _run_worker(python, variables, expected, seconds, done):  # noqa: B007
            done.append(result.name)
            yield result
        if not died or done[-1] == IMPORT_CHECK:
            return
        expected = replace(expected, fatal=[*expected.fatal, done[-1]])


def _run_worker(
    python: str, variables: Mapping[str, str], expected: Expectations, seconds: float, skipped: list[str]
) -> Iterator[tuple[Result, bool]]:
    """Yields each result, and whether the worker died during that check."""
    reader, writer = os.pipe()
    command = [python, SCRIPT, "worker", str(writer), json.dumps(asdict(expected)), *skipped]
    with tempfile.TemporaryFile() as output, open(reader, "rb", buffering=0) as events:
        running, hung_for = IMPORT_CHECK, None
        with ExitStack() as stack:
            try:
                worker = started(command, stdout=output, stderr=output, env=variables, pass_fds=[writer])
                process = stack.enter_context(worker)
            finally:
                os.close(writer)
            try:
                for event in _events(events, process, seconds):
                    if "finished" in event:
                        return
                    if "starting" in event:
                        running = event["starting"]
                    else:
                        yield Result.from_json(event), False
            except TimeoutError:
                hung_for = seconds
        output.seek(0)
        yield _crash(running, hung_for, process.returncode, output.read().decode(errors="replace")), True


def _events(stream: IO[bytes], process: subprocess.Popen[bytes], seconds: float) -> Iterator[dict[str, Any]]:
    deadline = time.monotonic() + seconds
    while True:
        # Watch the process too: a child that it left behind can hold the pipe open.
        exited = process.poll() is not None
        line = stream.readline() if select.select([stream], [], [], 0 if exited else 0.2)[0] else None
        if line:
            yield json.loads(line)
            deadline = time.monotonic() + seconds
        elif exited:
            return
        elif time.monotonic() > deadline:
            raise TimeoutError
        elif line is not None:
            time.sleep(0.01)


def _crash(name: str, hung_for: float | None, code: int, output: str) -> Result:
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    last_line = f": {lines[-1][:300]}" if lines else ""
    if hung_for is not None:
        fix = "On a slow file system, allow more time with --timeout."
        if name == "nccl":
            fix = "The GPUs may not reach each other. Try again with NCCL_P2P_DISABLE=1 NCCL_DEBUG=WARN."
        return Result("fail", f"gave no answer in {hung_for:g} s{last_line}", fix=fix, name=name)
    if code >= 0:
        return Result("fail", f"Python exited with code {code}{last_line}", name=name)
    cause = signal.Signals(-code)
    fix = _SIGNAL_FIXES.get(cause, "")
    hint = None if fix else Hint("A compiled library does not fit the others. Restore the locked ones:")
    return Result("fail", f"crashed with {cause.name}{last_line}", fix=fix, hint=hint, name=name)
