"""Keeps a set of wheels to one major CUDA version. NVIDIA's wheels for two write the same files."""

import re
from collections.abc import Collection

from provision.catalog import library_facts
from provision.core import Version


def cuda_limits(cuda: Version | None) -> list[str]:
    """For the packages whose own major version is CUDA's."""
    names = library_facts().numbered_like_cuda
    return [f"{name}>={cuda.major},<{cuda.major + 1}" for name in names] if cuda else []


def conda_cuda_limits(cuda: Version | None) -> list[str]:
    return [f"{name} {cuda.major}.*" for name in ("cuda-version", "cudatoolkit")] if cuda else []


def for_other_cuda(names: Collection[str], cuda: Version | None) -> set[str]:
    """A package that ships its parts for each CUDA side by side, under their own names, may keep them all."""
    facts = library_facts()
    majors = {name: facts.cuda_major(name) for name in names}
    own = {_stem(name) for name, major in majors.items() if cuda and major == cuda.major}
    return {
        name
        for name, major in majors.items()
        if cuda
        and major not in (None, cuda.major)
        and (facts.is_library_wheel(name) or _stem(name) not in own)
    }


def _stem(name: str) -> str:
    return re.sub(r"cu(da)?\d+x?", "", name)
