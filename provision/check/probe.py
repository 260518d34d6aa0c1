"""Runs package_probe.py, or a user's command, in an environment."""

import json
import re
import signal
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from provision.core import processes
from provision.core.text import read_text
from provision.smoke.standalone.results import SCRIPT

# A module, and the names that are imported from it.
Import = tuple[str, list[str]]
_NO_ANSWER = "gave no answer"
# Nothing is downloaded, reported or shown while a package is tried.
_QUIET = {
    **dict.fromkeys(("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "NO_ALBUMENTATIONS_UPDATE"), "1"),
    "WANDB_MODE": "disabled",
    "MPLBACKEND": "Agg",
}
_NEEDS_A_GPU = re.compile(
    r"lib(cuda|nvidia-ml)\.so|no (NVIDIA driver|CUDA GPUs|CUDA-capable device|GPU)|0 active drivers|NVMLError"
    r"|cudaError(NoDevice|InsufficientDriver)|driver version is insufficient"
    r"|CUDA (is )?not available|CUDA_ERROR_NO_DEVICE"
    r"|requires? (a |an )?(CUDA|GPU|NVIDIA GPU)( device)?\b(?! ?[\d>=])|only works on NVIDIA",
    re.IGNORECASE,
)
_NEEDS_A_DISPLAY = re.compile(
    r"\bDISPLAY\b|(?i:(connect to|open|no) (the )?(X server|display))|NoSuchDisplay|DisplayConnectionError"
    r"|lib(GL|EGL|OpenGL|GLU|X11|Xext|Xrender|SM|xcb|gthread-2\.0|glib-2\.0)\.so[.\d]*: cannot open"
)
_NEEDS_THE_NETWORK = re.compile(
    r"^(OfflineModeIsEnabled|LocalEntryNotFoundError|URLError)\b|Hugging Face Hub|huggingface\.co"
    r"|(?i:offline mode is enabled)|HTTPSConnectionPool"
)


@dataclass(frozen=True)
class ProbeFailure:
    error: str
    # Those of its traceback, the outermost first.
    files: Sequence[str] = ()
    # The exercise does not apply here, and `error` says why.
    is_skip: bool = False
    traceback: str = ""

    @property
    def is_timeout(self) -> bool:
        return self.error.startswith(_NO_ANSWER)

    @property
    def needs_a_gpu(self) -> bool:
        return bool(_NEEDS_A_GPU.search(self.error))

    @property
    def needs_the_network(self) -> bool:
        return bool(_NEEDS_THE_NETWORK.search(self.error))

    @property
    def needs_a_display(self) -> bool:
        return bool(_NEEDS_A_DISPLAY.search(self.error))


@dataclass(frozen=True)
class Prober:
    python: Path
    variables: Mapping[str, str]
    seconds: float

    def run(
        self, imports: Sequence[Import], exercises: Sequence[str] = (), device: str = "cpu"
    ) -> list[ProbeFailure | None]:
        """An outcome for each import, then for each exercise. A crash ends the list with its failure."""
        exercises = list(filter(None, exercises))
        with tempfile.TemporaryDirectory(prefix="provision-") as folder:
            job = Path(folder, "job.json")
            job.write_text(json.dumps({"imports": imports, "exercises": exercises, "device": device}))
            command = [self.python, Path(SCRIPT, "package_probe.py"), job]
            # Processes that fill one Numba cache at the same time can crash each other, and damage it.
            ending, output = self.command(command, Path(folder), {**_QUIET, "NUMBA_CACHE_DIR": folder})
            reports = [json.loads(line) for line in job.read_text().split("\n")[:-1]]
        outcomes = [ProbeFailure(**report) if report else None for report in reports]
        if len(outcomes) < len(imports) + len(exercises):
            outcomes.append(ProbeFailure(with_last_line(ending or "ended early", output)))
        return outcomes

    def command(
        self, words: Sequence[str | Path], folder: Path, more: Mapping[str, str] | None = None
    ) -> tuple[str, str]:
        """How it failed, if it did, and what it printed."""
        variables, on_exit = {**self.variables, **(more or {})}, processes.OnExit.KILL_GROUP
        # A file, not a pipe: it may leave a child behind that keeps that open.
        with tempfile.NamedTemporaryFile(prefix="provision-") as output:
            streams: dict[str, Any] = {"stdout": output, "stderr": output}
            try:
                done = processes.run(
                    words, env=variables, cwd=folder, timeout=self.seconds, on_exit=on_exit, **streams
                )
            except processes.TimeoutExpired:
                return f"{_NO_ANSWER} in {self.seconds:g} s", read_text(output.name)
            except OSError as error:
                return f"could not start: {error.strerror}", ""
            code, printed = done.returncode, read_text(output.name)
        if code < 0:
            return f"crashed with {signal.Signals(-code).name}", printed
        return f"exited with code {code}" if code else "", printed


def with_last_line(ending: str, output: str) -> str:
    return ": ".join([ending, *(line.strip()[:400] for line in output.strip().splitlines()[-1:])])
