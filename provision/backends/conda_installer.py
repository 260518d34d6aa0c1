"""Installs conda packages with rattler, and downloads them itself where rattler cannot finish a file."""

import json
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from provision.backends.failures import NetworkFailure, install_failure, require_hash
from provision.backends.messages import NetworkCause, NetworkProblem
from provision.backends.rattler_client import RattlerWorker, record_fields
from provision.backends.retries import with_retries
from provision.core import Progress, settings
from provision.host.limits import read_limits
from provision.lockfile.model import Package


class NotCached(Exception):
    """Its arguments are the names of the files."""


def conda_folder(package: Package, cache: Path) -> Path:
    """Where rattler unpacks it."""
    return cache / "conda" / package.file_name.removesuffix(".conda").removesuffix(".tar.bz2")


def install_conda(
    prefix: Path,
    packages: Sequence[Package],
    urls: Mapping[str, str],
    progress: Progress,
    options: Callable[[], dict[str, Any]],
    meanwhile: Callable[[], None] = lambda: None,
) -> list[str]:
    """Returns the names, dependencies first. `urls` has the local URLs of the packages to download.

    On each attempt `options` is called while the worker starts up, and `meanwhile` while it works.
    """
    job = {
        "prefix": str(prefix),
        "cache": str(settings.cache_dir() / "conda"),
        "downloads": read_limits().conda_downloads,
        "hard_links": not settings.copies_files(),
    }

    def attempt(urls: Mapping[str, str]) -> list[str]:
        records = [record_fields(package, urls.get(package.name, package.url)) for package in packages]
        with RattlerWorker() as worker:
            worker.send("install", **job, records=records, **options())
            meanwhile()
            kind, value = _follow(worker, urls, progress)
        if kind == "failed":
            named = [one for one in packages if one.file_name in value]
            if any(map(_unquote_entry_points, named)):
                return attempt(urls)
            addresses = [urls.get(one.name, one.url) for one in named]
            raise install_failure("Installing", "conda package", value.splitlines(), addresses)
        if "missing" in value:
            raise NotCached(*value["missing"])
        return list(value["order"])

    def resuming() -> list[str]:
        local = dict(urls)
        with tempfile.TemporaryDirectory(dir=settings.cache_dir(), prefix="fetch-") as scratch:
            while True:
                try:
                    return attempt(local)
                except NetworkFailure as failure:
                    cut = [one for one in packages if failure.problem.url == local.get(one.name)]
                    cut = [one for one in cut if not local[one.name].startswith("file:")]
                    if failure.problem.cause is not NetworkCause.INTERRUPTED or not cut:
                        raise
                from provision.backends.download import download

                # rattler would start again from the first byte, and so never get past a server's limit.
                with Path(scratch, cut[0].file_name).open("wb") as file:
                    found = download(local[cut[0].name], cut[0].name, progress, file)
                require_hash(cut[0].file_name, cut[0].sha256 or found, found)
                local[cut[0].name] = Path(file.name).as_uri()

    return with_retries(resuming, progress)


def _unquote_entry_points(package: Package) -> bool:
    """Some packages have `name = "module:main"`. conda drops the quotes, and rattler refuses them."""
    path = conda_folder(package, settings.cache_dir()) / "info" / "link.json"
    with suppress(OSError, ValueError, KeyError):
        link = json.loads(path.read_bytes())
        written = link["noarch"]["entry_points"]
        if (plain := [re.sub("[\"']", "", one) for one in written]) != written:
            link["noarch"]["entry_points"] = plain
            path.write_text(json.dumps(link))
            return True
    return False


def _follow(worker: RattlerWorker, urls: Mapping[str, str], progress: Progress) -> tuple[str, Any]:
    """rattler's only timeout is for a whole request, which a large file on a slow line exceeds."""
    downloading: set[str] = set()
    with suppress(TimeoutError):
        while True:
            kind, value = worker.receive(settings.http_timeout() if downloading else None)
            if kind == "transfer":
                downloading.add(value[0])
                progress.transfer(*value)
            elif kind == "transferred":
                downloading.discard(value)
                progress.transferred(value)
            else:
                return kind, value
    stalled = NetworkProblem(NetworkCause.INTERRUPTED, urls.get(min(downloading), ""), "It timed out.")
    raise NetworkFailure("download a conda package", stalled)
