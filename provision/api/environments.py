"""What `activate`, `run` and `remove` do with an environment that exists."""

import os
from pathlib import Path

from provision.api.options import PathLike, as_path, find_prefix
from provision.core import BadInput
from provision.environment.ownership import is_own, require_ours, require_ready
from provision.project.folder import Project


def ready_prefix(
    *,
    prefix: PathLike | None = None,
    name: str | None = None,
    dir: PathLike | None = None,
    or_active: bool = True,
) -> Path:
    found = find_prefix(dir, prefix, name, or_active=or_active)
    require_ready(found)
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


def remove(prefix: Path) -> None:
    from provision.environment.prefix_lock import lock_prefix
    from provision.environment.rollback import erase
    from provision.install.kernel import unregister_kernels

    with lock_prefix(prefix):
        erase(prefix)
    unregister_kernels(prefix)


def run_variables(prefix: Path, *, debug_cuda: bool) -> dict[str, str]:
    from provision.environment.variables import activated_variables

    variables = activated_variables(prefix, os.environ)
    if debug_cuda:
        variables["CUDA_LAUNCH_BLOCKING"] = "1"
        # Many sites set a quiet level for everyone. Only a more verbose one is kept.
        if variables.get("NCCL_DEBUG", "").upper() != "TRACE":
            variables["NCCL_DEBUG"] = "INFO"
    return variables
