"""Two packages in one place, two places for one package, and files that differ from what conda installed."""

import os
import re
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from provision.catalog import FRAMEWORKS
from provision.core import Finding, Remedy, RepairActions, Severity, first_lines, join_truncated, next_step
from provision.diagnose.subject import Subject
from provision.environment.installation import python_path
from provision.environment.integrity import altered_libraries, edits_of
from provision.environment.packages import CondaPackage, Distribution, distributions_in
from provision.environment.state import state_file

_WHEEL = re.compile(r"(nvidia-.+)-cu(1\d)")
# A second copy of these changes what every compiled package runs on.
_FOUNDATIONS = ("numpy", *FRAMEWORKS)


def _overwritten(wheel: Distribution, paths: set[str]) -> bool:
    sizes = ((wheel.folder.parent / path, wheel.files[path]) for path in paths)
    return any(
        size is not None and (not os.path.isfile(path) or path.stat().st_size != size) for path, size in sizes
    )


def check_wheel_families(subject: Subject) -> Iterator[Finding]:
    named = [(found, one) for one in subject.distributions.values() if (found := _WHEEL.fullmatch(one.name))]
    losers, evidence = [], []
    for (first, one), (second, other) in combinations(named, 2):
        if first[1] != second[1] or one.folder.parent != other.folder.parent:
            continue
        shared = {path for path in one.files.keys() & other.files.keys() if ".so" in path}
        for loser, winner in ((one, other), (other, one)):
            if _overwritten(loser, shared):
                losers.append((loser, winner))
                evidence.append(f"{winner} has overwritten {min(shared)} of {loser}.")
    if not losers:
        return
    framework = subject.framework
    cuda = framework.cuda if framework else None
    needed = [loser for loser, _ in losers if cuda and loser.name.endswith(f"-cu{cuda.major}")]
    summary = "NVIDIA's wheels for two CUDA versions write to the same files"
    if not framework or not needed:
        winners = (f"{winner.name}=={winner.version}" for _, winner in losers)
        remedy = Remedy(
            "If nothing needs the overwritten wheels, remove them, then restore the files that they shared:",
            subject.pip_uninstall(*(loser.name for loser, _ in losers)),
            subject.pip_reinstall(*winners),
        )
        yield Finding("cuda-lib-shadowed", "warning", f"{summary}.", first_lines(evidence), remedy)
        return
    specs = tuple(f"{wheel.name}=={wheel.version}" for wheel in needed)
    advice = f"Install {join_truncated(specs)} again. Use another environment for the other CUDA version:"
    yield Finding(
        "cuda-lib-shadowed",
        "error",
        f"{summary}, and those of {framework} were overwritten.",
        first_lines(evidence),
        subject.repair_hint(advice),
        {"overwritten": needed[0].name},
        imports=(framework.name,),
        actions=RepairActions("pip", specs),
    )


def check_conda_and_pip(subject: Subject) -> Iterator[Finding]:
    twice = list(subject.installation.pip_copies())
    compiled = [
        (package, one)
        for package, one in twice
        if one.name in _FOUNDATIONS or any(".so" in p for p in package.files)
    ]
    shown = compiled or twice
    if shown:
        summary = f"Both conda and pip have installed {join_truncated(one.name for _, one in shown)}."
        evidence = first_lines(
            f"conda-meta lists {p.name} {p.version}, and {one.installer} installed {one}." for p, one in shown
        )
        remedy = Remedy(
            "The next conda update will mix their files. To keep conda's:",
            subject.pip_uninstall(*(one.name for _, one in shown)),
            subject.conda_reinstall(*(package.name for package, _ in shown)),
        )
        if os.path.exists(state_file(subject.prefix)):
            remedy = Remedy("To go back to the locked copy, run this in its project:", next_step("create"))
        yield Finding("conda-pip-duplicate", "warning" if compiled else "info", summary, evidence, remedy)


def check_conda_files(subject: Subject) -> Iterator[Finding]:
    replaced_by_pip = {package.name for package, _ in subject.installation.pip_copies()}
    altered = [
        (package.name, path, problem)
        for package in subject.installation.conda.values()
        if package.name not in replaced_by_pip
        for path, problem in altered_libraries(subject.installation, package)
    ]
    if altered:
        names = list(dict.fromkeys(name for name, *_ in altered))
        summary = f"Libraries of {join_truncated(names)} differ from what conda installed."
        evidence = first_lines(f"{path} {problem}." for _, path, problem in altered)
        remedy = Remedy(
            "Unless that was on purpose, install them again. Copying over a file also corrupts conda's "
            "cache, so use a fresh one:",
            f'CONDA_PKGS_DIRS="$(mktemp -d)" {subject.conda_reinstall(*names)}',
        )
        if subject.is_ours:
            advice = "Unless that was on purpose, delete those files, and have them restored:"
            remedy = Remedy(advice, subject.conda_reinstall(*names))
        yield Finding("library-modified", "warning", summary, evidence, remedy)


def check_edits(subject: Subject) -> Iterator[Finding]:
    """conda's libraries have a finding of their own."""
    installation = subject.installation
    packages: list[CondaPackage | Distribution] = [*installation.conda.values()]
    # The subject's own, whose lists of files other checks have read.
    own = (one for one in subject.distributions.values() if one.folder.parent == installation.site)
    packages += [one for one in own if one.installer not in ("", "conda")]
    replaced = {package for package, _ in installation.pip_copies()}
    edits = [
        path
        for package in packages
        if package not in replaced
        for path in edits_of(installation, package)
        if ".so" not in path.name or isinstance(package, Distribution)
    ]
    if not edits:
        return
    shared = [path for path in edits if path.stat().st_nlink > 1]
    evidence = first_lines(f"{path}{', a hard link' if path in shared else ''}" for path in shared or edits)
    summary = "Files of installed packages were edited."
    if shared:
        summary += " Through hard links, an edit in one environment reaches all that share the file."
    remedy = Remedy("Unless that was on purpose, install those packages again, from a fresh cache.")
    if os.path.exists(state_file(subject.prefix)):
        advice = (
            "To restore them, with copies of the edits kept,"
            if shared
            else "To restore them, delete them and"
        )
        remedy = Remedy(f"{advice} run this in the project:", next_step("create"))
    yield Finding("files-edited", "warning" if shared else "info", summary, evidence, remedy)


def check_shadowing(subject: Subject) -> Iterator[Finding]:
    installation, variables = subject.installation, subject.variables.values
    own = {one.name: one for one in distributions_in(installation.site)}
    user = installation.user_site(variables)
    sources = [("user-site-shadows", user), *(("pythonpath-shadows", one) for one in python_path(variables))]
    for code, folder in sources:
        real = Path(os.path.realpath(folder)) if folder else None
        if real == installation.site:
            continue
        winners = [one for one in subject.distributions.values() if one.folder.parent == real]
        hiding = [one for one in winners if one.name in own and one.version != own[one.name].version]
        bare = [name for name in _FOUNDATIONS if name in own and real and _is_bare_copy(real, name)]
        if not hiding and not bare:
            continue
        severity: Severity = "error" if bare or any(one.name in _FOUNDATIONS for one in hiding) else "warning"
        actions = RepairActions(no_user_site=folder is user and installation.is_conda)
        command = "export PYTHONNOUSERSITE=1" if folder is user else "unset PYTHONPATH"
        remedy = Remedy("Keep that folder out:", command)
        if actions:
            remedy = subject.repair_hint("Have activation set PYTHONNOUSERSITE=1:")
        summary = f"Packages in {folder} hide the environment's own."
        lines = [f"{one} is imported instead of {own[one.name].version}." for one in hiding]
        evidence = first_lines(
            [*lines, *(f"{real}/{name} is imported instead of {own[name]}." for name in bare)]
        )
        yield Finding(code, severity, summary, evidence, remedy, actions=actions)


def _is_bare_copy(folder: Path, name: str) -> bool:
    """A module of that name with no metadata, such as a checkout or a file of the user's."""
    is_there = os.path.isfile(folder / name / "__init__.py") or os.path.isfile(folder / f"{name}.py")
    return is_there and all(one.name != name for one in distributions_in(folder))
