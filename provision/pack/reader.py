"""Installs from a pack. Members are read by the names that we expect, and never extracted by their own."""

import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO

from provision.core import documents, files, settings
from provision.core.errors import BadInput
from provision.install.origins import Origins
from provision.lockfile.model import Lock, Package
from provision.pack.layout import MANIFEST, PACK_FORMAT, PROJECT_MEMBER, member_name
from provision.pack.writer import require_hash

_AGAIN = "Copy it again, or make it again with `provision pack`."


class Pack:
    def __init__(self, path: Path, archive: tarfile.TarFile, scratch: Path) -> None:
        self._path, self._archive, self._scratch = path, archive, scratch
        self._members = {member.name: member for member in archive if member.isfile()}
        manifest = documents.parse(
            self._open(MANIFEST).read(documents.MAX_BYTES).decode(errors="replace"), f"{path}: {MANIFEST}"
        )
        manifest.require_format(PACK_FORMAT)
        fields = manifest.fields(required=["platform", "built"])
        self.platform, self._built = fields["platform"].text(), fields["built"].fields()

    def _open(self, name: str) -> IO[bytes]:
        file = self._archive.extractfile(self._members[name]) if name in self._members else None
        if file is None:
            raise BadInput(f"{self._path} is not a whole pack: it lacks {name}.", fix=_AGAIN)
        return file

    def unpack_project(self, folder: Path) -> None:
        """All or nothing: a file that differs is the user's."""
        names = [name for name in self._members if name.startswith("project/")]
        if strays := [name for name in names if not PROJECT_MEMBER.fullmatch(name)]:
            raise BadInput(f"{self._path} holds a file that no pack has: {strays[0]!r}.", fix=_AGAIN)
        contents = {
            folder / name.removeprefix("project/"): self._open(name).read(documents.MAX_BYTES + 1)
            for name in names
        }
        for path, data in contents.items():
            if os.path.lexists(path) and path.read_bytes() != data:
                raise BadInput(
                    f"{path} differs from the one in the pack, so it is left as it is.",
                    fix="Unpack into another folder with --dir.",
                )
        for path, data in contents.items():
            files.write(path, os.fsdecode(data))

    def _unpacked(self, name: str, sha256: str, md5: str = "") -> Path:
        path = self._scratch / PurePosixPath(name).name
        if not path.exists():
            with path.open("w+b") as file:
                shutil.copyfileobj(self._open(name), file)
                require_hash(file, path.name, sha256, md5)
        return path

    def file_of(self, package: Package) -> Path:
        if not package.is_source:
            return self._unpacked(member_name(package), package.sha256, package.md5)
        if package.name not in self._built:
            raise BadInput(f"{self._path} has no wheel of {package.name}.", fix=_AGAIN)
        wheel = self._built[package.name].fields(required=["file", "sha256"])
        return self._unpacked(f"built/{wheel['file'].text()}", wheel["sha256"].text())


class PackOrigins(Origins):
    def __init__(self, lock: Lock, pack: Pack) -> None:
        super().__init__(lock, offline=True)
        self._pack = pack

    def located(self, packages: Sequence[Package]) -> list[Package]:
        return [replace(package, url=self._pack.file_of(package).as_uri()) for package in packages]

    def built(self, package: Package) -> Path:
        return self._pack.file_of(package)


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
    files.require_writable(cache, "PROVISION_CACHE_DIR")
    cache.mkdir(parents=True, exist_ok=True)
    try:
        with tarfile.open(path) as archive, tempfile.TemporaryDirectory(dir=cache, prefix="pack-") as scratch:
            yield Pack(path, archive, Path(scratch))
    except (tarfile.TarError, EOFError) as error:
        raise BadInput(f"{path} is cut short or damaged.", [str(error)], fix=_AGAIN) from None
