"""An nvcc, a CUDA_HOME or a g++ that does not match torch. Running needs none of them; compiling does."""

import os
from collections.abc import Iterator

from provision.catalog import load_catalog
from provision.catalog.known_packages import known_package
from provision.core import NextStep, Remedy, Version, join_truncated, next_step, shell_command
from provision.core.findings import Finding, RepairActions, Severity
from provision.diagnose.subject import Subject
from provision.diagnose.toolchain import Nvcc, find_nvcc, fitting_toolkit, host_compiler
from provision.host.toolkits import HOME_VARIABLES


def check(subject: Subject) -> Iterator[Finding]:
    if not subject.torch or not (cuda := subject.torch.cuda):
        return
    nvcc = find_nvcc(subject)
    compiling = [name for name in subject.distributions if known_package(name).compiles_at_run_time]
    is_own = _is_the_environments_choice(subject, nvcc)
    is_named = nvcc.variable in HOME_VARIABLES
    severity: Severity = "error" if compiling or is_own else "warning" if is_named else "info"
    evidence: tuple[str, ...] = (_how_chosen(subject, nvcc),)
    if compiling:
        evidence += (f"{join_truncated(compiling)} compiles with it at run time.",)
    if nvcc.version is None:
        if problem := _unusable(nvcc, is_needed=bool(compiling)):
            yield _with_toolkit(subject, cuda, *problem, evidence)
    elif nvcc.version.major != cuda.major:
        summary = f"nvcc is CUDA {nvcc.version}, so it cannot compile extensions for {subject.torch}."
        yield _with_toolkit(subject, cuda, "nvcc-torch-mismatch", severity, summary, evidence)
    else:
        if nvcc.version != cuda:
            summary = f"nvcc is CUDA {nvcc.version}, and this is {subject.torch}."
            advice = "Nothing: within one major version, current releases of torch only warn."
            yield Finding("nvcc-torch-mismatch", "info", summary, evidence, Remedy(advice))
        severity = "error" if compiling else "warning" if is_own else "info"
        yield from _check_host_compiler(subject, nvcc.version, severity)


def _is_the_environments_choice(subject: Subject, nvcc: Nvcc) -> bool:
    entry = str(nvcc.home / "bin") if nvcc.variable == "PATH" else ""
    return subject.installation.holds(f"{nvcc.home}/") or bool(subject.variables.setter(nvcc.variable, entry))


def _how_chosen(subject: Subject, nvcc: Nvcc) -> str:
    if nvcc.variable in HOME_VARIABLES:
        value = subject.variables.values[nvcc.variable]
        return f"{nvcc.variable} is {value}, {subject.variables.origin(nvcc.variable)}."
    if nvcc.variable:
        return f"The first nvcc on PATH is {nvcc.home}/bin/nvcc."
    return f"torch falls back on {nvcc.home}."


def _unusable(nvcc: Nvcc, *, is_needed: bool) -> tuple[str, Severity, str] | None:
    """The code, severity and summary for an nvcc that is not there."""
    if os.path.exists(nvcc.home / "bin" / "nvcc"):
        return None
    if ":" in str(nvcc.home):
        return "cuda-home-malformed", "warning", f"{nvcc.variable} must be one folder, not a list like PATH."
    if not nvcc.variable and not is_needed:
        return None
    # Pointing CUDA_HOME at conda's cudatoolkit, which has no compiler, is common and harmless.
    severity: Severity = "info" if os.path.isdir(nvcc.home) and not is_needed else "warning"
    return "nvcc-missing", severity, f"There is no {nvcc.home}/bin/nvcc, so CUDA code cannot be compiled."


def _with_toolkit(
    subject: Subject, cuda: Version, code: str, severity: Severity, summary: str, evidence: tuple[str, ...]
) -> Finding:
    toolkit, is_conda = fitting_toolkit(subject, cuda), subject.installation.is_conda
    actions = RepairActions()
    if toolkit and is_conda:
        remedy = subject.repair_hint(f"Have activation point at CUDA {toolkit.version} in {toolkit.home}:")
        actions = RepairActions(toolkit=toolkit.home)
    elif toolkit:
        remedy = Remedy(f"Use CUDA {toolkit.version}:", shell_command("export", f"CUDA_HOME={toolkit.home}"))
    elif is_conda and cuda >= load_catalog().compiler.conda_forge:
        install = subject.conda_install(f"cuda-nvcc={cuda}", f"cuda-libraries-dev={cuda}")
        remedy = subject.repair_hint("Running needs no nvcc. To compile, install one and use it:", install)
    else:
        remedy = Remedy(
            f"Running needs no nvcc. To compile, load a CUDA {cuda} module, or run NVIDIA's runfile with "
            "`--silent --toolkit --toolkitpath=DIR` (no root); then:",
            next_step("repair", prefix=subject.prefix, cuda_home="DIR")
            if is_conda
            else "export CUDA_HOME=DIR",
        )
    return Finding(code, severity, summary, evidence, remedy, actions=actions)


def _check_host_compiler(subject: Subject, cuda: Version, severity: Severity) -> Iterator[Finding]:
    compiler, catalog = host_compiler(subject), load_catalog()
    newest = catalog.cuda_release(cuda).gcc
    # For a CUDA newer than the catalog, the limit is unknown.
    if compiler and compiler[1].major > newest and cuda <= max(catalog.cuda):
        older: NextStep | str = f"export CC=gcc-{newest} CXX=g++-{newest}"
        if subject.installation.is_conda:
            older = subject.conda_install(f"gxx={newest}")
        summary = f"nvcc {cuda} refuses GCC {compiler[1]}; it supports up to GCC {newest}."
        evidence = (f"The host compiler is {compiler[0]}.",)
        remedy = Remedy("To compile extensions, use an older one:", older)
        yield Finding("host-gcc-too-new", severity, summary, evidence, remedy)
