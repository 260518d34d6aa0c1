"""Solves the conda packages with rattler."""

import re
from collections.abc import Sequence
from typing import Any

import rattler
from rattler.exceptions import GatewayError, InvalidChannelError, InvalidMatchSpecError, SolverError

from provision.backends import conda_channels
from provision.backends.conditions import Conditions, Unsolvable
from provision.backends.failures import network_failure
from provision.backends.mirrors import to_local, to_public, without_credentials
from provision.backends.rattler_threads import awaited
from provision.catalog import load_catalog
from provision.core import settings
from provision.core.errors import BadInput, WorkFailed
from provision.core.specs import conda_name
from provision.host.target import processor_of
from provision.lockfile.model import Package


class CondaSolver:
    """Keeps the channels' indexes in memory, so that later attempts cost little."""

    def __init__(self, *, offline: bool = False) -> None:
        self._gateway = rattler.Gateway(
            cache_dir=settings.cache_dir() / "repodata",
            default_config=rattler.SourceConfig(
                cache_action="force-cache-only" if offline else "cache-or-fetch"
            ),
            client=conda_channels.client(timeout=5 * settings.http_timeout()),
        )

    def solve(
        self,
        channels: Sequence[str],
        specs: Sequence[str],
        constraints: Sequence[str],
        conditions: Conditions,
    ) -> list[Package]:
        try:
            records = awaited(self._solve(channels, specs, constraints, conditions))
        except SolverError as error:
            lines = (
                without_credentials(str(error))
                .removeprefix("Cannot solve the request because of: ")
                .splitlines()
            )
            raise Unsolvable([line.rstrip() for line in lines if line.strip()]) from None
        except GatewayError as error:
            doing = f"read {', '.join(channels)}"
            unexplained = WorkFailed(
                f"Could not {doing}.",
                without_credentials(str(error)).splitlines(),
                fix="Check the channel's address.",
            )
            raise network_failure(doing, str(error)) or unexplained from None
        return [_package(record) for record in records]

    async def _solve(
        self,
        channels: Sequence[str],
        specs: Sequence[str],
        constraints: Sequence[str],
        conditions: Conditions,
    ) -> list[rattler.RepoDataRecord]:
        preferred = [package for package in conditions.preferred if package.manager == "conda"]
        constraints = [*constraints, *await self._for_the_same_device(channels, specs, conditions)]
        return await self._solve_preferring(preferred, channels, specs, constraints, conditions)

    async def _solve_preferring(
        self,
        preferred: Sequence[Package],
        channels: Sequence[str],
        specs: Sequence[str],
        constraints: Sequence[str],
        conditions: Conditions,
        **options: Any,
    ) -> list[rattler.RepoDataRecord]:
        """`options` go to rattler."""
        sources, platforms = _places(channels, conditions)
        earlier = {package.url: package.name for package in preferred}
        offered = (
            await self._gateway.query(sources, platforms, earlier.values(), recursive=False)
            if earlier
            else []
        )
        return await rattler.solve(
            sources,
            [match_spec(spec) for spec in specs],
            gateway=self._gateway,
            platforms=platforms,
            locked_packages=[
                record for records in offered for record in records if public_address(record) in earlier
            ],
            virtual_packages=virtual_packages(conditions),
            constraints=[match_spec(spec) for spec in constraints],
            **options,
        )

    async def _for_the_same_device(
        self, channels: Sequence[str], specs: Sequence[str], conditions: Conditions
    ) -> list[str]:
        """The CPU builds of PyG's extensions install beside a CUDA torch, and only their dependencies
        tell."""
        extensions = {extension.conda for extension in load_catalog().pyg_extensions.values()}
        constraints = []
        for name in sorted(set(map(conda_name, specs)) & extensions):
            found = await self._gateway.query(*_places(channels, conditions), [name], recursive=False)
            builds = {
                str(record.build)
                for records in found
                for record in records
                if any("cuda" in dependency for dependency in record.depends) == bool(conditions.cuda)
            }
            if not builds:
                raise Unsolvable([f"There is no {'CUDA' if conditions.cuda else 'CPU'} build of {name}."])
            constraints.append(f"{name}[build='^({'|'.join(map(re.escape, sorted(builds)))})$']")
        return constraints


def _places(channels: Sequence[str], conditions: Conditions) -> tuple[list[str], list[rattler.Subdir]]:
    return list(map(local_channel, channels)), [rattler.Subdir(conditions.platform), rattler.Subdir("noarch")]


def local_channel(channel: str) -> str:
    address = channel
    try:
        address = to_local(conda_channels.public_url(channel), conda_channels.channel_mirrors())
        rattler.Channel(address)
    except InvalidChannelError as error:
        raise BadInput(
            f"'{without_credentials(address)}' is not a channel's name or address.",
            without_credentials(str(error)).splitlines(),
            fix="Correct it in provision.yml, or in the mirror settings of ~/.condarc.",
        ) from None
    return address


def public_address(record: rattler.RepoDataRecord) -> str:
    return to_public(record.url, conda_channels.channel_mirrors())


def match_spec(spec: str) -> rattler.MatchSpec:
    channel, separator, rest = spec.rpartition("::")
    try:
        return rattler.MatchSpec(f"{local_channel(channel)}::{rest}" if separator else spec)
    except InvalidMatchSpecError as error:
        raise BadInput(
            f"'{spec}' is not a conda package spec.",
            [str(error)],
            fix="Write it like scipy=1.11 or 'scipy>=1.10'.",
        ) from None


def virtual_packages(conditions: Conditions) -> list[rattler.GenericVirtualPackage]:
    """The target's, never this machine's: a login node has no __cuda."""
    offered = {
        "__unix": "0",
        "__linux": "3.10" if conditions.glibc.minor < 28 else "4.18",
        "__glibc": conditions.glibc,
    }
    if conditions.cuda:
        offered["__cuda"] = conditions.cuda
    machine = processor_of(conditions.platform)
    triples = [
        *((name, str(version), "0") for name, version in offered.items()),
        ("__archspec", "1", machine),
    ]
    return [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString(build)
        )
        for name, version, build in triples
    ]


def _package(record: rattler.RepoDataRecord) -> Package:
    dependencies: dict[str, str] = {}
    for dependency in record.depends:
        name = conda_name(dependency)
        dependencies[name] = max(dependencies.get(name, ""), dependency[len(name) :].strip(), key=len)
    return Package(
        name=record.name.normalized,
        version=str(record.version),
        manager="conda",
        url=public_address(record),
        sha256=record.sha256.hex() if record.sha256 else "",
        md5=record.md5.hex() if record.md5 else "",
        dependencies=dependencies,
    )
