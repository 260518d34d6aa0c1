"""Chooses conda packages for an environment that has no lock, with everything else held where it is."""

from collections.abc import Sequence

import rattler

from provision.backends import conda_channels, conda_solver
from provision.backends.conditions import Conditions
from provision.backends.mirrors import to_public
from provision.catalog.libraries import library_facts
from provision.core.errors import ProvisionError
from provision.core.specs import conda_name
from provision.core.text import read_text
from provision.environment.installation import Installation
from provision.environment.packages import CondaPackage
from provision.lockfile.model import Package
from provision.repair.stage import as_record


def as_package(installed: CondaPackage) -> Package:
    record = installed.record
    made_up = f"{conda_channels.public_url('conda-forge')}/{record.get('subdir')}/{installed.record_file.stem}.conda"
    return Package(
        installed.name,
        installed.version,
        "conda",
        to_public(str(record.get("url") or made_up), conda_channels.channel_mirrors()),
        str(record.get("sha256") or ""),
        str(record.get("md5") or ""),
    )


class _InPlace(conda_solver.CondaSolver):
    """Takes what is installed as given, whatever channel it came from."""

    def __init__(self, held: Sequence[Package], preferred: Sequence[Package]) -> None:
        super().__init__()
        self._held, self._preferred = held, preferred

    async def _solve(
        self,
        channels: Sequence[str],
        specs: Sequence[str],
        constraints: Sequence[str],
        conditions: Conditions,
    ) -> list[rattler.RepoDataRecord]:
        return await self._solve_preferring(
            self._preferred,
            channels,
            specs,
            constraints,
            conditions,
            pinned_packages=[as_record(package) for package in self._held],
            channel_priority=rattler.ChannelPriority.Disabled,
        )


def choose_conda(installation: Installation, specs: list[str], conditions: Conditions) -> list[Package]:
    """The packages to install: those asked for, the other parts of their builds, and what they newly need."""
    installed = {name: as_package(package) for name, package in installation.conda.items()}
    asked = set(map(conda_name, specs))
    movable = library_facts().with_families(asked)
    held = [package for name, package in installation.conda.items() if name not in movable]
    demands = [spec for package in held for key in ("depends", "constrains") for spec in package.listed(key)]
    pinned = (line.strip() for line in read_text(installation.prefix / "conda-meta" / "pinned").splitlines())
    constraints = [spec for spec in (*demands, *pinned) if conda_name(spec) in movable]
    staying = sorted(movable & installed.keys() - asked)
    solver = _InPlace([installed[package.name] for package in held], [installed[name] for name in staying])
    failures: list[ProvisionError] = []
    for channels in _channel_lists(installed, asked):
        try:
            chosen = solver.solve(channels, [*specs, *staying], sorted(set(constraints)), conditions)
        except ProvisionError as failure:
            failures.append(failure)
        else:
            return [
                one
                for one in chosen
                if one.name not in installed or one.file_name != installed[one.name].file_name
            ]
    raise failures[-1]


def _channel_lists(installed: dict[str, Package], asked: set[str]) -> list[list[str]]:
    """Where the package came from, then conda-forge; the defaults channel stops at an old libstdc++."""
    guides = [installed[name] for name in (*sorted(asked), "pytorch", "python") if name in installed]
    own = list(dict.fromkeys(package.url.rsplit("/", 2)[0] for package in guides))
    forge = conda_channels.public_url("conda-forge")
    return [list(channels) for channels in dict.fromkeys([tuple(own or [forge]), (forge,)])]
