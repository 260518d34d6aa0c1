"""Simulates how glibc's loader loads libraries into a process, without running anything."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from provision.binaries.elf import Elf
from provision.binaries.search import Damaged, Files, LibrarySearch, Loaded, SearchRule, preload_list
from provision.binaries.system import System

# Given the name of a library that the search did not find, the path that the program loads it from.
Fallback = Callable[[str], str | None]


@dataclass(frozen=True)
class Missing:
    name: str
    asker: Loaded
    # The file at which the search stopped.
    damaged: Damaged | None = None


@dataclass(frozen=True)
class Unmet:
    """Symbol versions that are missing from the loaded copy. The loader does not look for another."""

    asker: Loaded
    provider: Loaded
    versions: tuple[str, ...]


@dataclass
class Opened:
    """What one dlopen adds. A real dlopen stops at the first error; this continues, to find them all."""

    added: list[Loaded] = field(default_factory=list)
    missing: list[Missing] = field(default_factory=list)
    unmet: list[Unmet] = field(default_factory=list)


@dataclass
class LoaderProcess:
    search: LibrarySearch
    # The first object loaded under a name is used for every later request for that name.
    by_name: dict[str, Loaded] = field(default_factory=dict)
    by_file: dict[Elf, Loaded] = field(default_factory=dict)

    @classmethod
    def start(
        cls, program: str, variables: Mapping[str, str], system: System, files: Files
    ) -> tuple[LoaderProcess, Opened] | None:
        """Returns None if `program` is not an ELF file."""
        elf = files.elf(program)
        if not isinstance(elf, Elf):
            return None
        main = Loaded(files.real(program), elf, SearchRule.PATH)
        process, opened = cls(LibrarySearch(main, variables, system, files)), Opened()
        process._add(main, main.path, opened)
        for entry in preload_list(variables):
            # A preload that cannot be loaded only causes a warning.
            if isinstance(found := process.search.find(entry, main), Loaded):
                process._add(replace(found, rule=SearchRule.PRELOAD), entry, opened)
        process._complete(opened, None)
        return process, opened

    def fork(self) -> LoaderProcess:
        return LoaderProcess(self.search, dict(self.by_name), dict(self.by_file))

    def open(self, path: str, fallback: Fallback | None = None) -> Opened:
        opened = Opened()
        self._need(path, self.search.program, opened, None)
        self._complete(opened, fallback)
        return opened

    def _complete(self, opened: Opened, fallback: Fallback | None) -> None:
        # Breadth first: the list grows while it is walked.
        for asker in opened.added:
            for name in asker.elf.needed:
                self._need(name, asker, opened, fallback)
        for asker in opened.added:
            for name, versions in asker.elf.needs.items():
                provider = self.by_name.get(name)
                # A library with no versions at all only causes a warning.
                if provider and provider.elf.defines and not provider.elf.defines.issuperset(versions):
                    missing = tuple(version for version in versions if version not in provider.elf.defines)
                    opened.unmet.append(Unmet(asker, provider, missing))

    def _need(self, name: str, asker: Loaded, opened: Opened, fallback: Fallback | None) -> None:
        if name in self.by_name:
            return
        found = self.search.find(name, asker)
        if found is None and fallback and (path := fallback(name)):
            found = self.search.find(path, self.search.program)
        if isinstance(found, Loaded):
            self._add(found, name, opened)
        else:
            opened.missing.append(Missing(name, asker, found))

    def _add(self, found: Loaded, name: str, opened: Opened) -> None:
        loaded = self.by_file.setdefault(found.elf, found)
        self.by_name[name] = loaded
        if loaded is found:
            opened.added.append(found)
            if found.elf.soname:
                self.by_name.setdefault(found.elf.soname, found)

    def undefined(self, names: Iterable[bytes], likely: Iterable[str] = ()) -> list[bytes]:
        """The symbols that no loaded object and no `likely` file defines. Tries the `likely` files first."""
        left = list(names)
        for path in (*likely, *(loaded.path for loaded in self.by_file.values())):
            if not left:
                break
            symbols = self.search.files.symbols(path)
            left = [name for name in left if not symbols.defines(name)]
        return left
