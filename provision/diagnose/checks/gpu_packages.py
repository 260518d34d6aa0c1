"""Whether each package's GPU code suits the target: its CUDA libraries, the driver and the GPUs."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from provision.binaries.elf import newest
from provision.catalog import library_facts, load_catalog
from provision.core import Finding, Remedy, Severity, Version, first_lines, join_truncated, shell_command
from provision.diagnose.checks.driver_library import compat_version
from provision.diagnose.checks.gpus import arch_finding
from provision.diagnose.gpu_files import GpuFile, GpuPackage, gpu_packages
from provision.diagnose.subject import Subject
from provision.host.target import GpuModel
from provision.plan.compatibility import build_fit, driver_support
from provision.plan.package_refusal import for_cuda
from provision.smoke.standalone.archs import DriverSupport, FitKind

_UNFIT = (FitKind.NO_KERNELS, FitKind.PTX_TOO_NEW)


def check(subject: Subject) -> Iterator[Finding]:
    framework = subject.framework
    if framework and not framework.cuda and subject.torch is framework:
        # Nothing here is expected to use a GPU, and where one is, the framework is the finding.
        return
    for package in gpu_packages(subject):
        usable = [file for file in package.files if not package.missing_libraries(file)]
        finding = _libraries(package, usable) or _driver(package, usable) or _glibc(package, usable)
        if finding := finding or _kernels(package, usable):
            yield replace(finding, facts={**finding.facts, "package": package.name})


def _severity(package: GpuPackage, files: list[GpuFile]) -> Severity:
    return "error" if package.fails_without(files) else "warning"


def _other_build(package: GpuPackage, advice: str) -> Remedy:
    subject = package.subject
    cuda = subject.framework and subject.framework.cuda
    renamed = for_cuda(package.name, cuda.major) if cuda and library_facts().cuda_major(package.name) else ""
    instead = next((one.instead for one in package.row.builds if one.instead), renamed)
    if instead and instead != package.name:
        advice = f"Use {instead} in place of {package.name}."
    return Remedy(f"{advice} Change its line in provision.yml." if subject.is_ours else advice)


def _libraries(package: GpuPackage, usable: list[GpuFile]) -> Finding | None:
    """One file that finds its libraries is enough: a package may hold one for each CUDA."""
    subject, needing = package.subject, [file for file in package.files if file.cuda_libraries]
    if not needing or any(file in usable for file in needing):
        return None
    # Importing those fails, which other checks report.
    if any(map(package.is_imported, needing)):
        return None
    names = list(dict.fromkeys(name for file in needing for name in package.missing_libraries(file)))
    stems = tuple(f"{name.partition('.so')[0]}.so." for name in names)
    others = sorted(name for name in subject.compiled.libraries if name.startswith(stems))
    evidence = first_lines(
        f"{one.module.path} needs {join_truncated(package.missing_libraries(one))}." for one in needing
    )
    evidence += (f"The environment has {join_truncated(others)}.",) if others else ()
    # A module that is loaded only on the node may bring them.
    is_certain = others or (subject.target.gpus and (subject.is_ours or subject.host.target.gpus))
    is_needed = package.fails_without(needing, or_has_no_other=bool(others))
    return Finding(
        "cuda-lib-missing",
        "info" if not is_needed else "error" if is_certain else "warning",
        f"{'' if is_needed else 'An optional part of '}{package.label} cannot use the GPU: "
        f"it finds no {join_truncated(names)}.",
        evidence,
        _other_build(package, "Take a release of it for the environment's CUDA version."),
        {"library": names[0]},
    )


def _cuda_of(package: GpuPackage, files: list[GpuFile]) -> Version | None:
    """The oldest that it has a file for."""
    runtimes = (re.match(r"libcudart[\w-]*\.so\.(\d+)", name) for one in files for name in one.cuda_libraries)
    major = library_facts().cuda_major(package.name) or min(
        (int(one[1]) for one in runtimes if one), default=0
    )
    return Version.parse(f"{major}.0") if major else None


def _driver(package: GpuPackage, usable: list[GpuFile]) -> Finding | None:
    subject, catalog, cuda = package.subject, load_catalog(), _cuda_of(package, usable)
    if not cuda or not (driver := subject.target.driver):
        return None
    is_frameworks = any(one.cuda and one.cuda.major == cuda.major for one in subject.frameworks.values())
    support = driver_support(cuda, max(driver, compat_version(subject) or driver), catalog)
    if is_frameworks or support is not DriverSupport.NONE:
        return None
    floor = catalog.cuda_release(cuda).driver_floor
    return Finding(
        "driver-too-old",
        _severity(package, usable),
        f"{package.label} is built for CUDA {cuda.major}, which cannot run on driver {driver}.",
        (f"CUDA {cuda.major} needs driver {floor} or newer, which only root can install.",),
        _other_build(package, "Take a build of it for an older CUDA."),
    )


def _glibc(package: GpuPackage, usable: list[GpuFile]) -> Finding | None:
    """For the files that are opened by name. The others are checked with the imports that load them."""
    glibc = package.subject.target_glibc
    needs = {
        file.module.path: newest((one for versions in file.elf.needs.values() for one in versions), "GLIBC")
        for file in usable
    }
    if not needs or not all(needed and needed.series > glibc for needed in needs.values()):
        return None
    if any(map(package.is_imported, usable)):
        return None
    return Finding(
        "glibc-too-old",
        _severity(package, usable),
        f"The GPU code of {package.label} needs a newer glibc than the target's {glibc}.",
        first_lines(f"{path} needs GLIBC_{needed}." for path, needed in needs.items()),
        _other_build(package, "Take an older release of it, or conda-forge's build."),
    )


def _kernels(package: GpuPackage, usable: list[GpuFile]) -> Finding | None:
    subject, files = package.subject, [file for file in usable if file.code.archs]
    if not files:
        return None
    framework = subject.framework and subject.framework.cuda
    cuda = framework or _cuda_of(package, files) or Version.parse("11.0")

    def fit(file: GpuFile, gpu: GpuModel) -> FitKind:
        own = file.code.ptx_cuda or cuda
        return build_fit(file.code.archs, own, gpu, subject.target.driver, load_catalog()).kind

    def finding(label: str, unfit: list[GpuFile], gpus: list[GpuModel], severity: Severity) -> Finding | None:
        archs = list(dict.fromkeys(arch for file in unfit for arch in file.code.archs))
        ptx = max(file.code.ptx_cuda or cuda for file in unfit)
        return arch_finding(subject, label, ptx, archs, _for_these_gpus(package), severity, gpus)

    gpus = list(subject.target.gpus)
    if hopeless := [gpu for gpu in gpus if all(fit(file, gpu) in _UNFIT for file in files)]:
        is_needed = package.fails_without(files)
        label = package.label if is_needed else f"An optional part of {package.label}"
        return finding(label, files, hopeless, _severity(package, files))
    for gpu in gpus:
        # A part for later GPUs, or for one GPU only, is one of several that the package chooses between.
        if behind := [one for one in files if fit(one, gpu) in _UNFIT and _is_for_older_gpus(one, gpu)]:
            names = join_truncated(os.path.basename(file.module.path) for file in behind)
            is_needed = not package.row.builds and any(map(package.is_imported, behind))
            return finding(
                f"Part of {package.label} ({names})", behind, [gpu], "error" if is_needed else "warning"
            )
    return finding(package.label, files, gpus, "info") if package.fails_without(files) else None


def _is_for_older_gpus(file: GpuFile, gpu: GpuModel) -> bool:
    numbers = [int(arch.partition("_")[2]) for arch in file.code.archs if arch[-1].isdigit()]
    is_variant = re.search(r"sm_?\d\d", file.module.path.rpartition("site-packages")[2])
    return (
        bool(numbers) and not is_variant and min(numbers) <= 10 * gpu.capability.major + gpu.capability.minor
    )


def _for_these_gpus(package: GpuPackage) -> Remedy:
    subject = package.subject
    if (
        subject.is_ours
        or package.row.builds
        or not any(one.module.package in subject.loads.extensions for one in package.files)
    ):
        return _other_build(package, "Take a build of it for this GPU and driver.")
    wanted = shell_command(";".join(str(gpu.capability) for gpu in subject.target.gpus))
    build = subject.compile_command(package.name)
    return Remedy("Install a build for this GPU, or compile:", f"TORCH_CUDA_ARCH_LIST={wanted} {build}")
