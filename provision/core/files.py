"""Writes files atomically, and distinguishes ours from those that someone else wrote or edited."""

import glob
import hashlib
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from pathlib import Path

from provision.core import documents
from provision.core.errors import BadInput, WorkFailed

_STAMP = re.compile(
    r"^# Written by provision \(format \d+, checksum ([0-9a-f]{12})\)\.[ \t]*\n?", re.MULTILINE
)


class Authorship(Enum):
    ABSENT = auto()
    OURS = auto()
    EDITED = auto()
    FOREIGN = auto()


def bundled(name: str) -> Path:
    """A data folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


def is_environment(folder: str | Path) -> bool:
    """A conda environment or a virtualenv, as people keep inside their projects."""
    return any(os.path.exists(os.path.join(folder, mark)) for mark in ("conda-meta", "pyvenv.cfg"))


def digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    found = hashlib.new(algorithm, usedforsecurity=False)
    with path.open("rb") as file:
        while block := file.read(2**20):
            found.update(block)
    return found.hexdigest()


def write(path: Path, text: str | bytes, *, executable: bool = False) -> bool:
    """Returns whether the file changed. A symbolic link is followed, and permissions are kept."""
    path = path.resolve()
    data = os.fsencode(text)
    if path.is_file() and path.read_bytes() == data:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777 if executable else 0o666)
        with open(descriptor, "wb") as file:
            file.write(data)
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return True


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """For a large file: yields where to write it, in a folder of its own that also has room for scratch."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for abandoned in path.parent.glob(f".{glob.escape(path.name)}.partial-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    # Beside the file, because /tmp is often small.
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.partial-") as scratch:
        yield (partial := Path(scratch, path.name))
        partial.replace(path)


def checksum(body: str) -> str:
    """Ignores what editors and git change by themselves: line ends, trailing blanks, empty lines."""
    return digest("\n".join(line.rstrip() for line in re.split(r"[\r\n]", body) if line.strip()))[:12]


def stamp(body: str) -> str:
    return f"# Written by provision (format 1, checksum {checksum(body)}).\n{body}"


def _read(path: Path) -> str:
    data = path.read_bytes()
    try:
        return documents.decode(data)
    except UnicodeDecodeError:
        return os.fsdecode(data)


def stamped_checksum(path: Path) -> str | None:
    """The checksum of the text that we wrote there, whatever was done to it since."""
    found = _STAMP.search(_read(path)) if path.is_file() else None
    return found[1] if found else None


def authorship(path: Path) -> Authorship:
    if not os.path.lexists(path):
        return Authorship.ABSENT
    written = stamped_checksum(path)
    if written is None:
        return Authorship.FOREIGN
    return Authorship.OURS if checksum(_STAMP.sub("", _read(path), count=1)) == written else Authorship.EDITED


def require_replaceable(path: Path, instead: str) -> None:
    state = authorship(path)
    if state in (Authorship.EDITED, Authorship.FOREIGN):
        whose = "was edited by hand" if state == Authorship.EDITED else "was not written by provision"
        summary = f"{path} {whose}, so it was not changed."
        raise BadInput(summary, code="file-not-ours", fix=f"{instead}, then delete that file.")


def require_writable(folder: Path, flag: str) -> None:
    """Fails now, not after the solve or the download."""
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not os.path.isdir(existing):
        raise BadInput(
            f"{existing} is not a folder.", code="not-writable", fix=f"Choose another place with {flag}."
        )
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        summary = f"Cannot write to {existing}: {error.strerror}."
        fix = f"Choose a folder of your own with {flag}."
        raise WorkFailed(summary, code="not-writable", fix=fix) from None
