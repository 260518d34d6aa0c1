"""A lock and its packages."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from provision.catalog import Build, load_catalog, pypi_name
from provision.core import Manager, Version
from provision.core.specs import pip_address, pip_name


class GitSource(NamedTuple):
    repository: str
    subdirectory: str


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    manager: Manager
    url: str
    sha256: str
    md5: str = ""
    dependencies: Mapping[str, str] = field(default_factory=dict)

    @property
    def file_name(self) -> str:
        return unquote(self.url.partition("?")[0].rpartition("/")[2])

    @property
    def checksum(self) -> str:
        return self.sha256 or self.md5

    @property
    def git(self) -> GitSource | None:
        found = re.fullmatch(r"git\+(.+)@[0-9a-f]{40,64}(?:#subdirectory=(.+))?", self.url)
        return GitSource(found[1], unquote(found[2] or "")) if found else None

    @property
    def is_source(self) -> bool:
        return self.manager == "pip" and not self.file_name.endswith(".whl")


@dataclass(frozen=True)
class Lock:
    # What the lock was made for. Its glibc is the floor of the whole set of packages.
    build: Build
    # The request, in the form that project/contents.py specifies.
    inputs: str
    environment_checksum: str
    channels: tuple[str, ...]
    source_file: str
    packages: tuple[Package, ...]
    # A digest of the address of the wheel index that it was solved on.
    index: str = ""
    # NVIDIA's archives that make up an nvcc for CUDA 11. Other tools know nothing of these.
    toolkit: tuple[Package, ...] = ()

    @property
    def driver_floor(self) -> Version | None:
        """The oldest driver that runs all its packages."""
        catalog = load_catalog()
        floors = [catalog.cuda_release(self.build.cuda).driver_floor] if self.build.cuda else []
        for package in self.managed_by("pip") if floors else ():
            tied, own = catalog.tied.get(package.name), re.match(r"\d+(\.\d+)?", package.version)
            rises = tied.driver_floors.items() if tied else ()
            floors += [floor for first, floor in rises if own and Version.parse(own[0]) >= first]
        return max(floors, default=None)

    @cached_property
    def versions(self) -> dict[str, str]:
        """By the names on PyPI."""
        return {pypi_name(one.name): one.version for one in self.packages}

    def managed_by(self, manager: Manager) -> list[Package]:
        return [package for package in self.packages if package.manager == manager]

    def has_stack_of(self, other: "Lock") -> bool:
        return (self.build.key, self.python) == (other.build.key, other.python)

    def find(self, *names: str) -> Package | None:
        return next((package for package in self.packages if package.name in names), None)

    def name_of(self, spec: str) -> str:
        """Of a pip requirement. Only the lock knows the name behind a bare address."""
        address = pip_address(spec) if not self.find(pip_name(spec)) else None
        start = address and address.partition("#")[0].removesuffix("/")
        stems = (start, start.rpartition("@")[0] + "@") if start else ()
        return next((one.name for one in self.packages if one.url.startswith(stems)), pip_name(spec))

    @property
    def site(self) -> str:
        """Where its Python packages go, from the prefix."""
        return f"lib/python{self.python}/site-packages"

    @property
    def python(self) -> Version:
        version = next(package.version for package in self.managed_by("conda") if package.name == "python")
        return Version.parse(".".join(version.split(".")[:2]))


@dataclass(frozen=True)
class Conditions:
    """The target that both solvers solve for."""

    platform: str
    glibc: Version
    cuda: Version | None
    # Earlier choices, kept where they still fit. A wheel with no URL stands for any file of its version.
    preferred: tuple[Package, ...] = ()
