"""add and remove_packages: change the recipe, the lock and the environment together, or not at all."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from provision.api import locks
from provision.api.create_result import CreateResult
from provision.api.creation import Creation, usable_prefix
from provision.api.installing import Installing
from provision.api.options import PathLike, Several, StackOptions, as_path, entry_point, several
from provision.api.solving import solve
from provision.api.workspaces import open_workspace
from provision.catalog import pypi_name
from provision.core import (
    SILENT,
    BadInput,
    NextStep,
    Progress,
    ProvisionError,
    Remedy,
    conda_name,
    files,
    next_step,
    pip_name,
)
from provision.core.errors import invalid_value
from provision.environment.state import read_state
from provision.host.machine import local_host, probe
from provision.install.build_failures import BuildFailed
from provision.plan.package_refusal import PackageRefused
from provision.project.folder import Project
from provision.project.removal import Removal
from provision.project.workspace import Workspace
from provision.recipe.values import is_local


@dataclass(frozen=True)
class EditResult:
    changes: tuple[locks.VersionChange, ...]
    # None with `no_install`.
    created: CreateResult | None = None
    # The check failed because of the change, so the project is as it was.
    undone: bool = False

    @property
    def failed(self) -> bool:
        return bool(self.created and self.created.failed)

    def as_json(self) -> dict[str, Any]:
        created = self.created.as_json() if self.created else {}
        return created | {"changes": [vars(one) for one in self.changes], "undone": self.undone}


@entry_point
def add(
    packages: Several,
    *,
    conda: bool = False,
    editable: bool = False,
    no_install: bool = False,
    no_check: bool = False,
    offline: bool = False,
    force: bool = False,
    prefix: PathLike | None = None,
    name: str | None = None,
    dir: PathLike | None = None,
    progress: Progress = SILENT,
) -> EditResult:
    """Adds pip requirements, folders or, with `conda`, conda specs to the recipe. Then locks and installs."""
    specs, project = several(packages), Project.around(as_path(dir))
    if not specs:
        raise invalid_value("No package is named.", "Name one, as in: provision add einops")
    if editable and (conda or not all(map(is_local, specs))):
        raise invalid_value("--editable is only for a folder.", "Write it like ./ops, or . for this one.")
    specs = [f"-e {spec}" if editable else spec for spec in specs]
    options: StackOptions = {"add": specs} if conda else {"pip": specs}
    if not project.exists:
        fix = Remedy("To start a project with it:", NextStep("create", {"add" if conda else "pip": specs}))
        raise BadInput(f"{project.folder} has no provision.yml.", code="recipe-not-found", fix=fix)
    names = [conda_name(spec) if conda else pip_name(spec) for spec in specs if not is_local(spec)]
    # A package moves from the other manager's list.
    recipe = project.recipe()
    assert recipe
    others = map(pip_name, recipe.pip) if conda else map(conda_name, recipe.add)
    moved = tuple(one for one in others if pypi_name(one) in map(pypi_name, names))
    edit = _Edit(project, options, moved, no_install, no_check, offline, force, progress)
    return edit.run(prefix, name, names)


@entry_point
def remove_packages(
    packages: Several,
    *,
    no_install: bool = False,
    no_check: bool = False,
    offline: bool = False,
    force: bool = False,
    prefix: PathLike | None = None,
    name: str | None = None,
    dir: PathLike | None = None,
    progress: Progress = SILENT,
) -> EditResult:
    """Takes packages out of the recipe, then locks and installs. It never deletes the environment."""
    project = Project.around(as_path(dir))
    if not (names := several(packages)):
        raise invalid_value("No package is named.", "Name one, as in: provision remove einops")
    if not project.exists:
        fix = "Run it in the project's folder, or name that with --dir."
        raise BadInput(f"{project.folder} has no provision.yml.", code="recipe-not-found", fix=fix)
    project.require_known()
    removal = Removal.of(project, names)
    options: StackOptions = {"without": removal.omissions}
    result = _Edit(project, options, removal.entries, no_install, no_check, offline, force, progress).run(
        prefix, name, []
    )
    lock = project.lock()
    for one in (one for one in map(pip_name, names) if lock and lock.find(one)):
        progress.note(
            f"{one} stays, because something else needs it. To see what:", next_step("packages", why=one)
        )
    return result


@dataclass
class _Edit:
    project: Project
    options: StackOptions
    removed: tuple[str, ...]
    no_install: bool
    no_check: bool
    offline: bool
    force: bool
    progress: Progress

    def run(self, prefix: PathLike | None, name: str | None, added: list[str]) -> EditResult:
        try:
            return self._run(prefix, name, added)
        except (BuildFailed, PackageRefused) as failure:
            # `add` takes packages as arguments, where `create` has --pip.
            if isinstance(specs := failure.remedy.retry.get("pip"), list):
                failure.remedy = Remedy(failure.remedy.advice, NextStep("add", {}, tuple(specs)))
            raise

    def _run(self, prefix: PathLike | None, name: str | None, added: list[str]) -> EditResult:
        project = self.project
        options: StackOptions = {**self.options, "dir": project.folder}
        if self.no_install:
            workspace = open_workspace(options, local_host().target, self.progress, removed=self.removed)
            pending = solve(workspace, self.progress, offline=self.offline, imported=False)
            changes = locks.save(pending).updates
            locks.lock_followers(pending, self.progress, self.offline)
            return EditResult(changes)
        place = usable_prefix(project, prefix, name)
        installing = Installing(options, project, place, probe(), self.progress, self.offline, self.force)
        creation = Creation(installing, removed=self.removed)
        state = read_state(place)
        with _restorable(project) as restore:
            try:
                result = creation.install()
            except BuildFailed as failure:
                if headers := failure.remedy.retry.get("add"):
                    step = next_step("create", add=headers, pip=several(self.options.get("pip")))
                    failure.remedy = Remedy(failure.remedy.advice, step)
                elif (flags := failure.remedy.retry) and "pip" not in flags:
                    advice = f"{failure.remedy.advice.removesuffix(':')}. Run this, then your command again:"
                    failure.remedy = Remedy(advice, NextStep("create", flags))
                raise
            if not self.no_check:
                result = creation.check(result, hold_back=False)
        blamed = (
            {one for row in result.check.failures for one in (row.name, *result.check.culprits)}
            if result.check
            else set()
        )
        if added and result.failed and (blamed.intersection(added) or (state and state.checked)):
            restore()
            with suppress(ProvisionError):
                Creation(replace(installing, options={"dir": project.folder}), locked=True).install()
            return EditResult((), result, undone=True)
        locks.lock_followers(creation.pending, self.progress, self.offline)
        return EditResult(result.changes, result)


@contextmanager
def _restorable(project: Project) -> Iterator[Callable[[], None]]:
    """Puts the project's files back after an error, or when the function that it yields is called."""
    recipe = project.recipe()
    assert recipe
    rendered = (one.environment_file for one in Workspace(project, recipe).every_platform())
    saved = {
        path: path.read_bytes() if path.exists() else None
        for path in (project.recipe_file, *rendered, project.lock_file)
    }

    def restore() -> None:
        for path, data in saved.items():
            if data is None:
                path.unlink(missing_ok=True)
            else:
                files.write(path, data)

    try:
        yield restore
    except BaseException:
        restore()
        raise
