"""The temporary folder in which an image's environment is installed."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from provision.core import Remedy, WorkFailed
from provision.core.file_locks import try_lock
from provision.core.text import read_text

_NAME, _IN_USE = "provision-image-", "in-use"
_DISKS = ("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "overlay")


def choose_place(candidates: Sequence[Path], needed: int, mounts: str) -> Path:
    """The first local disk with room, else the first place with room, else the one with the most."""
    usable = [place for place in map(Path.resolve, candidates) if _is_usable(place)]
    if not usable:
        raise WorkFailed(
            "There is no folder in which the image can be built.",
            [f"Tried: {', '.join(map(str, candidates))}."],
            code="not-writable",
            fix=Remedy("Name one that allows programs, and has no space in its path:", "export TMPDIR=DIR"),
        )
    free = {place: shutil.disk_usage(place).free for place in usable}
    roomy = [place for place in usable if free[place] >= needed]
    local = [place for place in roomy if _file_system(place, mounts) in _DISKS]
    return [*local, *roomy, max(usable, key=free.__getitem__)][0]


def _is_usable(place: Path) -> bool:
    """Compilers and the first lines of scripts cannot take a space or a shell character."""
    is_plain = re.fullmatch(r"[\w/.+@-]{1,100}", str(place), re.ASCII)
    is_writable = place.is_dir() and os.access(place, os.W_OK)
    return bool(is_plain and is_writable and not os.statvfs(place).f_flag & os.ST_NOEXEC)


def _file_system(place: Path, mounts: str) -> str:
    kinds = dict(line.split()[1:3] for line in mounts.splitlines())
    return next((kinds[str(folder)] for folder in (place, *place.parents) if str(folder) in kinds), "")


@contextmanager
def scratch_folder(output: Path, needed: int) -> Iterator[Path]:
    named = filter(None, map(os.environ.get, ("TMPDIR", "SLURM_TMPDIR")))
    candidates = [*map(Path, (*named, "/tmp", "/var/tmp")), output.parent]
    place = choose_place(candidates, needed, read_text("/proc/self/mounts"))
    _delete_abandoned(place)
    with tempfile.TemporaryDirectory(dir=place, prefix=_NAME) as name, Path(name, "new").open("wb") as mark:
        try_lock(mark)
        Path(mark.name).rename(Path(name, _IN_USE))
        yield Path(name)


def _delete_abandoned(place: Path) -> None:
    """A run that is killed leaves gigabytes behind. Where locks do not work, no folder counts as left."""

    def refuse() -> None:
        raise OSError

    for folder in place.glob(f"{_NAME}*"):
        with suppress(OSError), (folder / _IN_USE).open("r+b") as mark:
            if folder.lstat().st_uid == os.getuid() and try_lock(mark, if_unsupported=refuse):
                shutil.rmtree(folder)
