"""Bounds-checked reads from a 64-bit little-endian ELF file.

Written by hand because a diagnosis opens hundreds of files, some of a gigabyte, in well under a second.
"""

import os
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple

PT_LOAD, PT_DYNAMIC, PT_GNU_STACK = 1, 2, 0x6474E551
_HEADER = struct.Struct("<18xH12xQQ8xH2xHH")
_SEGMENT = struct.Struct("<IIQQ8xQ16x")
_SECTION = struct.Struct("<I20xQQ24x")
_DYNAMIC = struct.Struct("<qQ")
_DT_NULL, _DT_STRTAB = 0, 5
_MAX_READ = 64 * 2**20
_MAX_STRING = 2**16


class InvalidElf(Exception):
    """The dynamic loader would stop at this file."""


class WrongArchitecture(InvalidElf):
    """The file is for another kind of processor, so the loader skips it."""


class Segment(NamedTuple):
    kind: int
    flags: int
    offset: int
    address: int
    size: int


class Image:
    def __init__(self, descriptor: int, size: int) -> None:
        self._descriptor, self._size = descriptor, size
        if size < 64:
            raise InvalidElf("it is too short to be a library" if size else "it is empty")
        header = self.read(0, 64)
        if header[:4] != b"\x7fELF":
            raise InvalidElf("it is not an ELF file")
        if header[4:6] != b"\x02\x01":
            raise WrongArchitecture("it is not a 64-bit little-endian file")
        self.machine, table, self._sections, count, self._section_count, self._names = _HEADER.unpack(header)
        self.segments = [Segment(*row) for row in self.rows(_SEGMENT, table, count)]
        self._mapped = [segment for segment in self.segments if segment.kind == PT_LOAD]
        if any(segment.offset + segment.size > size for segment in self._mapped):
            raise InvalidElf("it is truncated")

    def read(self, offset: int, size: int) -> bytes:
        fits = 0 <= size <= _MAX_READ and 0 <= offset <= self._size - size
        data = os.pread(self._descriptor, size, offset) if fits else b""
        if not fits or len(data) < size:
            raise InvalidElf("it is truncated")
        return data

    def row(self, layout: struct.Struct, offset: int) -> tuple[Any, ...]:
        return layout.unpack(self.read(offset, layout.size))

    def rows(self, layout: struct.Struct, offset: int, count: int) -> Iterator[tuple[Any, ...]]:
        return layout.iter_unpack(self.read(offset, layout.size * count))

    @cached_property
    def dynamic(self) -> list[tuple[int, int]]:
        """Tags and values. Like the loader, this trusts the segments and ignores the sections."""
        segment = next((segment for segment in self.segments if segment.kind == PT_DYNAMIC), None)
        rows = self.rows(_DYNAMIC, segment.offset, segment.size // _DYNAMIC.size) if segment else ()
        return list(takewhile(lambda row: row[0] != _DT_NULL, rows))

    @cached_property
    def tags(self) -> dict[int, int]:
        return dict(self.dynamic)

    def table(self, tag: int) -> int:
        """The file offset of the table that a dynamic entry points to."""
        address = self.tags.get(tag, -1)
        for segment in self._mapped:
            if segment.address <= address < segment.address + segment.size:
                return address - segment.address + segment.offset
        raise InvalidElf("its dynamic section is damaged")

    @cached_property
    def strings(self) -> int:
        return self.table(_DT_STRTAB)

    def text(self, index: int) -> str:
        start = self.strings + index
        for size in (256, _MAX_STRING):
            text, end, _ = self.read(start, min(size, self._size - start)).partition(b"\0")
            if end:
                return os.fsdecode(text)
        raise InvalidElf("its string table is damaged")

    def section(self, name: str) -> range:
        """The section's offsets in the file. The range is empty if there is no such section."""
        sections = list(self.rows(_SECTION, self._sections, self._section_count))
        if self._names >= len(sections):
            return range(0)
        names = self.read(*sections[self._names][1:])
        for index, offset, size in sections:
            if names.startswith(f"{name}\0".encode(), index) and offset + size <= self._size:
                return range(offset, offset + size)
        return range(0)

    def constants(self, limit: int) -> bytes:
        """The start of the read-only data, where a program's messages are."""
        section = self.section(".rodata")
        return self.read(section.start, min(len(section), limit))


@contextmanager
def open_image(path: str | os.PathLike[str]) -> Iterator[Image]:
    """Raises OSError or InvalidElf. Does not block on a named pipe."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise InvalidElf("it is not a regular file")
        yield Image(descriptor, status.st_size)
    finally:
        os.close(descriptor)
