"""Hands rattler's installer a job, follows it, and tries again when a download stalls or breaks off."""

import json
import os
import re
import select
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from provision.backends import conda_channels
from provision.backends.install_failure import install_failure
from provision.backends.mirrors import without_credentials
from provision.core import processes, settings
from provision.core.errors import BadInput
from provision.core.progress import Progress
from provision.host.limits import read_limits
from provision.lockfile.model import Package

_ATTEMPTS = 3
# rattler retries a refused request itself, but not a download that breaks off.
_BROKEN_DOWNLOAD = re.compile(
    r"timed out|end of file|EOF|error (decoding|reading)|hash mismatch", re.IGNORECASE
)


def job_entry(package: Package, url: str) -> dict[str, Any]:
    channel, subdir, _ = package.url.rsplit("/", 2)
    return {
        **{key: getattr(package, key) for key in ("name", "version", "sha256", "md5", "file_name")},
        "build": re.sub(r"\.(conda|tar\.bz2)$", "", package.file_name).rpartition("-")[2],
        "depends": [f"{name} {spec}".strip() for name, spec in package.dependencies.items()],
        "subdir": subdir,
        "channel": channel,
        "url": url,
    }


class NotCached(Exception):
    def __init__(self, file_names: list[str]) -> None:
        self.file_names = file_names


@dataclass(frozen=True)
class RattlerJob:
    prefix: Path
    # From `job_entry`.
    entries: Sequence[dict[str, Any]]
    progress: Progress

    def run(
        self, options: Callable[[], dict[str, Any]], meanwhile: Callable[[], None] = lambda: None
    ) -> list[str]:
        """Returns the names, dependencies first.

        On each attempt `options` is called while the worker starts up, and `meanwhile` while it works.
        """
        for attempt in range(_ATTEMPTS):
            time.sleep(0.5 * attempt)
            ending, detail = self._attempt(options, meanwhile)
            if ending != "failed" or not _BROKEN_DOWNLOAD.search(detail):
                break
        if ending == "unreadable":
            raise BadInput(
                f"The lock's entry for {detail[0]} is damaged.",
                [without_credentials(detail[1])],
                fix="Restore the lock from version control, or delete it and run: provision lock",
            )
        if ending == "missing":
            raise NotCached(detail)
        if ending == "failed":
            urls = [entry["url"] for entry in self.entries if entry["file_name"] in detail]
            raise install_failure("Installing", "conda package", detail.splitlines(), urls)
        return list(detail)

    def _attempt(
        self, options: Callable[[], dict[str, Any]], meanwhile: Callable[[], None]
    ) -> tuple[str, Any]:
        job = {
            "prefix": str(self.prefix),
            "cache": str(settings.cache_dir() / "conda"),
            "downloads": read_limits().conda_downloads,
            "records": self.entries,
        }
        conda_channels.export_settings()
        with (
            tempfile.TemporaryFile() as complaints,
            processes.started(
                [sys.executable, "-m", "provision.backends.rattler_worker"],
                stdin=processes.PIPE,
                stderr=complaints,
                # Not in the user's folder, where a file of theirs could stand in for a module.
                cwd="/",
            ) as worker,
        ):
            try:
                assert worker.stdin
                assert worker.stdout
                text = json.dumps(job | options())
                with suppress(BrokenPipeError), worker.stdin:
                    worker.stdin.write(text.encode())
                meanwhile()
                ending = self._follow(worker.stdout)
            finally:
                worker.kill()
            complaints.seek(0)
            last_words = complaints.read().decode(errors="replace")[-1000:]
        return ending or ("failed", last_words or "rattler was killed.")

    def _follow(self, events: IO[bytes]) -> tuple[str, Any] | None:
        """rattler's only time limit is for a whole request, which a large file on a slow line exceeds."""
        downloading: set[str] = set()
        pending = b""
        while select.select([events], [], [], settings.http_timeout() if downloading else None)[0]:
            if not (block := os.read(events.fileno(), 2**16)):
                return None
            *lines, pending = (pending + block).split(b"\n")
            for kind, *values in map(json.loads, lines):
                if kind == "transfer":
                    downloading.add(values[0])
                    self.progress.transfer(*values)
                elif kind == "transferred":
                    downloading.discard(values[0])
                    self.progress.transferred(*values)
                else:
                    return kind, values[0]
        stalled = next(entry for entry in self.entries if entry["name"] in downloading)
        return "failed", f"{stalled['file_name']} timed out"
