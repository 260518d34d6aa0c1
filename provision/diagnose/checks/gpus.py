"""Whether torch and its extensions can run on the target's GPUs and driver."""

from collections.abc import Iterator
from contextlib import suppress

from provision.binaries.gpu_code import supported_archs
from provision.binaries.image import Malformed
from provision.catalog import load_catalog
from provision.core.findings import Finding, Severity
from provision.core.quoting import shell_command
from provision.core.remedies import Remedy
from provision.core.text import join_truncated, read_object
from provision.diagnose.checks.driver_library import compat_version
from provision.diagnose.checks.extensions import by_package
from provision.diagnose.subject import Subject
from provision.environment.state import state_file
from provision.host.target import GpuModel
from provision.plan.compatibility import at_least
from provision.smoke.standalone.archs import cubin_for, ptx_for


def _another_stack(subject: Subject) -> str:
    target = subject.target
    flags = [word for gpu in target.gpus for word in ("--gpu", str(gpu.capability))]
    flags += ["--driver", str(target.driver)] if target.driver else []
    advice = "Install a build that fits. This names one, and `provision create` with the same flags makes it:"
    return Remedy(advice, shell_command("provision", "plan", "--cuda", "auto", *flags))


def check_cpu_build(subject: Subject) -> Iterator[Finding]:
    torch, gpus = subject.torch, subject.target.gpus
    if torch and gpus and not torch.cuda and not torch.is_for_other_gpus:
        on_purpose = read_object(state_file(subject.prefix)).get("cuda") == "cpu"
        yield Finding(
            "torch-cpu-build",
            "info" if on_purpose else "error",
            f"torch {torch.label} was built without CUDA, so it cannot use {join_truncated(map(str, gpus))}.",
            (f"{torch.folder / 'version.py'} says: cuda = None",),
            _another_stack(subject),
        )


def check_driver(subject: Subject) -> Iterator[Finding]:
    torch, driver = subject.torch, subject.target.driver
    if not torch or not torch.cuda or not driver:
        return
    floor = load_catalog().cuda_release(torch.cuda).driver_floor
    if not at_least(max(driver, compat_version(subject) or driver), floor):
        yield Finding(
            "driver-too-old",
            "error",
            f"{torch} cannot run on driver {driver}.",
            (f"CUDA {torch.cuda} needs driver {floor} or newer, which only root can install.",),
            _another_stack(subject),
        )


def check_kernels(subject: Subject) -> Iterator[Finding]:
    torch, gpus = subject.torch, list(subject.target.gpus)
    if not torch or not torch.cuda or not gpus:
        return
    found = list(_judge(subject, str(torch), torch.archs, gpus, _another_stack(subject)))
    yield from found
    # Another torch means other extensions too.
    for package, loads in by_package(subject).items() if not found else ():
        archs: list[str] = []
        for load in loads:
            with suppress(OSError, Malformed):
                archs += supported_archs(load.module.path)
        installed = subject.distribution_of(loads[0].module)
        name = installed.name if installed else package
        build = subject.compile_command(name)
        wanted = shell_command(";".join(str(gpu.capability) for gpu in gpus))
        advice = Remedy(
            "Install a build for this GPU, or compile one:", f"TORCH_CUDA_ARCH_LIST={wanted} {build}"
        )
        yield from _judge(subject, package, list(dict.fromkeys(archs)), gpus, advice)


def _judge(
    subject: Subject, label: str, archs: list[str], gpus: list[GpuModel], advice: str
) -> Iterator[Finding]:
    unserved = [gpu for gpu in gpus if archs and not cubin_for(archs, gpu.numbers)]
    if not unserved or not subject.torch or not subject.torch.cuda:
        return
    evidence = [f"It has code for {' '.join(archs)}."]
    hopeless = [gpu for gpu in unserved if not ptx_for(archs, gpu.numbers)]
    driver, needed = subject.target.driver, load_catalog().cuda_release(subject.torch.cuda).driver
    severity: Severity = "error"
    if hopeless:
        code, summary = (
            "gpu-arch-not-in-build",
            f"{label} has no code for {join_truncated(map(str, hopeless))}.",
        )
    elif driver and not at_least(driver, needed):
        code, summary = (
            "ptx-toolchain",
            f"{label} has only PTX for {join_truncated(map(str, unserved))}, too new for the driver.",
        )
        evidence.append(f"PTX of CUDA {subject.torch.cuda} needs driver {needed}; the target has {driver}.")
    else:
        code, severity = "gpu-runs-from-ptx", "info"
        summary = f"{label} runs on {join_truncated(map(str, unserved))} from PTX, so its first use is slow."
    yield Finding(code, severity, summary, tuple(evidence), advice)
