"""Packs a project: chooses its files, and collects the wheels of its source packages."""

from dataclasses import dataclass
from pathlib import Path

from provision.core import BadInput, Progress, Remedy, files, next_step
from provision.environment.inventory import work_needed
from provision.environment.state import read_state
from provision.host.machine import probe
from provision.install.build_keys import build_keys
from provision.install.origins import Origins
from provision.install.source_builds import Builder
from provision.install.toolchain import activation_for
from provision.lockfile.model import Lock
from provision.pack.reader import is_pack
from provision.pack.writer import write_pack
from provision.project.workspace import Workspace
from provision.render.templates import FOLDER


@dataclass(frozen=True)
class PackResult:
    path: Path
    size: int
    packages: int
    # Only for an image: how many files it holds.
    files: int | None = None

    def as_json(self) -> dict[str, str | int]:
        of_image = {} if self.files is None else {"files": self.files}
        return {"pack": str(self.path), "bytes": self.size, "packages": self.packages, **of_image}


def pack_project(workspace: Workspace, output: Path | None, progress: Progress) -> PackResult:
    """The lock must be current. `output` defaults to provision-pack.tar in the project."""
    project, lock = workspace.project, workspace.saved_lock
    assert lock
    path = (output or project.folder / "provision-pack.tar").expanduser().absolute()
    if path.exists() and not is_pack(path):
        summary = f"{path} is not a pack, so it was not overwritten."
        raise BadInput(summary, code="file-not-ours", fix="Choose another name with --output.")
    files.require_writable(path.parent, "--output")
    path.parent.mkdir(parents=True, exist_ok=True)
    project_files = [
        project.recipe_file,
        project.lock_file,
        *(platform.environment_file for platform in workspace.every_platform()),
        *sorted((project.folder / FOLDER).rglob("*")),
    ]
    built = _built_wheels(workspace, lock, progress)
    progress.step(f"Packing {len(lock.packages)} packages for {lock.build.platform}")
    write_pack(path, project.folder, filter(Path.is_file, project_files), lock, built, progress)
    if workspace.recipe.local:
        progress.note("The folders under `local` are not in the pack. Copy them too, and unpack beside them.")
    return PackResult(path, path.stat().st_size, len(lock.packages))


def _built_wheels(workspace: Workspace, lock: Lock, progress: Progress) -> dict[str, Path]:
    """A build needs tools from the network, so a pack holds the wheels that were built here."""
    sources = [package for package in lock.packages if package.is_source]
    if not sources:
        return {}
    prefix, cuda_home = workspace.project.prefix(), workspace.project.cuda_home()
    activation = activation_for(lock.build, workspace.here, probe(), cuda_home, archives=bool(lock.toolkit))
    state = read_state(prefix)
    if not state or work_needed(prefix, lock, state, build_keys(lock, activation)):
        summary = f"{', '.join(package.name for package in sources)} must be built before packing."
        fix = Remedy(f"On a {lock.build.platform} machine, first run:", next_step("create"))
        raise BadInput(summary, code="not-built", fix=fix)
    builder = Builder(prefix, lock, activation, Origins(lock), progress)
    return {package.name: builder.wheel_file(package) for package in sources}
