"""rattler's installer, as a program: a job on standard input, events on standard output.

In our own process it could not be stopped. A stalled download keeps its thread and its lock on the cache, and
after Ctrl-C its threads go on writing into an environment that is being taken back.
"""

import asyncio
import json
import os
import sys
from typing import Any

import rattler
from rattler.exceptions import InstallerError, InvalidUrlError, InvalidVersionError
from rattler.install.installer import InstallerReporter


def _tell(*event: object) -> None:
    os.write(1, json.dumps(event).encode() + b"\n")


class _Reporter(InstallerReporter):
    def __init__(self) -> None:
        self._names: dict[int, str] = {}

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        self._names[operation] = package_name
        return operation

    def on_download_start(self, cache_entry: int) -> int:
        _tell("transfer", self._names[cache_entry], 0, None)
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        _tell("transfer", self._names[download_idx], progress, total)

    def on_download_completed(self, download_idx: int) -> None:
        _tell("transferred", self._names[download_idx])


def record_of(entry: dict[str, Any]) -> rattler.RepoDataRecord:
    record = rattler.PackageRecord(
        name=entry["name"],
        version=entry["version"],
        build=rattler.BuildString(entry["build"]),
        build_number=0,
        subdir=entry["subdir"],
        depends=entry["depends"],
        sha256=bytes.fromhex(entry["sha256"]) or None,
        md5=bytes.fromhex(entry["md5"]) or None,
    )
    return rattler.RepoDataRecord(record, entry["file_name"], entry["url"], entry["channel"])


async def _install(job: dict[str, Any]) -> None:
    records = []
    for entry in job["records"]:
        try:
            records.append(record_of(entry))
        except (InvalidVersionError, InvalidUrlError, ValueError) as error:
            return _tell("unreadable", [entry["name"], str(error)])
    validation = getattr(rattler.ValidationMode, job["validation"])()
    cache = rattler.PackageCache.new_layered([job["cache"]], validation_mode=validation)
    if needed := [record for record in records if record.name.normalized in job.get("must_be_cached", ())]:
        index = await cache.index()
        if missing := [record.file_name for record in needed if not index.contains_record(record)]:
            return _tell("missing", missing)
    await rattler.install(
        records,
        job["prefix"],
        package_cache=cache,
        alternative_target_prefix=job.get("final_prefix"),
        platform=rattler.Subdir(job["platform"]),
        client=rattler.Client.default_client(),
        config=rattler.Config.from_toml(f"concurrency.downloads = {job['downloads']}"),
        reinstall_packages=set(job.get("reinstall", ())),
        ignored_packages=set(job.get("ignore", ())),
        # rattler would run them, but it hides both their output and their failure.
        execute_link_scripts=False,
        reporter=_Reporter(),  # type: ignore[abstract]  # the other events do nothing
    )
    _tell(
        "installed",
        [record.name.normalized for record in rattler.PackageRecord.sort_topologically(list(records))],
    )


if __name__ == "__main__":
    try:
        asyncio.run(_install(json.load(sys.stdin)))
    except InstallerError as error:
        _tell("failed", str(error))
    os._exit(0)
