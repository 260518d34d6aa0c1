"""Measures the cache, and finds the entries that no environment uses."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from provision.backends.messages import uv_cache_archives, uv_cache_leftovers, uv_cache_pointers
from provision.core.cache_lock import scratch_folders
from provision.core.text import read_text
from provision.environment.installation import Installation
from provision.environment.prefixes import our_environments
from provision.environment.state import TOOLKIT_HASHES


@dataclass(frozen=True)
class DiskUse:
    size: int = 0
    files: int = 0


@dataclass(frozen=True)
class CacheEntry:
    name: str
    # In the order of deleting: first what tells the installers that the entry exists.
    paths: tuple[Path, ...]

    def delete(self) -> None:
        for path in self.paths:
            if path.is_dir() and not path.is_symlink():
                # If this is interrupted, what remains must not look like a package.
                shutil.rmtree(path.rename(path.with_name(f".tmp-{path.name}")))
            else:
                path.unlink(missing_ok=True)


def _statuses(path: Path) -> Iterator[os.stat_result]:
    walk = () if path.is_symlink() else os.walk(path)
    inside = (f"{folder}/{name}" for folder, _, names in walk for name in names)
    for file in inside if path.is_dir() else [str(path)]:
        with suppress(OSError):
            yield os.lstat(file)


def disk_use(paths: Iterable[Path]) -> DiskUse:
    sizes = {status.st_ino: status.st_size for path in paths for status in _statuses(path)}
    return DiskUse(sum(sizes.values()), len(sizes))


def unused_entries(cache: Path) -> list[CacheEntry]:
    """An entry with a hard link is in use too, perhaps by a teammate's environment that we do not know."""
    environments = list(our_environments())
    conda = {
        one.record_file.stem for prefix, _ in environments for one in Installation(prefix).conda.values()
    }
    hashes = {checksum for _, state in environments for checksum in state.pip.values()}
    hashes |= {one for prefix, _ in environments for one in read_text(prefix / TOOLKIT_HASHES).split()}
    names = {name for _, state in environments for name in state.pip}
    entries = [
        *(
            CacheEntry(one.name, (one,))
            for one in cache.glob("conda/[!.]*")
            if one.is_dir() and one.name not in conda
        ),
        *_unused_wheels(cache / "wheels", hashes),
        *(
            CacheEntry(f"source {one.name[:12]}", (one,))
            for one in cache.glob("sources/*")
            if one.name not in hashes
        ),
        *(
            CacheEntry(one.name, (one,))
            for one in cache.glob("built/*")
            if one.name.rpartition("-")[0] not in names
        ),
    ]
    unlinked = [one for one in entries if all(status.st_nlink == 1 for status in _statuses(one.paths[-1]))]
    leftovers = (*scratch_folders(cache), *uv_cache_leftovers(cache / "wheels"))
    return [
        *unlinked,
        *(CacheEntry(f"temporary {path.name}", (path,)) for path in leftovers if disk_use([path]).size),
    ]


def _unused_wheels(cache: Path, hashes: set[str]) -> Iterator[CacheEntry]:
    pointers: dict[str, list[Path]] = {}
    for pointer in uv_cache_pointers(cache):
        pointers.setdefault(os.path.realpath(pointer.with_suffix("")), []).append(pointer)
    for archive in uv_cache_archives(cache):
        own = pointers.get(os.path.realpath(archive), [])
        found = (digest.decode() for one in own for digest in re.findall(rb"[0-9a-f]{64}", one.read_bytes()))
        if hashes.isdisjoint(found):
            name = next((one.stem for one in archive.glob("*.dist-info")), archive.name)
            yield CacheEntry(name, (*own, *(one.with_suffix("") for one in own), archive))
