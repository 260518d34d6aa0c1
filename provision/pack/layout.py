"""Format 1 is a plain tar file.

pack.json              {"version": 1, "platform": ..., "built": {package: {"file": ..., "sha256": ...}}}
project/               provision.yml, the environment files, conda-lock.yml and env-templates/
packages/FILE          each conda package and wheel of the lock, under its own file name
built/FILE             the wheel made from each source package
"""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from provision.lockfile.model import Package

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
