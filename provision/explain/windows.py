"""Turns a stream of any length and encoding into bounded, overlapping windows of UTF-8."""

import codecs
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple, Protocol

from provision.core.documents import encoding_from_bom

BLOCK = 256 * 1024
# A traceback comes before its error, and details follow it.
LOOK_BACK = 24 * 1024
LOOK_AHEAD = 8 * 1024

_SAMPLE = 1024
_GZIP = 16 + zlib.MAX_WBITS


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Window(NamedTuple):
    """Each byte of the log is in the body of one window."""

    before: bytes
    body: bytes
    after: bytes


def windows(stream: Readable) -> Iterator[Window]:
    head, chunks = _peek(iter(lambda: stream.read(BLOCK), b""))
    chunks = _as_utf8(_gunzip(chunks) if head.startswith(b"\x1f\x8b\x08") else chunks)
    before, pending = b"", bytearray()
    for chunk in chunks:
        pending += chunk
        while len(pending) > BLOCK + LOOK_AHEAD:
            end = _split_point(pending)
            body = bytes(pending[:end])
            yield Window(before, body, bytes(pending[end : end + LOOK_AHEAD]))
            before = body[-LOOK_BACK:]
            del pending[:end]
    yield Window(before, bytes(pending), b"")


def _split_point(data: bytearray) -> int:
    ends = (data.rfind(mark, BLOCK // 2, BLOCK) + 1 for mark in (b"\n", b"\r", b" "))
    return next(filter(None, ends), BLOCK)


def _peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    head = b""
    while len(head) < _SAMPLE and (chunk := next(chunks, None)) is not None:
        head += chunk
    return head[:_SAMPLE], chain([head], chunks)


def _gunzip(chunks: Iterable[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj(_GZIP)
    try:
        for data in chunks:
            while data:
                if inflater.eof:
                    inflater = zlib.decompressobj(_GZIP)
                yield inflater.decompress(data, BLOCK)
                data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
        yield inflater.flush()
    except zlib.error:
        return  # The part before the damage is still worth reading.


def _as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    head, chunks = _peek(chunks)
    if encoding := encoding_from_bom(head) or _guess_utf16(head):
        chunks = (text.encode() for text in codecs.iterdecode(chunks, encoding, "replace"))
    # Two writers to one file leave holes, and UTF-16 appended to UTF-8 is readable without its zeros.
    return (chunk.replace(b"\0", b"") for chunk in chunks)


def _guess_utf16(head: bytes) -> str | None:
    """Recognises UTF-16 without a byte order mark: every other byte of ASCII text is zero."""
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) < max(even, odd) / 2:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None
