"""packages and why: what a lock holds, what brought each package, and what holds it back."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from provision.api.options import PathLike, as_path, entry_point
from provision.catalog import library_facts, load_catalog, pypi_name
from provision.catalog.import_rules import import_rules
from provision.core import (
    SILENT,
    BadInput,
    Manager,
    Progress,
    ProvisionError,
    Remedy,
    join_truncated,
    next_step,
    pip_name,
)
from provision.environment.packages import allows
from provision.lockfile.model import Lock, Package
from provision.project.dependents import DependencyGraph, Dependent, name_in, requested_in
from provision.project.folder import Project
from provision.project.preferences import identity
from provision.project.workspace import Workspace
from provision.recipe.model import Recipe
from provision.solve.provided import python_distributions


@dataclass(frozen=True)
class ListedPackage:
    name: str
    version: str
    manager: Manager
    # The file that asks for it. None for the stack and for dependencies.
    requested_by: str | None


@dataclass(frozen=True)
class PackageList:
    path: Path
    packages: tuple[ListedPackage, ...]
    # The project's own folders, which are installed but not locked.
    local: tuple[str, ...]
    # The Python packages as pip requirements that hold on any system.
    pins: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        return {
            "lock": str(self.path),
            "packages": list(map(asdict, self.packages)),
            "local": list(self.local),
        }


@dataclass(frozen=True)
class Provenance:
    name: str
    version: str
    manager: Manager
    required_by: tuple[Dependent, ...]
    # From a file or the stack, through other packages, to this one.
    chain: tuple[str, ...]
    # None where the index was not asked, or does not have it.
    newest: str | None
    held_by: tuple[str, ...]
    # The version that `lock --update NAME` would give, if that is another.
    update_gives: str | None

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"required_by": [{"by": one.by, "spec": one.spec} for one in self.required_by]}


@entry_point
def packages(
    *, platform: str | None = None, dir: PathLike | None = None, progress: Progress = SILENT
) -> PackageList:
    """Lists what is locked. Offline."""
    workspace, lock = _locked(dir, platform, progress)
    origins = {name_in(lock, one): one.by for one in reversed(list(requested_in(workspace)))}
    listed = (
        ListedPackage(one.name, one.version, one.manager, origins.get(identity(one))) for one in lock.packages
    )
    ordered = tuple(sorted(listed, key=lambda one: one.name))
    return PackageList(
        workspace.project.lock_file, ordered, workspace.recipe.local, tuple(sorted(_pins(lock)))
    )


def _pins(lock: Lock) -> Iterator[str]:
    """A conda package counts only where PyPI is known to have the same project."""
    conda = [
        one
        for one in lock.managed_by("conda")
        if import_rules().is_on_pypi(one.name) or pypi_name(one.name) in load_catalog().tied
    ]
    for name, version in python_distributions(conda).items():
        yield f"{name}=={version}"
    for one in lock.managed_by("pip"):
        is_for_cuda = one.name.startswith(("nvidia-", "cuda-", "triton")) or library_facts().cuda_major(
            one.name
        )
        spec = f"{one.name} @ {one.url}" if one.git else f"{one.name}=={one.version.partition('+')[0]}"
        yield f'{spec} ; sys_platform == "linux"' if is_for_cuda else spec


@entry_point
def why(
    package: str,
    *,
    offline: bool = False,
    platform: str | None = None,
    dir: PathLike | None = None,
    progress: Progress = SILENT,
) -> Provenance:
    """What brought a package into the lock, and what keeps it below its newest release."""
    workspace, lock = _locked(dir, platform, progress)
    graph, name = DependencyGraph(workspace, lock, offline), pypi_name(pip_name(package))
    if not (found := graph.packages.get(name) or lock.find(package)):
        close = get_close_matches(name, graph.packages, n=1, cutoff=0.75)
        fix = (
            Remedy(f"Did you mean '{close[0]}'?")
            if close
            else Remedy("To add it:", next_step("add", package))
        )
        raise BadInput(f"'{package}' is not in the lock.", code="not-in-lock", fix=fix)
    name, dependents = pypi_name(found.name), graph.dependents.get(identity(found), [])
    if graph.unread:
        progress.note(
            f"This may be incomplete: cannot read what {join_truncated(sorted(graph.unread))} require."
        )
    newest = None if offline else _newest(workspace, lock, found)
    is_behind = newest is not None and not allows(f"{name}>={newest}", found.version)
    held = list(_limits(workspace.recipe, name, dependents, newest)) if is_behind or not newest else []
    moved = None
    if is_behind and not held and not workspace.stale_reasons():
        moved, held = _trial(workspace, found, str(newest), progress)
    chain = tuple(graph.chain(identity(found)))
    return Provenance(
        found.name, found.version, found.manager, tuple(dependents), chain, newest, tuple(held), moved
    )


def _newest(workspace: Workspace, lock: Lock, package: Package) -> str | None:
    from provision.backends.mirrors import wheel_mirrors
    from provision.backends.package_index import PackageIndex

    recipe, name = workspace.here, pypi_name(package.name)
    if package.git or (package.manager == "conda" and name not in python_distributions([package])):
        return None
    releases = PackageIndex(wheel_mirrors(recipe.addresses), recipe.indexes).final_releases(name)
    return str(releases[-1].version) if releases else None


def _limits(recipe: Recipe, name: str, dependents: list[Dependent], newest: str | None) -> Iterator[str]:
    """With no newest release to compare, every upper limit."""
    if held := recipe.held_back.get(name):
        yield f"`held_back` in the recipe holds it to {held}"
    for one in dependents:
        if not allows(_for_pip(name, one), newest or "99999"):
            yield f"{one.by} asks for {one.spec}{f': {one.note}'.rstrip('.') if one.note else ''}"


def _for_pip(name: str, wish: Dependent) -> str:
    if not wish.is_conda:
        return wish.spec
    versions = re.sub(r"^[\w.:/-]+ *", "", wish.spec).partition(" ")[0]
    prefix = re.fullmatch(r"=?(\d[\w.]*?)\.?\*?(=.*)?", versions)
    return f"{name}=={prefix[1]}.*" if prefix else name + versions


def _trial(
    workspace: Workspace, package: Package, newest: str, progress: Progress
) -> tuple[str | None, list[str]]:
    """Solves as `lock --update NAME` would. Returns the version if it moves, and what else holds it."""
    from provision.api.solving import solve

    progress.step(f"Solving, to see whether {package.name} can move")
    try:
        trial = solve(workspace, SILENT, [package.name], offline=False, imported=False, dry_run=True)[0]
    except ProvisionError as error:
        return None, [f"updating it fails: {error.summary}".rstrip(".")]
    name = pypi_name(package.name)
    now = next((one.version for one in trial.lock.packages if pypi_name(one.name) == name), package.version)
    moved = now if now != package.version else None
    if allows(f"{name}>={newest}", now):
        return moved, []
    assert trial.solved
    return moved, [trial.solved.review.why_behind(name)]


def _locked(dir: PathLike | None, platform: str | None, progress: Progress) -> tuple[Workspace, Lock]:
    project = Project.around(as_path(dir))
    project.require_known()
    if (lock := project.lock(platform)) is None:
        raise BadInput(
            f"{project.lock_file} does not exist.",
            code="lock-not-found",
            fix=Remedy("Run:", next_step("lock")),
        )
    workspace = Workspace(project, project.recipe() or Recipe(), lock.build.platform)
    if workspace.stale_reasons():
        progress.note("The lock is not current. To update it:", next_step("lock"))
    return workspace, lock
