"""plan and render: choose a stack, offline."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from provision.api.options import StackOptions, entry_point
from provision.api.workspaces import cuda_home, open_workspace
from provision.catalog.vendors import vendors_are_enabled
from provision.core import SILENT, Progress, pip_name
from provision.host.machine import local_host
from provision.plan.model import Plan
from provision.project.workspace import Workspace

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from provision.api.nodes import Via


@dataclass(frozen=True)
class PlanResult(Plan):
    # The project's own folders that would be installed.
    local: tuple[str, ...] = ()
    # The conda channels and the wheel indexes that locking will contact.
    channels: tuple[str, ...] = ()
    indexes: tuple[str, ...] = ()
    # The user's own packages, which a plan does not solve.
    unsolved: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {
            key: list(getattr(self, key)) for key in ("local", "channels", "indexes", "unsolved")
        }


@dataclass(frozen=True)
class RenderResult:
    plan: Plan
    folder: Path
    files: tuple[Path, ...]

    def as_json(self) -> dict[str, Any]:
        return {"plan": self.plan.as_json(), "files": list(map(str, self.files))}


@entry_point
def plan(
    *, via: Via | None = None, progress: Progress = SILENT, **options: Unpack[StackOptions]
) -> PlanResult:
    """The stack that `lock` would try first, with the reasons. Writes nothing."""
    node = via.target_for(options, progress) if via else None
    workspace = open_workspace(options, local_host().target, progress, node=node)
    workspace, chosen = _planned(workspace)
    recipe = workspace.recipe
    channels, indexes = workspace.contacts(chosen)
    unsolved = (
        *(pin.name for pin in chosen.pins if pin.requested),
        *recipe.local,
        *map(pip_name, workspace.local_requirements),
    )
    return PlanResult(
        **vars(chosen),
        local=recipe.local,
        channels=channels,
        indexes=indexes,
        unsolved=tuple(dict.fromkeys(unsolved)),
    )


@entry_point
def render(*, progress: Progress = SILENT, **options: Unpack[StackOptions]) -> RenderResult:
    """Writes provision.yml, environment.yml and the activation scripts, without solving."""
    from provision.core.quoting import InActivePrefix
    from provision.install.activation import write_scripts
    from provision.install.toolchain import activation_for
    from provision.render.activation import env_vars_scripts

    host = local_host()
    workspace, chosen = _planned(open_workspace(options, host.target, progress))
    project = workspace.project
    workspace.require_writable()
    activation = activation_for(
        chosen.build, workspace.here, host, cuda_home(options, project), archives=vendors_are_enabled()
    )
    changes = activation.changes(InActivePrefix())
    scripts = env_vars_scripts(workspace.templates, workspace.recipe.name or "", changes)
    write_scripts(project.folder, scripts)
    saved = dict.fromkeys(path for one in workspace.every_platform() for path in one.save(next(one.plans())))
    return RenderResult(chosen, project.folder, (*saved, *(project.folder / name for name in scripts)))


def _planned(workspace: Workspace) -> tuple[Workspace, Plan]:
    """With the compiler that locking would add."""
    chosen, recipe = next(workspace.plans()), workspace.recipe
    if not workspace.wants_compiler(chosen) or not workspace.stale_reasons():
        return workspace, chosen
    workspace = Workspace(workspace.project, replace(recipe, features=recipe.features | {"nvcc"}))
    chosen = next(workspace.plans())
    reason = f"{chosen.compiler_reason}, so the environment gets a compiler."
    return workspace, replace(chosen, reasons=(*chosen.reasons, reason))
