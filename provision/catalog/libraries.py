"""Facts about shared libraries, from data/libraries.yml."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache

from provision.catalog.data_files import from_row, read_data
from provision.core import Version


@dataclass(frozen=True)
class LibraryFacts:
    first_gcc: Mapping[str, Mapping[Version, Version]]
    cuda_libraries: Mapping[str, str]
    opened_by_name: str
    driver_libraries: tuple[str, ...]
    packages_with_variants: tuple[str, ...]
    compile_at_run_time: tuple[str, ...]
    start_cuda: tuple[str, ...]
    system_programs: tuple[str, ...]
    conda_families: tuple[frozenset[str], ...]

    def with_families(self, names: Collection[str]) -> set[str]:
        return set(names).union(*(family for family in self.conda_families if family.intersection(names)))

    def cuda_component(self, library: str) -> str | None:
        return next((word for start, word in self.cuda_libraries.items() if library.startswith(start)), None)

    def is_opened_by_name(self, library: str) -> bool:
        return re.fullmatch(self.opened_by_name, library) is not None

    def is_driver_library(self, library: str) -> bool:
        return library.startswith(self.driver_libraries)

    def gcc_for(self, symbol_version: str) -> Version:
        """A version newer than the table needs at least the next GCC after the table's last."""
        family, _, number = symbol_version.partition("_")
        try:
            wanted = Version.parse(number)
        except ValueError:
            return Version.parse("4")
        if not (rows := self.first_gcc.get(family)):
            # libgcc names its versions after the release.
            return Version.parse(str(wanted.major))
        later = [gcc for known, gcc in rows.items() if known >= wanted]
        return min(later, default=Version.parse(str(max(rows.values()).major + 1)))


@cache
def library_facts() -> LibraryFacts:
    return from_row(LibraryFacts, read_data("libraries"))
