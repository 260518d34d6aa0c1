"""Removes what provision installed in an environment, and keeps the rest."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from provision.core import files
from provision.core.files import Authorship
from provision.core.records import record_text
from provision.environment.installation import Installation
from provision.environment.integrity import edits_of
from provision.environment.prefixes import unregister
from provision.environment.state import OWN_FOLDER, REMOVED_MARK, USERS_FOLDER_MARK, read_state, state_file
from provision.install.own_files import Incoming, delete_files, package_files
from provision.install.shims import installed_shim_files
from provision.render.activation import SCRIPTS

EDITS_FOLDER = "edited"
# What the installers write for themselves.
_BOOKKEEPING = ("conda-meta/history", "CACHEDIR.TAG", ".lock", ".messages.txt")


def keep_edits(prefix: Path, paths: Iterable[Path]) -> None:
    """Copies files that are about to be replaced. An earlier copy with other content stays."""
    for path in paths:
        copy = prefix / EDITS_FOLDER / path.relative_to(prefix)
        while copy.exists() and copy.read_bytes() != path.read_bytes():
            copy = copy.with_name(f"{copy.name}~")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def erase(prefix: Path) -> list[Path]:
    """Returns the user's files, or the folders that hold only those. It can be run again if interrupted."""
    state, incoming = read_state(prefix), Incoming.read(prefix) or Incoming()
    names, installation = {*state.conda, *state.pip} if state else set(), Installation(prefix)
    for group in (installation.conda, installation.wheels) if state and state.ready else ():
        for name in names & group.keys():
            keep_edits(
                prefix, (path for path in edits_of(installation, group[name]) if path.stat().st_nlink == 1)
            )
    if state and state.ready:
        # On a full disk, which is a reason to remove an environment, this cannot be written.
        with suppress(OSError):
            files.write(state_file(prefix), record_text(replace(state, ready=False)))
    ours = package_files(prefix, names, with_local=bool(state and state.local)) | {*incoming.paths()}
    scripts = (f"etc/conda/{name}" for name in SCRIPTS)
    ours |= {*_BOOKKEEPING, *(path for path in scripts if files.authorship(prefix / path) == Authorship.OURS)}
    ours |= installed_shim_files(prefix)
    records = {path for path in ours if path.startswith("conda-meta/") or ".dist-info/" in path}
    delete_files(prefix, ours - records)
    delete_files(prefix, records)
    was_users = (prefix / USERS_FOLDER_MARK).exists()
    kept = list(_sweep(prefix, prefix / OWN_FOLDER))
    if kept:
        (prefix / REMOVED_MARK).touch()
    state_file(prefix).unlink(missing_ok=True)
    marks = (prefix / REMOVED_MARK, prefix / USERS_FOLDER_MARK) if kept else ()
    for path in (path for path in (prefix / OWN_FOLDER).glob("*") if path not in marks):
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    # On NFS the open lock file keeps its folder. A prefix with only that in it counts as vacant.
    for folder in (prefix / OWN_FOLDER, (prefix / OWN_FOLDER).parent, *([] if was_users else [prefix])):
        with suppress(OSError):
            folder.rmdir()
    unregister(prefix)
    return kept


def _sweep(folder: Path, skipped: Path) -> Iterator[Path]:
    """Deletes bytecode, the installers' temporary files and empty folders. Yields what remains."""
    for path in sorted(folder.iterdir()):
        is_folder = path.is_dir() and not path.is_symlink()
        if re.fullmatch(r"__pycache__|\.tmp[A-Za-z0-9]{6}", path.name):
            shutil.rmtree(path) if is_folder else path.unlink()
        elif not is_folder:
            yield path
        elif path != skipped:
            inside = list(_sweep(path, skipped))
            yield from [path] if len(inside) > 1 and {one.parent for one in inside} == {path} else inside
            if not os.listdir(path):
                path.rmdir()
