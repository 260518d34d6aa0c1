"""One tool's attempt at one repository: a copy of the checkout, a log and a time limit."""

import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path


class OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Finished:
    code: int
    output: str
    # Each line of standard error, with the seconds since the command began.
    messages: Sequence[tuple[float, str]]
    seconds: float

    @property
    def errors(self) -> str:
        return "".join(line for _, line in self.messages)


@dataclass
class Attempt:
    checkout: Path
    prefix: Path
    log: Path
    variables: Mapping[str, str]
    seconds_left: float
    history: list[Finished] = field(default_factory=list)

    def run(self, *command: str | Path, variables: Mapping[str, str] | None = None) -> Finished:
        start, messages = time.monotonic(), []
        with tempfile.TemporaryFile("w+", errors="replace") as output, self.log.open("a", buffering=1) as log:
            log.write(f"$ {shlex.join(map(str, command))}\n")
            with subprocess.Popen(
                command,
                cwd=self.checkout,
                env=variables or self.variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                errors="replace",
                start_new_session=True,
            ) as child:
                alarm = threading.Timer(self.seconds_left, _kill, [child.pid])
                alarm.start()
                try:
                    for line in child.stderr or ():
                        messages.append((time.monotonic() - start, line))
                        log.write(f"{messages[-1][0]:4.0f} {line}")
                    child.wait()
                finally:
                    alarm.cancel()
                    _kill(child.pid)
            output.seek(0)
            self.history.append(Finished(child.returncode, output.read(), messages, time.monotonic() - start))
            log.write(self.history[-1].output)
        self.seconds_left -= self.history[-1].seconds
        if self.seconds_left <= 0:
            raise OutOfTime
        return self.history[-1]


def _kill(group: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)
