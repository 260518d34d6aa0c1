"""What a login node allows one user, and the settings that keep child processes within it."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from provision.core.text import read_text

_GIB = 2**30
# More would not make a download faster, and a login node is shared.
_MOST_THREADS = 16
_MOST_CONDA_DOWNLOADS = 12


@dataclass(frozen=True)
class Limits:
    """None is no limit."""

    address_space: int | None = None
    memory: int | None = None
    processes: int | None = None

    @property
    def threads(self) -> int:
        """For each pool. Threads reserve address space long before they use memory."""
        allowed = [min(os.cpu_count() or 1, _MOST_THREADS)]
        allowed += [limit // _GIB for limit in (self.address_space, self.memory) if limit]
        allowed += [self.processes // 64] if self.processes else []
        return max(min(allowed), 1)

    @property
    def conda_downloads(self) -> int:
        """A large package is unpacked as it arrives, through a zstd window of up to 128 MB."""
        installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        halves = [2 * limit // _GIB for limit in (self.address_space, self.memory, installed) if limit]
        return max(min([_MOST_CONDA_DOWNLOADS, *halves]), 1)

    @property
    def may_stop_a_framework(self) -> str | None:
        """Describes a limit under which a CUDA build may fail to load: it maps several gigabytes."""
        if self.address_space and self.address_space < 32 * _GIB:
            return f"ulimit -v allows {self.address_space / _GIB:.2g} GiB"
        if self.memory and self.memory < 6 * _GIB:
            return f"this login's memory is capped at {self.memory / _GIB:.2g} GiB"
        if self.processes and self.processes < 256:
            return f"ulimit -u allows {self.processes} processes"
        return None


def read_limits(proc: Path = Path("/proc/self"), cgroups: Path = Path("/sys/fs/cgroup")) -> Limits:
    if sys.platform != "linux":
        return Limits()
    import resource

    def lowest(kinds: tuple[int, ...], *names: str) -> int | None:
        soft = (resource.getrlimit(kind)[0] for kind in kinds)
        return min(
            [*(limit for limit in soft if limit > 0), *_cgroup_values(proc, cgroups, names)], default=None
        )

    return Limits(
        address_space=lowest((resource.RLIMIT_AS, resource.RLIMIT_DATA)),
        memory=lowest((), "memory.max", "memory.high", "memory.limit_in_bytes"),
        processes=lowest((resource.RLIMIT_NPROC,), "pids.max"),
    )


def _cgroup_folders(proc: Path, cgroups: Path) -> Iterator[Path]:
    """Our group and each group above it, in either version of the hierarchy."""
    for line in read_text(proc / "cgroup").splitlines():
        _, controller, group = line.split(":", 2)
        own = Path(group.lstrip("/"))
        yield from (cgroups / controller / folder for folder in (own, *own.parents))


def _cgroup_values(proc: Path, cgroups: Path, names: tuple[str, ...]) -> list[int]:
    texts = (read_text(folder / name).strip() for folder in _cgroup_folders(proc, cgroups) for name in names)
    # Version 1 writes "no limit" as a huge number.
    return [int(text) for text in texts if text.isdecimal() and int(text) < 2**60]


def limit_variables() -> dict[str, str]:
    """The variables that keep a child process within the limits. The user's own values win."""
    limits = read_limits()
    threads = limits.threads
    wanted = dict.fromkeys(("TOKIO_WORKER_THREADS", "RAYON_NUM_THREADS", "UV_CONCURRENT_INSTALLS"), threads)
    if limits.may_stop_a_framework:
        # Each malloc arena reserves 64 MiB, and by default there are eight for each core.
        wanted |= {"MALLOC_ARENA_MAX": 1, "UV_CONCURRENT_DOWNLOADS": 4 * threads, "UV_CONCURRENT_BUILDS": 1}
        for name in ("MAX_JOBS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
            wanted[name] = threads
    return {name: os.environ.get(name, str(value)) for name, value in wanted.items()}


def compile_jobs(
    gigabytes_each: int, proc: Path = Path("/proc"), cgroups: Path = Path("/sys/fs/cgroup")
) -> int:
    """As many as there are cores and memory for. With no cap, half of the free memory is left to others."""
    cores = [len(os.sched_getaffinity(0))]
    for folder in _cgroup_folders(proc / "self", cgroups):
        # Version 2 has the quota and its period in one file.
        names = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        quota, period, *_ = *" ".join(read_text(folder / name) for name in names).split(), "", ""
        cores += [int(quota) // int(period)] if quota.isdecimal() and period.isdecimal() else []
    found = re.search(r"MemAvailable: +(\d+)", read_text(proc / "meminfo"))
    free, cap = int(found[1]) * 2**10 if found else 0, read_limits(proc / "self", cgroups).memory
    memory = min(cap, free or cap) if cap else free // 2
    return max(min(*cores, memory // (gigabytes_each * _GIB)), 1)
