"""Unpacks packages beside the environment, so that a failed download leaves it untouched."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import rattler

from provision.backends import conda_channels, rattler_worker
from provision.backends.indexes import index_mirrors
from provision.backends.mirrors import to_local
from provision.backends.rattler_job import RattlerJob, job_entry
from provision.core.errors import WorkFailed
from provision.core.progress import Progress
from provision.environment.installation import Installation
from provision.host.target import own_platform
from provision.install import conda_packages
from provision.install.wheels import install_wheels
from provision.lockfile.model import Package

# Files in the stage, by where each belongs in the environment.
Staged = dict[Path, Path]


def _entry(package: Package) -> dict[str, Any]:
    return job_entry(package, to_local(package.url, conda_channels.channel_mirrors()))


def as_record(package: Package) -> rattler.RepoDataRecord:
    return rattler_worker.record_of(_entry(package))


def stage_conda(prefix: Path, stage: Path, packages: Sequence[Package], progress: Progress) -> Staged:
    # A `cp` over a library also wrote into the cache, through the hard link: so every hash is checked.
    options = {"platform": own_platform(), "final_prefix": str(prefix), "validation": "full"}
    RattlerJob(stage, list(map(_entry, packages)), progress).run(lambda: options)
    staged: Staged = {}
    unpacked = Installation(stage).conda
    for package in packages:
        record = unpacked[package.name]
        conda_packages.complete_record(record.record_file, package)
        paths = [*record.files, f"conda-meta/{record.record_file.name}"]
        if f"bin/.{package.name}-post-link.sh" in paths:
            raise WorkFailed(
                f"{package.name} runs a script when it is installed, and that could not be undone.",
                fix=f"Install {package.name} {package.version} with conda itself.",
            )
        staged |= {prefix / path: stage / path for path in paths}
    return staged


def stage_wheels(
    installation: Installation, stage: Path, packages: Sequence[Package], progress: Progress
) -> Staged:
    mirrors = index_mirrors()
    located = [replace(package, url=to_local(package.url, mirrors)) for package in packages]
    install_wheels(stage, located, progress, offline=False, for_python=installation.python)
    paths = (Path(folder, name) for folder, _, names in os.walk(stage) for name in names)
    return {installation.prefix / path.relative_to(stage): path for path in paths if path != stage / ".lock"}
