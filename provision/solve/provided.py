"""Tells uv which Python distributions conda already provides."""

import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

from packaging.version import InvalidVersion
from packaging.version import Version as PythonVersion

from provision.catalog import pypi_name
from provision.lockfile.model import Package


def python_distributions(conda: list[Package]) -> dict[str, str]:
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
    lines = []
    for name, version in provided.items():
        if name in with_extras:
            lines.append(f"{name}=={version}")
            continue
        stem = f"{name.replace('-', '_')}-{version}"
        stand_in = folder / f"{stem}-py3-none-any.whl"
        with zipfile.ZipFile(stand_in, "w") as wheel:
            metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
            wheel.writestr(f"{stem}.dist-info/METADATA", metadata)
            wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{stem}.dist-info/RECORD", "")
        lines.append(f"{name} @ {stand_in.as_uri()}")
    return lines
