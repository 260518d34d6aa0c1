"""Brings an environment's conda packages in line with a lock, and finishes them as conda would."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from provision.backends.rattler_job import NotCached, RattlerJob, job_entry
from provision.core import files
from provision.core.errors import WorkFailed
from provision.core.progress import Progress
from provision.environment.inventory import Work, conda_records
from provision.install.cache import drop_if_damaged, is_cached
from provision.install.link_scripts import run_link_script
from provision.install.origins import Origins
from provision.lockfile.model import Lock, Package

# Keys of a record that a package's own index does not replace.
_KEPT = ("depends", "files", "paths_data", "link", "requested_spec", "requested_specs")


def install_conda_packages(
    prefix: Path, lock: Lock, work: Work, origins: Origins, progress: Progress, meanwhile: Callable[[], None]
) -> None:
    packages = {package.name: package for package in lock.managed_by("conda")}
    changing = {package.name for package in work.conda}
    if "python" in changing:
        # A lock does not say which packages are noarch, so rattler cannot know that they follow Python.
        changing |= {name for name, package in packages.items() if "/noarch/" in package.url}
    fetching = [package for name, package in packages.items() if name in changing]
    urls = {package.name: package.url for package in origins.located(fetching)}
    for name, record in conda_records(prefix).items():
        if name in changing or name in work.conda_removals:
            run_link_script(prefix, record, "pre-unlink")

    def options() -> dict[str, Any]:
        checked = [drop_if_damaged(package, offline=origins.offline) for package in fetching]
        present = conda_records(prefix).keys()
        return {
            "platform": lock.build.platform,
            "validation": "skip" if all(checked) else "fast",
            "must_be_cached": [
                name for name, url in urls.items() if origins.offline and not url.startswith("file:")
            ],
            "reinstall": [*changing & present],
            "ignore": [*present - packages.keys() - set(work.conda_removals)],
        }

    entries = [job_entry(package, urls.get(name, package.url)) for name, package in packages.items()]
    try:
        order = RattlerJob(prefix, entries, progress).run(options, meanwhile)
    except NotCached as lack:
        wheels = [wheel.file_name for wheel in work.wheels if not wheel.is_source and not is_cached(wheel)]
        raise WorkFailed(
            f"{len(lack.file_names + wheels)} packages are not in the cache.",
            lack.file_names + wheels,
            fix="Run the command once without --offline.",
        ) from None
    installed = conda_records(prefix)
    for name in order:
        if name in changing:
            complete_record(installed[name], packages[name])
            run_link_script(prefix, installed[name], "post-link")


def complete_record(path: Path, package: Package) -> None:
    """conda needs what a lock leaves out (noarch, the build number, constraints); the package has it."""
    # The lists of files come last and run to megabytes, so they are copied as they are.
    head, opening, rest = path.read_bytes().partition(b',\n  "files": [')
    record: dict[str, Any] = json.loads(head + b"}" if opening else head)
    index = json.loads(Path(record["extracted_package_dir"], "info", "index.json").read_bytes())
    record |= {key: value for key, value in index.items() if key not in _KEPT and value is not None}
    text = json.dumps(record | {"url": package.url}, indent=2).encode()
    files.write(path, text.removesuffix(b"\n}") + opening + rest if opening else text)
