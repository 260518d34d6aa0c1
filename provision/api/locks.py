"""lock and check_lock: keep a project's lock in step with its recipe."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from provision.api.copied_projects import solve_or_copy
from provision.api.options import Several, StackOptions, entry_point, several
from provision.api.pending_lock import PendingLock
from provision.api.solving import solve
from provision.api.workspaces import open_workspace
from provision.core import SILENT, NextStep, Progress, ProvisionError, Remedy, next_step
from provision.core.files import Authorship, authorship
from provision.host.machine import local_host
from provision.lockfile.model import Lock
from provision.project.folder import Project, selected_environment, selecting
from provision.project.workspace import EVERYTHING, Workspace

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from provision.api.nodes import Via
    from provision.solve.choices import Choice


@dataclass(frozen=True)
class VersionChange:
    """None is a package that is not in that lock."""

    name: str
    old: str | None
    new: str | None
    platform: str


@dataclass(frozen=True)
class LockResult:
    path: Path
    # One for each platform, this machine's first.
    locks: tuple[Lock, ...]
    changes: tuple[VersionChange, ...]
    # The platforms that had no lock before, and whose every package is therefore a change.
    new_platforms: tuple[str, ...]
    # The user's own packages on the first platform. Empty where nothing was solved.
    requested: tuple[Choice, ...] = ()
    # The named environments that were locked with the default one.
    environments: Mapping[str, LockResult] = field(default_factory=dict)
    dry_run: bool = False

    @property
    def updates(self) -> tuple[VersionChange, ...]:
        """The changes to earlier locks."""
        return tuple(change for change in self.changes if change.platform not in self.new_platforms)

    def as_json(self) -> dict[str, Any]:
        changes = list(map(asdict, self.changes))
        report = {"lock": str(self.path), "packages": len(self.locks[0].packages), "changes": changes}
        report["requested"] = [choice.as_json() for choice in self.requested]
        if self.environments:
            report["environments"] = {name: one.as_json() for name, one in self.environments.items()}
        return report | ({"dry_run": True} if self.dry_run else {})


@dataclass(frozen=True)
class LockStatus:
    reasons: tuple[str, ...]
    remedy: Remedy

    @property
    def current(self) -> bool:
        return not self.reasons

    def as_json(self) -> dict[str, Any]:
        return {"current": self.current, "reasons": list(self.reasons)}


@entry_point
def lock(
    *,
    update: bool | Several = False,
    offline: bool = False,
    dry_run: bool = False,
    via: Via | None = None,
    progress: Progress = SILENT,
    **options: Unpack[StackOptions],
) -> LockResult:
    """Writes the project's three files. `update` moves every package, or the named ones, to the newest.

    Without `env`, the named environments are locked too. `dry_run` solves, and writes nothing.
    """
    node = via.target_for(options, progress) if via else None
    opened = partial(open_workspace, options, local_host().target, progress, node=node, online=not offline)
    moving = [EVERYTHING] if update is True else several(update or None)
    imported = bool(options.get("from_"))
    run = partial(
        solve, progress=progress, update=moving, offline=offline, imported=imported, dry_run=dry_run
    )
    pending = solve_or_copy(opened, run, options, progress)
    workspace = pending[0].workspace
    result = replace(_result(pending), dry_run=True) if dry_run else save(pending)
    names = [] if selected_environment() else list(workspace.recipe.environments)
    if dry_run and names and pending[0].solved:
        progress.note(f"These environments would follow: {', '.join(names)}.")
        return result
    everything = [EVERYTHING] if update is True else []
    others = {
        name: lock_named(workspace.project, name, progress, everything, offline, dry_run) for name in names
    }
    return replace(result, environments=others)


def lock_named(
    project: Project, name: str, progress: Progress, update: list[str], offline: bool, dry_run: bool = False
) -> LockResult:
    """Brings a named environment's lock up to date with the saved recipe and the default's lock."""
    try:
        workspace = _named_workspace(project, name, progress)
        if update or any(one.stale_reasons() for one in workspace.every_platform()):
            progress.step(f"Locking the environment {name}")
        pending = solve(workspace, progress, update, offline=offline, imported=False, dry_run=dry_run)
    except ProvisionError as error:
        error.evidence += (f"That is in the environment {name}. The default one is locked.",)
        steps = (
            replace(one, options={**one.options, "env": name}) if isinstance(one, NextStep) else one
            for one in error.remedy.steps
        )
        error.remedy = Remedy(error.remedy.advice, *steps)
        raise
    return replace(_result(pending), dry_run=True) if dry_run else save(pending)


def lock_followers(pending: list[PendingLock], progress: Progress, offline: bool) -> None:
    """The named environments follow a new default lock. One that cannot does not fail the command."""
    is_new = any(one.solved for one in pending)
    for name in pending[0].workspace.recipe.environments if is_new else ():
        try:
            progress.step(f"Locking the environment {name}")
            lock_named(pending[0].workspace.project, name, SILENT, [], offline)
        except ProvisionError as error:
            text = f"The lock of the environment {name} is not current: {error.summary} To see why:"
            progress.note(text, next_step("lock", env=name))


def _named_workspace(project: Project, name: str, progress: Progress) -> Workspace:
    with selecting(name):
        return open_workspace({"dir": project.folder}, local_host().target, progress)


@entry_point
def check_lock(
    *, via: Via | None = None, progress: Progress = SILENT, **options: Unpack[StackOptions]
) -> LockStatus:
    """Whether the saved lock matches the recipe and these options; without `env`, every lock. Offline."""
    node = via.target_for(options, progress) if via else None
    platforms = open_workspace(options, local_host().target, progress, node=node).every_platform()
    for name in () if selected_environment() else platforms[0].recipe.environments:
        platforms += _named_workspace(platforms[0].project, name, progress).every_platform()
    reasons = [
        f"In the environment {one.project.env}: {reason}" if one.project.env else reason
        for one in platforms
        for reason in one.stale_reasons() or one.environment_file_reasons()
    ]
    edited = any(authorship(one.environment_file) is Authorship.EDITED for one in platforms)
    remedy = Remedy("Then:" if edited else "To update it:", next_step("lock")) if reasons else Remedy()
    return LockStatus(tuple(dict.fromkeys(reasons)), remedy)


def _result(pending: Sequence[PendingLock]) -> LockResult:
    return LockResult(
        pending[0].workspace.project.lock_file,
        tuple(one.lock for one in pending),
        tuple(change for one in pending for change in _changes(one.workspace.saved_lock, one.lock)),
        tuple(one.lock.build.platform for one in pending if one.workspace.saved_lock is None),
        pending[0].solved.choices if pending[0].solved else (),
    )


def save(pending: Sequence[PendingLock]) -> LockResult:
    result = _result(pending)
    for one in pending:
        if one.solved:
            one.workspace.save(one.solved.plan, one.lock)
    return result


def _changes(old: Lock | None, new: Lock) -> Iterator[VersionChange]:
    before, after = ({(p.name, p.manager): p for p in (one.packages if one else ())} for one in (old, new))
    # A package that moves between conda and pip is one change.
    arrived = {key[0]: key for key in after.keys() - before.keys()}
    before = {key if key in after else arrived.get(key[0], key): one for key, one in before.items()}
    for key in sorted(before.keys() | after.keys()):
        was, now = before.get(key), after.get(key)
        if not was or not now or was.version != now.version:
            yield VersionChange(
                key[0], was.version if was else None, now.version if now else None, new.build.platform
            )
        elif was.sha256 != now.sha256:
            yield VersionChange(key[0], was.version, f"{now.version} (another build)", new.build.platform)
