"""Reads the GPU architectures out of a compiled file, with no GPU and no import."""

from __future__ import annotations

import mmap
import struct
from pathlib import Path
from typing import Any, Callable, Iterable, NamedTuple

MAGIC = struct.pack("<IH", 0xBA55ED50, 1)
CONTAINER = struct.Struct("<6xHQ")  # header size, payload size
ENTRY = struct.Struct("<H2xIQ12xI")  # kind, header size, payload size, architecture
KINDS = {1: "compute", 2: "sm"}
_DETAILS = struct.Struct("<24xHH12xQ")  # minor and major version of its format, flags
# Code for one architecture only, and for one family.
_SUFFIXES = {0x100000: "a", 0x200000: "f"}


class GpuObject(NamedTuple):
    kind: str
    number: int
    suffix: str = ""
    # For PTX, the version of its instruction set.
    version: tuple[int, int] = (0, 0)

    def __str__(self) -> str:
        return f"{self.kind}_{self.number}{self.suffix}"


def read_archs(path: Path) -> list[str]:
    """Every architecture that any kernel in the file was compiled for."""
    seen: set[GpuObject] = set()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = data.find(MAGIC)
        while 0 <= start <= len(data) - CONTAINER.size:
            header, payload = CONTAINER.unpack_from(data, start)
            end = start + header + payload
            is_container = header == CONTAINER.size and end <= len(data)
            if is_container:
                seen.update(entry_archs(lambda layout, at: layout.unpack_from(data, at), start + header, end))
            start = data.find(MAGIC, end if is_container else start + 1)
    return arch_names(seen)


def arch_names(entries: Iterable[GpuObject]) -> list[str]:
    return list(dict.fromkeys(map(str, sorted(entries, key=lambda entry: (entry.kind != "sm", entry)))))


def entry_archs(row: Callable[[struct.Struct, int], Any], position: int, end: int) -> set[GpuObject]:
    found = set()
    while position + ENTRY.size <= end:
        kind, header, payload, number = row(ENTRY, position)
        if header < ENTRY.size:
            break
        if kind in KINDS:
            has_details = _DETAILS.size <= min(header, end - position)
            minor, major, flags = row(_DETAILS, position) if has_details else (0, 0, 0)
            suffix = next((letter for bit, letter in _SUFFIXES.items() if flags & bit), "")
            found.add(GpuObject(KINDS[kind], number, suffix, (major, minor) if kind == 1 else (0, 0)))
        position += header + payload
    return found
