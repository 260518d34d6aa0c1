"""CUDA, cuDNN, NCCL and nvJitLink libraries that are shadowed, too old or missing."""

import os
from collections.abc import Iterable, Iterator

from provision.binaries.loader import Missing
from provision.binaries.search import SearchRule, preload_list
from provision.core.findings import Finding
from provision.core.remedies import Remedy
from provision.core.specs import pip_name
from provision.core.text import first_lines, join_truncated
from provision.diagnose.cuda_copies import Shadow, shadows, unanswered
from provision.diagnose.extension_builds import is_for_another_cuda
from provision.diagnose.knowledge import knowledge
from provision.diagnose.loads import Load
from provision.diagnose.subject import Subject
from provision.environment.packages import release


def check_versions(subject: Subject) -> Iterator[Finding]:
    shadowed, torch = shadows(subject), subject.loads.torch
    affected = {shadow.package for shadow in shadowed}
    loads = [load for load in subject.loads.needed if load is torch or load.module.package in affected]
    lacking = [(load, asker.path, name) for load in loads for asker, name in unanswered(subject, load)]
    evidence = first_lines((f"{path} needs {name}, and does not get it." for _, path, name in lacking), 2)
    if shadowed:
        yield _shadowed(subject, shadowed, evidence, lacking[0][0].module.import_name if lacking else "")
    elif lacking and subject.torch:
        specs = _stale_wheels(subject)
        yield Finding(
            "cuda-lib-shadowed",
            "error",
            f"A CUDA library is older than {subject.torch} needs.",
            evidence,
            subject.repair(f"Install what torch pins, {join_truncated(specs)}:")
            if specs
            else Remedy(
                "Install torch's dependencies again, and take other toolkits off LD_LIBRARY_PATH.",
                subject.pip("check"),
            ),
            {
                "modules": "torch",
                "symbol": lacking[0][2],
                **({"manager": "pip", "install": " ".join(specs)} if specs else {}),
            },
        )


def _shadowed(subject: Subject, found: list[Shadow], lacking: tuple[str, ...], failing: str) -> Finding:
    names = [shadow.winner.name for shadow in found]
    older_cudnn = any(_is_older_cudnn(subject, shadow) for shadow in found)
    forced = [shadow.winner for shadow in found if shadow.winner.rule is SearchRule.PRELOAD]
    facts = {"modules": failing or found[0].package}
    if packages := [shadow.package for shadow in found if shadow.winner.rule is not SearchRule.PRELOAD]:
        facts["preload_cuda"] = ",".join(dict.fromkeys(packages))
    if forced:
        entries = preload_list(subject.variables.values)
        dropped = (entry for entry in entries if subject.python[0].by_name.get(entry) in forced)
        facts |= {"drop_from": "LD_PRELOAD", "drop": ":".join(dropped)}
    return Finding(
        "cudnn-mismatch" if all(name.startswith("libcudnn") for name in names) else "cuda-lib-shadowed",
        "error" if lacking or older_cudnn else "warning",
        f"{join_truncated(names)} of {join_truncated(shadow.package for shadow in found)} "
        "would come from outside the environment, which has its own.",
        (
            *lacking,
            *first_lines((f"{shadow.winner.path} wins over {shadow.own}." for shadow in found), 3),
            *first_lines((f"The reason: {subject.why_it_wins(shadow.winner)}." for shadow in found), 2),
        ),
        subject.repair(
            "Unload that toolkit: wheels need none to run. Or have Python load the environment's first:"
        ),
        facts,
    )


def _is_older_cudnn(subject: Subject, shadow: Shadow) -> bool:
    """torch refuses a cuDNN of an older minor version than it was compiled with."""
    if not shadow.winner.name.startswith("libcudnn"):
        return False
    theirs = release(os.path.basename(subject.files.real(shadow.winner.path)).partition(".so.")[2])
    wheels = (
        one.version for name, one in subject.distributions.items() if name.startswith("nvidia-cudnn-cu")
    )
    ours = release(next(wheels, os.path.basename(subject.files.real(shadow.own)).partition(".so.")[2]))
    return bool(theirs and ours and len(theirs.parts) > 1 and theirs.series < ours.series)


def _pinned_wheels(subject: Subject) -> list[str]:
    """Newer releases pin NVIDIA's wheels through the extras of cuda-toolkit."""
    torch, toolkit = subject.distributions.get("torch"), subject.distributions.get("cuda-toolkit")
    specs = [*(torch.requirements if torch else ()), *(toolkit.extra_requirements if toolkit else ())]
    return list(dict.fromkeys(spec for spec in specs if spec.startswith("nvidia-")))


def _stale_wheels(subject: Subject) -> list[str]:
    pins = ((spec, subject.distributions.get(pip_name(spec))) for spec in _pinned_wheels(subject))
    return [spec for spec, installed in pins if installed and not installed.satisfies(spec)]


def check_missing(subject: Subject) -> Iterator[Finding]:
    known = knowledge()
    absent = [
        (load, missing)
        for load in subject.loads.needed
        for missing in load.opened.missing
        if known.cuda_component(missing.name)
        and not missing.damaged
        and not is_for_another_cuda(subject, load)
    ]
    fatal = [(load, missing) for load, missing in absent if subject.is_indispensable(load)]
    if fatal:
        yield _missing(subject, fatal)
    elif absent:
        yield Finding(
            "cuda-lib-missing",
            "info",
            f"Optional parts of {join_truncated(load.module.package for load, _ in absent)} lack CUDA libraries.",
            _needs(absent),
            "Nothing, unless you use those parts.",
        )


def _needs(absent: Iterable[tuple[Load, Missing]]) -> tuple[str, ...]:
    return first_lines(f"{missing.asker.path} needs {missing.name}." for _, missing in absent)


def _missing(subject: Subject, absent: list[tuple[Load, Missing]]) -> Finding:
    names = list(dict.fromkeys(missing.name for _, missing in absent))
    words = {knowledge().cuda_component(name) for name in names}
    pins = _pinned_wheels(subject) if absent[0][0] is subject.loads.torch else []
    specs = [spec for spec in pins if pip_name(spec).removeprefix("nvidia-").partition("-cu1")[0] in words]
    facts = {"modules": absent[0][0].module.import_name, "library": names[0]}
    stems = tuple(f"{name.partition('.so')[0]}.so." for name in names)
    others = [
        name
        for name in (*subject.compiled.libraries, *subject.files.listing(f"{subject.prefix}/lib"))
        if name.startswith(stems)
    ]
    return Finding(
        "cuda-lib-missing",
        "error",
        f"{join_truncated(load.module.package for load, _ in absent)} cannot find {join_truncated(names)}.",
        (
            *_needs(absent),
            *(
                [
                    f"The environment has {join_truncated(sorted(others))}; a link to another version fails later."
                ]
                if others
                else []
            ),
        ),
        subject.repair(f"Install {join_truncated(specs)}:")
        if specs
        else Remedy(
            "Install the build of that package for the CUDA that you have, or load the toolkit that it "
            "was built with. To see the toolkits here:",
            "provision probe",
        ),
        facts | ({"manager": "pip", "install": " ".join(specs)} if specs else {}),
    )
