"""Replaces installed packages file by file, from a stage, so that a failed download changes nothing."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from provision.backends.mirrors import wheel_mirrors
from provision.catalog import pypi_name
from provision.core import Progress, WorkFailed
from provision.core.cache_lock import using_cache
from provision.core.text import read_text
from provision.environment.installation import Installation
from provision.environment.journal import Journal, bytecode_of
from provision.environment.packages import CondaPackage, Distribution, distributions_in
from provision.install.conda_packages import stage_conda_packages
from provision.install.wheels import install_wheels
from provision.lockfile.model import Package

# Files in the stage, by where each belongs in the environment.
Staged = dict[Path, Path]


@dataclass(frozen=True)
class Swap:
    installation: Installation
    packages: Sequence[Package]
    # The packages that are removed and not replaced.
    leaving: Sequence[str]
    # Recorded in conda's history as requested; otherwise its next run would revert the change.
    conda_specs: Sequence[str]

    @property
    def description(self) -> list[str]:
        lines = []
        for package in self.packages:
            old = [one.version for one in self._old_wheels(package.name)]
            old += [one.version for one in self._old_conda(package.name)]
            kind = "conda package" if package.manager == "conda" else "wheel"
            if not old:
                lines.append(f"Install the {kind} {package.name} {package.version}.")
            elif old[0] == package.version:
                lines.append(f"Replace {package.name} {package.version} with a fresh {package.file_name}.")
            else:
                lines.append(f"Replace {package.name} {old[0]} with the {kind} {package.version}.")
        kinds = {name: "conda package" if self._old_conda(name) else "wheel" for name in self.leaving}
        return [*lines, *(f"Remove the {kind} {name}." for name, kind in kinds.items())]

    def _old_conda(self, name: str) -> list[CondaPackage]:
        installed = self.installation.conda.values()
        return [one for one in installed if pypi_name(one.name) == pypi_name(name)]

    def _old_wheels(self, name: str) -> list[Distribution]:
        return [one for one in distributions_in(self.installation.site) if one.name == pypi_name(name)]

    def _outgoing(self) -> Iterator[Path]:
        """The old packages' files, except those that another package lists too."""
        prefix, site = self.installation.prefix, self.installation.site
        names = [*(package.name for package in self.packages), *self.leaving]
        conda = [one for name in names for one in self._old_conda(name)]
        wheels = [one for name in names for one in self._old_wheels(name)]
        others = [one for one in self.installation.conda.values() if one not in conda]
        kept = {path for one in others for path in one.files}
        inside = site.relative_to(prefix)
        kept |= {f"{inside}/{p}" for one in distributions_in(site) if one not in wheels for p in one.files}
        listed = [path for one in conda for path in one.files]
        listed += [f"{inside}/{path}" for one in wheels for path in one.files]
        for path in (prefix / path for path in listed if path not in kept):
            yield from (path, *bytecode_of(path))
        yield from (one.record_file for one in conda)
        yield from (path for one in wheels for path in (one.folder, *one.folder.rglob("*")))

    def apply(self, journal: Journal, progress: Progress) -> None:
        prefix = self.installation.prefix
        incoming: Staged = {}
        if self.packages:
            progress.step(f"Fetching {', '.join(package.name for package in self.packages)}")
        with using_cache(progress):
            if conda := [package for package in self.packages if package.manager == "conda"]:
                incoming |= _stage_conda(prefix, journal.scratch("conda"), conda, progress)
            if wheels := [package for package in self.packages if package.manager == "pip"]:
                incoming |= _stage_wheels(self.installation, journal.scratch("wheels"), wheels, progress)
        journal.replace(incoming, list(self._outgoing()))
        if self.conda_specs:
            history = prefix / "conda-meta" / "history"
            entry = f"==> {time.strftime('%F %T')} <==\n# cmd: provision repair\n"
            entry += f"# update specs: {json.dumps(self.conda_specs)}\n"
            journal.write({history: read_text(history) + entry})


def _stage_conda(prefix: Path, stage: Path, packages: Sequence[Package], progress: Progress) -> Staged:
    stage_conda_packages(stage, prefix, packages, progress)
    staged: Staged = {}
    unpacked = Installation(stage).conda
    for package in packages:
        record = unpacked[package.name]
        paths = [*record.files, f"conda-meta/{record.record_file.name}"]
        if f"bin/.{package.name}-post-link.sh" in paths:
            summary = f"{package.name} runs a script when it is installed, and that could not be undone."
            fix = f"Install {package.name} {package.version} with conda itself."
            raise WorkFailed(summary, code="link-script-needed", fix=fix)
        staged |= {prefix / path: stage / path for path in paths}
    return staged


def _stage_wheels(
    installation: Installation, stage: Path, packages: Sequence[Package], progress: Progress
) -> Staged:
    located = list(map(wheel_mirrors().locate, packages))
    install_wheels(stage, located, progress, offline=False, for_python=installation.python)
    paths = (Path(folder, name) for folder, _, names in os.walk(stage) for name in names)
    return {installation.prefix / path.relative_to(stage): path for path in paths if path != stage / ".lock"}
