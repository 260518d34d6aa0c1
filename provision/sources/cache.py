"""Keeps source archives and git commits in the cache, each under its hash."""

import os
import subprocess
import tempfile
from pathlib import Path

from provision.backends.download import download
from provision.backends.indexes import index_mirrors
from provision.backends.mirrors import to_local, without_credentials
from provision.core import settings
from provision.core.errors import WorkFailed
from provision.core.progress import Progress
from provision.lockfile.model import Package


def fetch_source(package: Package, progress: Progress, *, offline: bool) -> Path:
    """An archive, or for git a folder."""
    from_git, inside = bool(package.git), package.git[1] if package.git else ""
    folder = settings.cache_dir() / "sources"
    name = "checkout" if from_git else Path(package.file_name).name
    if package.sha256 and (folder / package.sha256 / name).exists():
        return folder / package.sha256 / name / inside
    if offline and not package.url.startswith("file:"):
        raise WorkFailed(
            f"The source of {package.name} is not in the cache.",
            fix="Run the command once without --offline.",
        )
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        partial = Path(scratch, name)
        found = _clone(package, partial) if from_git else _download(package, partial, progress)
        whole = folder / found / name
        whole.parent.mkdir(exist_ok=True)
        if not whole.exists():
            partial.rename(whole)
    return whole / inside


def _download(package: Package, path: Path, progress: Progress) -> str:
    with path.open("wb") as file:
        found = download(to_local(package.url, index_mirrors()), package.name, progress, file)
    if package.sha256 and found != package.sha256:
        raise WorkFailed(
            f"{package.file_name} does not have the hash that was recorded for it.",
            [f"expected {package.sha256}", f"received {found}"],
            fix="Run the command again; if it persists, re-lock with: provision lock --update",
        )
    return found


def _clone(package: Package, folder: Path) -> str:
    assert package.git
    repository = to_local(package.git[0], ())
    folder.mkdir()
    for step in (
        ["clone", "--quiet", "--no-checkout", "--", repository, "."],
        ["checkout", "--quiet", package.sha256],
        ["submodule", "update", "--quiet", "--init", "--recursive"],
        # The address may hold a login.
        ["remote", "remove", "origin"],
    ):
        try:
            done = subprocess.run(["git", *step], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
        except FileNotFoundError:
            raise WorkFailed(
                f"{package.name} comes from git, and git is not on PATH.", fix="Try: module load git"
            ) from None
        if done.returncode:
            raise WorkFailed(
                f"Could not fetch {package.name} from git.",
                without_credentials(os.fsdecode(done.stderr)).splitlines()[-5:],
                fix="Check that `git clone` of that address works here.",
            )
    return package.sha256
