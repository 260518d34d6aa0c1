"""pylock.toml (PEP 751), the format in which uv returns wheels and installs them."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from packaging import tags
from packaging.utils import parse_wheel_filename

from provision.backends.mirrors import Mirrors
from provision.backends.uv import GLIBC_LEVELS
from provision.core import BadInput, Version
from provision.core.documents import parse_toml
from provision.host.target import COMMON_GLIBC, processor_of
from provision.lockfile.model import Conditions, Lock, Package


def pylock_text(
    packages: Iterable[Package],
    versions: Mapping[str, str] | None = None,
    index: str = "",
    revisions: Mapping[str, str] | None = None,
) -> str:
    """`versions` are further packages, without files. `index` is given to those that are downloaded.

    `revisions` has, by commit, the branch that was asked for.
    """
    lines = ['lock-version = "1.0"', 'created-by = "provision"']
    for name, version in (versions or {}).items():
        lines += ["[[packages]]", f"name = {json.dumps(name)}", f"version = {json.dumps(version)}"]
    for package in packages:
        lines += ["[[packages]]", f"name = {json.dumps(package.name)}"]
        if package.git:
            repository, folder = map(json.dumps, package.git)
            inside = f", subdirectory = {folder}" if package.git.subdirectory else ""
            if branch := (revisions or {}).get(package.sha256):
                inside += f", requested-revision = {json.dumps(branch)}"
            lines.append(
                f'vcs = {{ type = "git", url = {repository}, commit-id = "{package.sha256}"{inside} }}'
            )
            continue
        lines.append(f"version = {json.dumps(package.version)}")
        if index and not package.url.startswith("file:"):
            lines.append(f"index = {json.dumps(index)}")
        file = f'{{ url = {json.dumps(package.url)}, hashes = {{ sha256 = "{package.sha256}" }} }}'
        is_sdist = re.search(rf"-{re.escape(package.version)}\.(tar\.gz|zip)$", package.file_name)
        source = "sdist" if is_sdist else "archive"
        lines.append(f"wheels = [{file}]" if package.file_name.endswith(".whl") else f"{source} = {file}")
    return "\n".join([*lines, "packages = []" if len(lines) == 2 else ""])


def exported_pylock(lock: Lock) -> str:
    """The lock's wheels, for installers other than ours. They refuse it on another Python or platform."""
    machine = f"sys_platform == 'linux' and platform_machine == '{processor_of(lock.build.platform)}'"
    lines = [
        f"# The wheels of {lock.build}.",
        "# They go on top of the conda packages in: provision export --format explicit",
        "# Install: uv pip install --requirements pylock.toml",
        f'requires-python = "=={lock.python}.*"',
        f"environments = [{json.dumps(machine)}]",
        pylock_text(sorted(lock.managed_by("pip"), key=lambda package: package.name)),
    ]
    return "\n".join(lines).replace("\n[[packages]]", "\n\n[[packages]]")


def parse_pylock(text: str, python: Version, conditions: Conditions, mirrors: Mirrors) -> list[Package]:
    """One file for each package: the wheel that pip would pick on the target, else the source."""
    # A wheel for a glibc above the common one raises the lock's floor, so it is the last resort.
    levels = [level for level in GLIBC_LEVELS if COMMON_GLIBC <= level < conditions.glibc]
    ordered = (supported_tags(python, conditions.platform, level) for level in (*levels, conditions.glibc))
    ranks = {tag: rank for rank, tag in enumerate(dict.fromkeys(chain.from_iterable(ordered)))}
    packages = []
    for entry in parse_toml(text).get("packages", []):
        url, sha256 = _best_file(entry, ranks)
        package = Package(entry["name"], entry.get("version", "0"), "pip", mirrors.to_public(url), sha256)
        if "archive" in entry and not package.is_source:
            # Some makers put the local version only into the file's name, and installers go by that.
            package = replace(package, version=str(parse_wheel_filename(package.file_name)[1]))
        packages.append(package)
    return packages


def files_by_name(text: str) -> dict[str, str]:
    """The address of every file that is listed."""
    entries = parse_toml(text).get("packages", [])
    listed = (file for entry in entries for file in (*entry.get("wheels", []), entry.get("sdist")) if file)
    return {unquote(_address(file).rpartition("/")[2]): _address(file) for file in listed}


def upload_days(text: str) -> dict[str, date]:
    """The day on which each package's first file was uploaded, where the index says."""
    days = {}
    for entry in parse_toml(text).get("packages", []):
        files = filter(None, (*entry.get("wheels", []), entry.get("sdist")))
        if times := [file["upload-time"] for file in files if "upload-time" in file]:
            days[entry["name"]] = min(times).date()
    return days


def glibc_needed(package: Package) -> Version:
    """The lowest of the levels that uv can resolve for on which this file runs."""
    if package.manager == "conda":
        minors = re.findall(r">=2\.(\d+)", package.dependencies.get("__glibc", ""))
    else:
        name = re.sub(r"manylinux(1|2010|2014)_", "manylinux_2_17_", package.file_name)
        minors = re.findall(r"manylinux_2_(\d+)", name)
    needed = min(map(int, minors), default=0)
    return next((level for level in GLIBC_LEVELS if level.minor >= needed), GLIBC_LEVELS[-1])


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


@cache
def supported_tags(python: Version, platform: str, glibc: Version) -> dict[tags.Tag, None]:
    """An ordered set, the best first."""
    machine = processor_of(platform)
    old_names = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
    families = [
        name for minor in range(glibc.minor, 4, -1) for name in (f"manylinux_2_{minor}", old_names.get(minor))
    ]
    platforms = [f"{family}_{machine}" for family in (*families, "linux") if family]
    version, interpreter = (python.major, python.minor), f"cp{python.major}{python.minor}"
    abi = interpreter + ("m" if version < (3, 8) else "")
    compiled = tags.cpython_tags(version, [abi], platforms)
    return dict.fromkeys(chain(compiled, tags.compatible_tags(version, interpreter, platforms)))
