"""Makes an installed environment work at another path of the same length.

conda relocates its packages in the same way. With equal lengths it is also safe in compiled files.
"""

import mmap
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from provision.image.file import PREFIX_START


def mount_point_for(stage: Path) -> Path:
    digits = len(str(stage)) - len(PREFIX_START)
    return Path(PREFIX_START + secrets.token_hex(digits)[:digits])


def entries(folder: Path | str) -> Iterator[os.DirEntry[str]]:
    """Every file and symbolic link."""
    for entry in list(os.scandir(folder)):
        yield from entries(entry.path) if entry.is_dir(follow_symlinks=False) else [entry]


def relocate(stage: Path, prefix: Path) -> None:
    """The files stay in `stage`, and keep their times, on which bytecode depends."""
    old, new = os.fsencode(stage), os.fsencode(prefix)
    assert len(old) == len(new)
    for entry in entries(stage):
        path = Path(entry.path)
        if entry.is_symlink():
            if old in (target := os.readlink(os.fsencode(path))):
                path.unlink()
                os.symlink(target.replace(old, new), path)
        elif entry.is_file() and entry.stat().st_size and _contains(path, old):
            # A new file, since this one may be a hard link into the cache.
            copy = stage.with_name("relocated")
            copy.write_bytes(path.read_bytes().replace(old, new))
            shutil.copystat(path, copy)
            copy.replace(path)


def _contains(path: Path, text: bytes) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(text) >= 0
