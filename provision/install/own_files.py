"""Which files of an environment provision installed. Any other is the user's, and is never deleted."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from provision.core import BadInput, files
from provision.core.records import read_record, record_text
from provision.environment.installation import Installation
from provision.environment.packages import CondaPackage, Distribution, distributions_in
from provision.environment.state import OWN_FOLDER
from provision.install.cache import installed_paths
from provision.lockfile.model import Package

_INCOMING = f"{OWN_FOLDER}/incoming.json"
# They stay if rattler is stopped: a half-written record, and its test of whether symlinks work here.
_RATTLER_LEFTOVERS = ("conda-meta/prefix_record_*", "symtest_????????-????-????-????-????????????")


@dataclass(frozen=True)
class Incoming:
    """What an unfinished run set out to change. A half-installed package has no record of its own."""

    # Each package's name, version, manager, file name and hash.
    packages: list[list[str]] = field(default_factory=list)
    # The names of all that it installs, replaces or removes.
    names: list[str] = field(default_factory=list)
    site: str = ""
    builds_local: bool = False

    @classmethod
    def of(
        cls, packages: Iterable[Package], names: Iterable[str], site: str, *, builds_local: bool
    ) -> "Incoming":
        rows = [[one.name, one.version, one.manager, one.file_name, one.sha256] for one in packages]
        return cls(rows, sorted(names), site, builds_local)

    @classmethod
    def read(cls, prefix: Path) -> "Incoming | None":
        with suppress(BadInput):
            return read_record(prefix / _INCOMING, cls, if_damaged="")
        return None

    def write(self, prefix: Path) -> None:
        files.write(prefix / _INCOMING, record_text(self))

    @staticmethod
    def forget(prefix: Path) -> None:
        (prefix / _INCOMING).unlink(missing_ok=True)

    def paths(self) -> Iterator[str]:
        for name, version, manager, file, sha256 in self.packages:
            package = Package(name, version, "conda" if manager == "conda" else "pip", f"/{file}", sha256)
            paths = map(os.path.normpath, installed_paths(package, self.site))
            yield from (path for path in paths if not path.startswith(("..", "/")))


def package_files(prefix: Path, names: Collection[str], *, with_local: bool) -> set[str]:
    """The files and records of these packages, from the prefix. `with_local` adds the project's own."""
    installation = Installation(prefix)
    packages: list[CondaPackage | Distribution] = [
        one for one in installation.conda.values() if one.name in names
    ]
    records = [one.record_file for one in installation.conda.values() if one.name in names]
    records += (path for pattern in _RATTLER_LEFTOVERS for path in prefix.glob(pattern))
    for one in (one for site in installation.sites for one in distributions_in(site)):
        if one.name in names or (with_local and one.installer == "uv" and one.source_folder):
            packages.append(one)
            records += one.folder.rglob("*")
    paths = (*(path for package in packages for path in installation.files_of(package)), *map(str, records))
    return {path.removeprefix(f"{prefix}/") for path in paths}


def delete_files(prefix: Path, paths: Iterable[str]) -> None:
    """With their bytecode, and the folders that this leaves empty."""
    modules: dict[str, set[str]] = {}
    for path in paths:
        folder, name = os.path.split(path)
        with suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError):
            os.unlink(f"{prefix}/{path}")
        modules.setdefault(folder, set()).add(name)
    for folder in sorted(modules, reverse=True):
        # Not journal.bytecode_of, which lists the folder again for each module.
        for compiled in (prefix / folder / "__pycache__").glob("*.pyc"):
            if f"{compiled.name.partition('.')[0]}.py" in modules[folder]:
                compiled.unlink()
        for empty in (Path(folder, "__pycache__"), *Path(folder, "__pycache__").parents[:-1]):
            with suppress(OSError):
                (prefix / empty).rmdir()
