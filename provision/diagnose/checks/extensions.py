"""Packages compiled against another torch, CUDA or C++ ABI than the installed one, or for the CPU only."""

import re
from collections.abc import Iterator
from functools import cached_property

from provision.catalog import load_catalog
from provision.catalog.bad_pairs import exercise_of
from provision.catalog.known_packages import known_package
from provision.core import Remedy, cuda_tag, first_lines, join_truncated, pip_name
from provision.core.findings import Finding, RepairActions, Severity
from provision.diagnose import extension_builds as built
from provision.diagnose.loads import Load
from provision.diagnose.subject import Subject
from provision.environment.installed_framework import InstalledFramework
from provision.environment.packages import Distribution, release


def check(subject: Subject) -> Iterator[Finding]:
    torch, torch_load = subject.torch, subject.loads.torch
    # Against a torch whose own files are gone, every extension would look wrong.
    if not torch or not torch_load or built.missing_torch_libraries(torch_load):
        return
    if any(missing.damaged for missing in torch_load.opened.missing):
        return
    for package, loads in subject.loads.extensions.items():
        extension = _Extension(subject, torch, package, loads)
        yield from filter(None, [extension.mismatch() or extension.cpu_only()])


class _Extension:
    def __init__(self, subject: Subject, torch: InstalledFramework, package: str, loads: list[Load]) -> None:
        self._subject, self._torch, self._package, self._loads = subject, torch, package, loads
        self._tied = load_catalog().tied_by_module.get(package)

    @cached_property
    def _installed(self) -> Distribution | None:
        return self._subject.distribution_of(self._loads[0].module)

    @property
    def _label(self) -> str:
        return str(self._installed or self._package)

    @property
    def _is_add_on(self) -> bool:
        """As in Open3D: its own compiled code needs no torch, and it opens these files only on request."""
        own = (one for one in self._subject.loads.all if one.module.package == self._package)
        importable = [one for one in own if one.module.importable]
        needs_torch = bool(self._installed and self._installed.requirement_on("torch"))
        return bool(importable) and not needs_torch and not any(one.extends_torch for one in importable)

    def mismatch(self) -> Finding | None:
        cuda, symbols = list(self._other_cuda()), list(self._missing_from_torch())
        evidence = [*self._other_release(), *first_lines(cuda, 2), *first_lines(symbols, 3)]
        if not evidence:
            return None
        if tied := self._tied:
            code = tied.other_cuda_code if cuda and tied.other_cuda_code else tied.mismatch_code
            severity: Severity = "error"
        else:
            # It may bring its own CUDA runtime, and a file that only its package opens may be optional.
            unloadable = [load for load in self._loads if load.opened.missing]
            fails = any(load.module.importable for load in unloadable) or (
                symbols and not unloadable and not self._is_add_on
            )
            code, severity = "extension-abi-mismatch", "error" if fails else "info"
        return self._finding(code, severity, f"{self._label} was not built for {self._torch}.", evidence)

    def _other_release(self) -> Iterator[str]:
        if not self._tied or not self._installed:
            return
        pinned = release((self._installed.requirement_on("torch") or "").partition("==")[2])
        if pinned and pinned.series != self._torch.version.series:
            yield f"{self._label} requires torch {pinned}."

    def _other_cuda(self) -> Iterator[str]:
        for load in self._loads:
            if built.is_for_another_cuda(self._subject, load):
                yield f"{load.module.path} was built for CUDA {built.cuda_major(load) or 'GPUs'}."
        if self._tied and self._tied.compares_minor_cuda and self._installed:
            tag = re.search(r"\+(cu\d+)", self._installed.version)
            if tag and tag[1] != cuda_tag(self._torch.cuda):
                yield f"{self._label} refuses a torch for any other CUDA version."

    def _missing_from_torch(self) -> Iterator[str]:
        for load in self._loads:
            if libraries := built.missing_torch_libraries(load):
                yield f"{load.module.path} needs {join_truncated(libraries)}, which is not in this torch."
            elif symbols := built.missing_torch_symbols(self._subject, load):
                yield f"{load.module.path} needs {join_truncated(symbols, 1)}, which is not in this torch."
                yield from filter(None, [built.abi_difference(self._subject, load, symbols)])

    def cpu_only(self) -> Finding | None:
        if not self._tied or not self._torch.cuda or any(map(built.uses_cuda, self._loads)):
            return None
        code = self._tied.cpu_only_code
        severity: Severity = "info" if not code else "error" if self._subject.target.gpus else "warning"
        return self._finding(
            code or "extension-cpu-build",
            severity,
            f"{self._label} was built for the CPU only, so its own operators cannot take tensors on a GPU.",
            [f"{self._loads[0].module.path} uses no CUDA library, and this is {self._torch}."],
        )

    def _finding(self, code: str, severity: Severity, summary: str, evidence: list[str]) -> Finding:
        # Another release of a listed package may name its compiled files differently.
        is_listed = self._tied or (self._installed and known_package(self._installed.name).builds)
        importable = [load.module.name for load in self._loads if load.module.importable and not is_listed]
        imports, facts = ("torch", [*importable, self._package][0]), {"package": self._package}
        actions = self._replacement() if severity != "info" else RepairActions()
        if actions:
            remedy = self._subject.repair_hint(f"Install the {actions.install[0]} that matches this torch:")
        else:
            name = self._installed.name if self._installed else pip_name(self._package)
            advice = "Install its wheel for exactly this torch, CUDA and C++ ABI, or compile it here:"
            remedy = Remedy(advice, self._subject.compile_command(name))
        return Finding(code, severity, summary, tuple(evidence), remedy, facts, imports, actions)

    def _replacement(self) -> RepairActions:
        """It must come from the same source as torch: conda's builds and the wheels do not mix."""
        tied, torch = self._tied, self._torch
        if not tied and self._installed and known_package(self._installed.name).builds:
            is_conda = self._subject.is_from_conda(torch.name) and self._subject.is_from_conda(
                self._installed.name
            )
            return RepairActions(
                "conda" if is_conda else "pip",
                (self._installed.name,),
                test=exercise_of(self._installed.name),
            )
        builds = (b for b in load_catalog().builds if (b.framework, b.version) == (torch.name, torch.version))
        version = next(filter(None, map(tied.version_for, builds)), None) if tied else None
        if not tied or not (version or tied.maker_index):
            return RepairActions()
        if not self._subject.is_from_conda(torch.name):
            return RepairActions("pip", (f"{tied.name}=={version}" if version else tied.name,))
        number = release(version or "")
        device = "*" if not tied.conda_device else "*cu*" if torch.cuda else "*cpu*"
        spec = f"{tied.conda}={f'{number.series}.*' if number else '*'}={device}"
        return RepairActions("conda", (spec,) if tied.conda else ())
