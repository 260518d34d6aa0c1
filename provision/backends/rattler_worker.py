"""rattler as a program: it reads one job from each line of standard input, and prints events.

In provision's own process rattler could not be stopped: a stalled download keeps its thread and its lock on
the cache, and after Ctrl-C its threads go on writing into an environment that is being rolled back. It also
reads proxies, certificates and thread counts only from the environment variables, and needs an event loop.
"""

import asyncio
import json
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import rattler
from rattler import exceptions
from rattler.install.installer import InstallerReporter

T = TypeVar("T")
Job = dict[str, Any]

# The results of queries by URL, which a solve can then name as preferred.
_queried: dict[str, rattler.RepoDataRecord] = {}


class _InvalidInput(Exception):
    """Its arguments are the kind of input, its text and the reason."""


def _emit(kind: str, value: object) -> None:
    # In one write, because several threads report.
    sys.stdout.buffer.write(json.dumps([kind, value]).encode() + b"\n")
    sys.stdout.buffer.flush()


class _Reporter(InstallerReporter):
    def __init__(self) -> None:
        self._names: dict[int, str] = {}

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        self._names[operation] = package_name
        return operation

    def on_download_start(self, cache_entry: int) -> int:
        self.on_download_progress(cache_entry, 0, None)
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        _emit("transfer", [self._names[download_idx], progress, total])

    def on_download_completed(self, download_idx: int) -> None:
        _emit("transferred", self._names[download_idx])


def _parsed(kind: str, parse: Callable[[str], T], text: str) -> T:
    try:
        return parse(text)
    except (exceptions.InvalidChannelError, exceptions.InvalidMatchSpecError) as error:
        raise _InvalidInput(kind, text, str(error)) from None


def _record(fields: Job) -> rattler.RepoDataRecord:
    try:
        record = rattler.PackageRecord(
            **{key: fields[key] for key in ("name", "version", "subdir", "depends")},
            build=rattler.BuildString(fields["build"]),
            build_number=0,
            sha256=bytes.fromhex(fields["sha256"]) or None,
            md5=bytes.fromhex(fields["md5"]) or None,
        )
        return rattler.RepoDataRecord(record, fields["file_name"], fields["url"], fields["channel"])
    except (exceptions.InvalidVersionError, exceptions.InvalidUrlError, ValueError) as error:
        raise _InvalidInput("record", fields["name"], str(error)) from None


def _fields(record: rattler.RepoDataRecord) -> Job:
    return {
        "name": record.name.normalized,
        "version": str(record.version),
        "build": str(record.build),
        "url": record.url,
        "sha256": (record.sha256 or b"").hex(),
        "md5": (record.md5 or b"").hex(),
        "depends": record.depends,
    }


@cache
def _gateway(cache: str, offline: bool, timeout: int) -> rattler.Gateway:
    """Keeps the channels' indexes in memory, so that later solves cost little."""
    config = rattler.SourceConfig(cache_action="force-cache-only" if offline else "cache-or-fetch")
    return rattler.Gateway(
        Path(cache), default_config=config, client=rattler.Client.default_client(timeout=timeout)
    )


def _sources(job: Job) -> tuple[list[rattler.Channel], list[rattler.Subdir]]:
    channels = [_parsed("channel", rattler.Channel, url) for url in job["channels"]]
    return channels, [rattler.Subdir(job["platform"]), rattler.Subdir("noarch")]


async def channel_host(job: Job) -> str:
    return rattler.Channel("name").base_url.removesuffix("/name/")


async def matches(job: Job) -> bool:
    return _parsed("spec", rattler.MatchSpec, job["spec"]).matches(_record(job["record"]))


async def query(job: Job) -> list[Job]:
    found = await _gateway(**job["gateway"]).query(*_sources(job), job["names"], recursive=False)
    files = set(job.get("file_names", ()))
    records = [record for some in found for record in some if not files or record.file_name in files]
    _queried.update((record.url, record) for record in records)
    return list(map(_fields, records))


async def newest_before(job: Job) -> dict[str, str]:
    """For each spec and time in `cutoffs`, the newest version of that time, where a newer one exists."""
    newest = {}
    for text, seconds in job["cutoffs"].items():
        spec = _parsed("spec", rattler.MatchSpec, text)
        found = await _gateway(**job["gateway"]).query(*_sources(job), [spec], recursive=False)
        records = [record for some in found for record in some if spec.matches(record)]
        earlier = [one.version for one in records if one.timestamp and one.timestamp.timestamp() < seconds]
        if earlier and max(earlier) < max(record.version for record in records):
            newest[records[0].name.normalized] = str(max(earlier))
    return newest


async def solve(job: Job) -> list[Job]:
    channels, platforms = _sources(job)
    records = await rattler.solve(
        channels,
        [_parsed("spec", rattler.MatchSpec, spec) for spec in job["specs"]],
        gateway=_gateway(**job["gateway"]),
        platforms=platforms,
        locked_packages=[_queried[url] for url in job["preferred"]],
        pinned_packages=list(map(_record, job["held"])),
        channel_priority=rattler.ChannelPriority.Strict
        if job["strict"]
        else rattler.ChannelPriority.Disabled,
        virtual_packages=[
            rattler.GenericVirtualPackage(
                rattler.PackageName(name), rattler.Version(version), rattler.BuildString(build)
            )
            for name, version, build in job["virtual_packages"]
        ],
        constraints=[_parsed("spec", rattler.MatchSpec, spec) for spec in job["constraints"]],
    )
    return list(map(_fields, records))


async def install(job: Job) -> Job:
    records = list(map(_record, job["records"]))
    validation = getattr(rattler.ValidationMode, job["validation"])()
    cache = rattler.PackageCache.new_layered([job["cache"]], validation_mode=validation)
    if needed := [record for record in records if record.name.normalized in job.get("must_be_cached", ())]:
        index = await cache.index()
        if missing := [record.file_name for record in needed if not index.contains_record(record)]:
            return {"missing": missing}
    await rattler.install(
        records,
        job["prefix"],
        package_cache=cache,
        alternative_target_prefix=job.get("final_prefix"),
        platform=rattler.Subdir(job["platform"]),
        client=rattler.Client.default_client(),
        config=rattler.Config.from_toml(
            f"concurrency.downloads = {job['downloads']}\nallow-hard-links = {json.dumps(job['hard_links'])}"
        ),
        reinstall_packages=set(job.get("reinstall", ())),
        ignored_packages=set(job.get("ignore", ())),
        # rattler would run them, but it hides both their output and their failure.
        execute_link_scripts=False,
        reporter=_Reporter(),  # type: ignore[abstract]  # the other events do nothing
    )
    return {"order": [one.name.normalized for one in rattler.PackageRecord.sort_topologically(list(records))]}


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (channel_host, matches, query, newest_before, solve, install)}
    for name, arguments in map(json.loads, sys.stdin):
        try:
            _emit("done", asyncio.run(jobs[name](arguments)))
        except _InvalidInput as error:
            _emit("invalid", error.args)
        except exceptions.SolverError as error:
            _emit("unsolvable", str(error))
        except (exceptions.GatewayError, exceptions.InstallerError) as error:
            _emit("failed", str(error))
    # A normal exit can crash while one of rattler's threads is still inside Python.
    os._exit(0)
