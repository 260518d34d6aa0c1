"""Finds the file that glibc's loader picks for a library name, and the rule that picks it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cache, lru_cache

from provision.binaries.elf import Elf, read_elf
from provision.binaries.image import InvalidElf, WrongArchitecture
from provision.binaries.symbols import Symbols, read_symbols
from provision.binaries.system import System


class SearchRule(Enum):
    PATH = "its full path"
    PRELOAD = "LD_PRELOAD"
    RPATH = "DT_RPATH"
    LIBRARY_PATH = "LD_LIBRARY_PATH"
    RUNPATH = "DT_RUNPATH"
    SYSTEM = "the system's folders"


@dataclass(frozen=True, eq=False)
class Loaded:
    # As the loader opens it: the last part may be a link, and $ORIGIN does not follow that.
    path: str
    elf: Elf
    rule: SearchRule
    # The object that required it.
    asker: Loaded | None = None

    @property
    def name(self) -> str:
        return self.elf.soname or os.path.basename(self.path)

    def ancestors(self) -> Iterator[Loaded]:
        yield self
        if self.asker:
            yield from self.asker.ancestors()


@dataclass(frozen=True)
class Damaged:
    path: str
    reason: str


class Files:
    """Reads each file and folder once."""

    def __init__(self) -> None:
        self.real: Callable[[str], str] = cache(self._real)
        self.listing = cache(self._listing)
        self._elf = cache(self._read_elf)
        # Tables of symbols are large, so only those in use are kept.
        self._symbols = lru_cache(100)(self._read_symbols)
        self._required = cache(lambda path: self._symbols(path).required)

    def _real(self, path: str) -> str:
        """Like realpath, but resolves each folder only once."""
        folder, name = os.path.split(path)
        if name in ("", ".", "..") or not folder:
            return os.path.realpath(path)
        path = os.path.join(self.real(folder), name)
        return os.path.realpath(path) if os.path.islink(path) else path

    def elf(self, path: str) -> Elf | OSError | InvalidElf:
        return self._elf(self.real(path))

    def symbols(self, path: str) -> Symbols:
        return self._symbols(self.real(path))

    def required(self, path: str) -> list[bytes]:
        """The symbols that a file needs from other files."""
        return self._required(self.real(path))

    @staticmethod
    def _listing(folder: str) -> frozenset[str]:
        try:
            return frozenset(os.listdir(folder))
        except OSError:
            return frozenset()

    @staticmethod
    def _read_elf(path: str) -> Elf | OSError | InvalidElf:
        try:
            return read_elf(path)
        except (OSError, InvalidElf) as error:
            return error

    @staticmethod
    def _read_symbols(path: str) -> Symbols:
        try:
            return read_symbols(path)
        except (OSError, InvalidElf):
            return Symbols()


def library_path(variables: Mapping[str, str]) -> list[str]:
    """An empty entry means the current folder."""
    value = variables.get("LD_LIBRARY_PATH", "")
    return re.split("[:;]", value) if value else []


def preload_list(variables: Mapping[str, str]) -> list[str]:
    return [entry for entry in re.split("[: ]", variables.get("LD_PRELOAD", "")) if entry]


class LibrarySearch:
    def __init__(self, program: Loaded, variables: Mapping[str, str], system: System, files: Files) -> None:
        self.program, self.files, self._system = program, files, system
        self._expanded = cache(self._expand)
        self._from_variable = self._expanded(":".join(library_path(variables)) or None, program.path)

    def _expand(self, entries: str | None, owner: str) -> tuple[str, ...]:
        tokens = {**self._system.tokens, "ORIGIN": os.path.dirname(owner)}
        folders: list[str] = []
        for entry in entries.split(":") if entries else ():
            entry = re.sub(r"\$(?:\{(\w+)\}|(\w+))", lambda m: tokens.get(m[1] or m[2], m[0]), entry)
            folder = self.files.real(entry or ".")
            if inside := self.files.listing(folder):
                subfolders = (name for name in self._system.subfolders if name.partition("/")[0] in inside)
                folders += [*(f"{folder}/{name}" for name in subfolders), folder]
        return tuple(folders)

    def folders(self, asker: Loaded) -> Iterator[tuple[str, SearchRule]]:
        """The folders that are searched before the system's, in order."""
        if asker.elf.runpath is None:
            for owner in (*asker.ancestors(), self.program):
                yield from (
                    (folder, SearchRule.RPATH) for folder in self._expanded(owner.elf.rpath, owner.path)
                )
        yield from ((folder, SearchRule.LIBRARY_PATH) for folder in self._from_variable)
        yield from ((folder, SearchRule.RUNPATH) for folder in self._expanded(asker.elf.runpath, asker.path))

    def _candidates(self, name: str, asker: Loaded) -> Iterator[tuple[str, SearchRule]]:
        if "/" in name:
            for folder in self._expanded(os.path.dirname(name), asker.path)[-1:]:
                yield f"{folder}/{os.path.basename(name)}", SearchRule.PATH
            return
        for folder, rule in self.folders(asker):
            if name in self.files.listing(folder):
                yield f"{folder}/{name}", rule
        if asker.elf.uses_default_folders:
            yield from ((path, SearchRule.SYSTEM) for path in self._system_paths(name))

    def _system_paths(self, name: str) -> Iterator[str]:
        yield from self._system.cache.get(name, ())
        yield from (f"{folder}/{name}" for folder in self._expanded(":".join(self._system.folders), ""))

    def find(self, name: str, asker: Loaded) -> Loaded | Damaged | None:
        """Skips a file that cannot be opened or is for another processor, but stops at a damaged one."""
        for path, rule in self._candidates(name, asker):
            elf = self.files.elf(path)
            if isinstance(elf, Elf):
                if elf.machine == self.program.elf.machine:
                    return Loaded(path, elf, rule, asker)
            elif not isinstance(elf, OSError | WrongArchitecture):
                return Damaged(path, str(elf))
        return None

    def system_copy(self, name: str) -> Loaded | None:
        found = (self.find(path, self.program) for path in self._system_paths(name))
        return next((copy for copy in found if isinstance(copy, Loaded)), None)
