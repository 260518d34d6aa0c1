"""Reads the GPU architectures out of a compiled file, with no GPU and no import."""

from __future__ import annotations

import mmap
import struct
from pathlib import Path
from typing import Any, Callable, Iterable

MAGIC = struct.pack("<IH", 0xBA55ED50, 1)
CONTAINER = struct.Struct("<6xHQ")  # header size, payload size
ENTRY = struct.Struct("<H2xIQ12xI")  # kind, header size, payload size, architecture
KINDS = {1: "compute", 2: "sm"}


def read_archs(path: Path) -> list[str]:
    """Every architecture that any kernel in the file was compiled for."""
    seen: set[tuple[str, int]] = set()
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


def arch_names(archs: Iterable[tuple[str, int]]) -> list[str]:
    return [f"{kind}_{number}" for kind, number in sorted(archs, key=lambda arch: (arch[0] != "sm", arch[1]))]


def entry_archs(row: Callable[[struct.Struct, int], Any], position: int, end: int) -> set[tuple[str, int]]:
    found = set()
    while position + ENTRY.size <= end:
        kind, header, payload, number = row(ENTRY, position)
        if header < ENTRY.size:
            break
        if kind in KINDS:
            found.add((KINDS[kind], number))
        position += header + payload
    return found
