"""Makes Python load the right libraries first. That changes no variable, so it needs no activation."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace

from provision.binaries.elf import Elf
from provision.binaries.search import Files
from provision.catalog import library_facts
from provision.core import Progress, join_truncated
from provision.diagnose.cuda_copies import own_library, shadows
from provision.diagnose.cxx_runtime import RUNTIME, best_copy
from provision.diagnose.preloads import AT_START, MODULE, PTH_FILE, own_runtime_size, read_preloads
from provision.diagnose.subject import Subject
from provision.environment.journal import Journal
from provision.render.templates import Templates


@dataclass(frozen=True)
class Preload:
    subject: Subject
    runtime: bool
    # CUDA libraries, by the package that needs them.
    cuda: dict[str, list[str]]

    @property
    def description(self) -> list[str]:
        what = ["the newer of the environment's and the system's libstdc++ at start"] if self.runtime else []
        for package, paths in self.cuda.items():
            what.append(f"{package}'s own {join_truncated(map(os.path.basename, paths))}")
        site = self.subject.installation.site
        return [f"Add {PTH_FILE} and {MODULE}.py to {site}, so that Python loads {' and '.join(what)}."]

    def apply(self, journal: Journal, progress: Progress) -> None:
        # An earlier step may have installed a newer copy.
        subject = replace(self.subject, files=Files())
        prefix, site = subject.prefix, subject.installation.site

        def stored(paths: list[str]) -> list[str]:
            is_inside = subject.installation.holds
            return [os.path.relpath(path, prefix) if is_inside(path) else path for path in paths]

        runtime = stored([copy.path for name in RUNTIME if (copy := best_copy(subject, name))])
        before = read_preloads(subject.installation)
        if self.runtime:
            before[AT_START] = runtime
        for package, paths in self.cuda.items():
            # Loaded by path, a CUDA library would otherwise bring in the system's libstdc++.
            before[package] = list(dict.fromkeys([*runtime, *before.get(package, ()), *stored(paths)]))
        code = Templates().render(
            "repair/preload.py",
            before=ascii(before),
            up=ascii(os.path.relpath(prefix, site)),
            outdone=own_runtime_size(subject.installation),
        )
        journal.write({site / f"{MODULE}.py": code, site / PTH_FILE: f"import {MODULE}\n"})


def unshadowed(subject: Subject, package: str) -> list[str]:
    """The package's own copies of its shadowed libraries, each after those that it needs."""
    seen: set[str] = set()

    def with_needs(path: str) -> Iterator[str]:
        elf = subject.files.elf(path)
        if path not in seen and isinstance(elf, Elf):
            seen.add(path)
            for name in filter(library_facts().cuda_component, elf.needed):
                if own := own_library(subject, package, name):
                    yield from with_needs(own)
            yield path

    return [path for one in shadows(subject) if one.package == package for path in with_needs(one.own)]
