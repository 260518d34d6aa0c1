"""Installs a project's lock in a temporary folder, and writes that as an image."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from provision.check.requested import Requested, write_requested
from provision.core import BadInput, Progress, WorkFailed, files, processes, settings
from provision.environment import prefixes
from provision.environment.inventory import installed_by_hand
from provision.environment.made_for import record_target
from provision.environment.state import read_state
from provision.host.limits import read_limits
from provision.host.machine import Host, probe
from provision.image.editables import keep_copy, without_build_folders
from provision.image.file import ImageManifest, finish_image, is_our_image, open_image_file
from provision.image.programs import MKSQUASHFS, SQUASHFUSE, fetch_programs, programs_folder, with_libraries
from provision.image.relocation import entries, mount_point_for, relocate
from provision.image.scratch import scratch_folder
from provision.install.installer import Installer
from provision.install.origins import Origins
from provision.install.toolchain import activation_for
from provision.install.wheels import compile_bytecode
from provision.lockfile.model import Lock
from provision.plan.compatibility import require_runnable
from provision.project.workspace import Workspace
from provision.recipe.values import split_local
from provision.sources.local import local_packages

DEFAULT_NAME = "provision-env.sqsh"
# Room for a large environment, in bytes.
_ROOM_WITH_CUDA, _ROOM_WITHOUT = 15 * 10**9, 4 * 10**9
# zstd is quick to read at any level. Its default, 15, takes many times as long to write.
_COMPRESSION = ("-comp", "zstd", "-Xcompression-level", "3")


@dataclass(frozen=True)
class WrittenImage:
    path: Path
    # How many it holds.
    files: int


def build_image(workspace: Workspace, output: Path | None, progress: Progress) -> WrittenImage:
    """The lock must be current. The project's own environment is neither needed nor changed."""
    lock, host = workspace.saved_lock, probe()
    assert lock
    path = (output or workspace.project.folder / DEFAULT_NAME).expanduser().absolute()
    _require_possible(path, lock, host)
    for warning in require_runnable(lock, host.target, workspace.here, for_elsewhere=True):
        progress.note(warning)
    local = local_packages(workspace.project.folder, workspace.here.local)
    _note_manual_installs(workspace.project.prefix(), lock, [one.path for one in local], progress)
    editable, programs = [one.path for one in local if one.editable], programs_folder(host.platform)
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(path, _ROOM_WITH_CUDA if lock.build.cuda else _ROOM_WITHOUT) as scratch:
        stage = scratch / "env"
        progress.step(f"Building the image in {scratch}")
        with _cache_on_disk_of(scratch):
            if not programs.is_dir():
                fetch_programs(programs, host.platform, scratch / "programs", progress)
            _install(stage, workspace, lock, host, editable, progress)
        progress.step("Compiling bytecode")
        compile_bytecode(stage, read_limits().threads)
        relocate(stage, prefix := mount_point_for(stage))
        count = sum(1 for _ in entries(stage))
        progress.step(f"Compressing {count:,} files")
        manifest = ImageManifest(str(prefix), host.platform, str(lock.build.glibc), list(map(str, editable)))
        with files.written_whole(path) as partial, progress.waiting("Still compressing"):
            _compress(programs / MKSQUASHFS, stage, partial)
            finish_image(partial, manifest, programs, with_libraries(programs, SQUASHFUSE))
    open_image_file(path).mark_as_verified()
    for folder in editable:
        progress.note(f"{folder} is editable, so the image runs the code that is there. Without it, a copy.")
    return WrittenImage(path, count)


def _require_possible(path: Path, lock: Lock, host: Host) -> None:
    if lock.build.platform != host.platform:
        summary = f"An image for {lock.build.platform} cannot be built on this {host.platform} machine."
        raise BadInput(summary, code="wrong-platform", fix=f"Run this on a {lock.build.platform} machine.")
    if os.path.lexists(path) and not (path.is_file() and is_our_image(path)):
        summary = f"{path} is not an intact image of provision's, so it was not overwritten."
        raise BadInput(summary, code="file-not-ours", fix="Choose another name with --output, or delete it.")
    files.require_writable(path.parent, "--output")


def _note_manual_installs(prefix: Path, lock: Lock, local: list[Path], progress: Progress) -> None:
    if read_state(prefix) and (names := ", ".join(installed_by_hand(prefix, lock, local))):
        progress.note(
            f"Installed manually, and so not in the image: {names}. To lock one, use --pip or --add."
        )


@contextmanager
def _cache_on_disk_of(scratch: Path) -> Iterator[None]:
    """Unpacked packages count against a limit on files too, so a cache elsewhere gets only built wheels."""
    lasting = settings.cache_dir()
    if next(filter(Path.exists, (lasting, *lasting.parents))).stat().st_dev == scratch.stat().st_dev:
        yield
        return
    try:
        with settings.cache_in_front(scratch / "cache"):
            yield
    finally:
        for built in (*scratch.glob("cache/built/*/*.whl"), *scratch.glob("cache/built/*/build.log")):
            with (
                suppress(OSError),
                files.written_whole(lasting / built.relative_to(scratch / "cache")) as copy,
            ):
                shutil.copyfile(built, copy)


def _install(
    stage: Path, workspace: Workspace, lock: Lock, host: Host, editable: list[Path], progress: Progress
) -> None:
    project, recipe = workspace.project, workspace.here
    activation = activation_for(lock.build, recipe, host, project.cuda_home(), archives=bool(lock.toolkit))
    installer = Installer(stage, project.folder, recipe, lock, activation, Origins(lock), progress, stage)
    try:
        if editable:
            copied = replace(recipe, local=tuple(split_local(entry)[1] for entry in recipe.local))
            with without_build_folders(editable):
                replace(installer, recipe=copied).sync()
            for folder in editable:
                keep_copy(stage, folder)
        installer.sync()
    finally:
        prefixes.unregister(stage)
    write_requested(stage, Requested.of(project.folder, recipe, lock))
    record_target(stage, recipe.target)


def _compress(program: Path, stage: Path, output: Path) -> None:
    limits = ("-processors", str(read_limits().threads), "-mem", "256M")
    # Whoever may read the image may use all of it, whatever the umask was.
    owner = ("-all-root", "-action", "chmod(a+rX)@true", "-no-xattrs")
    options = ("-noappend", "-exit-on-error", "-no-progress", "-quiet", *_COMPRESSION, *limits, *owner)
    # The variable would change the files' times, and so make their bytecode stale.
    variables = {name: value for name, value in os.environ.items() if name != "SOURCE_DATE_EPOCH"}
    done = processes.run([program, stage, output, *options], env=variables, stderr=processes.STDOUT)
    if done.returncode:
        evidence = os.fsdecode(done.stdout).strip().splitlines()[-5:]
        summary = f"mksquashfs could not write the image into {output.parent.parent}."
        fix = "If the disk or your quota is full, free some space or choose another place with --output."
        raise WorkFailed(summary, evidence, code="image-not-written", fix=fix)
