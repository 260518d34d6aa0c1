"""In a file of its own, because Triton reads a kernel's source, and its annotations as objects."""

import triton
import triton.language as tl


@triton.jit  # type: ignore[untyped-decorator]
def add_one(values, size: tl.constexpr):  # type: ignore[no-untyped-def]
    places = values + tl.arange(0, size)
    tl.store(places, tl.load(places) + 1)
