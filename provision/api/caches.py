"""What `cache` and `cache prune` do."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from provision.core import SILENT, Progress, settings
from provision.core.cache_lock import cache_alone
from provision.install.pruning import CacheEntry, DiskUse, disk_use, unused_entries


@dataclass(frozen=True)
class CacheSummary:
    path: Path
    use: DiskUse
    # A warm cache that is only read.
    read_only: Path | None

    def as_json(self) -> dict[str, Any]:
        return {"path": str(self.path), **vars(self.use), "read_only": self.read_only and str(self.read_only)}


@dataclass(frozen=True)
class Pruning:
    entries: tuple[str, ...]
    use: DiskUse
    deleted: bool

    def as_json(self) -> dict[str, Any]:
        return {"entries": list(self.entries), **vars(self.use), "deleted": self.deleted}


def cache_summary() -> CacheSummary:
    own, *others = settings.cache_dirs()
    return CacheSummary(own, disk_use([own]), next(iter(others), None))


def prune_cache(
    *, dry_run: bool = False, confirm: Callable[[Pruning], bool] | None = None, progress: Progress = SILENT
) -> Pruning:
    cache = settings.cache_dir()
    # The question is asked without the lock, for which installs would wait.
    if dry_run or confirm:
        preview = _measured(unused_entries(cache), deleted=False)
        if dry_run or not preview.entries or (confirm and not confirm(preview)):
            return preview
    with cache_alone(progress):
        entries = unused_entries(cache)
        result = _measured(entries, deleted=True)
        for entry in entries:
            entry.delete()
    return result


def _measured(entries: list[CacheEntry], *, deleted: bool) -> Pruning:
    use = disk_use(path for entry in entries for path in entry.paths)
    return Pruning(tuple(sorted(entry.name for entry in entries)), use, deleted)
