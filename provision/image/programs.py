"""mksquashfs and squashfuse, from conda-forge. The cache keeps only them and their libraries."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from provision.backends.conda_solver import CondaSolver
from provision.backends.failures import Unsolvable
from provision.binaries.elf import read_elf
from provision.binaries.image import InvalidElf
from provision.core import Progress, Version, WorkFailed, settings
from provision.core.cache_lock import using_cache
from provision.install.conda_packages import stage_conda_packages
from provision.lockfile.model import Conditions

MKSQUASHFS, SQUASHFUSE = "bin/mksquashfs", "bin/squashfuse_ll"
# 0.2 is the first that is built with libfuse 3, which serves a mount that another process made.
_SPECS = ("squashfs-tools>=4.4", "squashfuse>=0.2")
# An image carries squashfuse to nodes that may be older than this machine.
_OLDEST_GLIBC = Version.parse("2.17")


def programs_folder(platform: str) -> Path:
    folders = [cache / "programs" / f"squashfs-{platform}" for cache in settings.cache_dirs()]
    return next(filter(Path.is_dir, folders), folders[0])


def fetch_programs(folder: Path, platform: str, scratch: Path, progress: Progress) -> None:
    progress.step("Getting mksquashfs and squashfuse from conda-forge")
    with using_cache(progress):
        try:
            with CondaSolver() as solver:
                packages = solver.solve(
                    ["conda-forge"], _SPECS, [], Conditions(platform, _OLDEST_GLIBC, None)
                )
        except Unsolvable:
            raise WorkFailed(
                f"Your conda-forge mirror cannot supply {' and '.join(_SPECS)} for {platform}.",
                code="program-missing",
                fix="Ask for them to be mirrored, or make the image on another machine and copy it.",
            ) from None
        stage_conda_packages(scratch, scratch, packages, progress)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as name:
        partial = Path(name, folder.name)
        for member in {*with_libraries(scratch, MKSQUASHFS), *with_libraries(scratch, SQUASHFUSE)}:
            (partial / member).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(scratch / member, partial / member)
        # Another run may have been first.
        with suppress(OSError):
            partial.rename(folder)


def with_libraries(folder: Path, program: str) -> list[str]:
    """As paths from `folder`. conda's programs look for their libraries in ../lib."""
    members = [program]
    for member in members:
        with suppress(InvalidElf):
            needed = (f"lib/{name}" for name in read_elf(folder / member).needed)
            members += [name for name in needed if name not in members and (folder / name).exists()]
    return members
