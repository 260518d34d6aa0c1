"""The layout of a conda environment or a venv, whoever made it."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from provision.core.errors import BadInput
from provision.core.text import read_text
from provision.environment.inventory import conda_records
from provision.environment.packages import CondaPackage


@dataclass(frozen=True)
class Installation:
    prefix: Path

    @classmethod
    def at(cls, prefix: Path) -> "Installation":
        found = cls(Path(os.path.realpath(prefix)))
        if not (found.is_conda or found._venv or os.path.lexists(found.python)):
            raise BadInput(
                f"There is no environment at {prefix}.",
                ["It has no conda-meta, no pyvenv.cfg and no bin/python that can be read."],
                fix="Name one with -p PREFIX or -n NAME; `conda env list` and `provision list` show them.",
            )
        return found

    @cached_property
    def is_conda(self) -> bool:
        return os.path.isdir(self.prefix / "conda-meta")

    @property
    def python(self) -> Path:
        return self.prefix / "bin" / "python"

    @cached_property
    def _venv(self) -> dict[str, str]:
        return dict(re.findall(r"^([\w-]+) *= *(.*)", read_text(self.prefix / "pyvenv.cfg"), re.MULTILINE))

    @cached_property
    def python_name(self) -> str:
        """Like python3.11. An upgrade leaves the old folder behind, and conda links python3.1 to the new."""
        program = os.path.basename(os.path.realpath(self.python))
        folders = [path.parent for path in self.prefix.glob("lib/python[23].*/site-packages")]
        names = sorted((path.name for path in folders if not path.is_symlink()), key=lambda n: (len(n), n))
        return next(
            (name for name in names if name.rstrip("t") == program.rstrip("t")), [program, *names][-1]
        )

    @property
    def site(self) -> Path:
        return self.prefix / "lib" / self.python_name / "site-packages"

    @property
    def _base_library(self) -> Path:
        home = Path(os.path.realpath(self.python)).parent.parent if self._venv else self.prefix
        return home / "lib" / self.python_name

    @property
    def standard_extensions(self) -> Path:
        return self._base_library / "lib-dynload"

    @property
    def _is_isolated(self) -> bool:
        return bool(self._venv) and self._venv.get("include-system-site-packages", "").lower() != "true"

    def user_site(self, variables: Mapping[str, str]) -> Path | None:
        if self._is_isolated or variables.get("PYTHONNOUSERSITE", "") not in ("", "0"):
            return None
        base = variables.get("PYTHONUSERBASE") or f"{variables.get('HOME') or os.path.expanduser('~')}/.local"
        return Path(base, "lib", self.python_name, "site-packages")

    def import_path(self, variables: Mapping[str, str]) -> list[Path]:
        """sys.path, as far as it can hold compiled modules."""
        own = [self.site, *self._editable_folders()]
        user = list(filter(None, [self.user_site(variables)]))
        sites = [*own, *user, self._base_library / "site-packages"] if self._venv else [*user, *own]
        folders = [*python_path(variables), self.standard_extensions, *(own if self._is_isolated else sites)]
        return list(dict.fromkeys(Path(os.path.realpath(path)) for path in folders if os.path.isdir(path)))

    def _editable_folders(self) -> list[Path]:
        lines = (line for path in sorted(self.site.glob("*.pth")) for line in read_text(path).splitlines())
        named = [self.site / line for line in lines if line.strip() and not line.startswith(("#", "import"))]
        finders = (read_text(path) for path in sorted(self.site.glob("__editable___*_finder.py")))
        mappings = (line for text in finders for line in re.findall(r"^MAPPING\b.*", text, re.MULTILINE))
        return [
            *named,
            *(Path(path).parent for line in mappings for path in re.findall(r": '(/[^']*)'", line)),
        ]

    @cached_property
    def conda(self) -> dict[str, CondaPackage]:
        return {name: CondaPackage(name, path) for name, path in conda_records(self.prefix).items()}

    @cached_property
    def conda_owners(self) -> dict[str, CondaPackage]:
        """By path from the prefix."""
        return {path: package for package in self.conda.values() for path in package.files}

    def conda_owner(self, path: str | Path) -> CondaPackage | None:
        return self.conda_owners.get(os.path.relpath(path, self.prefix))

    def holds(self, path: str) -> bool:
        return path.startswith(f"{self.prefix}/")


def python_path(variables: Mapping[str, str]) -> list[Path]:
    return [Path(entry) for entry in variables.get("PYTHONPATH", "").split(os.pathsep) if entry]
