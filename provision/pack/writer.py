"""Writes a pack, verifying each file on its way. Format 1 is a plain tar file.

pack.json              {"version": 1, "platform": ..., "built": {package: {"file": ..., "sha256": ...}}}
project/               provision.yml, the environment files, conda-lock.yml and env-templates/
packages/FILE          each conda package, wheel and toolkit archive of the lock, under its own file name
built/FILE             the wheel made from each source package
"""

import io
import re
import tarfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from provision.backends.download import download
from provision.backends.failures import require_hash
from provision.core import Progress, files
from provision.core.records import record_text
from provision.install.origins import Origins
from provision.lockfile.model import Lock, Package

MANIFEST = "pack.json"
PROJECT_MEMBER = re.compile(
    r"project/((provision|environment[^/]*|conda-lock)\.ya?ml|env-templates(/[^./][^/]*)+)"
)


@dataclass(frozen=True)
class Manifest:
    platform: str
    built: dict[str, dict[str, str]]

    def __post_init__(self) -> None:
        values = [wheel.get(key) for wheel in self.built.values() for key in ("file", "sha256")]
        if not all(isinstance(value, str) for value in (self.platform, *values)):
            raise TypeError("expected text")


def member_name(package: Package) -> str:
    return f"packages/{PurePosixPath(package.file_name).name}"


def write_pack(
    output: Path,
    project: Path,
    project_files: Iterable[Path],
    lock: Lock,
    built: Mapping[str, Path],
    progress: Progress,
) -> None:
    wheels = {name: {"file": path.name, "sha256": files.file_digest(path)} for name, path in built.items()}
    manifest = record_text(Manifest(lock.build.platform, wheels))
    packages = [*(package for package in lock.packages if not package.is_source), *lock.toolkit]
    with files.written_whole(output) as partial, tarfile.open(partial, "w") as archive:
        _add(archive, MANIFEST, io.BytesIO(manifest.encode()))
        named = {f"project/{path.relative_to(project)}": path for path in project_files}
        named = {name: path for name, path in named.items() if PROJECT_MEMBER.fullmatch(name)}
        for name, path in (named | {f"built/{path.name}": path for path in built.values()}).items():
            with path.open("rb") as file:
                _add(archive, name, file)
        for package, located in zip(packages, Origins(lock).located(packages), strict=True):
            path = partial.with_name(Path(package.file_name).name)
            with path.open("w+b") as file:
                download(located.url, package.name, progress, file)
                file.flush()
                verify(path, package.sha256, package.md5)
                _add(archive, member_name(package), file)
            path.unlink()


def verify(path: Path, sha256: str, md5: str = "") -> None:
    fix = "Nothing from it was used. Make the pack again, or copy it again."
    require_hash(path.name, sha256 or md5, files.file_digest(path, "sha256" if sha256 else "md5"), fix)


def _add(archive: tarfile.TarFile, name: str, file: IO[bytes]) -> None:
    """Stores no owner and no time, so that the same project gives the same bytes."""
    member = tarfile.TarInfo(name)
    member.size = file.seek(0, io.SEEK_END)
    file.seek(0)
    archive.addfile(member, file)
