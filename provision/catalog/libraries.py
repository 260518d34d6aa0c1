"""Facts about shared libraries, from data/libraries.yml."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache

from provision.catalog.data_files import from_row, read_data
from provision.core import Version, pip_name

_FIRST_UNSUFFIXED = 13
_CUDA_WORD = re.compile(r"cu(?:da)?(1\d)[\dx]?")


@dataclass(frozen=True)
class LibraryFacts:
    first_gcc: Mapping[str, Mapping[Version, Version]]
    cuda_libraries: Mapping[str, str]
    opened_by_name: str
    driver_libraries: tuple[str, ...]
    suffixed_wheels: tuple[str, ...]
    numbered_like_cuda: tuple[str, ...]
    start_cuda: tuple[str, ...]
    system_programs: tuple[str, ...]
    conda_families: tuple[frozenset[str], ...]

    def with_families(self, names: Collection[str]) -> set[str]:
        return set(names).union(*(family for family in self.conda_families if family.intersection(names)))

    def cuda_component(self, library: str) -> str | None:
        return next((word for start, word in self.cuda_libraries.items() if library.startswith(start)), None)

    def wheel_of(self, component: str, major: int) -> str:
        """NVIDIA's wheel of a CUDA library."""
        is_suffixed = major < _FIRST_UNSUFFIXED or component in self.suffixed_wheels
        return f"nvidia-{component}-cu{major}" if is_suffixed else f"nvidia-{component}"

    def is_library_wheel(self, name: str) -> bool:
        component = re.sub(r"^nvidia-|-cu\d+$", "", name)
        return name.startswith("nvidia-") and component in self.cuda_libraries.values()

    def cuda_major(self, spec: str) -> int | None:
        """The CUDA that a requirement is for, by its name, its extras or a version that is CUDA's."""
        name, extras = pip_name(spec), re.match(r"[\w.-]+ *\[([^]]*)\]", spec)
        if name in self.numbered_like_cuda:
            version = re.search(r"[=~]= *(\d+)\.", spec.partition(";")[0])
            return int(version[1]) if version else None
        words = (*name.split("-")[1:], *re.split(r"[ ,_-]+", extras[1] if extras else ""))
        if tagged := next(filter(None, map(_CUDA_WORD.fullmatch, words)), None):
            return int(tagged[1])
        return _FIRST_UNSUFFIXED if self.is_library_wheel(name) else None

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
