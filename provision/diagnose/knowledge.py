"""Reads knowledge.yml: what the checks know about libraries and packages."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from provision.core.documents import TextLoader
from provision.core.versions import Version


@dataclass(frozen=True)
class Companion:
    mismatch: str
    core: str
    other_cuda: str = ""
    cpu_only: str = ""
    compares_minor_cuda: str = ""


@dataclass(frozen=True)
class Knowledge:
    first_gcc: Mapping[str, Mapping[str, str]]
    cuda_libraries: Mapping[str, str]
    driver_libraries: list[str]
    companions: Mapping[str, Companion]
    packages_with_variants: list[str]
    stray_libraries: Mapping[str, str]
    compile_at_run_time: list[str]
    system_programs: list[str]
    conda_families: list[list[str]]

    def with_families(self, names: Collection[str]) -> set[str]:
        return set(names).union(*(family for family in self.conda_families if set(family) & set(names)))

    def cuda_component(self, library: str) -> str | None:
        return next((word for start, word in self.cuda_libraries.items() if library.startswith(start)), None)

    def is_driver_library(self, library: str) -> bool:
        return library.startswith(tuple(self.driver_libraries))

    def gcc_for(self, symbol_version: str) -> Version:
        """A version newer than the table needs at least the GCC after its last."""
        family, _, number = symbol_version.partition("_")
        try:
            wanted = Version.parse(number)
        except ValueError:
            return Version.parse("4")
        if family not in self.first_gcc:
            # libgcc names its versions after the release.
            return Version.parse(str(wanted.major))
        rows = {Version.parse(known): Version.parse(gcc) for known, gcc in self.first_gcc[family].items()}
        later = [gcc for known, gcc in rows.items() if known >= wanted]
        return min(later, default=Version.parse(str(max(rows.values()).major + 1)))


@cache
def knowledge() -> Knowledge:
    data = yaml.load(Path(__file__).with_suffix(".yml").read_bytes(), TextLoader)
    companions = {name: Companion(**row) for name, row in data.pop("companions").items()}
    return Knowledge(companions=companions, **data)
