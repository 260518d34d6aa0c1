"""Installs locked wheels with uv, hashes verified, and writes their bytecode."""

import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from pathlib import Path
from queue import Empty, Queue

from provision.backends import uv
from provision.backends.failures import install_failure, not_cached
from provision.backends.messages import UvResult
from provision.backends.pylock import pylock_text
from provision.backends.retries import with_retries
from provision.core import Progress, processes, settings
from provision.environment.installation import Installation
from provision.host.limits import limit_variables
from provision.host.target import processor_of
from provision.install.cache import drop_if_damaged, is_cached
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
    options = ["--python", str(for_python or prefix / "bin" / "python")]
    options += ["--prefix", str(prefix)] if for_python else []
    present = Installation(prefix).wheels
    options += [f"--reinstall-package={package.name}" for package in packages if package.name in present]
    for package in packages:
        drop_if_damaged(package, offline=offline)
    # With --reinstall-package, uv would ask the server about a cached wheel, so those go offline.
    cached = [package for package in packages if is_cached(package)]
    rest = [package for package in packages if package not in cached]
    if rest and offline and (missing := [one.file_name for one in rest if not one.url.startswith("file:")]):
        raise not_cached(missing)
    if cached and not _install(cached, [*options, "--offline"], progress).ok:
        # The first release cached each wheel under its own address.
        by_address = (_install([one], [*options, "--offline"], progress, index="") for one in cached)
        rest += [one for one, outcome in zip(cached, by_address, strict=True) if not outcome.ok]
    options += ["--offline"] if offline else []

    def fetch() -> None:
        for package in rest:
            drop_if_damaged(package, offline=offline)
        _require(_install(rest, options, progress), "Installing", rest)

    if rest:
        with_retries(fetch, progress)


def _install(
    packages: Sequence[Package],
    options: list[str],
    progress: Progress,
    on_start: Callable[[processes.Child], None] = lambda child: None,
    index: str = uv.CACHE_INDEX,
) -> UvResult:
    arguments = ["pip", "install", "--requirements=pylock.toml", "--no-deps", "--preview-features=pylock"]
    with tempfile.TemporaryDirectory(prefix="provision-") as folder:
        Path(folder, "pylock.toml").write_text(pylock_text(packages, index=index))
        uv.cache_by_hash(Path(folder))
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
        options = [*target, "--target", scratch]
        # The context says which cache is in use.
        fetching = pool.submit(copy_context().run, _install, packages, options, progress, children.put)
        try:
            yield
            # What fails here is tried again, and reported, when it is installed.
            fetching.result()
        except BaseException:
            with suppress(Empty):
                children.get(timeout=0 if fetching.done() else 10).kill()
            raise


def remove_wheels(prefix: Path, names: Sequence[str]) -> None:
    python = prefix / "bin" / "python"
    if names and python.exists():
        _require(uv.run(["pip", "uninstall", "--python", python, "--", *names], prefix), "Removing")


def _require(outcome: UvResult, action: str, packages: Sequence[Package] = ()) -> None:
    if not outcome.ok:
        # For a download that is interrupted, uv names only the package.
        urls = [package.url for package in packages if package.name in outcome.failed_downloads]
        raise install_failure(action, "wheel", outcome.error_lines, urls)


def compile_bytecode(prefix: Path, jobs: int) -> None:
    """The exit code is ignored: packages ship templates and files for other Pythons that never compile."""
    installation = Installation(prefix)
    options = ["-I", "-W", "ignore", "-m", "compileall", "-qq", f"-j{jobs}"]
    command: list[str | Path] = [installation.python, *options, *installation.python_folders]
    variables = limit_variables() | settings.child_environment()
    processes.run(command, env=variables, on_exit=processes.OnExit.KILL_GROUP)
