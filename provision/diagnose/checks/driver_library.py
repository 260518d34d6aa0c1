"""The libcuda that a program would get: the driver's, a stub, a compatibility copy, or none."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from provision.binaries.image import InvalidElf, open_image
from provision.binaries.search import Loaded, SearchRule
from provision.catalog import library_facts
from provision.core import Remedy, Version, join_truncated, next_step, shell_command
from provision.core.findings import Finding, RepairActions, Severity
from provision.diagnose.subject import Subject
from provision.environment.packages import release

_CONSUMER_CARD = re.compile(r"GeForce|GTX|Titan|^RTX [2-5]0[5-9]0", re.IGNORECASE)


def _libcuda(subject: Subject, name: str = "libcuda.so.1") -> Loaded | None:
    """CUDA's runtime opens it by name."""
    process = subject.loads.torch.process if subject.loads.torch else subject.python
    runtimes = (one for key, one in process.by_name.items() if key.startswith("libcudart."))
    found = process.by_name.get(name) or process.search.find(name, next(runtimes, process.search.program))
    return found if isinstance(found, Loaded) else None


def _version(subject: Subject, copy: Loaded) -> Version | None:
    version = release(os.path.basename(subject.files.real(copy.path)).partition(".so.")[2])
    return version if version and version.major >= 100 else None


def _in_folder(subject: Subject, copy: Loaded, word: str) -> bool:
    paths = (copy.path, subject.files.real(copy.path))
    # Container images have compat/lib.real, and conda has cuda-compat.
    return any(folder.removeprefix("cuda-") == word for path in paths for folder in path.split("/")[-3:-1])


def _is_stub(subject: Subject, copy: Loaded) -> bool:
    with suppress(OSError, InvalidElf), open_image(copy.path) as image:
        if not _version(subject, copy) and b"stub version of" in image.constants(2**16):
            return True
    return _in_folder(subject, copy, "stubs")


def compat_version(subject: Subject) -> Version | None:
    """cuda-compat lets a data-centre GPU run a newer CUDA than its kernel module would."""
    copy = _libcuda(subject)
    return _version(subject, copy) if copy and _in_folder(subject, copy, "compat") else None


def _wrong_copy(subject: Subject, copy: Loaded, code: str, severity: Severity, summary: str) -> Finding:
    evidence = (f"Programs get {copy.path}: {subject.why_it_wins(copy)}.",)
    actions = RepairActions()
    if copy.rule in (SearchRule.PRELOAD, SearchRule.LIBRARY_PATH):
        is_forced = copy.rule is SearchRule.PRELOAD
        entries = subject.preload_entries([copy]) if is_forced else (subject.library_path_entry(copy.path),)
        remedy = Remedy(f"Take {join_truncated(entries)} out of {copy.rule.value} where it is set.")
        if subject.installation.is_conda:
            remedy = subject.repair_hint(f"{remedy.advice} Or have activation drop it:")
            actions = RepairActions(drop_from=copy.rule.value, drop=entries)
    elif subject.owns(copy.path):
        remedy = Remedy("Move it out of the way:", shell_command("mv", copy.path, f"{copy.path}.unused"))
    else:
        advice = "Ask the administrator to take its folder out of /etc/ld.so.conf.d, then to run:"
        remedy = Remedy(advice, "sudo ldconfig")
    return Finding(code, severity, summary, evidence, remedy, actions=actions)


def check_copy(subject: Subject) -> Iterator[Finding]:
    copy, target = _libcuda(subject), subject.target
    for_linking = _libcuda(subject, "libcuda.so")
    if copy and _is_stub(subject, copy):
        summary = "libcuda.so.1 is the toolkit's stub, so no program will see a GPU."
        severity: Severity = "error" if target.gpus or target.driver else "warning"
        yield _wrong_copy(subject, copy, "libcuda-stub", severity, summary)
    elif for_linking and for_linking.rule is SearchRule.LIBRARY_PATH and _is_stub(subject, for_linking):
        summary = "libcuda.so is the toolkit's stub, so a program that opens it by that name will see no GPU."
        yield _wrong_copy(subject, for_linking, "libcuda-stub", "warning", summary)
    elif copy and target.driver:
        yield from _other_version(subject, copy, target.driver)


def _other_version(subject: Subject, copy: Loaded, driver: Version) -> Iterator[Finding]:
    version = _version(subject, copy)
    if not version or version.startswith(driver):
        return
    is_compat = _in_folder(subject, copy, "compat")
    # Another machine has its own system folders.
    if copy.rule is SearchRule.SYSTEM and (not is_compat or driver != subject.host.driver.version):
        return
    cards = join_truncated(str(gpu) for gpu in subject.target.gpus if _CONSUMER_CARD.search(gpu.name))
    if not is_compat or version < driver:
        summary = f"libcuda {version} comes before the driver's own, {driver}: CUDA fails with error 803."
        yield _wrong_copy(subject, copy, "driver-library-mismatch", "error", summary)
    elif cards:
        summary = f"cuda-compat's libcuda {version} does not work on {cards}: CUDA fails with error 804."
        yield _wrong_copy(subject, copy, "forward-compat-unsupported", "error", summary)


def check_driver_here(subject: Subject) -> Iterator[Finding]:
    driver = subject.host.driver
    waiting = [m.asker.path for _, m in subject.loads.missing if library_facts().is_driver_library(m.name)]
    uses_gpu = waiting or any(framework.cuda for framework in subject.frameworks.values())
    is_for_here = (subject.target.gpus, subject.target.driver) == (subject.host.target.gpus, driver.version)
    if not uses_gpu or not is_for_here:
        return
    if driver.failure and not driver.failure.driver_absent:
        mismatch = driver.failure.version_mismatch
        yield Finding(
            "driver-library-mismatch" if mismatch else "no-driver",
            # A login node often has the GPU nodes' libraries and no GPU.
            "error" if mismatch else "warning" if driver.gpus else "info",
            "The NVIDIA driver on this machine has a problem.",
            (f"NVML says that {driver.problem}.",),
            Remedy("Only root can fix that, usually by a restart. Show them the output of:", "nvidia-smi"),
        )
    elif not driver.version:
        example = next_step("doctor", prefix=subject.prefix, gpu="A100", driver="535")
        needing = (f"{path} loads only with a driver." for path in waiting[:2])
        summary = "This machine has no NVIDIA driver, so nothing was compared with a GPU."
        evidence = ("NVML is not installed, as is usual on a login node.", *needing)
        remedy = Remedy("To compare with the GPU nodes, name their GPU and driver:", example)
        yield Finding("no-driver", "info", summary, evidence, remedy)
