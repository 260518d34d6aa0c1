"""Finds environments by name, and keeps conda's list of environments up to date."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from provision.core import BadInput, files, settings
from provision.environment.state import State, read_state


def _envs_folders() -> list[Path]:
    configured = [
        folder
        for setting in (*settings.condarc("envs_path"), *settings.condarc("envs_dirs"))
        for node in setting.items()
        for folder in node.text().replace(",", os.pathsep).split(os.pathsep)
        if folder
    ]
    usual = [*(root / "envs" for root in settings.conda_roots()), settings.home() / ".conda" / "envs"]
    return [*(Path(os.path.expandvars(folder)).expanduser() for folder in configured), *usual]


def named_prefix(name: str) -> Path:
    """Like conda, uses the folder that already has this name, else the first writable one."""
    folders = _envs_folders()
    existing = (folder for folder in folders if os.path.lexists(folder / name))
    return (next(existing, None) or next(filter(settings.is_writable, folders), folders[-1])) / name


def _registry() -> Path:
    return settings.home() / ".conda" / "environments.txt"


def _registered() -> list[str]:
    try:
        return os.fsdecode(_registry().read_bytes()).splitlines()
    except OSError:
        return []


def register(prefix: Path) -> None:
    """Makes conda, mamba and `provision list` see it. A read-only home is not an error."""
    if str(prefix) not in _registered():
        # Appended, because other runs may be doing the same.
        with suppress(OSError):
            _registry().parent.mkdir(exist_ok=True)
            with _registry().open("ab") as file:
                at_line_start = not file.tell() or _registry().read_bytes().endswith(b"\n")
                file.write(os.fsencode(f"{prefix}\n" if at_line_start else f"\n{prefix}\n"))


def unregister(prefix: Path) -> None:
    if str(prefix) in (known := _registered()):
        with suppress(OSError):
            files.write(_registry(), "".join(f"{line}\n" for line in known if line != str(prefix)))


def our_environments() -> Iterator[tuple[Path, State]]:
    for prefix in map(Path, dict.fromkeys(filter(None, _registered()))):
        with suppress(OSError, BadInput):
            if state := read_state(prefix):
                yield prefix, state
