"""An nvcc, a CUDA_HOME or a g++ that does not match torch. Running needs none of them; compiling does."""

import os
from collections.abc import Iterator

from provision.catalog import load_catalog
from provision.core.findings import Finding, Severity
from provision.core.quoting import shell_command
from provision.core.remedies import Remedy
from provision.core.text import join_truncated
from provision.core.versions import Version
from provision.diagnose.knowledge import knowledge
from provision.diagnose.subject import Subject
from provision.diagnose.toolchain import HOME_VARIABLES, Nvcc, find_nvcc, fitting_toolkit, host_compiler


def check(subject: Subject) -> Iterator[Finding]:
    if not subject.torch or not (cuda := subject.torch.cuda):
        return
    nvcc = find_nvcc(subject)
    compiling = [name for name in knowledge().compile_at_run_time if name in subject.distributions]
    is_own = _is_the_environments_choice(subject, nvcc)
    is_named = nvcc.variable in HOME_VARIABLES
    severity: Severity = "error" if compiling or is_own else "warning" if is_named else "info"
    evidence = [
        _choice(subject, nvcc),
        *([f"{join_truncated(compiling)} compiles with it at run time."] if compiling else []),
    ]
    if nvcc.version is None:
        yield from _unusable(subject, cuda, nvcc, evidence, bool(compiling))
    elif nvcc.version.major != cuda.major:
        summary = f"nvcc is CUDA {nvcc.version}, so it cannot compile extensions for {subject.torch}."
        yield _with_toolkit(
            subject, cuda, Finding("nvcc-torch-mismatch", severity, summary, tuple(evidence), "")
        )
    else:
        if nvcc.version != cuda:
            summary = f"nvcc is CUDA {nvcc.version}, and this is {subject.torch}."
            advice = (
                "Nothing: within one major version, current releases of torch only warn when they compile."
            )
            yield Finding("nvcc-torch-mismatch", "info", summary, tuple(evidence), advice)
        yield from _check_host_compiler(
            subject, nvcc.version, "error" if compiling else "warning" if is_own else "info"
        )


def _is_the_environments_choice(subject: Subject, nvcc: Nvcc) -> bool:
    entry = str(nvcc.home / "bin") if nvcc.variable == "PATH" else ""
    return subject.installation.holds(f"{nvcc.home}/") or bool(subject.variables.setter(nvcc.variable, entry))


def _choice(subject: Subject, nvcc: Nvcc) -> str:
    if nvcc.variable in HOME_VARIABLES:
        value = subject.variables.values[nvcc.variable]
        return f"{nvcc.variable} is {value}, {subject.variables.origin(nvcc.variable)}."
    return (
        f"The first nvcc on PATH is {nvcc.home}/bin/nvcc."
        if nvcc.variable
        else f"torch falls back on {nvcc.home}."
    )


def _unusable(
    subject: Subject, cuda: Version, nvcc: Nvcc, evidence: list[str], needed: bool
) -> Iterator[Finding]:
    if os.path.exists(nvcc.home / "bin" / "nvcc"):
        return
    if ":" in str(nvcc.home):
        code, summary = "cuda-home-malformed", f"{nvcc.variable} is a list like PATH, and must be one folder."
    elif nvcc.variable or needed:
        code, summary = (
            "nvcc-missing",
            f"There is no {nvcc.home}/bin/nvcc, so no CUDA extension can be compiled.",
        )
    else:
        return
    # Pointing CUDA_HOME at conda's cudatoolkit, which has no compiler, is common and harmless.
    harmless = code == "nvcc-missing" and os.path.isdir(nvcc.home) and not needed
    yield _with_toolkit(
        subject, cuda, Finding(code, "info" if harmless else "warning", summary, tuple(evidence), "")
    )


def _with_toolkit(subject: Subject, cuda: Version, finding: Finding) -> Finding:
    toolkit, facts = fitting_toolkit(subject, cuda), {}
    if toolkit and subject.installation.is_conda:
        advice = subject.repair(f"Have activation point at CUDA {toolkit.version} in {toolkit.home}:")
        facts = {"toolkit": str(toolkit.home)}
    elif toolkit:
        advice = Remedy(f"Use CUDA {toolkit.version}:", shell_command("export", f"CUDA_HOME={toolkit.home}"))
    elif subject.installation.is_conda and cuda >= load_catalog().compiler.conda_forge:
        install = subject.conda_install(f"cuda-nvcc={cuda}", f"cuda-libraries-dev={cuda}")
        advice = Remedy(
            "Running needs no nvcc. To compile, install one, and have activation use it:",
            install,
            *subject.repair("").steps,
        )
    else:
        advice = Remedy(
            f"Running needs no nvcc. To compile, load a CUDA {cuda} module, or run NVIDIA's runfile with "
            "`--silent --toolkit --toolkitpath=DIR` (no root); then:",
            shell_command("provision", "repair", "-p", subject.prefix, "--cuda-home", "DIR")
            if subject.installation.is_conda
            else "export CUDA_HOME=DIR",
        )
    return Finding(finding.code, finding.severity, finding.summary, finding.evidence, advice, facts)


def _check_host_compiler(subject: Subject, cuda: Version, severity: Severity) -> Iterator[Finding]:
    compiler, catalog = host_compiler(subject), load_catalog()
    newest = catalog.cuda_release(cuda).gcc
    # Of a CUDA newer than the catalog, the bound is unknown.
    if compiler and compiler[1].major > newest and cuda <= max(catalog.cuda):
        yield Finding(
            "host-gcc-too-new",
            severity,
            f"nvcc {cuda} refuses GCC {compiler[1]}; it takes up to GCC {newest}.",
            (f"The host compiler is {compiler[0]}.",),
            Remedy("To compile extensions, install an older one:", subject.conda_install(f"gxx={newest}"))
            if subject.installation.is_conda
            else Remedy(
                "To compile extensions, name an older one:", f"export CC=gcc-{newest} CXX=g++-{newest}"
            ),
        )
