"""With --upgrade, a project whose own pins do not solve is read again as a list, whose pins can move."""

from collections.abc import Callable

from provision.api.options import StackOptions
from provision.api.pending_lock import PendingLock
from provision.catalog.import_rules import import_rules
from provision.core import Progress, pip_name
from provision.core.specs import pip_address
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
    is_open = options.get("upgrade") and workspace.origins.follows_import
    own = {pip_name(one): one for one in workspace.local_requirements} if is_open else {}
    from_index = {name for name, spec in own.items() if not pip_address(spec)}
    if forked := min(from_index.intersection(import_rules().forks_with_wheels), default=None):
        cause = f"The build of {forked} downloads code."
    else:
        try:
            return solve(workspace)
        except (RequirementConflict, PackageRefused) as error:
            names = [error.package] if isinstance(error, PackageRefused) else map(pip_name, error.culprits)
            if error.remedy.retry or own.keys().isdisjoint(names):
                raise
            cause = error.summary
    progress.note(f"{cause} That is in the project's own file, so it is read again as a list.")
    return solve(opened(as_list=True))
