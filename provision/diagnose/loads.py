"""What the loader does for each compiled module, when that module is the first to be imported."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

from provision.binaries.elf import Elf
from provision.binaries.loader import LoaderProcess, Opened
from provision.binaries.search import Loaded
from provision.core.text import read_text
from provision.diagnose.knowledge import knowledge
from provision.diagnose.modules import Compiled, Module
from provision.diagnose.preloads import AT_START, Preloads
from provision.environment.installed_framework import InstalledFramework

TORCH_LIBRARY = re.compile(r"lib(torch(_cpu|_cuda\w*|_python|_hip)?|c10(_cuda|_hip)?)\.so")
TORCH_SYMBOL = re.compile(rb"_Z[A-Z]*(3c10|2at|5torch|6caffe2)|aoti_torch_|torch_|THP")


@dataclass(frozen=True)
class Load:
    module: Module
    process: LoaderProcess
    # For an extension of torch, only what it adds to torch.
    opened: Opened
    extends_torch: bool = False

    @property
    def itself(self) -> Loaded | None:
        return self.opened.added[0] if self.opened.added else None


class Loads:
    def __init__(
        self, python: LoaderProcess, compiled: Compiled, torch: InstalledFramework | None, preloads: Preloads
    ) -> None:
        self._compiled, self._torch, self._preloads = compiled, torch, preloads
        self._files = python.search.files
        self.python = self._with_preloads(python, AT_START)
        self._before = cache(partial(self._with_preloads, self.python))

    def _with_preloads(self, process: LoaderProcess, package: str) -> LoaderProcess:
        process = process.fork()
        for path in self._preloads.get(package, ()):
            process.open(path)
        return process

    def bundled(self, package: str, name: str) -> str | None:
        """A library that a package can load by its path, from its own folder or from NVIDIA's wheels."""
        copies = self._compiled.libraries.get(name, ())
        homes = (package, "nvidia", "cusparselt")
        return next((c.path for c in copies if c.package in homes or c.package.startswith("lib")), None)

    @cached_property
    def torch(self) -> Load | None:
        """`import torch`: its global dependencies, NVIDIA's wheels, then torch._C."""
        bindings = (m for m in (*self._compiled.tagged, *self._compiled.untagged) if m.name == "torch._C")
        main = next(bindings, None)
        if self._torch is None:
            return None
        process, opened = self._before("torch").fork(), Opened()
        for path in self._torch_files(self._torch, main, process):
            more = process.open(path, partial(self.bundled, "torch"))
            opened = Opened(
                opened.added + more.added, opened.missing + more.missing, opened.unmet + more.unmet
            )
        return Load(Module("torch", main.path if main else str(self._torch.folder)), process, opened)

    def _torch_files(
        self, torch: InstalledFramework, main: Module | None, process: LoaderProcess
    ) -> Iterator[str]:
        if os.path.lexists(first := torch.folder / "lib/libtorch_global_deps.so"):
            yield str(first)
        if any(name.startswith("libcudart.") for name in process.by_name):
            # Newer releases load NVIDIA's wheels by path, in this order, before the loader can search.
            source = read_text(torch.folder / "__init__.py")
            preloads = re.search(r"^ +_preload_cuda_deps\(\)", source, re.MULTILINE)
            starts = re.findall(r"\"(lib[\w-]+\.so\.)\*", source) if preloads else []
            names = (n for start in starts for n in self._compiled.libraries if n.startswith(start))
            yield from filter(None, (self.bundled("torch", name) for name in names))
        if main:
            yield main.path
        else:
            yield from (
                str(p) for p in sorted(torch.folder.glob("lib/*.so")) if TORCH_LIBRARY.fullmatch(p.name)
            )

    @cached_property
    def all(self) -> list[Load]:
        candidates = [(module, True) for module in self._compiled.tagged]
        candidates += [(module, False) for module in self._compiled.untagged]
        found = (self._load(module, tagged) for module, tagged in candidates if not self._is_torch(module))
        return [*filter(None, [self.torch]), *_without_replaced(list(filter(None, found)))]

    def _is_torch(self, module: Module) -> bool:
        return module.package in ("torch", "functorch") and self._torch is not None

    def _load(self, module: Module, tagged: bool) -> Load | None:
        elf = self._files.elf(module.path)
        if not isinstance(elf, Elf) or elf.machine != self.python.search.program.elf.machine:
            return None
        if owner := knowledge().stray_libraries.get(module.name):
            module = replace(module, name=f"{owner}.{module.name}")
        extends_torch = any(map(TORCH_LIBRARY.fullmatch, elf.needed)) or self._calls_torch(module)
        if extends_torch or not tagged:
            entry = b"PyInit_" + os.fsencode(module.name.rpartition(".")[2])
            module = replace(module, importable=self._files.symbols(module.path).defines(entry))
        if not (extends_torch or module.importable):
            return None
        process = (
            self.torch.process if extends_torch and self.torch else self._before(module.package)
        ).fork()
        return Load(
            module, process, process.open(module.path, partial(self.bundled, module.package)), extends_torch
        )

    def _calls_torch(self, module: Module) -> bool:
        """Before torch 1.5 an extension did not have to name torch's libraries."""
        names = self._files.required(module.path) if self._torch and not module.is_standard else ()
        return any(name.startswith(b"_Z") and TORCH_SYMBOL.match(name) for name in names)

    def is_optional(self, load: Load) -> bool:
        """A plugin that its package does without."""
        module, known = load.module, knowledge()
        if companion := known.companions.get(module.package):
            return not re.fullmatch(companion.core, module.name.rpartition(".")[2])
        if module.package in known.packages_with_variants:
            return True
        lacking = (missing.name for missing in load.opened.missing if not missing.damaged)
        return load is not self.torch and any(not is_of_the_stack(name) for name in lacking)

    @cached_property
    def needed(self) -> list[Load]:
        return [load for load in self.all if not self.is_optional(load)]


def is_of_the_stack(library: str) -> bool:
    known = knowledge()
    own = TORCH_LIBRARY.fullmatch(library) or library.startswith(("libstdc++.", "libgcc_s."))
    return bool(own or known.cuda_component(library) or known.is_driver_library(library))


def _without_replaced(loads: list[Load]) -> Iterable[Load]:
    """PyG's extensions come as _x_cpu and _x_cuda, and load the first only where the second is absent."""
    names = {load.module.name for load in loads}
    twins = ((load, re.sub(r"_cpu$", "_cuda", load.module.name)) for load in loads)
    return (load for load, twin in twins if twin == load.module.name or twin not in names)
