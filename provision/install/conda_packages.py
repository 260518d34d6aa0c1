"""Syncs an environment's conda packages with a lock, and finishes them as conda would."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

from provision.backends.conda_installer import NotCached, install_conda
from provision.backends.failures import not_cached
from provision.backends.mirrors import conda_mirrors
from provision.core import Progress, WorkFailed, files, processes, settings
from provision.environment.installation import Installation
from provision.environment.inventory import Work, conda_packages_to_link
from provision.environment.variables import activated_variables, script_shell
from provision.host.limits import limit_variables
from provision.host.target import own_platform
from provision.install.cache import drop_if_damaged, is_borrowed, is_cached, mark_as_downloaded
from provision.install.origins import Origins
from provision.install.package_scripts import keeping_our_scripts
from provision.install.rollback import running_link_script
from provision.lockfile.model import Lock, Package

# Keys of a record that a package's own index does not replace.
_KEPT = ("depends", "files", "paths_data", "link", "requested_spec", "requested_specs")


def install_conda_packages(
    prefix: Path, lock: Lock, work: Work, origins: Origins, progress: Progress, meanwhile: Callable[[], None]
) -> None:
    packages = {package.name: package for package in lock.managed_by("conda")}
    fetching = conda_packages_to_link(lock, work)
    changing = {package.name for package in fetching}
    urls = {package.name: package.url for package in origins.located(fetching)}
    for name, old in Installation(prefix).conda.items():
        if name in changing or name in work.conda_removals:
            run_link_script(prefix, old.record_file, "pre-unlink")

    def options() -> dict[str, Any]:
        checked = [drop_if_damaged(package, offline=origins.offline) for package in fetching]
        present = Installation(prefix).conda.keys()
        return {
            "platform": lock.build.platform,
            "validation": "skip" if all(checked) else "fast",
            "must_be_cached": [
                name
                for name, url in urls.items()
                if origins.offline and not url.startswith("file:") and not is_borrowed(packages[name])
            ],
            "reinstall": [*changing & present],
            "ignore": [*present - packages.keys() - set(work.conda_removals)],
        }

    try:
        with keeping_our_scripts(prefix, changing):
            order = install_conda(prefix, list(packages.values()), urls, progress, options, meanwhile)
    except NotCached as missing:
        wheels = [wheel.file_name for wheel in work.wheels if not wheel.is_source and not is_cached(wheel)]
        raise not_cached([*missing.args, *wheels]) from None
    installed = Installation(prefix).conda
    for name in order:
        if name in changing:
            if not origins.offline:
                mark_as_downloaded(packages[name])
            _complete_record(installed[name].record_file, packages[name])
            run_link_script(prefix, installed[name].record_file, "post-link")
    for name in changing:
        # What was written before this time, also by the scripts, does not count as an edit.
        installed[name].record_file.touch()


def stage_conda_packages(stage: Path, prefix: Path, packages: Sequence[Package], progress: Progress) -> None:
    """Unpacks packages into `stage`, ready to be moved to `prefix`."""
    mirrors = conda_mirrors()
    urls = {package.name: mirrors.to_local(package.url) for package in packages}
    # A `cp` over a library also wrote into the cache, through the hard link, so every hash is checked.
    options = {"platform": own_platform(), "final_prefix": str(prefix), "validation": "full"}
    install_conda(stage, packages, urls, progress, lambda: options)
    records = Installation(stage).conda
    for package in packages:
        _complete_record(records[package.name].record_file, package)


def _complete_record(path: Path, package: Package) -> None:
    """conda needs what a lock leaves out (noarch, the build number, constraints); the package has it."""
    # The lists of files come last and run to megabytes, so they are copied unparsed.
    head, opening, rest = path.read_bytes().partition(b',\n  "files": [')
    record: dict[str, Any] = json.loads(head + b"}" if opening else head)
    index = json.loads(Path(record["extracted_package_dir"], "info", "index.json").read_bytes())
    record |= {key: value for key, value in index.items() if key not in _KEPT and value is not None}
    text = json.dumps(record | {"url": package.url}, indent=2).encode()
    files.write(path, text.removesuffix(b"\n}") + opening + rest if opening else text)


def run_link_script(prefix: Path, record_file: Path, action: Literal["post-link", "pre-unlink"]) -> None:
    name, version, build = record_file.stem.rsplit("-", 2)
    script = prefix / "bin" / f".{name}-{action}.sh"
    if not script.is_file():
        return
    variables = activated_variables(prefix, limit_variables() | settings.child_environment()) | {
        "PREFIX": str(prefix),
        "PKG_NAME": name,
        "PKG_VERSION": version,
        "PKG_BUILDNUM": build.rpartition("_")[2],
    }
    with running_link_script(prefix):
        done = processes.run(
            [script_shell(), script],
            cwd=prefix,
            env=variables,
            stderr=processes.STDOUT,
            on_exit=processes.OnExit.KILL_GROUP,
        )
    messages = prefix / ".messages.txt"
    output = (done.stdout + (messages.read_bytes() if messages.exists() else b"")).decode(errors="replace")
    messages.unlink(missing_ok=True)
    # As in conda, a package is removed even if its pre-unlink script fails.
    if done.returncode and action == "post-link":
        summary = f"The post-link script of {name} {version} failed with exit code {done.returncode}."
        fix = f"Fix the error above and run the command again, or choose another version of {name}."
        raise WorkFailed(summary, output.strip().splitlines()[-10:], code="link-script-failed", fix=fix)
