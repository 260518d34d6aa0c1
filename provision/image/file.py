"""Reads and writes an image. Format 1 is a SquashFS file system, followed by a zip archive.

SquashFS readers ignore what follows the file system, and zip readers what comes before the archive:

image.json             the fields of ImageManifest
bin/, lib/             squashfuse and its libraries, so that a node needs no network and no cache
"""

import hashlib
import os
import re
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from provision.core import BadInput, Progress, Remedy, files, next_step, settings
from provision.core.records import parse_record, record_text

MANIFEST = "image.json"
PREFIX_START = "/opt/provision-"
_MAGIC = b"hsqs"
_AGAIN = Remedy("Copy it again, or make it again in its project:", next_step("pack", format="squashfs"))


@dataclass(frozen=True)
class ImageManifest:
    # Where the environment must be mounted. No two images share it.
    prefix: str
    platform: str
    glibc: str
    # The folders of the editable packages.
    editable: list[str] = field(default_factory=list)
    # Of the file system.
    size: int = 0
    sha256: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(rf"{PREFIX_START}[0-9a-f]+", self.prefix):
            raise ValueError("not an image's prefix")


@dataclass(frozen=True)
class ImageFile:
    path: Path
    manifest: ImageManifest

    @property
    def prefix(self) -> Path:
        return Path(self.manifest.prefix)

    @property
    def is_mounted(self) -> bool:
        """For this process. Others do not see the mount."""
        return os.path.ismount(self.prefix)

    @property
    def cache(self) -> Path:
        """One for each user, since a group may share provision's cache, and this one holds compiled code."""
        return settings.cache_dir() / "images" / f"{self.prefix.name}-{os.getuid()}"

    def verify(self, progress: Progress, *, again: bool = False) -> None:
        """SquashFS has no checksums, so it would serve damaged data. An unchanged file is read only once."""
        if self._mark().exists() and not again:
            return
        with progress.waiting(f"Verifying {self.path.name}"):
            found = _digest(self.path, self.manifest.size)
        if found != self.manifest.sha256 or not _archive_is_intact(self.path):
            raise _damaged(self.path, "is damaged", "Its content does not have the recorded checksum.")
        self.mark_as_verified()

    def mark_as_verified(self) -> None:
        # A node may have the home folder read-only.
        with suppress(OSError):
            files.write(self._mark(), "")

    def _mark(self) -> Path:
        status = self.path.stat()
        return self.cache / f"verified-{status.st_ino}-{status.st_size}-{status.st_ctime_ns}"


def finish_image(path: Path, manifest: ImageManifest, programs: Path, members: Iterable[str]) -> None:
    """Appends the archive to a file system."""
    size = path.stat().st_size
    manifest = replace(manifest, size=size, sha256=_digest(path, size))
    with zipfile.ZipFile(path, "a", strict_timestamps=False) as archive:
        archive.writestr(MANIFEST, record_text(manifest))
        for name in members:
            archive.write(programs / name, name)


def open_image_file(path: Path) -> ImageFile:
    path = path.expanduser().absolute()
    make = Remedy("Give a file that this command wrote:", next_step("pack", format="squashfs"))
    try:
        is_squashfs = is_image(path)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.", code="file-unreadable", fix=make) from None
    if not is_squashfs:
        raise BadInput(f"{path} is not a SquashFS image.", code="file-invalid", fix=make)
    try:
        with zipfile.ZipFile(path) as archive:
            data = archive.read(MANIFEST)
    except _ZIP_ERRORS:
        problem = "is truncated or damaged, or provision did not make it"
        raise _damaged(path, problem, f"It does not end with a readable {MANIFEST}.") from None
    return ImageFile(path, parse_record(data, str(path), ImageManifest, if_damaged=_AGAIN))


def is_image(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def is_our_image(path: Path) -> bool:
    try:
        return bool(open_image_file(path))
    except BadInput:
        return False


# What zipfile raises depends on the field that is damaged.
_ZIP_ERRORS = (zipfile.BadZipFile, KeyError, ValueError, EOFError, RuntimeError, OSError)


def _archive_is_intact(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except _ZIP_ERRORS:
        return False


def _digest(path: Path, size: int) -> str:
    found = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(min(2**20, size - file.tell())):
            found.update(block)
    return found.hexdigest()


def _damaged(path: Path, problem: str, *evidence: str) -> BadInput:
    return BadInput(f"{path} {problem}.", evidence, code="file-damaged", fix=_AGAIN)
