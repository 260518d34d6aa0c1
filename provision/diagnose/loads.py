"""What the loader does for each compiled module, when that module is the first to be imported."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

from provision.binaries.elf import Elf
from provision.binaries.loader import LoaderProcess, Missing, Opened
from provision.binaries.search import Loaded
from provision.catalog import library_facts, load_catalog
from provision.catalog.known_packages import known_packages
from provision.core.text import read_text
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
            new = process.open(path, partial(self.bundled, "torch"))
            opened = Opened(opened.added + new.added, opened.missing + new.missing, opened.unmet + new.unmet)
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
            libraries = sorted(torch.folder.glob("lib/*.so"))
            yield from (str(path) for path in libraries if TORCH_LIBRARY.fullmatch(path.name))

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
        for tied in load_catalog().tied.values():
            if module.name in tied.stray_libraries:
                module = replace(module, name=f"{tied.module}.{module.name}")
        extends_torch = any(map(TORCH_LIBRARY.fullmatch, elf.needed)) or self._calls_torch(module)
        if extends_torch or not tagged:
            entry = b"PyInit_" + os.fsencode(module.name.rpartition(".")[2])
            module = replace(module, importable=self._files.symbols(module.path).defines(entry))
        if not (extends_torch or module.importable):
            return None
        before = self.torch.process if extends_torch and self.torch else self._before(module.package)
        process = before.fork()
        opened = process.open(module.path, partial(self.bundled, module.package))
        return Load(module, process, opened, extends_torch)

    def _calls_torch(self, module: Module) -> bool:
        """Before torch 1.5 an extension did not have to name torch's libraries."""
        names = self._files.required(module.path) if self._torch and not module.is_standard else ()
        return any(name.startswith(b"_Z") and TORCH_SYMBOL.match(name) for name in names)

    def is_optional(self, load: Load) -> bool:
        """Whether this is a plugin that its package can work without."""
        module = load.module
        if tied := load_catalog().tied_by_module.get(module.package):
            return not re.fullmatch(tied.core_files, module.name.rpartition(".")[2])
        if module.package in _packages_with_variants():
            return True
        absent = (missing.name for missing in load.opened.missing if not missing.damaged)
        return load is not self.torch and any(not is_stack_library(name) for name in absent)

    @cached_property
    def needed(self) -> list[Load]:
        return [load for load in self.all if not self.is_optional(load)]

    @cached_property
    def missing(self) -> list[tuple[Load, Missing]]:
        """The libraries that the needed modules cannot load."""
        return [(load, missing) for load in self.needed for missing in load.opened.missing]

    @cached_property
    def extensions(self) -> dict[str, list[Load]]:
        """The needed modules that are compiled against torch, by package."""
        packages: dict[str, list[Load]] = {}
        for load in self.needed:
            if load.extends_torch:
                packages.setdefault(load.module.package, []).append(load)
        return packages


def is_stack_library(library: str) -> bool:
    """Whether it belongs to torch, the C++ runtime, CUDA or the driver. Those have their own checks."""
    known = library_facts()
    own = TORCH_LIBRARY.fullmatch(library) or library.startswith(("libstdc++.", "libgcc_s."))
    return bool(own or known.cuda_component(library) or known.is_driver_library(library))


def _without_replaced(loads: list[Load]) -> Iterable[Load]:
    """PyG's extensions come as _x_cpu and _x_cuda, and load the first only where the second is absent."""
    names = {load.module.name for load in loads}
    twins = ((load, re.sub(r"_cpu$", "_cuda", load.module.name)) for load in loads)
    return (load for load, twin in twins if twin == load.module.name or twin not in names)


@cache
def _packages_with_variants() -> set[str]:
    # torio is a part of torchaudio.
    return {"torio", *(row.module for row in known_packages().values() if row.has_variants)}
