"""Reads the GPU architectures that a library supports from the headers in its .nv_fatbin section."""

import os
from collections import Counter
from collections.abc import Iterator

from provision.binaries.image import Image, open_image
from provision.smoke.standalone.fatbin import CONTAINER, ENTRY, KINDS, MAGIC

# A few kernels carry an extra architecture, which does not make the library support it.
_MIN_SHARE = 0.05


def supported_archs(path: str | os.PathLike[str]) -> list[str]:
    """Like ["sm_80", "sm_86", "compute_86"]. Raises OSError or Malformed."""
    with open_image(path) as image:
        containers = [found for found in _containers(image) if found]
    counts = Counter(arch for found in containers for arch in found)
    common = [arch for arch, count in counts.items() if count >= _MIN_SHARE * len(containers)]
    return [f"{KINDS[kind]}_{number}" for kind, number in sorted(common, key=lambda arch: (-arch[0], arch))]


def _containers(image: Image) -> Iterator[set[tuple[int, int]]]:
    section = image.section(".nv_fatbin")
    position = section.start
    while position + CONTAINER.size <= section.stop:
        # The linker may pad between containers.
        ahead = image.read(position, min(512, section.stop - position))
        start = ahead.find(MAGIC)
        if start < 0:
            return
        header, payload = image.row(CONTAINER, position + start)
        entries = position + start + max(header, CONTAINER.size)
        position = entries + payload
        yield set(_entries(image, entries, min(position, section.stop)))


def _entries(image: Image, position: int, end: int) -> Iterator[tuple[int, int]]:
    while position + ENTRY.size <= end:
        kind, header, payload, number = image.row(ENTRY, position)
        if header < ENTRY.size:
            return
        if kind in KINDS:
            yield kind, number
        position += header + payload
