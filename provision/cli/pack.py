"""pack."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from provision.cli.options import Folder, Json

if TYPE_CHECKING:
    from provision.core.progress import Progress
    from provision.project.workspace import Workspace


def pack(
    output_file: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: provision-pack.tar.")
    ] = None,
    platform: Annotated[
        str | None, typer.Option("--platform", metavar="NAME", help="Default: this machine's.")
    ] = None,
    folder: Folder = None,
    as_json: Json = False,
) -> None:
    """Write one archive with every locked package, for `create --from` with no network."""
    import shlex

    from rich import filesize

    from provision.cli import choices, output
    from provision.cli.progress import showing_progress
    from provision.core import files
    from provision.core.errors import BadInput
    from provision.host.limits import fit_helpers, read_limits
    from provision.pack.reader import is_pack
    from provision.pack.writer import write_pack
    from provision.project.folder import Project
    from provision.project.workspace import Workspace
    from provision.recipe.model import Recipe

    fit_helpers(read_limits())
    project = Project.around(folder)
    lock, workspace = project.lock(platform), Workspace(project, project.recipe() or Recipe(), platform)
    if lock is None or workspace.why_stale():
        advice = f"Run:\nprovision lock{choices.folder_flag(folder)}"
        raise BadInput("The lock is not current.", workspace.why_stale(), fix=advice)
    path = (output_file or project.folder / "provision-pack.tar").expanduser().absolute()
    if path.exists() and not is_pack(path):
        raise BadInput(
            f"{path} is not a pack, so it is left as it is.", fix="Choose another name with --output."
        )
    files.require_writable(path.parent, "--output")
    path.parent.mkdir(parents=True, exist_ok=True)
    listed = [
        project.recipe_file,
        project.lock_file,
        *(one.environment_file for one in workspace.every_platform()),
    ]
    templates = sorted((project.folder / "env-templates").rglob("*"))
    with showing_progress() as progress:
        built = _built_wheels(workspace, progress)
        progress.step(f"Packing {len(lock.packages)} packages for {lock.build.platform}")
        write_pack(
            path,
            project.folder,
            [one for one in (*listed, *templates) if one.is_file()],
            lock,
            built,
            progress,
        )
        if workspace.recipe.local:
            progress.note(
                "The folders under `local` are not in the pack. Copy them along, and unpack beside them."
            )
    if as_json:
        return output.show_json(
            {"pack": str(path), "bytes": path.stat().st_size, "packages": len(lock.packages)}
        )
    output.say(f"Wrote {path} ({filesize.decimal(path.stat().st_size)}). On the other machine:")
    output.show_command(f"provision create --from {shlex.quote(path.name)}")


def _built_wheels(workspace: "Workspace", progress: "Progress") -> dict[str, Path]:
    """A build needs tools from the network, so source packages travel as the wheels that were made here."""
    from provision.core.errors import BadInput
    from provision.environment.inventory import work_needed
    from provision.environment.state import read_state
    from provision.host.machine import probe
    from provision.install.origins import Origins
    from provision.install.source_builds import Builder, build_conditions
    from provision.install.toolchain import activation_for

    lock, project = workspace.saved_lock, workspace.project
    assert lock
    sources = [package for package in lock.packages if package.is_source]
    if not sources:
        return {}
    activation = activation_for(lock.build, workspace.here, probe(), project.local().cuda_home)
    state = read_state(project.prefix())
    if not state or work_needed(project.prefix(), lock, state, build_conditions(lock, activation)):
        raise BadInput(
            f"{', '.join(package.name for package in sources)} must be built before packing, "
            "in the environment.",
            fix=f"On a {lock.build.platform} machine, first run:\nprovision create",
        )
    builder = Builder(project.prefix(), lock, activation, Origins(lock), progress)
    return {package.name: builder.wheel_file(package) for package in sources}
