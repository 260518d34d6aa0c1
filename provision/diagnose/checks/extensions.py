"""Packages compiled against another torch, CUDA or C++ ABI than the installed one, or for the CPU only."""

import re
from collections.abc import Iterator
from functools import cached_property

from provision.catalog import load_catalog
from provision.core.findings import Finding, Severity
from provision.core.remedies import Remedy
from provision.core.specs import pip_name
from provision.core.text import first_lines, join_truncated
from provision.core.versions import cuda_tag
from provision.diagnose import extension_builds as built
from provision.diagnose.knowledge import knowledge
from provision.diagnose.loads import Load
from provision.diagnose.subject import Subject
from provision.environment.installed_framework import InstalledFramework
from provision.environment.packages import Distribution, release


def by_package(subject: Subject) -> dict[str, list[Load]]:
    packages: dict[str, list[Load]] = {}
    for load in subject.loads.needed:
        if load.extends_torch:
            packages.setdefault(load.module.package, []).append(load)
    return packages


def check(subject: Subject) -> Iterator[Finding]:
    torch, torch_load = subject.torch, subject.loads.torch
    # Against a torch whose own files are gone, every extension would look wrong.
    if not torch or not torch_load or built.missing_torch_libraries(torch_load):
        return
    if any(missing.damaged for missing in torch_load.opened.missing):
        return
    for package, loads in by_package(subject).items():
        judged = _Extension(subject, torch, package, loads)
        yield from filter(None, [judged.mismatch() or judged.cpu_only()])


class _Extension:
    def __init__(self, subject: Subject, torch: InstalledFramework, package: str, loads: list[Load]) -> None:
        self._subject, self._torch, self._package, self._loads = subject, torch, package, loads
        self._known = knowledge().companions.get(package)

    @cached_property
    def _installed(self) -> Distribution | None:
        return self._subject.distribution_of(self._loads[0].module)

    @property
    def _label(self) -> str:
        return str(self._installed or self._package)

    def mismatch(self) -> Finding | None:
        cuda, symbols = list(self._other_cuda()), list(self._lacking())
        evidence = [*self._other_release(), *first_lines(cuda, 2), *first_lines(symbols, 3)]
        if not evidence:
            return None
        if known := self._known:
            code = known.other_cuda if cuda and known.other_cuda else known.mismatch
            severity: Severity = "error"
        else:
            # It loads with a CUDA runtime of its own; and what only its package opens may be optional.
            unloadable = [load for load in self._loads if load.opened.missing]
            fails = any(load.module.importable for load in unloadable) or (symbols and not unloadable)
            code, severity = "extension-abi-mismatch", "error" if fails else "info"
        return self._finding(code, severity, f"{self._label} was not built for {self._torch}.", evidence)

    def _other_release(self) -> Iterator[str]:
        if not self._known or not self._installed:
            return
        pinned = release((self._installed.requirement_on("torch") or "").partition("==")[2])
        if pinned and pinned.series != self._torch.version.series:
            yield f"{self._label} requires torch {pinned}."

    def _other_cuda(self) -> Iterator[str]:
        for load in self._loads:
            if built.is_for_another_cuda(self._subject, load):
                yield f"{load.module.path} was built for CUDA {built.cuda_major(load) or 'GPUs'}."
        if self._known and self._known.compares_minor_cuda and self._installed:
            tag = re.search(r"\+(cu\d+)", self._installed.version)
            if tag and tag[1] != cuda_tag(self._torch.cuda):
                yield f"{self._label} refuses a torch for any other CUDA version."

    def _lacking(self) -> Iterator[str]:
        for load in self._loads:
            if libraries := built.missing_torch_libraries(load):
                yield f"{load.module.path} needs {join_truncated(libraries)}, which this torch does not have."
            elif symbols := built.missing_torch_symbols(self._subject, load):
                yield f"{load.module.path} needs {join_truncated(symbols, 1)}, which this torch does not define."
                yield from filter(None, [built.abi_difference(self._subject, load, symbols)])

    def cpu_only(self) -> Finding | None:
        if not self._known or not self._torch.cuda or any(map(built.uses_cuda, self._loads)):
            return None
        severity: Severity = (
            "info" if not self._known.cpu_only else "error" if self._subject.target.gpus else "warning"
        )
        return self._finding(
            self._known.cpu_only or "extension-cpu-build",
            severity,
            f"{self._label} was built for the CPU only, so its own operators cannot take tensors on a GPU.",
            [f"{self._loads[0].module.path} uses no CUDA library, and this is {self._torch}."],
        )

    def _finding(self, code: str, severity: Severity, summary: str, evidence: list[str]) -> Finding:
        importable = [load.module.name for load in self._loads if load.module.importable and not self._known]
        facts = {"modules": f"torch,{[*importable, self._package][0]}", "package": self._package}
        remedy = self._remedy() if severity != "info" else {}
        name = self._installed.name if self._installed else pip_name(self._package)
        advice = (
            self._subject.repair(f"Install the {remedy['install']} that was built for this torch:")
            if remedy
            else Remedy(
                "Install its wheel for exactly this torch, CUDA and C++ ABI, or compile it here:",
                self._subject.compile_command(name),
            )
        )
        return Finding(code, severity, summary, tuple(evidence), advice, facts | remedy)

    def _remedy(self) -> dict[str, str]:
        """From where torch came: conda's builds and the wheels do not mix."""
        catalog, name, torch = load_catalog(), pip_name(self._package), self._torch
        pyg = catalog.pyg_extensions.get(name)
        rows = (
            build for build in catalog.builds if build.framework == "torch" and build.version == torch.version
        )
        version = next((build.companions[name] for build in rows if build.companions.get(name)), None)
        if not pyg and not version:
            return {}
        if not self._subject.is_from_conda("torch"):
            return {"manager": "pip", "install": f"{name}=={version}" if version else name}
        conda_name = pyg.conda if pyg else name
        series = release(version or "")
        device = "*" if name == "torchaudio" else "*cu*" if torch.cuda else "*cpu*"
        spec = f"{conda_name}={f'{series.series}.*' if series else '*'}={device}"
        return {"manager": "conda", "install": spec} if conda_name else {}
