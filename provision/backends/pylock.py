"""pylock.toml (PEP 751), the format in which uv returns wheels and installs them."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from packaging import tags
from packaging.utils import parse_wheel_filename

from provision.backends.mirrors import Mirrors
from provision.core import BadInput, Version
from provision.core.documents import parse_toml
from provision.host.target import processor_of
from provision.lockfile.model import Conditions, Package


def pylock_text(packages: Iterable[Package]) -> str:
    lines = ['lock-version = "1.0"', 'created-by = "provision"']
    for package in packages:
        lines += ["[[packages]]", f"name = {json.dumps(package.name)}"]
        if package.git:
            repository, folder = map(json.dumps, package.git)
            inside = f", subdirectory = {folder}" if package.git.subdirectory else ""
            lines.append(
                f'vcs = {{ type = "git", url = {repository}, commit-id = "{package.sha256}"{inside} }}'
            )
            continue
        lines.append(f"version = {json.dumps(package.version)}")
        file = f'{{ url = {json.dumps(package.url)}, hashes = {{ sha256 = "{package.sha256}" }} }}'
        lines.append(f"wheels = [{file}]" if package.file_name.endswith(".whl") else f"sdist = {file}")
    return "\n".join([*lines, "packages = []" if len(lines) == 2 else ""])


def parse_pylock(text: str, python: Version, conditions: Conditions, mirrors: Mirrors) -> list[Package]:
    """One file for each package: the wheel that pip would pick on the target, else the source."""
    ranks = {tag: rank for rank, tag in enumerate(_supported_tags(python, conditions))}
    packages = []
    for entry in parse_toml(text).get("packages", []):
        url, sha256 = _best_file(entry, ranks)
        packages.append(
            Package(entry["name"], entry.get("version", "0"), "pip", mirrors.to_public(url), sha256)
        )
    return packages


def files_by_name(text: str) -> dict[str, str]:
    """The address of every file that is listed."""
    entries = parse_toml(text).get("packages", [])
    listed = (file for entry in entries for file in (*entry.get("wheels", []), entry.get("sdist")) if file)
    return {unquote(_address(file).rpartition("/")[2]): _address(file) for file in listed}


def _best_file(entry: dict[str, Any], ranks: dict[tags.Tag, int]) -> tuple[str, str]:
    if vcs := entry.get("vcs"):
        inside = f"#subdirectory={quote(vcs['subdirectory'])}" if vcs.get("subdirectory") else ""
        return f"git+{vcs['url']}@{vcs['commit-id']}{inside}", vcs["commit-id"]
    fitting = []
    for wheel in entry.get("wheels", []):
        file_name = unquote(_address(wheel).partition("?")[0].rpartition("/")[2])
        *_, build, wheel_tags = parse_wheel_filename(file_name)
        if known := [ranks[tag] for tag in wheel_tags if tag in ranks]:
            fitting.append((-min(known), build, wheel))
    source = entry.get("sdist") or entry.get("archive")
    file = max(fitting, key=lambda choice: choice[:2])[2] if fitting else source
    if not file or file.get("subdirectory"):
        summary = f"{entry['name']} comes from a folder, which a lock cannot record."
        raise BadInput(summary, code="not-lockable", fix="Put that folder under `local` in provision.yml.")
    return _address(file), file.get("hashes", {}).get("sha256", "")


def _address(file: dict[str, Any]) -> str:
    return str(file["url"]).partition("#")[0] if "url" in file else Path(file["path"]).absolute().as_uri()


def _supported_tags(python: Version, conditions: Conditions) -> list[tags.Tag]:
    machine = processor_of(conditions.platform)
    old_names = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
    families = [
        name
        for minor in range(conditions.glibc.minor, 4, -1)
        for name in (f"manylinux_2_{minor}", old_names.get(minor))
    ]
    platforms = [f"{family}_{machine}" for family in (*families, "linux") if family]
    version, interpreter = (python.major, python.minor), f"cp{python.major}{python.minor}"
    abi = interpreter + ("m" if version < (3, 8) else "")
    return [
        *tags.cpython_tags(version, [abi], platforms),
        *tags.compatible_tags(version, interpreter, platforms),
    ]
