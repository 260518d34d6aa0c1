"""Reads a conda environment or a venv, whichever tool made it. Damaged files never raise an error."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from provision.catalog import pypi_name
from provision.core import BadInput, Remedy, Version, next_step, pip_name
from provision.core.text import read_text
from provision.environment.packages import CondaPackage, Distribution, distributions_in, release, wheels_in

_METADATA = re.compile(r"site-packages/([^/-]+)-[^/]+\.(?:dist|egg)-info")


@dataclass(frozen=True)
class Installation:
    """Each part is read once, on first use. After changing the environment, make a new Installation."""

    prefix: Path

    @classmethod
    def at(cls, prefix: Path) -> "Installation":
        found = cls(Path(os.path.realpath(prefix)))
        if not (found.is_conda or found._venv or os.path.lexists(found.python)):
            summary = f"There is no environment at {prefix}."
            evidence = ["It has no conda-meta, no pyvenv.cfg and no bin/python that can be read."]
            fix = Remedy(
                "Name one with -p PREFIX or -n NAME. To list them:", "conda env list", next_step("list")
            )
            raise BadInput(summary, evidence, code="environment-not-found", fix=fix)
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
    def python_folders(self) -> list[Path]:
        """Every lib/pythonX.Y, oldest first. An upgrade leaves the old folder behind."""
        # conda adds python3.1 as a link to python3.10 or later.
        folders = (path for path in self.prefix.glob("lib/python[23].*") if not path.is_symlink())
        return sorted(folders, key=lambda path: (len(path.name), path.name))

    @cached_property
    def sites(self) -> list[Path]:
        return [site for folder in self.python_folders if os.path.isdir(site := folder / "site-packages")]

    @cached_property
    def python_name(self) -> str:
        """Like python3.11."""
        program = os.path.basename(os.path.realpath(self.python))
        names = [site.parent.name for site in self.sites]
        matching = (name for name in names if name.rstrip("t") == program.rstrip("t"))
        return next(matching, names[-1] if names else program)

    @cached_property
    def python_version(self) -> Version | None:
        return release(self.python_name.removeprefix("python"))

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

    @property
    def sees_system_packages(self) -> bool:
        return bool(self._venv) and not self._is_isolated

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
        records = sorted((self.prefix / "conda-meta").glob("*.json"))
        return {package.name: package for package in map(CondaPackage.from_record, records)}

    @cached_property
    def wheels(self) -> dict[str, Distribution]:
        """From every site-packages. Where two have the same name, the current Python's is used."""
        sites = sorted(self.sites, key=lambda site: site == self.site)
        return {name: wheel for site in sites for name, wheel in wheels_in(site).items()}

    @cached_property
    def conda_owners(self) -> dict[str, CondaPackage]:
        """By path from the prefix."""
        return {path: package for package in self.conda.values() for path in package.files}

    def files_of(self, package: CondaPackage | Distribution) -> Iterator[str]:
        """As absolute paths. A damaged list cannot name a file outside the environment."""
        root = self.prefix if isinstance(package, CondaPackage) else package.folder.parent
        return filter(self.holds, (os.path.normpath(f"{root}/{path}") for path in package.files))

    @cached_property
    def listings(self) -> Counter[str]:
        """For each absolute path, how many packages list it."""
        wheels = (
            one for site in self.sites for one in wheels_in(site).values() if not self.is_from_conda(one)
        )
        packages: list[CondaPackage | Distribution] = [*self.conda.values(), *wheels]
        return Counter(path for package in packages for path in self.files_of(package))

    def pip_copies(self) -> Iterator[tuple[CondaPackage, Distribution]]:
        """The conda packages that pip has installed too, each with pip's copy."""
        foreign = [one for one in distributions_in(self.site) if one.installer not in ("", "conda")]
        for package in self.conda.values() if foreign else ():
            listed = map(pip_name, _METADATA.findall("\n".join(package.files)))
            names = set(listed) if package.files else {pypi_name(package.name)}
            yield from (
                (package, one) for one in foreign if one.name in names and not self.is_from_conda(one)
            )

    def conda_owner(self, path: str | Path) -> CondaPackage | None:
        return self.conda_owners.get(os.path.relpath(path, self.prefix))

    def is_from_conda(self, distribution: Distribution) -> bool:
        """Whether conda installed it here, and pip has not replaced it since."""
        folder, installer = distribution.folder, distribution.installer
        if not (self.is_conda and folder.is_relative_to(self.prefix)):
            return False
        if installer == "conda":
            return True
        # Searching the text is much faster than parsing every record.
        listed = f"site-packages/{folder.name}"
        owners = (package for package in self.conda.values() if listed in read_text(package.record_file))
        if not installer:
            return any(owners)
        # Some conda packages keep the INSTALLER file of the pip that built them.
        entries = (entry for package in owners for entry in package.path_entries(f"{listed}/INSTALLER"))
        size = (folder / "INSTALLER").stat().st_size
        return any(entry.get("size_in_bytes") in (None, size) for entry in entries)

    def holds(self, path: str) -> bool:
        return path.startswith(f"{self.prefix}/")


def python_path(variables: Mapping[str, str]) -> list[Path]:
    return [Path(entry) for entry in variables.get("PYTHONPATH", "").split(os.pathsep) if entry]
