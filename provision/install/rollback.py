"""Takes back an update that failed, and nothing else that has happened to the environment since.

The backup is a tree of hard links: rattler and uv replace files and never write into them.
"""

import errno
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from provision.core import WorkFailed
from provision.core.errors import FREE_SPACE
from provision.environment.installation import Installation
from provision.environment.state import OWN_FOLDER, State, read_state, state_file
from provision.install.own_files import Incoming, delete_files, package_files
from provision.install.shims import installed_shim_files
from provision.render.activation import SCRIPTS

# Beside the links: copies of the files that a link script may overwrite, and when the scripts ran.
_COPIES, _SCRIPTS_BEGAN, _SCRIPTS_ENDED = (f"{OWN_FOLDER}/{name}" for name in ("copies", "began", "ended"))
_LARGEST_COPY = 2**20
# If we are killed during a script, it is killed too, within this time of its start.
_LONGEST_SCRIPT = 600
_NOT_SAVED = {f"{OWN_FOLDER}/{name}" for name in ("before", "before.partial", "busy", "incoming.json")}
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


def _backup(prefix: Path) -> Path:
    return prefix / OWN_FOLDER / "before"


def has_backup(prefix: Path) -> bool:
    return _backup(prefix).exists() or _backup(prefix).with_suffix(".partial").exists()


@contextmanager
def restored_on_failure(prefix: Path, incoming: Incoming) -> Iterator[None]:
    """If provision is killed, the next run calls `recover`. Without a backup, the update does not start."""
    partial = _backup(prefix).with_suffix(".partial")
    try:
        needed = _touched(prefix, incoming)
        for path in _files(prefix):
            _save(prefix, partial, path, is_needed=path in needed)
        partial.rename(_backup(prefix))
    except OSError as error:
        shutil.rmtree(partial, ignore_errors=True)
        if error.errno not in _NO_ROOM:
            raise
        summary = f"There is no space for a backup of {prefix}, so the update was not started."
        raise WorkFailed(summary, [f"{error.strerror}."], code="disk-full", fix=FREE_SPACE) from None
    try:
        yield
    finally:
        recover(prefix)


def _save(prefix: Path, backup: Path, path: str, *, is_needed: bool) -> None:
    try:
        _placing(lambda source, copy: os.link(source, copy, follow_symlinks=False), prefix, backup, path)
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise
        # A file system without hard links, or another user's file.
        if is_needed:
            _placing(_copy, prefix, backup, path)


def _copy(source: str, copy: str) -> None:
    shutil.copy2(source, copy, follow_symlinks=False)


def _placing(place: Callable[[str, str], None], source: Path, target: Path, path: str) -> None:
    try:
        place(f"{source}/{path}", f"{target}/{path}")
    except FileNotFoundError:
        if os.path.lexists(f"{source}/{path}"):
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            place(f"{source}/{path}", f"{target}/{path}")


@contextmanager
def running_link_script(prefix: Path) -> Iterator[None]:
    """A script may write into a file that no package lists, where a hard link would not keep the old text."""
    backup = _backup(prefix)
    if not backup.is_dir():
        yield
        return
    if not (backup / _SCRIPTS_BEGAN).exists():
        listed = Installation(backup).listings
        for path in _files(backup):
            is_loose = f"{backup}/{path}" not in listed and not path.endswith((".py", ".pyc"))
            if (
                is_loose
                and not path.startswith(OWN_FOLDER)
                and os.lstat(backup / path).st_size < _LARGEST_COPY
            ):
                _placing(_copy, backup, backup / _COPIES, path)
        (backup / _SCRIPTS_BEGAN).touch()
    (backup / _SCRIPTS_ENDED).touch()
    os.utime(backup / _SCRIPTS_ENDED, (time.time() + _LONGEST_SCRIPT,) * 2)
    try:
        yield
    finally:
        (backup / _SCRIPTS_ENDED).touch()


def recover(prefix: Path) -> None:
    """Restores the backup if an update was interrupted, then deletes the backup."""
    backup, partial = _backup(prefix), _backup(prefix).with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    if not backup.is_dir():
        return
    if (state := read_state(prefix)) and not state.ready:
        _restore(prefix, backup, Incoming.read(prefix) or _guess(state))
    Incoming.forget(prefix)
    backup.rename(partial)
    shutil.rmtree(partial, ignore_errors=True)


def _guess(state: State) -> Incoming:
    """The first release did not record what it was changing."""
    return Incoming(names=[*state.conda, *state.pip], builds_local=bool(state.local))


def _touched(root: Path, incoming: Incoming) -> set[str]:
    ours = {
        *(f"etc/conda/{name}" for name in SCRIPTS),
        *_files(root, OWN_FOLDER),
        *installed_shim_files(root),
    }
    return ours | package_files(root, incoming.names, with_local=incoming.builds_local)


def _restore(prefix: Path, backup: Path, incoming: Incoming) -> None:
    record = str(state_file(Path()))
    saved = {
        path for path in _files(backup) if not path.startswith((_COPIES, _SCRIPTS_BEGAN, _SCRIPTS_ENDED))
    }
    touched = {*_touched(backup, incoming), *_touched(prefix, incoming), *incoming.paths()} - {record}
    changed = {path for path in touched if not _is_same_file(prefix / path, backup / path)}
    # First, which also makes room on a full disk.
    delete_files(prefix, changed)
    for path in changed & saved:
        _save(backup, prefix, path, is_needed=True)
    for path in _files(backup / _COPIES):
        if _was_changed_by_a_script(prefix / path, backup):
            (prefix / path).unlink(missing_ok=True)
            _placing(_copy, backup / _COPIES, prefix, path)
    # Last, so that an interrupted rollback is run again.
    (backup / record).replace(prefix / record)


def _was_changed_by_a_script(path: Path, backup: Path) -> bool:
    with suppress(FileNotFoundError):
        began, ended = ((backup / name).stat().st_mtime_ns for name in (_SCRIPTS_BEGAN, _SCRIPTS_ENDED))
        return not os.path.lexists(path) or began <= path.lstat().st_mtime_ns <= ended
    return False


def _is_same_file(one: Path, other: Path) -> bool:
    try:
        return os.path.samestat(one.lstat(), other.lstat())
    except OSError:
        return False


def _files(root: Path, folder: str = "") -> Iterator[str]:
    """Paths from the root. A link to a folder counts as a file."""
    with suppress(FileNotFoundError, PermissionError):
        for entry in list(os.scandir(root / folder)):
            path = f"{folder}/{entry.name}" if folder else entry.name
            if path not in _NOT_SAVED:
                yield from _files(root, path) if entry.is_dir(follow_symlinks=False) else [path]
