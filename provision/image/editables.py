"""An editable package runs from its folder. For a machine without that folder, the image has a copy."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from provision.core import files
from provision.environment.installation import Installation
from provision.environment.state import OWN_FOLDER


def keep_copy(prefix: Path, folder: Path) -> None:
    """Call it while the package is installed as a copy, before it is installed as editable."""
    installation, name = Installation(prefix), files.digest(str(folder))[:12]
    copy = prefix / OWN_FOLDER / "editable" / name
    package = next(one for one in installation.wheels.values() if one.source_folder == str(folder))
    for path in map(Path, installation.files_of(package)):
        if path.is_file() and path.is_relative_to(installation.site) and package.folder not in path.parents:
            target = copy / path.relative_to(installation.site)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, target)
    line = f"import os, site; os.path.isdir({str(folder)!a}) or site.addsitedir({str(copy)!a})\n"
    files.write(installation.site / f"provision-copy-{name}.pth", line)


@contextmanager
def without_build_folders(folders: Iterable[Path]) -> Iterator[None]:
    """setuptools leaves build/ behind, and would put its stale files into the next copy."""
    new = [folder / "build" for folder in folders if not (folder / "build").exists()]
    try:
        yield
    finally:
        for folder in new:
            shutil.rmtree(folder, ignore_errors=True)
