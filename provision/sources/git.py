"""Reads the repositories that packages come from."""

import os
import tempfile
from datetime import date
from pathlib import Path

from provision.backends.failures import tool_failure
from provision.backends.messages import is_disk_full
from provision.core import Remedy, WorkFailed, processes, settings
from provision.lockfile.model import Package


def clone(package: Package, folder: Path) -> None:
    """At its locked commit, with its submodules."""
    assert package.git
    folder.mkdir()
    for step in (
        ["clone", "--quiet", "--no-checkout", "--", package.git.repository, "."],
        ["checkout", "--quiet", package.sha256],
        ["submodule", "update", "--quiet", "--init", "--recursive"],
        # The address may hold a login.
        ["remote", "remove", "origin"],
    ):
        _git(package.name, folder, *step)


def commit_as_of(repository: str, branch: str, day: date) -> str | None:
    """None for a tag, for a branch with no commit before or after that day, and if git fails."""
    reference = f"refs/heads/{branch}" if branch else "HEAD"
    with tempfile.TemporaryDirectory(prefix="provision-") as name:
        try:
            _git("It", Path(name), "clone", "--quiet", "--bare", "--filter=tree:0", "--", repository, ".")
            log = _git("It", Path(name), "rev-list", "--first-parent", "--format=%ci", reference, "--")
        except WorkFailed:
            return None
    lines = log.splitlines()
    earlier = (commit for commit, time in zip(lines[::2], lines[1::2], strict=True) if time[:10] <= str(day))
    found = next(earlier, None)
    return found.removeprefix("commit ") if found and found != lines[0] else None


def _git(name: str, folder: Path, *arguments: str) -> str:
    try:
        done = processes.run(["git", *arguments], cwd=folder, env=os.environ | settings.network_variables())
    except FileNotFoundError:
        summary = f"{name} comes from git, and git is not on PATH."
        raise WorkFailed(summary, code="program-missing", fix=Remedy("Try:", "module load git")) from None
    if done.returncode:
        said = os.fsdecode(done.stderr)
        raise (is_disk_full(said) and tool_failure(f"fetch {name}", said)) or WorkFailed(
            f"Could not fetch {name} from git.",
            said.splitlines()[-5:],
            code="git-failed",
            fix="Check that `git clone` of that address works here.",
        )
    return os.fsdecode(done.stdout)
