"""Fills in the hashes that an index did not publish, by reading the files."""

from dataclasses import replace

from provision.backends.download import download
from provision.backends.indexes import index_mirrors
from provision.backends.mirrors import to_local
from provision.core.progress import Progress
from provision.lockfile.model import Package


def with_hash(package: Package, earlier: tuple[Package, ...], progress: Progress) -> Package:
    if package.sha256 or package.md5:
        return package
    if known := next((old for old in earlier if old.url == package.url), None):
        return known
    return replace(package, sha256=download(to_local(package.url, index_mirrors()), package.name, progress))
