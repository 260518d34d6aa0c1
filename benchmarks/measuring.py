"""Runs commands alternately, and records each one's time and peak memory."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Contender:
    commands: Sequence[Command]
    folder: Path
    variables: Mapping[str, str]
    # Runs before each round, and is not timed.
    prepare: Callable[[], None] = field(default=lambda: None)

    def run(self) -> "Sample":
        self.prepare()
        # Otherwise one contender pays for writing out the files of the one before it.
        os.sync()
        start, peak = time.perf_counter(), 0.0
        for command in self.commands:
            with tempfile.TemporaryFile() as log:
                child = subprocess.Popen(
                    command,
                    cwd=self.folder,
                    env=self.variables,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
                _, status, usage = os.wait4(child.pid, 0)
                if status:
                    log.seek(0)
                    raise SystemExit(f"{' '.join(map(str, command))} failed:\n{log.read().decode()[-2000:]}")
            peak = max(peak, usage.ru_maxrss / 1024)
        return Sample(time.perf_counter() - start, peak)


@dataclass(frozen=True)
class Sample:
    seconds: float
    # Of the largest single process.
    megabytes: float


def measure_alternately(
    contenders: Mapping[str, Contender], rounds: int, *, warm_up: bool
) -> dict[str, Sample]:
    """The median time and the highest peak. Alternating makes background load affect all alike."""
    if warm_up:
        for one in contenders.values():
            one.run()
    samples = [{name: one.run() for name, one in contenders.items()} for _ in range(rounds)]
    results = {
        name: Sample(
            statistics.median(row[name].seconds for row in samples),
            max(row[name].megabytes for row in samples),
        )
        for name in contenders
    }
    print(", ".join(f"{name} {sample.seconds:.2f} s" for name, sample in results.items()), flush=True)
    return results
