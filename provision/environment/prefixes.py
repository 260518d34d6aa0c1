"""Where environments are, who owns them, and how they are listed and removed."""

import errno
import fcntl
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from provision.core import files, settings
from provision.core.errors import BadInput, WorkFailed
from provision.environment.state import OWN_FOLDER, State, read_state, state_file
from provision.project.folder import Project

# conda packages reserve 255 bytes for the prefix inside their binaries.
MAX_PREFIX_BYTES = 240


def _envs_folders() -> list[Path]:
    configured = [
        folder
        for setting in (*settings.condarc("envs_path"), *settings.condarc("envs_dirs"))
        for node in setting.items()
        for folder in node.text().replace(",", os.pathsep).split(os.pathsep)
        if folder
    ]
    usual = [*(root / "envs" for root in settings.conda_roots()), Path.home() / ".conda" / "envs"]
    return [*(Path(os.path.expandvars(folder)).expanduser() for folder in configured), *usual]


def named_prefix(name: str) -> Path:
    """As conda does: where the name already is, else the first folder that can be written."""
    folders = _envs_folders()
    existing = (folder for folder in folders if os.path.lexists(folder / name))
    writable = (
        f for f in folders if os.access(next(p for p in (f, *f.parents) if os.path.exists(p)), os.W_OK)
    )
    return (next(existing, None) or next(writable, folders[-1])) / name


def require_usable(prefix: Path, project: Path) -> None:
    text = str(prefix)
    if ":" in text or not text.isprintable() or len(os.fsencode(text)) > MAX_PREFIX_BYTES:
        raise BadInput(
            f"An environment cannot work at {text!r}.",
            [
                "Its path goes into PATH and into binaries: no colon, no control character, "
                f"at most {MAX_PREFIX_BYTES} bytes."
            ],
            fix="Choose another place with -p PREFIX or -n NAME.",
        )
    if project.is_relative_to(prefix):
        raise BadInput(
            f"{prefix} holds the project itself.", fix="Give the environment a folder of its own with -p."
        )
    state = read_state(prefix)
    if state is None and os.path.lexists(prefix) and not _is_vacant(prefix):
        kind = "a conda environment" if (prefix / "conda-meta").is_dir() else "something"
        raise BadInput(
            f"{prefix} already holds {kind} that provision did not make, so it is left as it is.",
            fix="Choose another place with -p PREFIX or -n NAME.",
        )
    if state and not is_own(prefix, state, project):
        raise BadInput(
            f"{prefix} is the environment of another project, {state.project}.",
            fix="Give this project one of its own with -p PREFIX or -n NAME.",
        )


def is_own(prefix: Path, state: State, project: Path) -> bool:
    """A project that has moved keeps its environment. A copy gets only one that was copied along with it."""
    if state.project == str(project) or prefix.is_relative_to(project):
        return True
    return not os.path.exists(state.project) and Project(project).prefix() == prefix


def require_compilable(prefix: Path) -> None:
    if re.search(r"""[\s'"`$\\;&|<>()]""", str(prefix)):
        raise BadInput(
            f"conda's compilers do not work at {prefix}: they split its path at spaces and shell characters.",
            fix="Put the environment somewhere else, with -p PREFIX or -n NAME.",
        )


def _is_vacant(prefix: Path) -> bool:
    """Empty, or holding only what a run that was killed at its very start leaves."""
    if not prefix.is_dir():
        return False
    own = prefix / OWN_FOLDER
    return all(path in (own, own.parent) or path.parent == own for path in prefix.rglob("*"))


@contextmanager
def lock_prefix(prefix: Path) -> Iterator[None]:
    (prefix / OWN_FOLDER).mkdir(parents=True, exist_ok=True)
    with (prefix / OWN_FOLDER / "busy").open("a+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.seek(0)
            raise WorkFailed(
                f"Another provision is working on {prefix}.",
                [file.read().strip()],
                fix="Wait for it to finish.",
            ) from None
        except OSError as error:
            # Lustre and some NFS mounts have no locks at all.
            if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
                raise
        file.truncate(0)
        print(f"It is process {os.getpid()} on {os.uname().nodename}.", file=file, flush=True)
        yield


def _registry() -> Path:
    return Path.home() / ".conda" / "environments.txt"


def _registered() -> list[str]:
    try:
        return os.fsdecode(_registry().read_bytes()).splitlines()
    except OSError:
        return []


def register(prefix: Path) -> None:
    """Makes conda, mamba and `provision list` see it. A home that cannot be written only costs that."""
    if str(prefix) not in _registered():
        # Appended, because other runs may be doing the same.
        with suppress(OSError):
            _registry().parent.mkdir(exist_ok=True)
            with _registry().open("ab") as file:
                whole = not file.tell() or _registry().read_bytes().endswith(b"\n")
                file.write(b"\n" * (not whole) + os.fsencode(prefix) + b"\n")


def our_environments() -> Iterator[tuple[Path, State]]:
    for prefix in map(Path, dict.fromkeys(filter(None, _registered()))):
        with suppress(OSError, BadInput):
            if state := read_state(prefix):
                yield prefix, state


def require_ours(prefix: Path) -> State:
    if not os.path.lexists(prefix):
        raise BadInput(f"There is no environment at {prefix}.", fix="See which there are: provision list")
    state = read_state(prefix)
    if state is None:
        raise BadInput(
            f"provision did not make {prefix}, so it will not remove it.", fix="Use the tool that made it."
        )
    return state


def erase(prefix: Path) -> None:
    """The record goes last, so that a removal that was cut short can be run again."""
    record = state_file(prefix)
    for folder in (prefix, record.parent.parent):
        for path in folder.iterdir():
            if record.is_relative_to(path):
                continue
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    record.unlink(missing_ok=True)
    # On NFS the lock that we hold open keeps its folder; an empty shell like that counts as vacant.
    shutil.rmtree(prefix, ignore_errors=True)
    if str(prefix) in (known := _registered()):
        with suppress(OSError):
            files.write(_registry(), "".join(f"{line}\n" for line in known if line != str(prefix)))
