"""Replaces installed packages file by file, and records each change in the journal."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from provision.core import files, settings
from provision.core.progress import Progress
from provision.core.text import read_text
from provision.environment.installation import Installation
from provision.environment.journal import Journal, bytecode_of
from provision.environment.packages import CondaPackage, Distribution, distributions_in, project_name
from provision.lockfile.model import Package
from provision.repair.stage import Staged, stage_conda, stage_wheels


@dataclass(frozen=True)
class Swap:
    installation: Installation
    packages: Sequence[Package]
    # conda packages that are removed and not replaced.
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
        return [*lines, *(f"Remove the conda package {name}." for name in self.leaving)]

    def _old_conda(self, name: str) -> list[CondaPackage]:
        installed = self.installation.conda.values()
        return [one for one in installed if project_name(one.name) == project_name(name)]

    def _old_wheels(self, name: str) -> list[Distribution]:
        return [one for one in distributions_in(self.installation.site) if one.name == project_name(name)]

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
        files.require_writable(settings.cache_dir(), "PROVISION_CACHE_DIR")
        prefix = self.installation.prefix
        incoming: Staged = {}
        progress.step(f"Fetching {', '.join(package.name for package in self.packages)}")
        if conda := [package for package in self.packages if package.manager == "conda"]:
            incoming |= stage_conda(prefix, journal.scratch("conda"), conda, progress)
        if wheels := [package for package in self.packages if package.manager == "pip"]:
            incoming |= stage_wheels(self.installation, journal.scratch("wheels"), wheels, progress)
        journal.replace(incoming, list(self._outgoing()))
        if self.conda_specs:
            history = prefix / "conda-meta" / "history"
            entry = f"==> {time.strftime('%F %T')} <==\n# cmd: provision repair\n"
            entry += f"# update specs: {json.dumps(self.conda_specs)}\n"
            journal.write({history: read_text(history) + entry})
