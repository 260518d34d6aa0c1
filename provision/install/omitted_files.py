"""Completes the wheel of a git package whose setup.py was only ever used with `pip install -e`.

Such an installation runs from the checkout, so nobody notices that setup.py omits a folder or a data file.
"""

import base64
import csv
import hashlib
import io
import zipfile
from collections.abc import Collection
from pathlib import Path

from provision.core import pip_name


def omitted_files(wheel: Path, source: Path) -> dict[str, Path]:
    """By their names in the wheel. One with compiled code has been laid out by its build."""
    if not wheel.name.endswith("-none-any.whl") or not (source / "setup.py").is_file():
        return {}
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    files = {
        path.relative_to(package.parent): path
        for package in _packages(wheel, names, source)
        for path in sorted(package.rglob("*"))
        if path.is_file() and not path.is_symlink()
    }
    return {
        str(name): path
        for name, path in files.items()
        if str(name) not in names and not any(part.startswith((".", "__pycache__")) for part in name.parts)
    }


def _packages(wheel: Path, names: Collection[str], source: Path) -> list[Path]:
    """The wheel's own, and the folder that the project is named after: that may have no __init__.py."""
    tops = {name.partition("/")[0] for name in names if name.endswith(".py")}
    project = pip_name(wheel.name.partition("-")[0])
    folders = (path for parent in (source, source / "src") for path in sorted(parent.glob("*")))
    return [
        one
        for one in folders
        if one.name.isidentifier() and any(one.rglob("*.py"))
        if one.name in tops or (not tops and f"-{pip_name(one.name)}-" in f"-{project}-")
    ]


def add_files(wheel: Path, files: dict[str, Path]) -> None:
    whole, rows = wheel.with_suffix(".partial"), io.StringIO()
    with zipfile.ZipFile(wheel) as old, zipfile.ZipFile(whole, "w", strict_timestamps=False) as new:
        for name, path in files.items():
            new.write(path, name, zipfile.ZIP_DEFLATED)
            digest = base64.urlsafe_b64encode(hashlib.sha256(path.read_bytes()).digest()).decode().rstrip("=")
            csv.writer(rows, lineterminator="\n").writerow([name, f"sha256={digest}", path.stat().st_size])
        for entry in old.infolist():
            added = rows.getvalue().encode() if entry.filename.endswith(".dist-info/RECORD") else b""
            new.writestr(entry, added + old.read(entry))
    whole.replace(wheel)
