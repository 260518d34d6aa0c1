"""The symbols that a shared library exports, and those that it needs from other files."""

import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from provision.binaries.image import Image, InvalidElf, open_image

_HASH, _SYMTAB, _STRSZ, _GNU_HASH = 4, 6, 10, 0x6FFFFEF5
_SYMBOL = struct.Struct("<IBxH16x")  # name, binding and type, section
_GNU_HEADER = struct.Struct("<III4x")  # buckets, first hashed symbol, words of the Bloom filter
_WORD = struct.Struct("<I")
_GLOBAL = 1


@cache
def _gnu_hash(name: bytes) -> int:
    value = 5381
    for byte in name:
        value = (value * 33 + byte) & 0xFFFFFFFF
    return value


@dataclass(frozen=True)
class _HashTable:
    first: int
    buckets: memoryview
    chains: memoryview

    def candidates(self, name: bytes) -> Iterator[int]:
        wanted = _gnu_hash(name)
        start = self.buckets[wanted % len(self.buckets)] - self.first
        for position in range(start, len(self.chains)) if start >= 0 else ():
            if self.chains[position] | 1 == wanted | 1:
                yield position + self.first
            if self.chains[position] & 1:
                return


@dataclass(frozen=True)
class Symbols:
    _table: bytes = b""
    _strings: bytes = b""
    _hashes: _HashTable | None = None

    def _name(self, index: int) -> bytes:
        return self._strings[index : self._strings.find(b"\0", index)]

    @cached_property
    def required(self) -> list[bytes]:
        """Undefined and not weak: the file does not load without them."""
        # Only exported symbols are hashed, and they come last.
        hashed = self._hashes and len(self._hashes.chains)
        end = self._hashes.first * _SYMBOL.size if self._hashes and hashed else None
        rows = _SYMBOL.iter_unpack(self._table[:end])
        return [self._name(name) for name, info, section in rows if not section and info >> 4 == _GLOBAL]

    @cached_property
    def _exported(self) -> frozenset[bytes]:
        return frozenset(self._name(name) for name, _, section in _SYMBOL.iter_unpack(self._table) if section)

    def defines(self, name: bytes) -> bool:
        if self._hashes is None:
            return name in self._exported
        for index in self._hashes.candidates(name):
            start, _, section = _SYMBOL.unpack_from(self._table, index * _SYMBOL.size)
            if section and self._name(start) == name:
                return True
        return False


def read_symbols(path: str | os.PathLike[str]) -> Symbols:
    """Raises OSError or InvalidElf."""
    with open_image(path) as image:
        if _SYMTAB not in image.tags:
            return Symbols()
        hashes = _hash_table(image) if _GNU_HASH in image.tags else None
        if hashes and hashes.chains:
            count = hashes.first + len(hashes.chains)
        elif _HASH in image.tags:
            hashes, count = None, image.row(_WORD, image.table(_HASH) + 4)[0]
        else:
            hashes, count = None, len(image.section(".dynsym")) // _SYMBOL.size
        return Symbols(
            image.read(image.table(_SYMTAB), count * _SYMBOL.size),
            image.read(image.strings, image.tags.get(_STRSZ, 0)),
            hashes,
        )


def _hash_table(image: Image) -> _HashTable:
    start = image.table(_GNU_HASH)
    count, first, bloom = image.row(_GNU_HEADER, start)
    if not count:
        raise InvalidElf("its symbol table is damaged")
    start += _GNU_HEADER.size + 8 * bloom
    buckets = memoryview(image.read(start, 4 * count)).cast("I")
    start += 4 * count
    # The table does not state its length: it ends where its last chain does.
    length = max(buckets) - first + 1 if max(buckets) >= max(first, 1) else 0
    while length and not image.row(_WORD, start + 4 * (length - 1))[0] & 1:
        length += 1
    return _HashTable(first, buckets, memoryview(image.read(start, 4 * length)).cast("I"))
