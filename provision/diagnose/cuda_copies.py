"""The environment's own CUDA libraries, and the outside copies that would be loaded in their place."""

import filecmp
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from provision.binaries.search import Loaded, SearchRule
from provision.catalog import library_facts, load_catalog
from provision.diagnose.loads import Load
from provision.diagnose.subject import Subject

_CUDA_SYMBOL = re.compile(rb"_*(cu[a-zA-Z]|p?nccl|nv[a-zA-Z])")


@dataclass(frozen=True)
class Shadow:
    package: str
    winner: Loaded
    own: str


def own_library(subject: Subject, package: str, name: str) -> str | None:
    in_lib = str(subject.prefix / "lib" / name)
    return subject.loads.bundled(package, name) or (in_lib if os.path.isfile(in_lib) else None)


def cuda_libraries(subject: Subject, load: Load) -> Iterator[Loaded]:
    """The libraries that the import loads, then those that they or the package open by name later."""
    known, search = library_facts(), load.process.search
    loaded = [one for one in load.opened.added if known.cuda_component(one.name)]
    yield from loaded
    later = [
        (name, one) for one in loaded if one.name.startswith("libcudnn.") for name in _parts(subject, one)
    ]
    framework = load_catalog().frameworks.get(load.module.package)
    if framework and framework.finds_cuda_by_name and load.itself:
        later += [(name, load.itself) for name in subject.compiled.libraries if known.cuda_component(name)]
    found = (search.find(name, asker) for name, asker in later if name not in load.process.by_name)
    yield from (one for one in found if isinstance(one, Loaded))


def _parts(subject: Subject, cudnn: Loaded) -> list[str]:
    suffix = cudnn.name.removeprefix("libcudnn")
    names = subject.files.listing(os.path.dirname(cudnn.path))
    return sorted(name for name in names if name.startswith("libcudnn_") and name.endswith(suffix))


def shadows(subject: Subject) -> list[Shadow]:
    found: dict[tuple[str, str], Shadow] = {}
    for load in subject.loads.needed:
        package = load.module.package
        forced = [one for one in subject.python_startup.added if library_facts().cuda_component(one.name)]
        for winner in (*(forced if load is subject.loads.torch else ()), *cuda_libraries(subject, load)):
            is_outside = not subject.owns(subject.files.real(winner.path))
            if winner.rule in (SearchRule.LIBRARY_PATH, SearchRule.PRELOAD) and is_outside:
                own = own_library(subject, package, winner.name)
                if own and (package, winner.name) not in found and not _same_bytes(own, winner.path):
                    found[package, winner.name] = Shadow(package, winner, own)
    return list(found.values())


def _same_bytes(one: str, other: str) -> bool:
    try:
        return filecmp.cmp(one, other, shallow=False)
    except OSError:
        return False


def unresolved_symbols(subject: Subject, load: Load) -> Iterator[tuple[Loaded, str]]:
    """The CUDA symbols and versions that a file asks for, and that the libraries it gets do not have."""
    known = library_facts()
    for unmet in load.opened.unmet:
        if known.cuda_component(unmet.provider.name):
            yield unmet.asker, f"{unmet.provider.name} version {unmet.versions[0]}"
    if load.opened.missing:
        return
    for asker in load.opened.added:
        providers = [
            load.process.by_name[name].path for name in asker.elf.needed if known.cuda_component(name)
        ]
        names = list(filter(_CUDA_SYMBOL.match, subject.files.required(asker.path))) if providers else []
        yield from ((asker, os.fsdecode(name)) for name in load.process.undefined(names, providers)[:1])
