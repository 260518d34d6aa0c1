"""Any other library that an import needs and will not get, and files that cannot be read."""

import os
from collections.abc import Iterator

from provision.binaries.image import InvalidElf, WrongArchitecture
from provision.catalog import load_catalog
from provision.catalog.known_packages import known_packages
from provision.core import Finding, Remedy, RepairActions, first_lines, join_truncated
from provision.diagnose.loads import TORCH_LIBRARY, Load, is_stack_library
from provision.diagnose.requirements import family_of
from provision.diagnose.subject import Subject


def check_python(subject: Subject) -> Iterator[Finding]:
    python = subject.installation.python
    if os.path.exists(python):
        evidence = [
            f"It needs {missing.name}, which is not found." for missing in subject.python_startup.missing
        ]
        evidence += [
            f"{unmet.asker.path} needs {unmet.versions[0]}, which {unmet.provider.path} does not have: "
            f"{subject.why_it_wins(unmet.provider)}."
            for unmet in subject.python_startup.unmet
        ]
    elif os.path.lexists(python) or subject.installation.site.exists():
        evidence = [f"It leads to {os.path.realpath(python)}, which does not exist."]
    else:
        summary = "The environment has no Python."
        remedy = Remedy("If it should have one:", subject.conda_install("python"))
        yield Finding("python-missing", "info", summary, (f"There is no {python}.",), remedy)
        return
    if evidence:
        remedy = Remedy("Load the module of the Python that made this venv, or make the venv again.")
        if subject.installation.is_conda:
            remedy = Remedy("Install Python again.", subject.conda_reinstall("python"))
        yield Finding("python-broken", "error", f"{python} cannot start.", first_lines(evidence), remedy)


def check_missing(subject: Subject) -> Iterator[Finding]:
    torch = subject.loads.torch
    absent = [
        (load, missing)
        for load in subject.loads.all
        for missing in load.opened.missing
        if not missing.damaged
        and (not is_stack_library(missing.name) or (load is torch and TORCH_LIBRARY.fullmatch(missing.name)))
        # The standard library's tkinter and the like are optional.
        and not load.module.is_standard
        and not load.extends_torch
        and subject.is_required(load)
    ]
    if absent:
        remedy, actions = _without_a_display(subject, absent[0][0], absent[0][1].name) or (
            Remedy("Install that package again, or the conda package or the module that has the library."),
            RepairActions(),
        )
        yield Finding(
            "library-missing",
            # Another package may load it in a way that its files do not show.
            "error" if absent[0][0] is torch else "warning",
            f"{join_truncated(load.module.package for load, _ in absent)} cannot find "
            f"{join_truncated(missing.name for _, missing in absent)}.",
            first_lines(f"{missing.asker.path} needs {missing.name}." for _, missing in absent),
            remedy,
            imports=(absent[0][0].module.import_name,),
            actions=actions,
        )


def _without_a_display(subject: Subject, load: Load, library: str) -> tuple[Remedy, RepairActions] | None:
    """OpenCV's usual wheel needs a desktop's libraries. Its headless twin has all but the windows."""
    installed = subject.distribution_of(load.module)
    if not installed or (twin := f"{installed.name}-headless") not in known_packages():
        return None
    # With two of them installed, the finding about their files has the cure.
    if sum(family_of(name) == family_of(twin) for name in subject.distributions) > 1:
        return None
    advice = f"Use {twin}, which does not need {library}"
    if installed.name in subject.locked_wheels or subject.is_from_conda(installed.name):
        return Remedy(f"{advice}, in place of {installed.name}:", subject.pip_install(twin)), RepairActions()
    actions = RepairActions("pip", (f"{twin}=={installed.version}",), remove=(installed.name,))
    return subject.repair_hint(f"{advice}:"), actions


def check_damaged(subject: Subject) -> Iterator[Finding]:
    hits = [(load, m.damaged) for load, m in subject.loads.missing if m.damaged]
    if hits:
        yield Finding(
            "library-damaged",
            "error",
            f"{join_truncated(load.module.package for load, _ in hits)} cannot load a damaged library.",
            first_lines(f"{damaged.path}: {damaged.reason}." for _, damaged in hits),
            Remedy("A full disk or quota can cause this. Reinstall its package, or delete a stray file."),
            imports=(hits[0][0].module.import_name,),
        )


def check_unreadable(subject: Subject) -> Iterator[Finding]:
    problems = dict(subject.compiled.unreadable)
    for module in (*subject.compiled.tagged, *subject.compiled.untagged):
        error = subject.files.elf(module.path)
        # A lib*.so may be a linker script, or a link for the compiler to follow.
        is_library = os.path.basename(module.path).startswith("lib") and module not in subject.compiled.tagged
        if (
            isinstance(error, OSError | InvalidElf)
            and not isinstance(error, WrongArchitecture)
            and not is_library
        ):
            problems[module.path] = getattr(error, "strerror", None) or str(error)
    if problems:
        summary = "Some files could not be read, and were skipped."
        evidence = first_lines((f"{path}: {reason}." for path, reason in problems.items()), 10)
        remedy = Remedy("Check their permissions, or install their packages again.")
        yield Finding("unreadable-file", "warning", summary, evidence, remedy)


def check_mkl(subject: Subject) -> Iterator[Finding]:
    torch, symbol = subject.loads.torch, b"iJIT_NotifyEvent"
    askers = [one for one in torch.opened.added if one.name == "libtorch_cpu.so"] if torch else []
    if not torch or not askers or symbol not in subject.files.required(askers[0].path):
        return
    if torch.opened.missing or not torch.process.undefined([symbol]):
        return
    mkl = subject.installation.conda.get("mkl")
    spec = next(pin.name + pin.spec for pin in load_catalog().pins if pin.name == "mkl")
    yield Finding(
        "mkl-ijit",
        "error",
        f"{subject.torch} needs a symbol that MKL dropped in 2024.1.",
        (
            f"{askers[0].path} needs iJIT_NotifyEvent.",
            f"No library defines it; mkl is {mkl.version if mkl else 'not from conda'}.",
        ),
        subject.repair_hint(f"Install {spec}:"),
        imports=("torch",),
        actions=RepairActions("conda" if mkl else "pip", (spec,)),
    )
