"""Drops the monotonous stretches of a long log, which would cost the most to clean and search."""

from collections import Counter

from provision.explain.prefilter import line_shapes

_RARE = 16
_CONTEXT_LINES = 30


def thinned(text: bytes) -> bytes:
    """Keeps the surroundings of rare lines, and of the first and the last of each common one."""
    lines, shapes = text.replace(b"\r", b"\n").split(b"\n"), line_shapes(text)
    counts = Counter(shapes)
    numbered = list(zip(shapes, range(len(shapes)), strict=True))
    notable = {*dict(numbered).values(), *dict(reversed(numbered)).values()}
    notable.update(number for shape, number in numbered if counts[shape] <= _RARE)
    kept: list[bytes] = []
    end = 0
    for number in sorted(notable):
        start, end = max(end, number - _CONTEXT_LINES), number + _CONTEXT_LINES
        kept += lines[start:end]
    return b"\n".join(kept)
