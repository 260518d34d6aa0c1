"""The NVIDIA driver's version and GPUs. node_probe.py reads them, here or on a node; this decodes them."""

import ctypes
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from provision.core import Remedy, Version, documents, next_step
from provision.host.schedulers import local_scheduler
from provision.host.target import GpuModel
from provision.smoke.standalone import node_probe

_VERSION_MISMATCH = 18
_DEFAULT_FIX = "Use another machine, and send the administrator the output of: nvidia-smi"
# Two threads that swap standard output at once could leave it muted.
_muting = threading.RLock()


@dataclass(frozen=True)
class DriverFailure:
    # NVML's error code, and the index of the GPU if only that one failed.
    code: int
    gpu: int | None = None

    @property
    def driver_absent(self) -> bool:
        """This is normal on a login node."""
        return self.code == node_probe.LIBRARY_NOT_FOUND

    @property
    def version_mismatch(self) -> bool:
        return self.code == _VERSION_MISMATCH

    @property
    def problem(self) -> str:
        problem = self._text("problem") or f"NVML answers with error {self.code}"
        return problem if self.gpu is None else f"GPU {self.gpu}: {problem}"

    @property
    def remedy(self) -> Remedy:
        steps = [next_step("probe", via=local_scheduler().name)] if self.driver_absent else []
        return Remedy(self._text("fix") or _DEFAULT_FIX, *steps)

    @property
    def fix(self) -> str:
        return str(self.remedy)

    def _text(self, key: str) -> str:
        row = documents.load(Path(__file__).with_name("nvml_errors.yml")).fields().get(str(self.code))
        return row.fields()[key].text() if row and key in row.fields() else ""


@dataclass(frozen=True)
class Driver:
    version: Version | None = None
    # The newest CUDA that it runs.
    cuda: Version | None = None
    gpus: tuple[GpuModel, ...] = ()
    failure: DriverFailure | None = None

    @property
    def problem(self) -> str:
        """Empty also on a machine without a driver."""
        return self.failure.problem if self.failure and not self.failure.driver_absent else ""


def query_driver() -> Driver:
    with stdout_muted():
        return decode_driver(node_probe.read_driver())


def decode_driver(facts: Mapping[str, Any]) -> Driver:
    if "error" in facts:
        return Driver(failure=DriverFailure(facts["error"]))
    gpus, failure = [], None
    for index, gpu in enumerate(facts["gpus"]):
        if "error" in gpu:
            failure = DriverFailure(gpu["error"], index)
        else:
            gpus.append(GpuModel(Version.parse(gpu["capability"]), gpu["name"]))
    return Driver(Version.parse(facts["version"]), Version.parse(facts["cuda"]), tuple(gpus), failure)


@contextmanager
def stdout_muted() -> Iterator[None]:
    """The toolkit's stub library prints a banner from C, which would corrupt --json."""
    with _muting, open(os.devnull, "wb") as sink:
        sys.stdout.flush()
        saved = os.dup(1)
        try:
            os.dup2(sink.fileno(), 1)
            yield
        finally:
            ctypes.CDLL(None).fflush(None)
            os.dup2(saved, 1)
            os.close(saved)
