"""Installs locked wheels with uv, hashes verified."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, Queue

from provision.backends import uv
from provision.backends.failures import NetworkFailure
from provision.backends.install_failure import install_failure
from provision.backends.pylock import pylock_text
from provision.backends.uv_progress import run_with_progress
from provision.core import settings
from provision.core.errors import WorkFailed
from provision.core.progress import Progress
from provision.environment.inventory import distributions
from provision.host.target import processor_of
from provision.install.cache import is_cached, wheel_arrived_whole
from provision.lockfile.model import Lock, Package

_NOT_CACHED = re.compile("network connectivity is disabled|not found in the cache", re.IGNORECASE)


def install_wheels(
    prefix: Path,
    packages: Sequence[Package],
    progress: Progress,
    *,
    offline: bool,
    for_python: Path | None = None,
) -> None:
    """Their addresses must be those that work from here. With `for_python`, the prefix is only a stage."""
    options = ["--python", str(for_python or prefix / "bin" / "python"), *(["--offline"] if offline else [])]
    options += ["--prefix", str(prefix)] if for_python else []
    present = _installed(prefix)
    # That also fetches it afresh: what damaged a hard link has damaged the cache's copy too.
    again = [f"--reinstall-package={package.name}" for package in packages if package.name in present]
    # Online, uv asks the server about each cached file, and some servers then send it all again.
    all_cached = not offline and not again and all(map(is_cached, packages))
    if not (all_cached and (outcome := _install(packages, [*options, "--offline"], progress)).ok):
        outcome = _install(packages, [*options, *again], progress)
    if not outcome.ok and offline and _NOT_CACHED.search(outcome.report):
        raise _not_cached(packages, options)
    installed = _installed(prefix)
    if outcome.ok:
        damaged = [package for package in packages if not wheel_arrived_whole(installed.get(package.name))]
    else:
        unreadable = re.findall(r"Failed to install: (\S+\.whl)", outcome.report)
        damaged = [package for package in packages if package.file_name in unreadable]
    if damaged and not any(package.url.startswith("file:") for package in damaged) and offline:
        progress.note(f"The cached {damaged[0].name} looks damaged. Run the command once without --offline.")
    elif damaged:
        uv.run(["cache", "clean", "--force", *(package.name for package in damaged)], prefix)
        outcome = _install(
            packages, [*options, *(f"--reinstall-package={one.name}" for one in damaged)], progress
        )
    if not outcome.ok:
        raise _failure("Installing", outcome, packages)


def _installed(prefix: Path) -> dict[str, Path]:
    sites = prefix.glob("lib/python3.*/site-packages")
    return {name: path for site in sites for name, path in distributions(site).items()}


def _install(
    packages: Sequence[Package],
    options: list[str],
    progress: Progress,
    started: Callable[["subprocess.Popen[bytes]"], None] | None = None,
) -> uv.UvResult:
    arguments = [
        "pip",
        "install",
        "--requirements=pylock.toml",
        "--no-deps",
        "--preview-features=pylock",
        *options,
    ]
    with tempfile.TemporaryDirectory(prefix="provision-") as folder:
        Path(folder, "pylock.toml").write_text(pylock_text(packages, ()))
        return run_with_progress(arguments, Path(folder), progress, started)


@contextmanager
def fetching_meanwhile(packages: Sequence[Package], lock: Lock, progress: Progress) -> Iterator[None]:
    """Fills the cache before the environment's Python exists. uv can only do that by installing somewhere."""
    machine = processor_of(lock.build.platform)
    target = [
        "--python",
        sys.executable,
        f"--python-version={lock.python}",
        f"--python-platform={machine}-manylinux_2_40",
    ]
    processes: Queue[subprocess.Popen[bytes]] = Queue()
    with (
        tempfile.TemporaryDirectory(dir=settings.cache_dir(), prefix="fetch-") as scratch,
        ThreadPoolExecutor(1) as pool,
    ):
        fetching = pool.submit(_install, packages, [*target, "--target", scratch], progress, processes.put)
        try:
            yield
            outcome = fetching.result()
        except BaseException:
            with suppress(Empty):
                processes.get(timeout=0 if fetching.done() else 10).kill()
            raise
    if not outcome.ok and isinstance(failure := _failure("Fetching", outcome, packages), NetworkFailure):
        raise failure


def remove_wheels(prefix: Path, names: Sequence[str]) -> None:
    python = prefix / "bin" / "python"
    if names and python.exists():
        outcome = uv.run(["pip", "uninstall", "--python", python, "--", *names], prefix)
        if not outcome.ok:
            raise _failure("Removing", outcome)


def _not_cached(packages: Sequence[Package], options: list[str]) -> WorkFailed:
    """uv stops at the first that it misses, so each is tried alone."""
    missing = [package.file_name for package in packages if not _install([package], options, Progress()).ok]
    return WorkFailed(
        f"{len(missing)} wheels are not in the cache.", missing, fix="Run the command once without --offline."
    )


def _failure(doing: str, outcome: uv.UvResult, packages: Sequence[Package] = ()) -> WorkFailed:
    # For a download that breaks off, uv names only the package.
    urls = [package.url for package in packages if f"Failed to download `{package.name}==" in outcome.report]
    return install_failure(doing, "wheel", outcome.error_lines, urls)
