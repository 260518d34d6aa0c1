"""What `activate`, `run` and `remove` do with an environment that exists."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from provision.api.options import PathLike, as_path, find_prefix
from provision.core import SILENT, BadInput, Progress
from provision.environment.jobs import mark_in_use, require_unused
from provision.environment.ownership import is_own, require_ours, require_ready
from provision.environment.prefix_lock import lock_prefix, reading_prefix
from provision.project.folder import Project

if TYPE_CHECKING:
    from provision.image.file import ImageFile


def ready_prefix(
    *,
    prefix: PathLike | None = None,
    name: str | None = None,
    dir: PathLike | None = None,
    or_active: bool = True,
    for_job: bool = False,
    progress: Progress = SILENT,
) -> Path:
    """Waits for an update to end. `for_job` marks it as in use by this process, and by what that executes."""
    found = find_prefix(dir, prefix, name, or_active=or_active)
    with reading_prefix(found, progress):
        require_ready(found)
        if for_job:
            mark_in_use(found)
    return found


def removable_prefix(
    *, prefix: PathLike | None = None, name: str | None = None, dir: PathLike | None = None
) -> Path:
    found = find_prefix(dir, prefix, name, or_active=False)
    state, project = require_ours(found), Project.around(as_path(dir))
    if not (prefix or name) and not is_own(found, state, project.folder, project.prefix()):
        summary = f"{found} is the environment of another project, {state.project}."
        fix = "Remove it from there, or name it with -p."
        raise BadInput(summary, code="environment-of-another-project", fix=fix)
    return found


def remove(prefix: Path, *, force: bool = False) -> list[Path]:
    """Returns the user's own files and folders, which stay."""
    from provision.install.kernel import unregister_kernels
    from provision.install.removal import erase
    from provision.install.rollback import recover

    with lock_prefix(prefix):
        if not force:
            require_unused(prefix, "removing it would crash them")
        recover(prefix)
        kept = erase(prefix)
    unregister_kernels(prefix)
    return kept


def run_variables(prefix: Path, *, debug_cuda: bool, image: "ImageFile | None" = None) -> dict[str, str]:
    from provision.environment.variables import activated_variables

    variables = activated_variables(prefix, os.environ)
    if image:
        from provision.image.caches import cache_variables

        variables |= cache_variables(image, variables)
    if debug_cuda:
        variables["CUDA_LAUNCH_BLOCKING"] = "1"
        # Many sites set a quiet level for everyone. Only a more verbose one is kept.
        if variables.get("NCCL_DEBUG", "").upper() != "TRACE":
            variables["NCCL_DEBUG"] = "INFO"
    return variables
