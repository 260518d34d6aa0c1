"""Whether each framework can run on the target's GPUs and driver."""

from collections.abc import Iterator, Sequence

from provision.catalog import DEFAULT_FRAMEWORK, load_catalog
from provision.core import Finding, Remedy, Severity, Version, next_step
from provision.core.text import join_truncated, read_object
from provision.diagnose.checks.driver_library import compat_version
from provision.diagnose.subject import Subject
from provision.environment.installed_framework import InstalledFramework
from provision.environment.state import state_file
from provision.host.target import GpuModel
from provision.plan.compatibility import build_fit, driver_support
from provision.smoke.standalone.archs import DriverSupport, FitKind


def _another_stack(subject: Subject, framework: InstalledFramework) -> Remedy:
    gpus, driver = [str(gpu.capability) for gpu in subject.target.gpus], subject.target.driver
    feature = {f"with_{framework.name}": framework.name != DEFAULT_FRAMEWORK}
    step = next_step("plan", **feature, cuda="auto", gpu=gpus, driver=str(driver) if driver else False)
    return Remedy(
        "Install a build that fits. This names one; `create` with the same flags installs it:", step
    )


def _severity(subject: Subject, framework: InstalledFramework) -> Severity:
    """A second framework is often there only for its tools, such as TensorBoard."""
    return "error" if framework is subject.framework else "warning"


def check_cpu_build(subject: Subject) -> Iterator[Finding]:
    framework, gpus = subject.framework, join_truncated(map(str, subject.target.gpus))
    if framework and gpus and not framework.cuda and not framework.is_for_other_gpus:
        on_purpose = read_object(state_file(subject.prefix)).get("cuda") == "cpu"
        yield Finding(
            f"{framework.name}-cpu-build",
            "info" if on_purpose else "error",
            f"{framework.name} {framework.label} was built without CUDA, so it cannot use {gpus}.",
            (f"{framework.build_file} records no CUDA version.",),
            _another_stack(subject, framework),
        )


def check_driver(subject: Subject) -> Iterator[Finding]:
    for framework in subject.frameworks.values():
        if not framework.cuda or not (driver := subject.target.driver):
            continue
        catalog, newest = load_catalog(), max(driver, compat_version(subject) or driver)
        if driver_support(framework.cuda, newest, catalog) is DriverSupport.NONE:
            floor = catalog.cuda_release(framework.cuda).driver_floor
            summary = f"{framework} cannot run on driver {driver}."
            evidence = (f"CUDA {framework.cuda} needs driver {floor} or newer, which only root can install.",)
            remedy = _another_stack(subject, framework)
            yield Finding("driver-too-old", _severity(subject, framework), summary, evidence, remedy)


def check_kernels(subject: Subject) -> Iterator[Finding]:
    for framework in subject.frameworks.values():
        if not framework.cuda or not subject.target.gpus:
            continue
        remedy, severity = _another_stack(subject, framework), _severity(subject, framework)
        gpus = subject.target.gpus
        found = arch_finding(subject, str(framework), framework.cuda, framework.archs, remedy, severity, gpus)
        yield from filter(None, [found])


def arch_finding(
    subject: Subject,
    label: str,
    cuda: Version,
    archs: list[str],
    remedy: Remedy,
    severity: Severity,
    gpus: Sequence[GpuModel],
) -> Finding | None:
    catalog, driver = load_catalog(), subject.target.driver
    fits = [(gpu, build_fit(archs, cuda, gpu, driver, catalog).kind) for gpu in gpus]
    names = {kind: join_truncated(str(gpu) for gpu, fit in fits if fit is kind) for kind in FitKind}
    evidence = f"It has code for {' '.join(archs)}."
    if names[FitKind.NO_KERNELS]:
        summary = f"{label} has no code for {names[FitKind.NO_KERNELS]}."
        return Finding("gpu-arch-not-in-build", severity, summary, (evidence,), remedy)
    if names[FitKind.PTX_TOO_NEW]:
        summary = f"{label} has only PTX for {names[FitKind.PTX_TOO_NEW]}, too new for the driver."
        reason = f"PTX of CUDA {cuda} needs driver {catalog.cuda_release(cuda).driver}, not {driver}."
        return Finding("ptx-toolchain", severity, summary, (evidence, reason), remedy)
    summary = f"{label} runs on {names[FitKind.PTX]} from PTX, so its first use is slow."
    return Finding("gpu-runs-from-ptx", "info", summary, (evidence,), remedy) if names[FitKind.PTX] else None
