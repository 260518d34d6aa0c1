"""The versions in another tool's lock that lies beside a project: uv.lock, pylock.toml or poetry.lock."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from packaging.markers import Marker

from provision.core import BadInput, Version, pip_name
from provision.core.text import read_text
from provision.environment.packages import allows
from provision.host.target import marker_environment
from provision.lockfile.model import Package
from provision.sources.declared import read_declared, read_toml

LOCK_FILES = ("uv.lock", "pylock.toml", "poetry.lock", "pdm.lock")
_GIVEN_UP = 3
_NAME_AND_VERSION = re.compile(r'^name = "(.*)"\s+version = "(.*)"', re.MULTILINE)


def lock_beside(folder: Path) -> Path | None:
    """Not one that the project has given up."""
    file = any_lock_beside(folder)
    return None if not file or contradicted_by_project(file) else file


def any_lock_beside(folder: Path) -> Path | None:
    return next((folder / name for name in LOCK_FILES if os.path.isfile(folder / name)), None)


def contradicted_by_project(lock: Path) -> list[str]:
    """The requirements that rule out its versions, if there are too many for an edit since it was written."""
    declared, versions = read_declared(lock.parent), dict[str, list[str]]()
    # It may have several of one package, for other platforms or extras.
    for name, version in _NAME_AND_VERSION.findall(read_text(lock)):
        versions.setdefault(pip_name(name), []).append(version)
    specs = (*(declared.requires or ()), *(spec for extra in declared.extras.values() for spec in extra))
    unmet = {
        name: spec
        for spec in specs
        if ";" not in spec and (name := pip_name(spec)) in versions
        if not any(allows(spec, one) for one in versions[name])
    }
    return list(unmet.values()) if len(unmet) >= _GIVEN_UP else []


def preferred_python(folder: Path) -> Version | None:
    """From .python-version, which uv and pyenv go by."""
    found = re.search(r"^\W*(?:cpython[-@])?(3\.\d+)", read_text(folder / ".python-version"), re.MULTILINE)
    return Version.parse(found[1]) if found else None


def locked_versions(path: Path, platform: str, python: Version) -> list[Package]:
    """For that target. Only a package from git has an address: the others are looked up by version."""
    document, environment = read_toml(path), marker_environment(platform, python)
    packages = {}
    try:
        for entry in document.get("package") or document.get("packages") or ():
            markers = entry.get("resolution-markers") or [entry.get("marker") or entry.get("markers")]
            # Extras and groups are chosen in the recipe, so markers on them do not count.
            tests = [one for one in markers if isinstance(one, str) and not re.search("extra|_groups", one)]
            if "version" in entry and (not tests or any(Marker(one).evaluate(environment) for one in tests)):
                name, (url, commit) = pip_name(entry["name"]), _git_address(entry)
                packages[name] = Package(name, entry["version"].partition("+")[0], "pip", url, commit)
    except (AttributeError, TypeError, KeyError, ValueError) as error:
        fix = "Write it again with the tool that made it, or move it away."
        raise BadInput(
            f"{path} cannot be read as a lock.", [str(error)], code="file-invalid", fix=fix
        ) from None
    return list(packages.values())


def _git_address(entry: Mapping[str, Any]) -> tuple[str, str]:
    source = entry.get("vcs") or entry.get("source") or {}
    url, inside = source.get("url", ""), source.get("subdirectory")
    commit = source.get("commit-id") or source.get("resolved_reference") or ""
    if "git" in source:
        parts = urlsplit(source["git"])
        url, commit = re.split("[?#]", source["git"])[0], parts.fragment
        inside = parse_qs(parts.query).get("subdirectory", [""])[0]
    return (
        (f"git+{url}@{commit}{f'#subdirectory={inside}' if inside else ''}", commit) if commit else ("", "")
    )
