"""Tells uv which Python distributions conda already provides."""

import re
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from packaging.version import InvalidVersion
from packaging.version import Version as PythonVersion

from provision.catalog import pypi_name
from provision.lockfile.model import Package


def python_distributions(conda: Iterable[Package]) -> dict[str, str]:
    """What pip would see in an environment with these conda packages."""
    provided = {}
    for package in conda:
        name = pypi_name(package.name)
        if "python" not in package.dependencies or name == "python-abi" or not name[0].isalnum():
            continue
        try:
            provided[name] = str(PythonVersion(package.version))
        except InvalidVersion:
            provided[name] = re.split(r"[^0-9.]", package.version)[0].strip(".") or "0"
    return provided


def stand_in_constraints(provided: Mapping[str, str], with_extras: set[str], folder: Path) -> list[str]:
    """An empty wheel stands in for each conda package: uv then checks every requirement on it, yet follows
    none of its PyPI dependencies, such as the NVIDIA wheels. Only an extra needs the real metadata."""
    standing_in = {name: version for name, version in provided.items() if name not in with_extras}
    write_stand_ins(standing_in, folder)
    return [
        f"{name} @ {_stand_in(name, version, folder).as_uri()}"
        if name in standing_in
        else f"{name}=={version}"
        for name, version in provided.items()
    ]


def write_stand_ins(versions: Mapping[str, str], folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    for name, version in versions.items():
        info = f"{name.replace('-', '_')}-{version}.dist-info"
        with zipfile.ZipFile(_stand_in(name, version, folder), "w") as wheel:
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{info}/RECORD", "")
    return folder


def _stand_in(name: str, version: str, folder: Path) -> Path:
    return folder / f"{name.replace('-', '_')}-{version}-py3-none-any.whl"


def conda_constraints(name: str, dependents: Iterable[Package]) -> list[str]:
    """What conda packages require of one of them, in pip's notation. Only plain ranges can be said in it."""
    specs = (one.dependencies.get(name, "") for one in dependents)
    ranges = (spec for spec in specs if re.fullmatch(r"(?:(?:[<>]=?|!=)[\d.]*\d(?:a0)?,?)+", spec))
    return [pypi_name(name) + spec.replace("a0", "") for spec in ranges]
