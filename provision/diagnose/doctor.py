"""Runs every check on an environment."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from provision.core import BadInput, pip_name
from provision.core.findings import SEVERITIES, Finding
from provision.diagnose.checks import (
    activation_scripts,
    compilers,
    copies,
    cuda_libraries,
    cxx_versions,
    driver_library,
    extensions,
    glibc,
    gpu_packages,
    gpus,
    jax_plugins,
    numpy_abi,
    other_libraries,
    same_files,
    unfinished,
    versions,
)
from provision.diagnose.subject import Subject
from provision.environment.installation import Installation
from provision.environment.made_for import target_of
from provision.host.machine import probe
from provision.host.target import Target

# A cause comes before the problems that it can lead to.
CHECKS: tuple[Callable[[Subject], Iterable[Finding]], ...] = (
    unfinished.check,
    other_libraries.check_python,
    copies.check_shadowing,
    glibc.check_version,
    cxx_versions.check,
    other_libraries.check_damaged,
    glibc.check_stack,
    copies.check_wheel_families,
    cuda_libraries.check_missing,
    cuda_libraries.check_versions,
    other_libraries.check_missing,
    other_libraries.check_mkl,
    gpus.check_cpu_build,
    driver_library.check_copy,
    driver_library.check_driver_here,
    gpus.check_driver,
    gpus.check_kernels,
    gpu_packages.check,
    jax_plugins.check,
    extensions.check,
    numpy_abi.check,
    same_files.check,
    versions.check_pairs,
    versions.check_requirements,
    activation_scripts.check_whole_lib,
    activation_scripts.check_scripts,
    compilers.check,
    copies.check_conda_and_pip,
    copies.check_conda_files,
    copies.check_edits,
    other_libraries.check_unreadable,
)
_BINARY_CHECKS = (glibc.check_version, cuda_libraries.check_missing, gpu_packages.check, extensions.check)
# Turns this machine's target into the one to check against.
TargetFor = Callable[[Target], Target]


def subject_here(prefix: Path, target_for: TargetFor | None = None) -> Subject:
    """With this machine and this process's variables."""
    host = probe(outside=prefix)
    target = target_of(prefix, host.target)
    return Subject(Installation.at(prefix), host, target_for(target) if target_for else target, os.environ)


def binary_findings(prefix: Path) -> list[Finding]:
    """What the compiled files alone show against the environment's target."""
    subject = subject_here(prefix)
    return [finding for check in _BINARY_CHECKS for finding in check(subject) if finding.severity != "info"]


def errors_in(prefix: Path) -> list[Finding]:
    """For commands that have already seen a failure. Empty if the folder is not an environment."""
    try:
        return [finding for finding in examine(subject_here(prefix)) if finding.severity == "error"]
    except BadInput:
        return []


def examine(subject: Subject) -> list[Finding]:
    """Root cause first."""
    findings = [finding for check in CHECKS for finding in check(subject)]
    kept = [finding for finding in findings if not any(_explains(other, finding) for other in findings)]
    return sorted(kept, key=lambda finding: SEVERITIES.index(finding.severity))


def _explains(cause: Finding, other: Finding) -> bool:
    """Whether `other` reports the same problem again, less precisely."""
    if cause.code == other.code == "gpu-arch-not-in-build":
        # Another build of the framework means other builds of the packages too.
        return "package" in other.facts and "package" not in cause.facts and cause.severity == "error"
    if other.code == "unmet-requirement":
        return cause.code != other.code and _is_about_the_same(cause, other)
    if "overwritten" in cause.facts and other.code == "cuda-lib-shadowed":
        return "symbol" in other.facts
    if cause.code != "libstdcxx-replaced" or other.code not in ("library-modified", "library-damaged"):
        return False
    return all("/libstdc++." in line or "/libgcc_s." in line for line in other.evidence)


def _is_about_the_same(cause: Finding, unmet: Finding) -> bool:
    name, requirers = unmet.facts["package"], set(unmet.facts["required_by"].split())
    if cause.code == "bad-pair":
        return {name, *requirers} == set(cause.actions.search)
    is_replaced = name in map(pip_name, cause.actions.install)
    is_for_another_torch = name == "torch" and requirers == {pip_name(cause.facts.get("package", ""))}
    return cause.severity == "error" and (is_replaced or is_for_another_torch)
