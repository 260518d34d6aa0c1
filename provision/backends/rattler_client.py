"""Starts rattler_worker.py and exchanges JSON lines with it."""

import json
import os
import re
import select
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import Any, TypeVar

from provision.backends.failures import Unsolvable, tool_failure
from provision.backends.messages import SolverReport
from provision.core import BadInput, ProvisionError, Remedy, WorkFailed, next_step, processes, settings
from provision.host.limits import limit_variables
from provision.lockfile.model import Package

Self = TypeVar("Self", bound="RattlerWorker")


class RattlerWorker:
    """The process runs for the length of a `with` block. Enter early: it imports rattler in the meantime."""

    def __enter__(self: Self) -> Self:
        command = [sys.executable, "-m", "provision.backends.rattler_worker"]
        variables = os.environ | limit_variables() | settings.network_variables()
        if "PYTHONPATH" in variables:
            # In our own order, in which the user's folders hide nothing.
            variables["PYTHONPATH"] = os.pathsep.join(filter(os.path.isabs, sys.path))
        with ExitStack() as stack:
            self._stderr = stack.enter_context(tempfile.TemporaryFile())
            # Not in the user's folder, where one of their files could shadow a module.
            child = stack.enter_context(
                processes.started(command, env=variables, cwd="/", stdin=processes.PIPE, stderr=self._stderr)
            )
            assert child.stdin
            assert child.stdout
            self._input, self._output, self._unread = child.stdin.fileno(), child.stdout.fileno(), b""
            self.pid, self._stack = child.pid, stack.pop_all()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._stack.__exit__(*exception)

    def send(self, job: str, **arguments: Any) -> None:
        # If the worker has died, `receive` says why.
        with suppress(BrokenPipeError), open(self._input, "wb", closefd=False) as pipe:
            pipe.write(json.dumps([job, arguments]).encode() + b"\n")

    def receive(self, timeout: float | None = None) -> tuple[str, Any]:
        """The kind and the value of the next event. Raises TimeoutError."""
        while b"\n" not in self._unread:
            if not select.select([self._output], [], [], timeout)[0]:
                raise TimeoutError
            if not (block := os.read(self._output, 2**16)):
                self._stderr.seek(0)
                return "failed", self._stderr.read().decode(errors="replace") or "rattler was killed."
            self._unread += block
        line, _, self._unread = self._unread.partition(b"\n")
        kind, value = json.loads(line)
        if kind == "invalid":
            raise _invalid(*value)
        return kind, value

    def ask(self, job: str, action: str = "run rattler", **arguments: Any) -> Any:
        """`action` completes "Could not ..." in an error."""
        self.send(job, **arguments)
        kind, value = self.receive()
        if kind == "done":
            return value
        if kind == "unsolvable":
            raise Unsolvable(SolverReport.from_rattler(value))
        fix = "Check the channel's address. If rattler was killed, check your memory limit."
        unexplained = WorkFailed(
            f"Could not {action}.", value.splitlines()[-12:], code="solver-failed", fix=fix
        )
        raise tool_failure(action, value) or unexplained

    @cached_property
    def channel_host(self) -> str:
        """Where rattler looks for a channel that is given by name."""
        return str(self.ask("channel_host"))


def record_fields(package: Package, url: str) -> dict[str, Any]:
    """A locked package as the worker takes it. `url` is where to download it."""
    channel, subdir, _ = package.url.rsplit("/", 2)
    return {
        **{key: getattr(package, key) for key in ("name", "version", "sha256", "md5", "file_name")},
        "build": re.sub(r"\.(conda|tar\.bz2)$", "", package.file_name).rpartition("-")[2],
        "depends": [f"{name} {spec}".strip() for name, spec in package.dependencies.items()],
        "subdir": subdir,
        "channel": channel,
        "url": url,
    }


def _invalid(kind: str, text: str, reason: str) -> ProvisionError:
    if kind == "record":
        fix = Remedy("Restore the lock from version control, or delete it and run:", next_step("lock"))
        return BadInput(f"The lock's entry for {text} is damaged.", [reason], code="file-damaged", fix=fix)
    if kind == "channel":
        summary = f"'{text}' is not a channel's name or address."
        advice = "Correct it in provision.yml, or the mirror in ~/.condarc."
    else:
        summary, advice = (
            f"'{text}' is not a conda package spec.",
            "Write it like scipy=1.11 or 'scipy>=1.10'.",
        )
    return BadInput(summary, reason.splitlines(), code="invalid-value", fix=advice)
