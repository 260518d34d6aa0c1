"""Reads the GPU architectures that a library supports from the headers in its .nv_fatbin section."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from provision.binaries.image import Image, open_image
from provision.core import Version
from provision.smoke.standalone.fatbin import CONTAINER, MAGIC, GpuObject, arch_names, entry_archs

# A few kernels carry an extra architecture, which does not make the library support it.
_MIN_SHARE = 0.05


@dataclass(frozen=True)
class GpuCode:
    # Like ["sm_80", "sm_86", "compute_86"]. Empty for a file with no kernels.
    archs: list[str]
    # The CUDA whose driver can compile its PTX, where the file says.
    ptx_cuda: Version | None


def read_gpu_code(path: str | os.PathLike[str]) -> GpuCode:
    """Raises OSError or InvalidElf."""
    with open_image(path) as image:
        containers = [found for found in _containers(image) if found]
    counts = Counter(entry for found in containers for entry in found)
    common = [entry for entry, count in counts.items() if count >= _MIN_SHARE * len(containers)]
    major, minor = max((entry.version for entry in common), default=(0, 0))
    # PTX 7.0 came with CUDA 11.0, and the numbers go in step, except that PTX 8.5 served 12.5 and 12.6.
    minor += (major, minor) > (8, 5) and major == 8
    return GpuCode(arch_names(common), Version.parse(f"{major + 4}.{minor}") if major else None)


def supported_archs(path: str | os.PathLike[str]) -> list[str]:
    return read_gpu_code(path).archs


def _containers(image: Image) -> Iterator[set[GpuObject]]:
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
