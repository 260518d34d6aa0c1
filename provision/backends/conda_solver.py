"""Solves the conda packages with rattler."""

import re
from calendar import timegm
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date, timedelta
from functools import cached_property, partial
from typing import Any

from provision.backends.failures import Unsolvable
from provision.backends.messages import SolverReport
from provision.backends.mirrors import Mirrors, channel_url, conda_mirrors
from provision.backends.rattler_client import RattlerWorker, record_fields
from provision.catalog import load_catalog
from provision.catalog.model import DeviceMatch
from provision.core import conda_name, settings
from provision.host.target import processor_of
from provision.lockfile.model import Conditions, Package

# By question, the packages or the reason why there are none.
Answers = dict[str, tuple[Package, ...] | SolverReport]


class CondaSolver(RattlerWorker):
    def __init__(
        self, addresses: Sequence[str] = (), *, offline: bool = False, answers: Answers | None = None
    ) -> None:
        """`answers` is shared by one run's solvers. conda's part stays the same as wheels are adjusted."""
        self._addresses, self._answers = addresses, {} if answers is None else answers
        # rattler's timeout is for a whole request.
        timeout = 5 * settings.http_timeout()
        self._gateway = {
            "cache": str(settings.cache_dir() / "repodata"),
            "offline": offline,
            "timeout": timeout,
        }

    @cached_property
    def _mirrors(self) -> Mirrors:
        return conda_mirrors(self._addresses, self.channel_host)

    def solve(
        self,
        channels: Sequence[str],
        specs: Sequence[str],
        constraints: Sequence[str],
        conditions: Conditions,
        held: Sequence[Package] | None = None,
    ) -> list[Package]:
        """`held` is for an existing environment: those packages stay, whatever channel they came from."""
        question = repr((channels, specs, constraints, conditions, held))
        if question not in self._answers:
            try:
                self._answers[question] = self._solve(channels, specs, constraints, conditions, held)
            except Unsolvable as failure:
                self._answers[question] = failure.report
        if isinstance(answer := self._answers[question], SolverReport):
            raise Unsolvable(answer)
        return list(answer)

    def _solve(
        self,
        channels: Sequence[str],
        specs: Sequence[str],
        constraints: Sequence[str],
        conditions: Conditions,
        held: Sequence[Package] | None,
    ) -> tuple[Package, ...]:
        ask = self._asking(channels, conditions)
        for name in sorted(_without_device_tag(specs)) if held is None else ():
            constraints = [*constraints, _same_device(name, ask("query", names=[name]), conditions)]
        earlier = {package.url: package for package in conditions.preferred if package.manager == "conda"}
        names = [one.name for one in earlier.values()]
        file_names = [one.file_name for one in earlier.values()]
        offered = ask("query", names=names, file_names=file_names) if earlier else []
        records = ask(
            "solve",
            specs=list(map(self._local_spec, specs)),
            constraints=list(map(self._local_spec, constraints)),
            preferred=[one["url"] for one in offered if self._mirrors.to_public(one["url"]) in earlier],
            held=[record_fields(package, self._mirrors.to_local(package.url)) for package in held or ()],
            strict=held is None,
            virtual_packages=_virtual_packages(conditions),
        )
        return tuple(map(self._package, records))

    def newest_before(
        self, channels: Sequence[str], cutoffs: Mapping[str, date], conditions: Conditions
    ) -> dict[str, str]:
        """For each spec whose package has had releases since its date: the newest version until then."""
        ends = {
            self._local_spec(spec): timegm((day + timedelta(1)).timetuple()) for spec, day in cutoffs.items()
        }
        return dict(self._asking(channels, conditions)("newest_before", cutoffs=ends)) if ends else {}

    def lacking(self, channels: Sequence[str], names: Collection[str], conditions: Conditions) -> set[str]:
        """The names of which no channel has any package."""
        records = self._asking(channels, conditions)("query", names=sorted(names)) if names else []
        return set(names) - {one["name"] for one in records}

    def _asking(self, channels: Sequence[str], conditions: Conditions) -> Callable[..., Any]:
        return partial(
            self.ask,
            action=f"read {', '.join(channels)}",
            gateway=self._gateway,
            channels=list(map(self._local_channel, channels)),
            platform=conditions.platform,
        )

    def _local_channel(self, channel: str) -> str:
        return self._mirrors.to_local(channel_url(channel, self.channel_host))

    def _local_spec(self, spec: str) -> str:
        channel, separator, rest = spec.rpartition("::")
        return f"{self._local_channel(channel)}::{rest}" if separator else spec

    def _package(self, record: dict[str, Any]) -> Package:
        dependencies: dict[str, str] = {}
        for dependency in record["depends"]:
            name = conda_name(dependency)
            dependencies[name] = max(dependencies.get(name, ""), dependency[len(name) :].strip(), key=len)
        url = self._mirrors.to_public(record["url"])
        return Package(
            record["name"], record["version"], "conda", url, record["sha256"], record["md5"], dependencies
        )


def matches(spec: str, package: Package) -> bool:
    with RattlerWorker() as worker:
        return bool(worker.ask("matches", spec=spec, record=record_fields(package, package.url)))


def _without_device_tag(specs: Sequence[str]) -> set[str]:
    tied = (one.conda for one in load_catalog().tied.values() if one.conda_device is DeviceMatch.DEPENDENCIES)
    return set(map(conda_name, specs)).intersection(tied)


def _same_device(name: str, records: list[dict[str, Any]], conditions: Conditions) -> str:
    """Its CPU builds would install beside a CUDA framework. Only their dependencies identify them."""
    builds = {
        record["build"]
        for record in records
        if any("cuda" in dependency for dependency in record["depends"]) == bool(conditions.cuda)
    }
    if not builds:
        raise Unsolvable(
            SolverReport([f"There is no {'CUDA' if conditions.cuda else 'CPU'} build of {name}."])
        )
    return f"{name}[build='^({'|'.join(map(re.escape, sorted(builds)))})$']"


def _virtual_packages(conditions: Conditions) -> list[tuple[str, str, str]]:
    """The target's, never this machine's: a login node has no __cuda."""
    return [
        ("__unix", "0", "0"),
        ("__linux", "3.10" if conditions.glibc.minor < 28 else "4.18", "0"),
        ("__glibc", str(conditions.glibc), "0"),
        *([("__cuda", str(conditions.cuda), "0")] if conditions.cuda else []),
        ("__archspec", "1", processor_of(conditions.platform)),
    ]
