"""With --upgrade, a project whose own pins do not solve is read again as a list, whose pins can move."""

from collections.abc import Callable

from provision.api.options import StackOptions
from provision.api.pending_lock import PendingLock
from provision.core import Progress, pip_name
from provision.plan.package_refusal import PackageRefused
from provision.project.workspace import Workspace
from provision.solve.errors import RequirementConflict


def solve_or_copy(
    opened: Callable[..., Workspace],
    solve: Callable[[Workspace], list[PendingLock]],
    options: StackOptions,
    progress: Progress,
) -> list[PendingLock]:
    """`opened` is open_workspace with its arguments. A command that would keep the pins comes first."""
    workspace = opened()
    try:
        return solve(workspace)
    except (RequirementConflict, PackageRefused) as error:
        names = [error.package] if isinstance(error, PackageRefused) else map(pip_name, error.culprits)
        is_open = options.get("upgrade") and workspace.origins.follows_import and not error.remedy.retry
        if not is_open or {*map(pip_name, workspace.local_requirements)}.isdisjoint(names):
            raise
        progress.note(f"{error.summary} That is in the project's own file, so it is read again as a list.")
    return solve(opened(as_list=True))
