"""Where this machine's dynamic loader looks by default: its cache and the system folders."""

import os
import platform
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile

from provision.core import Version

_CACHE_MAGIC = b"glibc-ld.so.cache1.1"
_CACHE_HEADER = struct.Struct("<20xI24x")
_CACHE_ENTRY = struct.Struct("<4xII4xQ")  # name, path, hardware capabilities
# The processor features that each level adds, by their names in /proc/cpuinfo.
_X86_LEVELS = {
    "x86-64-v2": {"cx16", "lahf_lm", "popcnt", "sse4_1", "sse4_2", "ssse3"},
    "x86-64-v3": {"avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "abm", "movbe"},
    "x86-64-v4": {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"},
}
_FIRST_WITH_HWCAPS, _FIRST_WITHOUT_LEGACY = Version.parse("2.33"), Version.parse("2.37")


@dataclass(frozen=True)
class System:
    cache: Mapping[str, list[str]] = field(default_factory=dict)
    folders: tuple[str, ...] = ()
    # Tried inside every folder before the folder itself.
    subfolders: tuple[str, ...] = ()
    # What $LIB and $PLATFORM stand for.
    tokens: Mapping[str, str] = field(default_factory=dict)


def this_system(glibc: Version) -> System:
    machine = platform.machine()
    multiarch = f"lib/{machine}-linux-gnu"
    libs = (multiarch, "lib") if os.path.exists(f"/usr/{multiarch}/libc.so.6") else ("lib64",)
    subfolders = [f"glibc-hwcaps/{level}" for level in _cpu_levels()] if glibc >= _FIRST_WITH_HWCAPS else []
    if glibc < _FIRST_WITHOUT_LEGACY:
        subfolders += [f"tls/{machine}", "tls", machine]
    return System(
        cache=parse_cache(_read("/etc/ld.so.cache")),
        folders=tuple(f"{root}/{lib}" for lib in libs for root in ("", "/usr")),
        subfolders=tuple(subfolders),
        tokens={"LIB": libs[0], "PLATFORM": machine},
    )


def parse_cache(data: bytes) -> dict[str, list[str]]:
    """Paths by library name. Before glibc 2.32 an older table with the same data comes first."""
    data = data[max(data.find(_CACHE_MAGIC), 0) :]
    if not data.startswith(_CACHE_MAGIC) or len(data) < _CACHE_HEADER.size:
        return {}
    count = min(_CACHE_HEADER.unpack_from(data)[0], (len(data) - _CACHE_HEADER.size) // _CACHE_ENTRY.size)
    table = data[_CACHE_HEADER.size : _CACHE_HEADER.size + count * _CACHE_ENTRY.size]
    paths: dict[str, list[str]] = {}
    for *starts, capabilities in _CACHE_ENTRY.iter_unpack(table):
        name, path = (os.fsdecode(data[start : start + 4096].partition(b"\0")[0]) for start in starts)
        # A variant for some processors provides the same versions as the plain copy.
        if not capabilities:
            paths.setdefault(name, []).append(path)
    return paths


def _cpu_levels() -> list[str]:
    """The x86-64 levels that this processor supports, highest first."""
    lines = _read("/proc/cpuinfo", 8192).decode(errors="replace").splitlines()
    flags = next((set(line.split()) for line in lines if line.startswith("flags")), set())
    return list(takewhile(lambda level: _X86_LEVELS[level] <= flags, _X86_LEVELS))[::-1]


def _read(path: str, limit: int = -1) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(limit)
    except OSError:
        return b""
