"""export."""

import os
import sys
from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Option

from provision.cli.options import Folder
from provision.core.errors import BadInput


class Format(str, Enum):
    EXPLICIT = "explicit"
    REQUIREMENTS = "requirements"


def export(
    form: Annotated[
        Format,
        Option("--format", help="explicit: the conda packages. requirements: the wheels, with hashes."),
    ] = Format.EXPLICIT,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    platform: Annotated[
        str | None,
        Option("--platform", metavar="PLATFORM", help="One of the lock's. Default: this machine's."),
    ] = None,
    folder: Folder = None,
) -> None:
    """Write the lock as an explicit conda list, or as a requirements.txt with hashes."""
    from provision.cli.choices import folder_flag
    from provision.cli.output import say, warn
    from provision.core import files
    from provision.lockfile.export import explicit_list, requirements_text
    from provision.project.folder import Project
    from provision.project.workspace import Workspace
    from provision.recipe.model import Recipe

    project = Project.around(folder)
    lock = project.lock(platform)
    if lock is None:
        raise BadInput(
            f"{project.lock_file} does not exist, so there is nothing to export.",
            fix=f"Make it first:\nprovision lock{folder_flag(folder)}",
        )
    workspace = Workspace(project, project.recipe() or Recipe(), platform)
    if stale := workspace.why_stale():
        raise BadInput("The lock is not current.", stale, fix=f"Run:\nprovision lock{folder_flag(folder)}")
    if output and output.resolve() in [one.environment_file for one in workspace.every_platform()]:
        raise BadInput(f"{output} is one of the project's own files.", fix="Choose another --output.")
    text = explicit_list(lock) if form == Format.EXPLICIT else requirements_text(lock)
    if output is None or str(output) == "-":
        sys.stdout.write(text)
    else:
        if os.path.exists(output) and not os.path.isfile(output):
            raise BadInput(
                f"{output} is not a file.", fix="Give --output the name of a file, or leave it out."
            )
        files.require_replaceable(output, "Choose another --output; or keep a copy")
        files.write(output, files.stamp(text))
        say(f"Wrote {output}.", errors=True)
    if (recipe := project.recipe()) and recipe.local:
        warn(f"A lock does not hold the project's own folders. Install them last: {', '.join(recipe.local)}")
    if form == Format.EXPLICIT and lock.managed_by("pip"):
        warn("This list holds only the conda packages. The wheels are in --format requirements.")
