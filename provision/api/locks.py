"""lock and check_lock: keep a project's lock in step with its recipe."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from provision.api.options import Several, StackOptions, entry_point, several
from provision.api.solving import PendingLock, solve
from provision.api.workspaces import open_workspace
from provision.core import SILENT, Progress, Remedy, next_step
from provision.core.files import Authorship, authorship
from provision.host.machine import local_host
from provision.lockfile.model import Lock
from provision.project.workspace import EVERYTHING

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

    @property
    def updates(self) -> tuple[VersionChange, ...]:
        """The changes to earlier locks."""
        return tuple(change for change in self.changes if change.platform not in self.new_platforms)

    def as_json(self) -> dict[str, Any]:
        changes = list(map(asdict, self.changes))
        report = {"lock": str(self.path), "packages": len(self.locks[0].packages), "changes": changes}
        return report | {"requested": [choice.as_json() for choice in self.requested]}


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
    via: Via | None = None,
    progress: Progress = SILENT,
    **options: Unpack[StackOptions],
) -> LockResult:
    """Writes the project's three files. `update` moves every package, or the named ones, to the newest."""
    node = via.target_for(options, progress) if via else None
    workspace = open_workspace(options, local_host().target, progress, node=node, online=not offline)
    moving = [EVERYTHING] if update is True else several(update or None)
    return save(solve(workspace, progress, moving, offline=offline, imported=bool(options.get("from_"))))


@entry_point
def check_lock(
    *, via: Via | None = None, progress: Progress = SILENT, **options: Unpack[StackOptions]
) -> LockStatus:
    """Whether the saved lock matches the recipe and these options. Offline."""
    node = via.target_for(options, progress) if via else None
    platforms = open_workspace(options, local_host().target, progress, node=node).every_platform()
    reasons = [
        reason for one in platforms for reason in one.stale_reasons() or one.environment_file_reasons()
    ]
    edited = any(authorship(one.environment_file) is Authorship.EDITED for one in platforms)
    remedy = Remedy("Then:" if edited else "To update it:", next_step("lock")) if reasons else Remedy()
    return LockStatus(tuple(dict.fromkeys(reasons)), remedy)


def save(pending: list[PendingLock]) -> LockResult:
    result = LockResult(
        pending[0].workspace.project.lock_file,
        tuple(one.lock for one in pending),
        tuple(change for one in pending for change in _changes(one.workspace.saved_lock, one.lock)),
        tuple(one.lock.build.platform for one in pending if one.workspace.saved_lock is None),
        pending[0].solved.choices if pending[0].solved else (),
    )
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
