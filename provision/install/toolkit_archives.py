"""Puts NVIDIA's archives together as a CUDA toolkit inside the environment."""

import os
import shutil
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from provision.core import Progress, WorkFailed
from provision.core.text import read_text
from provision.environment.installation import Installation
from provision.environment.state import TOOLKIT_FOLDER, TOOLKIT_HASHES
from provision.install.origins import Origins
from provision.lockfile.model import Package

# The larger static libraries take gigabytes, and torch's extensions link none of them.
_LARGEST_STATIC = 2**24


def has_toolkit(prefix: Path, archives: Sequence[Package]) -> bool:
    """With no archives: whether none is left."""
    is_there = not archives or (prefix / TOOLKIT_FOLDER / "bin/nvcc").exists()
    return is_there and read_text(prefix / TOOLKIT_HASHES).split() == [one.sha256 for one in archives]


def install_toolkit(prefix: Path, archives: Sequence[Package], origins: Origins, progress: Progress) -> None:
    """Call it after the wheels are installed: it takes the headers of their libraries."""
    home = prefix / TOOLKIT_FOLDER
    if not has_toolkit(prefix, archives):
        files = [origins.source_of(one, progress) for one in archives]
        shutil.rmtree(home, ignore_errors=True)
        if files:
            progress.step(f"Installing nvcc {archives[0].version} from NVIDIA's archives")
            with tempfile.TemporaryDirectory(dir=home.parent, prefix=".cuda-") as scratch:
                fresh = Path(scratch, "cuda")
                for file in files:
                    _unpack(file, fresh)
                (fresh / "lib64").symlink_to("lib")
                (fresh / Path(TOOLKIT_HASHES).name).write_text("".join(f"{one.sha256}\n" for one in archives))
                fresh.rename(home)
    if archives:
        _link_wheels(prefix, home)


def _unpack(file: Path, home: Path) -> None:
    """Each archive has one top folder, which is left out."""
    try:
        with tarfile.open(file) as archive:
            for member in archive:
                parts = PurePosixPath(member.name).parts[1:]
                path = home.joinpath(*parts)
                if member.name.endswith(".a") and member.size > _LARGEST_STATIC:
                    continue
                if not path.parent.resolve().is_relative_to(home.resolve()) and parts:
                    raise tarfile.TarError(f"{member.name} leads outside the toolkit")
                if parts and not member.isdir():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.unlink(missing_ok=True)
                    _write(archive, member, path)
    except (tarfile.TarError, EOFError) as error:
        summary, fix = (
            f"{file.name} cannot be unpacked.",
            "Use a toolkit on the machine, with --cuda-home DIR.",
        )
        raise WorkFailed(summary, [str(error)], code="source-unreadable", fix=fix) from None


def _write(archive: tarfile.TarFile, member: tarfile.TarInfo, path: Path) -> None:
    if member.issym():
        path.symlink_to(member.linkname)
    elif content := archive.extractfile(member):
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
        path.chmod(0o755 if member.mode & 0o100 else 0o644)


def _link_wheels(prefix: Path, home: Path) -> None:
    """torch's headers include those of cuBLAS and others, and a linker wants their names with no version."""
    wheels = Installation(prefix).site / "nvidia"
    links = {home / "include" / path.name: path for path in sorted(wheels.glob("*/include/*.h*"))}
    for path in sorted(wheels.glob("*/lib/lib*.so.*")):
        links.setdefault(home / "lib" / f"{path.name.partition('.so')[0]}.so", path)
    for link, path in links.items():
        if not link.exists():
            link.unlink(missing_ok=True)
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(os.path.relpath(path, link.parent))
