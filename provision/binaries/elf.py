"""Reads what the loader uses from a library: dependencies, search paths, symbol versions and flags."""

import os
import struct
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from provision.binaries.image import PT_GNU_STACK, Image, InvalidElf, open_image
from provision.core import Version

_NEEDED, _SONAME, _RPATH, _RUNPATH = 1, 14, 15, 29
_FLAGS_1, _VERDEF, _VERNEED = 0x6FFFFFFB, 0x6FFFFFFC, 0x6FFFFFFE
_NO_DEFAULT_FOLDERS, _WEAK, _EXECUTABLE, _X86_64 = 0x800, 2, 1, 62
# Each record ends with the offset to the next record in its list.
_DEFINITION = struct.Struct("<12xII")  # its name's entry
_NEEDED_FILE = struct.Struct("<4xIII")  # name, first version
_NEEDED_VERSION = struct.Struct("<4xH2xII")  # flags, name
_WORD = struct.Struct("<I")
_MAX_LIST_LENGTH = 1000


@dataclass(frozen=True, eq=False)
class Elf:
    machine: int
    soname: str
    needed: tuple[str, ...]
    # None where the file has no such entry. A DT_RUNPATH, even an empty one, turns DT_RPATH off.
    rpath: str | None
    runpath: str | None
    uses_default_folders: bool
    defines: frozenset[str]
    # The symbol versions that it requires, by library.
    needs: Mapping[str, tuple[str, ...]]
    executable_stack: bool


def read_elf(path: str | os.PathLike[str]) -> Elf:
    """Raises OSError or InvalidElf."""
    with open_image(path) as image:
        texts = {tag: image.text(image.tags[tag]) for tag in (_SONAME, _RPATH, _RUNPATH) if tag in image.tags}
        stacks = [segment.flags for segment in image.segments if segment.kind == PT_GNU_STACK]
        return Elf(
            machine=image.machine,
            soname=texts.get(_SONAME, ""),
            needed=tuple(image.text(value) for tag, value in image.dynamic if tag == _NEEDED),
            rpath=None if _RUNPATH in texts else texts.get(_RPATH),
            runpath=texts.get(_RUNPATH),
            uses_default_folders=not image.tags.get(_FLAGS_1, 0) & _NO_DEFAULT_FOLDERS,
            defines=frozenset(_definitions(image)),
            needs=dict(_needs(image)),
            # On x86 a file without PT_GNU_STACK gets an executable stack.
            executable_stack=bool(stacks[0] & _EXECUTABLE) if stacks else image.machine == _X86_64,
        )


def _linked_list(image: Image, layout: struct.Struct, offset: int) -> Iterator[tuple[Any, ...]]:
    for _ in range(_MAX_LIST_LENGTH):
        *fields, step = image.row(layout, offset)
        yield offset, *fields
        if not step:
            return
        offset += step
    raise InvalidElf("its symbol versions are damaged")


def _definitions(image: Image) -> Iterator[str]:
    if _VERDEF in image.tags:
        for offset, entry in _linked_list(image, _DEFINITION, image.table(_VERDEF)):
            yield image.text(*image.row(_WORD, offset + entry))


def _needs(image: Image) -> Iterator[tuple[str, tuple[str, ...]]]:
    if _VERNEED in image.tags:
        for offset, library, first in _linked_list(image, _NEEDED_FILE, image.table(_VERNEED)):
            versions = _linked_list(image, _NEEDED_VERSION, offset + first)
            yield (
                image.text(library),
                tuple(image.text(name) for _, flags, name in versions if not flags & _WEAK),
            )


def newest(names: Iterable[str], family: str) -> Version | None:
    """The highest X.Y among names of the form `family`_X.Y."""
    found = []
    for name in names:
        if name.startswith(f"{family}_"):
            with suppress(ValueError):
                found.append(Version.parse(name[len(family) + 1 :]))
    return max(found, default=None)


def newest_defined(library: Path, family: str) -> Version | None:
    """The newest `family`_X.Y (GLIBCXX, CXXABI) that a library provides. Its file name may be wrong."""
    try:
        return newest(read_elf(library).defines, family)
    except (OSError, InvalidElf):
        return None
