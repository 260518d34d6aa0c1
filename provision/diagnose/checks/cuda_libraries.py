"""CUDA, cuDNN, NCCL and nvJitLink libraries that are shadowed, too old or missing."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

from provision.binaries.loader import Missing
from provision.binaries.search import SearchRule
from provision.catalog import library_facts
from provision.core import Finding, Remedy, RepairActions, first_lines, join_truncated, next_step, pip_name
from provision.diagnose.cuda_copies import Shadow, shadows, unresolved_symbols
from provision.diagnose.extension_builds import is_for_another_cuda
from provision.diagnose.loads import Load
from provision.diagnose.subject import Subject
from provision.environment.packages import release


def check_versions(subject: Subject) -> Iterator[Finding]:
    shadowed, torch = shadows(subject), subject.loads.torch
    affected = {shadow.package for shadow in shadowed}
    loads = [load for load in subject.loads.needed if load is torch or load.module.package in affected]
    unmet = [(load, asker.path, name) for load in loads for asker, name in unresolved_symbols(subject, load)]
    evidence = first_lines((f"{path} needs {name}, and does not get it." for _, path, name in unmet), 2)
    if shadowed:
        yield _shadowed(subject, shadowed, evidence, unmet[0][0].module.import_name if unmet else "")
    elif unmet and subject.torch:
        specs = _stale_wheels(subject)
        advice = "Install torch's dependencies again, and take other toolkits off LD_LIBRARY_PATH."
        remedy = Remedy(advice, subject.pip_install(f"torch=={subject.torch.version}"))
        yield Finding(
            "cuda-lib-shadowed",
            "error",
            f"A CUDA library is older than {subject.torch} needs.",
            evidence,
            subject.repair_hint(f"Install what torch pins, {join_truncated(specs)}:") if specs else remedy,
            {"symbol": unmet[0][2]},
            imports=("torch",),
            actions=RepairActions("pip", specs),
        )


def _shadowed(subject: Subject, found: list[Shadow], unmet: tuple[str, ...], failing: str) -> Finding:
    names = [shadow.winner.name for shadow in found]
    older_cudnn = any(_is_older_cudnn(subject, shadow) for shadow in found)
    forced = [shadow.winner for shadow in found if shadow.winner.rule is SearchRule.PRELOAD]
    packages = dict.fromkeys(shadow.package for shadow in found if shadow.winner not in forced)
    actions = RepairActions(preload_cuda=tuple(packages))
    if forced:
        actions = replace(actions, drop_from="LD_PRELOAD", drop=subject.preload_entries(forced))
    return Finding(
        "cudnn-mismatch" if all(name.startswith("libcudnn") for name in names) else "cuda-lib-shadowed",
        "error" if unmet or older_cudnn else "warning",
        f"{join_truncated(names)} of {join_truncated(shadow.package for shadow in found)} "
        "would come from outside the environment, which has its own.",
        (
            *unmet,
            *first_lines((f"{shadow.winner.path} wins over {shadow.own}." for shadow in found), 3),
            *first_lines((f"The reason: {subject.why_it_wins(shadow.winner)}." for shadow in found), 2),
        ),
        subject.repair_hint("Unload that toolkit: wheels do not need it. Or preload the environment's copy:"),
        imports=(failing or found[0].package,),
        actions=actions,
    )


def _is_older_cudnn(subject: Subject, shadow: Shadow) -> bool:
    """torch refuses a cuDNN of an older minor version than it was compiled with."""
    if not shadow.winner.name.startswith("libcudnn"):
        return False
    outside = release(os.path.basename(subject.files.real(shadow.winner.path)).partition(".so.")[2])
    wheels = (one.version for one in subject.distributions.values() if one.name.startswith("nvidia-cudnn-cu"))
    own = release(next(wheels, os.path.basename(subject.files.real(shadow.own)).partition(".so.")[2]))
    return bool(outside and own and len(outside.parts) > 1 and outside.series < own.series)


def _pinned_wheels(subject: Subject) -> list[str]:
    """Newer releases pin NVIDIA's wheels through the extras of cuda-toolkit."""
    torch, toolkit = subject.distributions.get("torch"), subject.distributions.get("cuda-toolkit")
    specs = [*(torch.requirements if torch else ()), *(toolkit.extra_requirements if toolkit else ())]
    return list(dict.fromkeys(spec for spec in specs if spec.startswith("nvidia-")))


def _stale_wheels(subject: Subject) -> tuple[str, ...]:
    pins = ((spec, subject.distributions.get(pip_name(spec))) for spec in _pinned_wheels(subject))
    return tuple(spec for spec, installed in pins if installed and not installed.satisfies(spec))


def check_missing(subject: Subject) -> Iterator[Finding]:
    absent = [
        (load, missing)
        for load, missing in subject.loads.missing
        if library_facts().cuda_component(missing.name)
        and not (missing.damaged or is_for_another_cuda(subject, load))
    ]
    fatal = [(load, missing) for load, missing in absent if subject.is_required(load)]
    if fatal:
        yield _missing(subject, fatal)
    elif absent:
        packages = join_truncated(load.module.package for load, _ in absent)
        summary = f"Optional parts of {packages} cannot find their CUDA libraries."
        remedy = Remedy("Nothing, unless you use those parts.")
        yield Finding("cuda-lib-missing", "info", summary, _needs(absent), remedy)


def _needs(absent: Iterable[tuple[Load, Missing]]) -> tuple[str, ...]:
    return first_lines(f"{missing.asker.path} needs {missing.name}." for _, missing in absent)


def _missing(subject: Subject, absent: list[tuple[Load, Missing]]) -> Finding:
    names = list(dict.fromkeys(missing.name for _, missing in absent))
    words = {library_facts().cuda_component(name) for name in names}
    pins = _pinned_wheels(subject) if absent[0][0] is subject.loads.torch else []
    specs = tuple(pin for pin in pins if pip_name(pin).removeprefix("nvidia-").partition("-cu1")[0] in words)
    stems = tuple(f"{name.partition('.so')[0]}.so." for name in names)
    present = (*subject.compiled.libraries, *subject.files.listing(f"{subject.prefix}/lib"))
    evidence = _needs(absent)
    if others := join_truncated(sorted(name for name in present if name.startswith(stems))):
        evidence += (f"The environment has {others}; a link to another version fails later.",)
    remedy = Remedy(
        "Install the build of that package for the CUDA that you have, or load the toolkit that it "
        "was built with. To see the toolkits here:",
        next_step("probe"),
    )
    return Finding(
        "cuda-lib-missing",
        "error",
        f"{join_truncated(load.module.package for load, _ in absent)} cannot find {join_truncated(names)}.",
        evidence,
        subject.repair_hint(f"Install {join_truncated(specs)}:") if specs else remedy,
        {"library": names[0]},
        imports=(absent[0][0].module.import_name,),
        actions=RepairActions("pip", specs),
    )
