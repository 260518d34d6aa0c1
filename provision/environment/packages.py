"""What conda and pip have recorded of the packages in an environment."""

import csv
import io
import os
import re
from base64 import urlsafe_b64decode
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from provision.core import Version, pip_name
from provision.core.text import read_object, read_text


def release(version: str) -> Version | None:
    """Returns 2.1.0 for 2.1.0a0+cu118."""
    found = re.match(r"[0-9]{1,6}(\.[0-9]{1,6}){0,2}", version)
    return Version.parse(found[0]) if found else None


def is_stray(module: str) -> bool:
    """Careless packages install these beside their own modules."""
    strays = r"tests?(_.*)?|testing|docs?|examples?|demos?|scripts?|benchmarks?|setup|conftest|build|bin"
    return bool(re.fullmatch(strays, module))


def allows(spec: str, version: str) -> bool:
    """A spec that cannot be parsed allows every version."""
    from packaging.requirements import Requirement

    try:
        return Requirement(spec).specifier.contains(version, prereleases=True)
    except ValueError:
        return True


@dataclass(frozen=True)
class CondaPackage:
    """A damaged record reads as an empty one."""

    name: str
    version: str
    build: str
    record_file: Path

    @classmethod
    def from_record(cls, record_file: Path) -> "CondaPackage":
        name, version, build, *_ = *record_file.stem.rsplit("-", 2), "", ""
        return cls(name, version, build, record_file)

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    @cached_property
    def record(self) -> dict[str, Any]:
        return read_object(self.record_file)

    def listed(self, key: str) -> list[str]:
        entries = self.record.get(key)
        return [entry for entry in entries if isinstance(entry, str)] if isinstance(entries, list) else []

    @cached_property
    def files(self) -> list[str]:
        return self.listed("files")

    @cached_property
    def hashes(self) -> dict[str, str]:
        """The SHA-256 of each file as it was installed, where that is known."""
        entries = (entry for entry in self.path_entries("") if entry.get("path_type") != "softlink")
        known = ((one, None if one.get("prefix_placeholder") else one.get("sha256")) for one in entries)
        return {
            one["_path"]: found for one, plain in known if (found := one.get("sha256_in_prefix") or plain)
        }

    def path_entries(self, containing: str) -> Iterator[dict[str, Any]]:
        """Each has a `_path` that contains that text, and may have a size, hashes and a type."""
        data = self.record.get("paths_data")
        entries = data.get("paths") if isinstance(data, dict) else None
        if not isinstance(entries, list) or not entries:
            entries = [{"_path": path} for path in self.files]
        return (
            entry
            for entry in entries
            if type(entry) is dict and type(path := entry.get("_path")) is str and containing in path
        )


@dataclass(frozen=True)
class Distribution:
    name: str
    version: str
    # The .dist-info or .egg-info.
    folder: Path

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    @cached_property
    def installer(self) -> str:
        return read_text(self.folder / "INSTALLER").strip()

    @cached_property
    def origin(self) -> dict[str, Any]:
        """Its direct_url.json. Empty for a package from an index."""
        return read_object(self.folder / "direct_url.json")

    @property
    def source_folder(self) -> str:
        """The folder that it was installed from, if any."""
        url = unquote(str(self.origin.get("url")))
        return url.removeprefix("file://") if "dir_info" in self.origin else ""

    @property
    def is_editable(self) -> bool:
        return self.origin.get("dir_info") == {"editable": True}

    @property
    def is_from_checkout(self) -> bool:
        """From a folder or from git, so that its version does not name a release."""
        return bool({"dir_info", "vcs_info"} & self.origin.keys())

    @cached_property
    def requires_dist(self) -> list[str]:
        """As its metadata has them, with their markers."""
        header = read_text(self.folder / "METADATA").partition("\n\n")[0]
        return re.findall(r"^Requires-Dist: *(.+)", header, re.MULTILINE)

    @cached_property
    def _requires(self) -> dict[str, bool]:
        """Specs without their markers, and whether only an extra asks for each."""
        lines = (line.partition(";") for line in self.requires_dist[::-1])
        return {re.sub(r"[ ()]", "", spec): "extra" in marker for spec, _, marker in lines}

    @property
    def requirements(self) -> list[str]:
        return [spec for spec, is_extra in reversed(self._requires.items()) if not is_extra]

    @property
    def extra_requirements(self) -> list[str]:
        return [spec for spec, is_extra in reversed(self._requires.items()) if is_extra]

    def satisfies(self, spec: str) -> bool:
        return allows(spec, self.version)

    def requirement_on(self, name: str) -> str | None:
        return next((spec for spec in self.requirements if pip_name(spec) == name), None)

    def _rows(self) -> list[list[str]]:
        try:
            return list(filter(None, csv.reader(io.StringIO(read_text(self.folder / "RECORD"), newline=""))))
        except (csv.Error, ValueError):
            return []

    @cached_property
    def files(self) -> dict[str, int | None]:
        """Sizes, by path from site-packages. Empty if RECORD is missing or damaged."""
        return {row[0]: int(row[2]) if row[2:] and row[2].isdecimal() else None for row in self._rows()}

    @cached_property
    def hashes(self) -> dict[str, str]:
        """SHA-256 in hexadecimal, for the files that have one."""
        listed = (
            (row[0], re.fullmatch(r"sha256=([\w-]{43})=?", row[1], re.ASCII))
            for row in self._rows()
            if row[1:]
        )
        return {path: urlsafe_b64decode(f"{found[1]}=").hex() for path, found in listed if found}


def distributions_in(site: Path) -> list[Distribution]:
    """One name can appear twice, which doctor reports."""
    try:
        names = sorted(os.listdir(site))
    except OSError:
        return []
    parts = (re.fullmatch(r"(\w[^-]*)-([^-]+)(?:-.*)?\.(?:dist|egg)-info", name) for name in names)
    return [Distribution(pip_name(found[1]), found[2], site / found[0]) for found in parts if found]


def wheels_in(site: Path) -> dict[str, Distribution]:
    return {found.name: found for found in distributions_in(site) if found.folder.suffix == ".dist-info"}


def same_version(one: str, other: str) -> bool:
    if one == other:
        return True
    from packaging.utils import canonicalize_version

    return canonicalize_version(one) == canonicalize_version(other)
