"""Decides whether a project may create, use or remove the environment at a prefix."""

import os
import re
from pathlib import Path

from provision.core import BadInput, Remedy, next_step
from provision.environment.state import OWN_FOLDER, REMOVED_MARK, State, read_state

# conda packages reserve 255 bytes for the prefix inside their binaries.
MAX_PREFIX_BYTES = 240
_ELSEWHERE = "Choose another place with -p PREFIX or -n NAME."


def require_usable(prefix: Path, project: Path, remembered: Path) -> None:
    """`remembered` is the prefix that the project used last, or its default one."""
    text = str(prefix)
    if ":" in text or not text.isprintable() or len(os.fsencode(text)) > MAX_PREFIX_BYTES:
        limits = f"no colon, no control character, at most {MAX_PREFIX_BYTES} bytes"
        raise BadInput(
            f"An environment cannot work at {text!r}.",
            [f"Its path goes into PATH and into binaries: {limits}."],
            code="prefix-unusable",
            fix=_ELSEWHERE,
        )
    if project.is_relative_to(prefix):
        raise BadInput(f"{prefix} contains the project itself.", code="prefix-unusable", fix=_ELSEWHERE)
    state = read_state(prefix)
    # One that an earlier release made there keeps working as well as it did.
    if (found := re.search(r"""['"`$\\]""", text)) and not (state and state.prefix == text):
        evidence = [f"The installers write the path into scripts, and cannot quote {found[0]} there."]
        raise BadInput(
            f"An environment cannot work at {prefix}.", evidence, code="prefix-unusable", fix=_ELSEWHERE
        )
    if state is None and os.path.lexists(prefix) and not _is_vacant(prefix):
        kind = "a conda environment" if (prefix / "conda-meta").is_dir() else "something"
        summary = f"{prefix} already contains {kind} that provision did not make, so it was not changed."
        raise BadInput(summary, code="environment-not-ours", fix=_ELSEWHERE)
    if state and not is_own(prefix, state, project, remembered):
        summary = f"{prefix} is the environment of another project, {state.project}."
        raise BadInput(summary, code="environment-of-another-project", fix=_ELSEWHERE)


def is_own(prefix: Path, state: State, project: Path, remembered: Path) -> bool:
    """A moved project keeps its environment. A copied project owns only one that was copied with it.

    Being inside the project's folder is not enough: a project in $HOME would own every named environment.
    """
    if state.project == str(project):
        return True
    if prefix.is_relative_to(project) and state.prefix != str(prefix):
        moved_together = Path(state.project, prefix.relative_to(project)) == Path(state.prefix)
        return moved_together or prefix == remembered
    return prefix == remembered and not os.path.exists(state.project)


def _is_vacant(prefix: Path) -> bool:
    """Empty, except for the user's files that `remove` kept, or what a run leaves if it is killed early."""
    own = prefix / OWN_FOLDER
    if (prefix / REMOVED_MARK).exists() and not (prefix / "bin" / "python").exists():
        return True
    return prefix.is_dir() and all(
        path in (own, own.parent) or path.parent == own for path in prefix.rglob("*")
    )


def require_compilable(prefix: Path) -> None:
    if re.search(r"""[\s'"`$\\;&|<>()]""", str(prefix)):
        summary = (
            f"conda's compilers do not work at {prefix}: they split paths at spaces and shell characters."
        )
        raise BadInput(summary, code="prefix-unusable", fix=_ELSEWHERE)


def require_ours(prefix: Path) -> State:
    if not os.path.lexists(prefix):
        raise _not_found(prefix, Remedy("To list the environments:", next_step("list")))
    state = read_state(prefix)
    if state is None:
        summary = f"provision did not make {prefix}, so it will not remove it."
        raise BadInput(summary, code="environment-not-ours", fix="Use the tool that made it.")
    return state


def require_ready(prefix: Path) -> None:
    """Accepts another tool's environment. One that provision made must be finished, and not moved."""
    if not os.path.isdir(prefix / "bin"):
        raise _not_found(
            prefix, Remedy("Create it, or list those that exist:", next_step("create"), next_step("list"))
        )
    state = read_state(prefix)
    if state and not state.ready:
        summary = f"The environment at {prefix} was not finished."
        fix = Remedy("To finish it:", next_step("create", dir=state.project, prefix=prefix))
        raise BadInput(summary, code="environment-unfinished", fix=fix)
    if state and not (os.path.exists(state.prefix) and os.path.samefile(state.prefix, prefix)):
        raise BadInput(
            f"The environment at {prefix} was made at {state.prefix}, and its files still point there.",
            code="environment-moved",
            fix=Remedy("Install it again from the cache. In its project, run:", next_step("create")),
        )


def _not_found(prefix: Path, fix: Remedy) -> BadInput:
    return BadInput(f"There is no environment at {prefix}.", code="environment-not-found", fix=fix)
