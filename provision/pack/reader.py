"""Installs from a pack. Only expected names are read, so no member can choose where it is written."""

import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO

from provision.core import SILENT, BadInput, Progress, Remedy, documents, files, next_step, settings
from provision.core.cache_lock import using_cache
from provision.core.records import parse_record
from provision.install.origins import Origins
from provision.lockfile.model import Lock, Package
from provision.pack.writer import MANIFEST, PROJECT_MEMBER, Manifest, member_name, verify

_AGAIN = Remedy("Copy it again, or make it again in its project:", next_step("pack"))


def _damaged(path: Path, problem: str, *evidence: str) -> BadInput:
    return BadInput(f"{path} {problem}.", evidence, code="file-damaged", fix=_AGAIN)


class Pack:
    def __init__(self, path: Path, archive: tarfile.TarFile, scratch: Path) -> None:
        self._path, self._archive, self._scratch = path, archive, scratch
        self._members = {member.name: member for member in archive if member.isfile()}
        data = self._open(MANIFEST).read(documents.MAX_BYTES)
        manifest = parse_record(data, f"{path}: {MANIFEST}", Manifest, if_damaged=_AGAIN)
        self.platform, self._built = manifest.platform, manifest.built

    def _open(self, name: str) -> IO[bytes]:
        file = self._archive.extractfile(self._members[name]) if name in self._members else None
        if file is None:
            raise _damaged(self._path, f"is incomplete: {name} is missing")
        return file

    def unpack_project(self, folder: Path) -> None:
        """Writes nothing if any existing file differs, because that file is the user's."""
        names = [name for name in self._members if name.startswith("project/")]
        if strays := [name for name in names if not PROJECT_MEMBER.fullmatch(name)]:
            raise _damaged(self._path, f"contains an unexpected file: {strays[0]!r}")
        contents = {
            folder / name.removeprefix("project/"): self._open(name).read(documents.MAX_BYTES + 1)
            for name in names
        }
        for path, data in contents.items():
            if os.path.lexists(path) and path.read_bytes() != data:
                summary = f"{path} differs from the one in the pack, so it was not overwritten."
                raise BadInput(summary, code="file-not-ours", fix="Unpack into another folder with --dir.")
        for path, data in contents.items():
            files.write(path, os.fsdecode(data))

    def _unpacked(self, name: str, sha256: str, md5: str = "") -> Path:
        path = self._scratch / PurePosixPath(name).name
        if not path.exists():
            with path.open("wb") as file:
                shutil.copyfileobj(self._open(name), file)
            verify(path, sha256, md5)
        return path

    def file_of(self, package: Package, *, is_built: bool = False) -> Path:
        if not is_built:
            return self._unpacked(member_name(package), package.sha256, package.md5)
        if package.name not in self._built:
            raise _damaged(self._path, f"has no wheel of {package.name}")
        wheel = self._built[package.name]
        return self._unpacked(f"built/{wheel['file']}", wheel["sha256"])


class PackOrigins(Origins):
    def __init__(self, lock: Lock, pack: Pack) -> None:
        super().__init__(lock, offline=True)
        self._pack = pack

    def located(self, packages: Sequence[Package]) -> list[Package]:
        return [replace(package, url=self._pack.file_of(package).as_uri()) for package in packages]

    def source_of(self, package: Package, progress: Progress) -> Path:
        return self._pack.file_of(package)

    def built(self, package: Package) -> Path:
        return self._pack.file_of(package, is_built=True)


def is_pack(path: Path) -> bool:
    try:
        with tarfile.open(path) as archive:
            first = archive.next()
    except (tarfile.TarError, OSError, EOFError):
        return False
    return first is not None and first.name == MANIFEST


@contextmanager
def opened_pack(path: Path) -> Iterator[Pack]:
    cache = settings.cache_dir()
    try:
        with (
            using_cache(SILENT),
            tarfile.open(path) as archive,
            tempfile.TemporaryDirectory(dir=cache, prefix="pack-") as scratch,
        ):
            yield Pack(path, archive, Path(scratch))
    except (tarfile.TarError, EOFError) as error:
        raise _damaged(path, "is truncated or damaged", str(error)) from None
