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

from provision.catalog.modules import option_for_module
from provision.core import pip_name
from provision.sources.repository import is_side_file


def is_pure(wheel: Path) -> bool:
    return wheel.name.endswith("-none-any.whl")


def omitted_files(wheel: Path, source: Path) -> dict[str, Path]:
    """By their names in the wheel. One with compiled code has been laid out by its build."""
    if not is_pure(wheel) or not (source / "setup.py").is_file():
        return {}
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    files = {
        path.relative_to(root): path
        for root in (source, source / "src")
        for package in _packages(wheel, names, root)
        for path in (package, *sorted(package.rglob("*")))
        if path.is_file() and not path.is_symlink()
    }
    return {
        str(name): path
        for name, path in files.items()
        if str(name) not in names and not any(part.startswith((".", "__pycache__")) for part in name.parts)
    }


def _packages(wheel: Path, names: Collection[str], root: Path) -> list[Path]:
    """The wheel's own folders of code. With none, the folder or file that the project is named after."""
    code = (Path(name) for name in names if name.endswith(".py"))
    if folders := {one.parent for one in code if not is_side_file(one)}:
        # What is above them may be a namespace that it shares with other projects.
        return [root / one for one in folders if one.name and folders.isdisjoint(one.parents[:-1])]
    project = pip_name(wheel.name.partition("-")[0])
    named = (one for one in sorted(root.glob("*")) if f"-{pip_name(one.stem)}-" in f"-{project}-")
    return [
        one
        for one in named
        if one.stem.isidentifier() and (one.suffix == ".py" or any(one.rglob("*.py")))
        if pip_name(one.stem) == project or not option_for_module(one.stem)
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
