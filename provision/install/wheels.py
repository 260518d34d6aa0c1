"""Installs locked wheels with uv, hashes verified, and writes their bytecode."""

import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, Queue

from provision.backends import uv
from provision.backends.failures import NetworkFailure, install_failure, not_cached
from provision.backends.messages import NetworkCause, UvResult
from provision.backends.pylock import pylock_text
from provision.core import Progress, WorkFailed, processes, settings
from provision.environment.installation import Installation
from provision.environment.integrity import files_match
from provision.environment.packages import Distribution
from provision.host.limits import limit_variables
from provision.host.target import processor_of
from provision.install.cache import is_cached
from provision.lockfile.model import Lock, Package


def install_wheels(
    prefix: Path,
    packages: Sequence[Package],
    progress: Progress,
    *,
    offline: bool,
    for_python: Path | None = None,
) -> None:
    """The packages must have their local URLs. With `for_python`, the prefix is only a staging folder."""
    options = ["--python", str(for_python or prefix / "bin" / "python"), *(["--offline"] if offline else [])]
    options += ["--prefix", str(prefix)] if for_python else []
    present = Installation(prefix).wheels
    # That also downloads it again: what damaged a hard link has damaged the cache's copy too.
    again = [f"--reinstall-package={package.name}" for package in packages if package.name in present]
    # Online, uv asks the server about each cached file, and some servers then send it all again.
    all_cached = not offline and not again and all(map(is_cached, packages))
    if not (all_cached and (outcome := _install(packages, [*options, "--offline"], progress)).ok):
        outcome = _install(packages, [*options, *again], progress)
    if not outcome.ok and offline and _failure("Installing", outcome).code == NetworkCause.NOT_CACHED.value:
        # uv stops at the first one that is missing, so each is tried alone.
        raise not_cached([one.file_name for one in packages if not _install([one], options, Progress()).ok])
    installed = Installation(prefix).wheels
    if outcome.ok:
        damaged = [package for package in packages if not _is_intact(installed.get(package.name))]
    else:
        damaged = [package for package in packages if package.file_name in outcome.unreadable_files]
    if damaged and not any(package.url.startswith("file:") for package in damaged) and offline:
        progress.note(f"The cached {damaged[0].name} looks damaged. Run the command once without --offline.")
    elif damaged:
        uv.run(["cache", "clean", "--force", *(package.name for package in damaged)], prefix)
        outcome = _install(
            packages, [*options, *(f"--reinstall-package={one.name}" for one in damaged)], progress
        )
    if not outcome.ok:
        raise _failure("Installing", outcome, packages)


def _is_intact(wheel: Distribution | None) -> bool:
    """Only for one that was just installed: later, a file of another size may be the user's own edit."""
    if wheel is None or not wheel.files:
        return False
    return files_match(wheel.folder.parent, (row for row in wheel.files.items() if row[1] is not None))


def _install(
    packages: Sequence[Package],
    options: list[str],
    progress: Progress,
    on_start: Callable[[processes.Child], None] = lambda child: None,
) -> UvResult:
    arguments = ["pip", "install", "--requirements=pylock.toml", "--no-deps", "--preview-features=pylock"]
    with tempfile.TemporaryDirectory(prefix="provision-") as folder:
        Path(folder, "pylock.toml").write_text(pylock_text(packages))
        return uv.run_with_progress([*arguments, *options], Path(folder), progress, on_start)


@contextmanager
def fetching_meanwhile(packages: Sequence[Package], lock: Lock, progress: Progress) -> Iterator[None]:
    """Fills the cache before the environment's Python exists. uv can only do that by installing somewhere."""
    platform = f"{processor_of(lock.build.platform)}-manylinux_2_40"
    target = ["--python", sys.executable, f"--python-version={lock.python}", f"--python-platform={platform}"]
    children: Queue[processes.Child] = Queue()
    with (
        tempfile.TemporaryDirectory(dir=settings.cache_dir(), prefix="fetch-") as scratch,
        ThreadPoolExecutor(1) as pool,
    ):
        fetching = pool.submit(_install, packages, [*target, "--target", scratch], progress, children.put)
        try:
            yield
            outcome = fetching.result()
        except BaseException:
            with suppress(Empty):
                children.get(timeout=0 if fetching.done() else 10).kill()
            raise
    if not outcome.ok and isinstance(failure := _failure("Fetching", outcome, packages), NetworkFailure):
        raise failure


def remove_wheels(prefix: Path, names: Sequence[str]) -> None:
    python = prefix / "bin" / "python"
    if names and python.exists():
        outcome = uv.run(["pip", "uninstall", "--python", python, "--", *names], prefix)
        if not outcome.ok:
            raise _failure("Removing", outcome)


def _failure(action: str, outcome: UvResult, packages: Sequence[Package] = ()) -> WorkFailed:
    # For a download that is interrupted, uv names only the package.
    urls = [package.url for package in packages if package.name in outcome.failed_downloads]
    return install_failure(action, "wheel", outcome.error_lines, urls)


def compile_bytecode(prefix: Path, jobs: int) -> None:
    """The exit code is ignored: packages ship templates and files for other Pythons that never compile."""
    installation = Installation(prefix)
    options = ["-I", "-W", "ignore", "-m", "compileall", "-qq", f"-j{jobs}"]
    command: list[str | Path] = [installation.python, *options, *installation.python_folders]
    variables = limit_variables() | settings.child_environment()
    processes.run(command, env=variables, on_exit=processes.OnExit.KILL_GROUP)
