"""Finds the compiled files that Python could import, and the libraries that packages bundle."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

# Folders that never hold a module that a program imports.
_SKIPPED = frozenset({"__pycache__", "include", "tests", "test", "testdata", "share", "node_modules"})
_DEEPEST = 12


@dataclass(frozen=True)
class Module:
    # Dotted. A library that its package loads by path is named after its location.
    name: str
    path: str
    # Whether `import name` loads it.
    importable: bool = True

    @property
    def package(self) -> str:
        return self.name.partition(".")[0]

    @property
    def is_standard(self) -> bool:
        return os.path.dirname(self.path).endswith("/lib-dynload")

    @property
    def import_name(self) -> str:
        """A module that is named like its package, as cv2.cv2, may refuse to be imported in any other way."""
        return (
            self.name if self.importable and self.name != f"{self.package}.{self.package}" else self.package
        )


@dataclass
class Compiled:
    # Files named like a module of this Python. Only those with the interpreter's tag are certain.
    tagged: list[Module] = field(default_factory=list)
    untagged: list[Module] = field(default_factory=list)
    # Every other shared library, by file name.
    libraries: dict[str, list[Module]] = field(default_factory=dict)
    unreadable: list[tuple[str, str]] = field(default_factory=list)


def find_compiled(import_path: Iterable[Path], python_name: str) -> Compiled:
    """A package is taken from the first folder that has it, as Python would."""
    tag = re.escape(python_name.removeprefix("python").replace(".", ""))
    walk = _Walk(re.compile(rf"(\w+)(\.cpython-{tag}m?-[\w-]+|\.abi3)?\.so"))
    for folder in import_path:
        walk.visit(str(folder), (), is_site=folder.name.endswith("-packages"))
    return walk.found


class _Walk:
    def __init__(self, module_file: re.Pattern[str]) -> None:
        self._module_file = module_file
        self._taken: set[str] = set()
        self._seen: set[str] = set()
        self.found = Compiled()

    def visit(self, folder: str, parts: tuple[str, ...], is_site: bool) -> None:
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            self.found.unreadable.append((folder, error.strerror or ""))
            return
        is_package = len(parts) == 1 and any(entry.name == "__init__.py" for entry in entries)
        if is_package and not self._is_first(parts[0]):
            return
        for entry in entries:
            if ".so" in entry.name and not _is_folder(entry):
                self._file(entry, parts)
            elif self._is_worth_entering(entry, parts, is_site):
                self.visit(entry.path, (*parts, entry.name), is_site)

    def _is_first(self, name: str) -> bool:
        first = name not in self._taken
        self._taken.add(name)
        return first

    def _is_worth_entering(self, entry: os.DirEntry[str], parts: tuple[str, ...], is_site: bool) -> bool:
        if not _is_folder(entry) or entry.name in _SKIPPED or len(parts) >= _DEEPEST:
            return False
        if not entry.name.removesuffix(".libs").isidentifier():
            return False
        if entry.is_symlink():
            real = os.path.realpath(entry.path)
            if real in self._seen or f"{entry.path}/".startswith(f"{real}/"):
                return False
            self._seen.add(real)
        # A project's folder may hold a data set of a million files.
        return is_site or os.path.exists(f"{entry.path}/__init__.py")

    def _file(self, entry: os.DirEntry[str], parts: tuple[str, ...]) -> None:
        named = self._module_file.fullmatch(entry.name)
        if named and (parts or self._is_first(named[1])):
            kind = self.found.tagged if named[2] else self.found.untagged
            kind.append(Module(".".join((*parts, named[1])), entry.path))
        if entry.name.startswith("lib") and parts:
            library = Module(".".join((*parts, entry.name.partition(".")[0])), entry.path, importable=False)
            self.found.libraries.setdefault(entry.name, []).append(library)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False
