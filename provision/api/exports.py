"""export and pack: a project's lock in other forms."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from provision.api.options import PathLike, as_path, entry_point
from provision.backends.pylock import exported_pylock
from provision.core import (
    SILENT,
    BadInput,
    Progress,
    Remedy,
    conflicting_options,
    files,
    invalid_value,
    next_step,
    suggest,
)
from provision.lockfile.export import explicit_list, requirements_text
from provision.project.folder import Project
from provision.project.workspace import Workspace
from provision.recipe.model import Recipe

if TYPE_CHECKING:
    from provision.pack.project import PackResult

_LISTS = {"explicit": explicit_list, "requirements": requirements_text, "pylock": exported_pylock}
_CONTAINERS = ("dockerfile", "apptainer")
_PACK_FORMATS = ("tar", "squashfs")


@dataclass(frozen=True)
class ExportResult:
    text: str
    # None unless `output` was given.
    path: Path | None


@entry_point
def export(
    format: Literal["explicit", "requirements", "pylock", "dockerfile", "apptainer"] = "explicit",
    *,
    output: PathLike | None = None,
    base: str | None = None,
    platform: str | None = None,
    dir: PathLike | None = None,
    progress: Progress = SILENT,
) -> ExportResult:
    """The lock as a list for conda, pip or uv, or as the recipe of a container that starts from `base`."""
    if format not in (known := (*_LISTS, *_CONTAINERS)):
        raise invalid_value(f"'{format}' is not an export format.", suggest(format, known))
    if base is not None and format not in _CONTAINERS:
        raise conflicting_options("--base is for a container.", "Add --format dockerfile or apptainer.")
    workspace, path = _current_workspace(dir, platform), as_path(output)
    if format in _CONTAINERS:
        from provision.container.recipe import container_recipe

        text = container_recipe(format, workspace, base, progress)
    else:
        text = _package_list(format, workspace, path, progress)
    if path:
        _write(path, text, workspace)
    return ExportResult(text, path)


def _package_list(format: str, workspace: Workspace, path: Path | None, progress: Progress) -> str:
    lock = workspace.saved_lock
    assert lock
    text = _LISTS[format](lock)
    if local := ", ".join(workspace.recipe.local):
        progress.note(f"A lock does not include the project's own folders. Install them last: {local}")
    if format == "explicit" and lock.managed_by("pip"):
        progress.note("This list has only the conda packages. The wheels are in --format requirements.")
    if format == "pylock":
        progress.note("This list has only the wheels. The conda packages are in --format explicit.")
        if path and not re.fullmatch(r"pylock\.([^.]+\.)?toml", path.name):
            progress.note("Installers read it only under the name pylock.toml or pylock.NAME.toml.")
        if names := ", ".join(sorted(set(re.findall(r"\$\{\w+\}", text)))):
            progress.note(f"Installers do not fill in {names}. Do that in a private copy, as with envsubst.")
    return text


@entry_point
def pack(
    *,
    format: Literal["tar", "squashfs"] = "tar",
    output: PathLike | None = None,
    platform: str | None = None,
    dir: PathLike | None = None,
    progress: Progress = SILENT,
) -> "PackResult":
    """Writes one archive with every locked package, which `create(from_=...)` installs with no network.

    With "squashfs" it writes the installed environment instead, as an image for `run` and `check`.
    """
    from provision.pack.project import PackResult, pack_project

    if format not in _PACK_FORMATS:
        raise invalid_value(f"'{format}' is not a format of pack.", suggest(format, _PACK_FORMATS))
    workspace = _current_workspace(dir, platform)
    if format == "tar":
        return pack_project(workspace, as_path(output), progress)
    from provision.image.builder import build_image

    image, lock = build_image(workspace, as_path(output), progress), workspace.saved_lock
    assert lock
    return PackResult(image.path, image.path.stat().st_size, len(lock.packages), image.files)


def _current_workspace(dir: PathLike | None, platform: str | None) -> Workspace:
    project, relock = Project.around(as_path(dir)), Remedy("Run:", next_step("lock"))
    if project.lock(platform) is None:
        raise BadInput(f"{project.lock_file} does not exist.", code="lock-not-found", fix=relock)
    workspace = Workspace(project, project.recipe() or Recipe(), platform)
    if stale := workspace.stale_reasons():
        raise BadInput("The lock is not current.", stale, code="lock-not-current", fix=relock)
    return workspace


def _write(path: Path, text: str, workspace: Workspace) -> None:
    if path.resolve() in [one.environment_file for one in workspace.every_platform()]:
        raise invalid_value(f"{path} is one of the project's own files.", "Choose another --output.")
    if os.path.exists(path) and not os.path.isfile(path):
        raise invalid_value(f"{path} is not a file.", "Give --output the name of a file, or leave it out.")
    files.require_replaceable(path, "Choose another --output; or keep a copy")
    files.write(path, files.stamp(text))
