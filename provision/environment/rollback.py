"""Keeps an environment as it was, in hard links, so that an update that fails can be taken back.

rattler and uv replace files and never write into them, so the links keep the old contents.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from provision.environment.prefixes import unregister
from provision.environment.state import OWN_FOLDER, read_state, state_file


def _kept(prefix: Path) -> Path:
    return prefix / OWN_FOLDER / "before"


@contextmanager
def restored_on_failure(prefix: Path) -> Iterator[None]:
    """After a kill, the next run's `settle` does it."""
    partial = _kept(prefix).with_suffix(".partial")
    try:
        _link_tree(prefix, partial, _not_copied(prefix))
        partial.rename(_kept(prefix))
    except OSError:
        # A file system without hard links. The next run still finishes what a failed one leaves.
        shutil.rmtree(partial, ignore_errors=True)
    try:
        yield
    finally:
        recover(prefix)


def recover(prefix: Path) -> None:
    """Goes back to the kept environment if the present one is unfinished, and lets go of it."""
    kept, partial = _kept(prefix), _kept(prefix).with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    if not kept.is_dir():
        return
    state, record = read_state(prefix), state_file(prefix)
    if state and not state.ready:
        spared = {*_not_copied(prefix), str(record)}
        _clear(prefix, spared)
        old_record = kept / record.relative_to(prefix)
        _link_tree(kept, prefix, {str(old_record)})
        # Last, so that a restoration that is cut short is done again.
        old_record.replace(record)
    kept.rename(partial)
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
    if not entry.is_file(follow_symlinks=False) or entry.name.endswith((".py", ".pyc", ".h")):
        return False
    return entry.stat().st_nlink == 1 and entry.stat().st_size < 2**20


def _clear(folder: Path, spared: set[str]) -> None:
    for entry in os.scandir(folder):
        if any(path.startswith(f"{entry.path}/") for path in spared):
            _clear(Path(entry.path), spared)
        elif entry.path not in spared:
            shutil.rmtree(entry.path) if entry.is_dir(follow_symlinks=False) else os.unlink(entry.path)
