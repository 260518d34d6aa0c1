"""The project's files that a container needs, to install what is under `local`."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from provision.core import processes
from provision.core.files import is_environment

# What builds and provision itself leave in a project.
_PRODUCTS = re.compile(
    r"build|dist|Dockerfile.*|(provision|environment|conda-lock).*\.ya?ml|.*\.(sqsh|sif|def|tar)"
)
# Neither format can quote the others.
_PLAIN_PATH = re.compile(r"[\w ./+=@,()-]+")


def is_copyable(path: Path, project: Path) -> bool:
    """A build sees only the project's folder."""
    return path.is_relative_to(project) and bool(_PLAIN_PATH.fullmatch(str(path.relative_to(project))))


def files_to_copy(packages: Iterable[Path], project: Path) -> list[str]:
    """As paths from the project. Hidden and ignored files stay out, since secrets and data are there."""
    paths = (path for package in packages for path in _wanted(package, _ignored_in(package)))
    return sorted({str(path.relative_to(project)) for path in paths if is_copyable(path, project)})


def _wanted(path: Path, ignored: set[Path]) -> Iterator[Path]:
    """The fewest paths that cover it. A folder is split only if something in it must stay out."""
    if not path.is_dir() or path.is_symlink():
        yield path
        return
    children = sorted(path.iterdir())
    kept = [child for child in children if not _stays_out(child, ignored)]
    parts = [part for child in kept for part in _wanted(child, ignored)]
    harmless = [child for child in children if child in kept or child.name == "__pycache__"]
    yield from [path] if parts == kept and harmless == children else parts


def _stays_out(path: Path, ignored: set[Path]) -> bool:
    is_beside_setup = any((path.parent / name).exists() for name in ("pyproject.toml", "setup.py"))
    is_product = (is_beside_setup and _PRODUCTS.fullmatch(path.name)) or path.name == "__pycache__"
    is_product = is_product or path.suffix == ".egg-info"
    return path.name.startswith(".") or path in ignored or is_environment(path) or bool(is_product)


def _ignored_in(folder: Path) -> set[Path]:
    """Nothing without git, or outside a repository."""
    command = ["git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
    with suppress(OSError):
        names = processes.run(command, cwd=folder).stdout.split(b"\0")
        return {folder / os.fsdecode(name) for name in names if name}
    return set()
