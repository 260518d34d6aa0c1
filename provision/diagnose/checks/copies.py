"""Two packages in one place, two places for one package, and files that are no longer conda's."""

import os
import re
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from provision.core.findings import Finding, Severity
from provision.core.remedies import Remedy
from provision.core.specs import pip_name
from provision.core.text import first_lines, join_truncated
from provision.diagnose.subject import Subject
from provision.environment.installation import python_path
from provision.environment.integrity import altered_libraries
from provision.environment.packages import CondaPackage, Distribution, distributions_in, project_name

_FAMILY_WHEEL = re.compile(r"(nvidia-.+)-cu(1\d)")
_METADATA = re.compile(r"site-packages/(([^/-]+)-[^/]+\.(?:dist|egg)-info)")
# A second copy of these changes what every compiled package runs on.
_FOUNDATIONS = ("torch", "numpy", "tensorflow")


def _overwritten(wheel: Distribution, paths: set[str]) -> bool:
    sizes = ((wheel.folder.parent / path, wheel.files[path]) for path in paths)
    return any(
        size is not None and (not os.path.isfile(path) or path.stat().st_size != size) for path, size in sizes
    )


def check_wheel_families(subject: Subject) -> Iterator[Finding]:
    named = [
        (found, one)
        for name, one in subject.distributions.items()
        if (found := _FAMILY_WHEEL.fullmatch(name))
    ]
    losers, evidence = [], []
    for (first, one), (second, other) in combinations(named, 2):
        same_place = first[1] == second[1] and one.folder.parent == other.folder.parent
        shared = (
            {path for path in one.files.keys() & other.files.keys() if ".so" in path} if same_place else set()
        )
        for loser, winner in ((one, other), (other, one)):
            if _overwritten(loser, shared):
                losers.append((loser, winner))
                evidence.append(f"{winner} has overwritten {min(shared)} of {loser}.")
    if not losers:
        return
    cuda = subject.torch.cuda if subject.torch else None
    needed = [loser for loser, _ in losers if cuda and loser.name.endswith(f"-cu{cuda.major}")]
    specs = [f"{wheel.name}=={wheel.version}" for wheel in needed]
    yield Finding(
        "cuda-lib-shadowed",
        "error" if needed else "warning",
        "NVIDIA's wheels for two CUDA versions write to the same files"
        + (f", and {subject.torch} has lost its own." if needed else "."),
        first_lines(evidence),
        subject.repair(
            f"Install {join_truncated(specs)} again; what needs the other family belongs in another environment:"
        )
        if needed
        else Remedy(
            "If nothing needs the overwritten wheels, remove them, then restore the files that they shared:",
            subject.pip("uninstall", "--yes", *(loser.name for loser, _ in losers)),
            subject.pip(
                "install", "--force-reinstall", "--no-deps", *(f"{w.name}=={w.version}" for _, w in losers)
            ),
        ),
        {"modules": "torch", "overwritten": needed[0].name, "manager": "pip", "install": " ".join(specs)}
        if needed
        else {},
    )


def _doubled(subject: Subject) -> Iterator[tuple[CondaPackage, Distribution]]:
    installed = distributions_in(subject.installation.site)
    foreign = [one for one in installed if one.installer not in ("", "conda")]
    for package in subject.installation.conda.values() if foreign else ():
        folders = dict(_METADATA.findall("\n".join(package.files)))
        names = set(map(pip_name, folders.values())) if package.files else {project_name(package.name)}
        for one in (one for one in foreign if one.name in names):
            # Some conda packages keep the INSTALLER file of the pip that built them.
            if one.folder.name not in folders or not _is_as_recorded(package, one.folder / "INSTALLER"):
                yield package, one


def _is_as_recorded(package: CondaPackage, file: Path) -> bool:
    entries = package.path_entries(f"{file.parent.name}/{file.name}")
    return any(entry.get("size_in_bytes") in (None, file.stat().st_size) for entry in entries)


def check_conda_and_pip(subject: Subject) -> Iterator[Finding]:
    doubled = list(_doubled(subject))
    compiled = [
        (package, one)
        for package, one in doubled
        if one.name in _FOUNDATIONS or any(".so" in p for p in package.files)
    ]
    shown = compiled or doubled
    if shown:
        yield Finding(
            "conda-pip-duplicate",
            "warning" if compiled else "info",
            f"Both conda and pip have installed {join_truncated(one.name for _, one in shown)}.",
            first_lines(
                f"conda-meta lists {p.name} {p.version}, and {one.installer} installed {one}."
                for p, one in shown
            ),
            Remedy(
                "The next conda update will mix their files. To keep conda's:",
                subject.pip("uninstall", "--yes", *(one.name for _, one in shown)),
                subject.conda_install("--force-reinstall", *(package.name for package, _ in shown)),
            ),
        )


def check_conda_files(subject: Subject) -> Iterator[Finding]:
    replaced_by_pip = {package.name for package, _ in _doubled(subject)}
    altered = [
        (package.name, path, problem)
        for package in subject.installation.conda.values()
        if package.name not in replaced_by_pip
        for path, problem in altered_libraries(subject.installation, package)
    ]
    if altered:
        names = list(dict.fromkeys(name for name, *_ in altered))
        yield Finding(
            "library-modified",
            "warning",
            f"Libraries of {join_truncated(names)} differ from what conda installed.",
            first_lines(f"{path} {problem}." for _, path, problem in altered),
            Remedy(
                "Unless that was on purpose, install them again. Copying over a file also spoils conda's "
                "cache, so use a fresh one:",
                f'CONDA_PKGS_DIRS="$(mktemp -d)" {subject.conda_install("--force-reinstall", *names)}',
            ),
        )


def check_shadowing(subject: Subject) -> Iterator[Finding]:
    installation, variables = subject.installation, subject.variables.values
    own = {one.name: one for one in distributions_in(installation.site)}
    user = installation.user_site(variables)
    sources = [
        ("user-site-shadows", user),
        *(("pythonpath-shadows", path) for path in python_path(variables)),
    ]
    for code, folder in sources:
        real = Path(os.path.realpath(folder)) if folder else None
        winners = [
            one for one in subject.distributions.values() if one.folder.parent == real != installation.site
        ]
        hiding = [one for one in winners if one.name in own and one.version != own[one.name].version]
        if not hiding:
            continue
        severity: Severity = "error" if any(one.name in _FOUNDATIONS for one in hiding) else "warning"
        facts = {"no_user_site": "1"} if folder is user and installation.is_conda else {}
        yield Finding(
            code,
            severity,
            f"Packages in {folder} hide the environment's own.",
            first_lines(f"{one} is imported instead of {own[one.name].version}." for one in hiding),
            subject.repair("Have activation set PYTHONNOUSERSITE=1:")
            if facts
            else Remedy(
                "Keep that folder out:", "export PYTHONNOUSERSITE=1" if folder is user else "unset PYTHONPATH"
            ),
            facts,
        )
