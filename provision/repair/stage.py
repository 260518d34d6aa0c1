"""Unpacks packages beside the environment, so that a failed download leaves it untouched."""

import os
from collections.abc import Sequence
from pathlib import Path

from provision.backends.mirrors import wheel_mirrors
from provision.core.errors import WorkFailed
from provision.core.progress import Progress
from provision.environment.installation import Installation
from provision.install.conda_packages import stage_conda_packages
from provision.install.wheels import install_wheels
from provision.lockfile.model import Package

# Files in the stage, by where each belongs in the environment.
Staged = dict[Path, Path]


def stage_conda(prefix: Path, stage: Path, packages: Sequence[Package], progress: Progress) -> Staged:
    stage_conda_packages(stage, prefix, packages, progress)
    staged: Staged = {}
    unpacked = Installation(stage).conda
    for package in packages:
        record = unpacked[package.name]
        paths = [*record.files, f"conda-meta/{record.record_file.name}"]
        if f"bin/.{package.name}-post-link.sh" in paths:
            raise WorkFailed(
                f"{package.name} runs a script when it is installed, and that could not be undone.",
                code="link-script-needed",
                fix=f"Install {package.name} {package.version} with conda itself.",
            )
        staged |= {prefix / path: stage / path for path in paths}
    return staged


def stage_wheels(
    installation: Installation, stage: Path, packages: Sequence[Package], progress: Progress
) -> Staged:
    located = list(map(wheel_mirrors().locate, packages))
    install_wheels(stage, located, progress, offline=False, for_python=installation.python)
    paths = (Path(folder, name) for folder, _, names in os.walk(stage) for name in names)
    return {installation.prefix / path.relative_to(stage): path for path in paths if path != stage / ".lock"}
