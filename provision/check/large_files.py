"""Files that a clone without Git LFS has only as pointers. Shared servers seldom have git-lfs."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

from provision.check.missing import adding
from provision.check.requested import Row, run_hint
from provision.core import join_truncated, shell_command
from provision.core.text import read_text
from provision.smoke.standalone.results import Result
from provision.sources.scripts import Scripts, leading

_POINTER = "version https://git-lfs."
_LARGEST_POINTER = 1024
_FILE_IN_STRING = re.compile(r"""["']([\w./-]+\.\w+)["']""")


def large_files_row(scripts: Scripts, version_of: Callable[[str], str | None]) -> Row | None:
    """Only for those that the leading scripts name as they load."""
    top = scripts.folder
    if "filter=lfs" not in read_text(top / ".gitattributes"):
        return None
    loaded = scripts.graph.reached_from(leading(scripts.main), lazy=False)
    named = (
        folder / name
        for path in loaded
        for name in _FILE_IN_STRING.findall(scripts.graph.texts.get(path, ""))
        for folder in (Path(), path.parent)
        if not name.startswith("/") and ".." not in name
    )
    if not (pointers := sorted({str(one) for one in named if _is_pointer(top / one)})):
        return None
    detail = f"the code needs {join_truncated(pointers)}, of which the checkout has only Git LFS's pointer."
    if not (top / ".git").exists():
        return Row(Result("fail", detail, name="git-lfs-files", fix="Clone the repository with git."))
    hint = adding([("add", "git-lfs")])
    if version_of("git-lfs") or shutil.which("git-lfs"):
        steps = (("install", "--local"), ("pull", "--include", ",".join(pointers)))
        script = " && ".join(shell_command("git", "-C", str(top), "lfs", *step) for step in steps)
        hint = run_hint("", "sh", "-c", script)
    return Row(Result("fail", detail, name="git-lfs-files", hint=hint))


def _is_pointer(file: Path) -> bool:
    return file.is_file() and file.stat().st_size < _LARGEST_POINTER and read_text(file).startswith(_POINTER)
