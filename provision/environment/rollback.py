"""Backs an environment up in hard links, so that a failed update can be rolled back, and deletes one.

rattler and uv replace files and never write into them, so the links keep the old contents.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from provision.environment.prefixes import unregister
from provision.environment.state import OWN_FOLDER, read_state, state_file


def _backup(prefix: Path) -> Path:
    return prefix / OWN_FOLDER / "before"


@contextmanager
def restored_on_failure(prefix: Path) -> Iterator[None]:
    """If provision is killed, the next run calls `recover`."""
    partial = _backup(prefix).with_suffix(".partial")
    try:
        _link_tree(prefix, partial, _not_copied(prefix))
        partial.rename(_backup(prefix))
    except OSError:
        # A file system without hard links. The next run still finishes what a failed one leaves.
        shutil.rmtree(partial, ignore_errors=True)
    try:
        yield
    finally:
        recover(prefix)


def recover(prefix: Path) -> None:
    """Restores the backup if an update was interrupted, then deletes the backup."""
    backup, partial = _backup(prefix), _backup(prefix).with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    if not backup.is_dir():
        return
    state, record = read_state(prefix), state_file(prefix)
    if state and not state.ready:
        kept = {*_not_copied(prefix), str(record)}
        _clear(prefix, kept)
        old_record = backup / record.relative_to(prefix)
        _link_tree(backup, prefix, {str(old_record)})
        # Last, so that an interrupted rollback is run again.
        old_record.replace(record)
    backup.rename(partial)
    shutil.rmtree(partial, ignore_errors=True)


def erase(prefix: Path) -> None:
    """Deletes an environment. Its state goes last, so that an interrupted removal can be run again."""
    _clear(prefix, {str(prefix / OWN_FOLDER)})
    state_file(prefix).unlink(missing_ok=True)
    # On NFS the open lock file keeps its folder. A prefix with only that in it counts as vacant.
    shutil.rmtree(prefix, ignore_errors=True)
    unregister(prefix)


def _not_copied(prefix: Path) -> set[str]:
    return {str(prefix / OWN_FOLDER / name) for name in ("before", "before.partial", "busy")}


def _link_tree(source: Path, copy: Path, skipped: set[str]) -> None:
    entries = [entry for entry in os.scandir(source) if entry.path not in skipped]
    copy.mkdir(exist_ok=True)
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            _link_tree(Path(entry.path), copy / entry.name, skipped)
        elif _may_be_written_into(entry):
            shutil.copy2(entry.path, copy / entry.name)
        else:
            os.link(entry.path, f"{copy}/{entry.name}", follow_symlinks=False)


def _may_be_written_into(entry: os.DirEntry[str]) -> bool:
    """A small file that is not the cache's may be a link script's own, which it overwrites in place."""
    is_data = entry.is_file(follow_symlinks=False) and not entry.name.endswith((".py", ".pyc", ".h"))
    return is_data and entry.stat().st_nlink == 1 and entry.stat().st_size < 2**20


def _clear(folder: Path, kept: set[str]) -> None:
    for entry in os.scandir(folder):
        if any(path.startswith(f"{entry.path}/") for path in kept):
            _clear(Path(entry.path), kept)
        elif entry.path not in kept:
            shutil.rmtree(entry.path) if entry.is_dir(follow_symlinks=False) else os.unlink(entry.path)
