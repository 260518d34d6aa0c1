"""The compiled files with which packages use the GPU, whether they import them or open them by name."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

from provision.binaries.elf import Elf
from provision.binaries.gpu_code import GpuCode, read_gpu_code
from provision.binaries.image import InvalidElf
from provision.catalog import library_facts
from provision.catalog.known_packages import KnownPackage, known_package
from provision.core import pip_name
from provision.diagnose.loads import TORCH_LIBRARY
from provision.diagnose.modules import Module
from provision.diagnose.subject import Subject

# The frameworks have checks of their own. The others are CUDA itself, or compile for the GPU that they find.
_STACK = ("torch", "functorch", "tensorflow", "jaxlib", "nvidia", "cusparselt", "triton", "cuda")


@dataclass(frozen=True)
class GpuFile:
    module: Module
    elf: Elf
    code: GpuCode

    @property
    def cuda_libraries(self) -> list[str]:
        return [name for name in self.elf.needed if library_facts().cuda_component(name)]


@dataclass(frozen=True)
class GpuPackage:
    subject: Subject
    name: str
    label: str
    files: list[GpuFile]

    @property
    def row(self) -> KnownPackage:
        return known_package(self.name)

    def is_imported(self, file: GpuFile) -> bool:
        """Whether `import` of its package loads it."""
        loads = (one for one in self.subject.loads.needed if one.module.package in self._modules)
        real = self.subject.files.real
        return any(
            real(loaded.path) == real(file.module.path)
            for load in loads
            if load.extends_torch or self.subject.is_required(load)
            for loaded in load.opened.added
        )

    @cached_property
    def _modules(self) -> set[str]:
        installed = self.subject.distributions.get(self.name)
        tops = (path.partition("/")[0].partition(".")[0] for path in (installed.files if installed else ()))
        return {*tops, *(file.module.package for file in self.files)}

    def fails_without(self, files: list[GpuFile], *, or_has_no_other: bool = True) -> bool:
        """Whether the package is of no use on a GPU without these, or they are only an optional part."""
        if self.row.gpu_is_optional:
            return False
        is_for_gpus = self.row.builds or self.row.kernel or "gpu" in self.name
        if is_for_gpus or library_facts().cuda_major(self.name) or any(map(self.is_imported, files)):
            return True
        compiled = self.subject.compiled
        own = {one.path for one in (*compiled.tagged, *compiled.untagged) if one.package in self._modules}
        return or_has_no_other and own <= {one.module.path for one in files}

    def missing_libraries(self, file: GpuFile) -> list[str]:
        loads = self.subject.loads
        process = (loads.torch.process if loads.torch else loads.python).fork()
        opened = process.open(file.module.path, partial(loads.bundled, file.module.package))
        return [one.name for one in opened.missing if one.name in file.cuda_libraries]


def gpu_packages(subject: Subject) -> list[GpuPackage]:
    found: dict[str, GpuPackage] = {}
    for module in {os.path.realpath(one.path): one for one in _candidates(subject)}.values():
        elf = subject.files.elf(module.path)
        if not isinstance(elf, Elf):
            continue
        with suppress(OSError, InvalidElf):
            file = GpuFile(module, elf, read_gpu_code(module.path))
            if file.code.archs or file.cuda_libraries:
                installed = subject.distribution_of(module)
                name = installed.name if installed else pip_name(module.package)
                found.setdefault(name, GpuPackage(subject, name, str(installed or name), [])).files.append(
                    file
                )
    return list(found.values())


def _candidates(subject: Subject) -> Iterator[Module]:
    compiled, facts = subject.compiled, library_facts()
    libraries = (one for copies in compiled.libraries.values() for one in copies)
    # A conda package keeps its kernels in the environment's lib folder.
    from_conda = (
        Module(load.module.name, loaded.path, importable=False)
        for load in subject.loads.needed
        for loaded in load.opened.added
        if os.path.dirname(subject.files.real(loaded.path)) == f"{subject.prefix}/lib"
    )
    for module in (*libraries, *compiled.untagged, *compiled.tagged, *from_conda):
        file = os.path.basename(module.path)
        is_stack = module.package in _STACK or module.package.startswith("jax_")
        if not (is_stack or module.is_standard or facts.cuda_component(file) or TORCH_LIBRARY.match(file)):
            yield module
