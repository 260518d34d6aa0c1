"""Reads the GPU architectures that a library supports from the headers in its .nv_fatbin section."""

import os
from collections import Counter
from collections.abc import Iterator

from provision.binaries.image import Image, open_image
from provision.smoke.standalone.fatbin import CONTAINER, MAGIC, arch_names, entry_archs

# A few kernels carry an extra architecture, which does not make the library support it.
_MIN_SHARE = 0.05


def supported_archs(path: str | os.PathLike[str]) -> list[str]:
    """Like ["sm_80", "sm_86", "compute_86"]. Raises OSError or InvalidElf."""
    with open_image(path) as image:
        containers = [found for found in _containers(image) if found]
    counts = Counter(arch for found in containers for arch in found)
    return arch_names(arch for arch, count in counts.items() if count >= _MIN_SHARE * len(containers))


def _containers(image: Image) -> Iterator[set[tuple[str, int]]]:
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
        yield entry_archs(image.row, entries, min(position, section.stop))
