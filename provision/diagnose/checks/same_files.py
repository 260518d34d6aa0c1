"""Distributions that install the same files, so that the later one has overwritten the other."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator

from provision.catalog.known_packages import known_package
from provision.core import Finding, Remedy, RepairActions, join_truncated
from provision.diagnose.requirements import family_of
from provision.diagnose.subject import Subject
from provision.environment.integrity import files_match
from provision.environment.packages import Distribution, is_stray

_CODE = re.compile(r"\.(py|so[.\d]*)$")


def check(subject: Subject) -> Iterator[Finding]:
    site = subject.installation.site
    # NVIDIA's wheels have a check of their own.
    own = [one for one in subject.distributions.values() if one.folder.parent == site]
    for group, paths in _overlaps([one for one in own if not re.fullmatch(r"nvidia-.+-cu1\d", one.name)]):
        # conda's packages share files by design, and its opencv has metadata under two names.
        if not all(subject.is_from_conda(one.name) for one in group):
            yield _finding(subject, group, paths)


def _overlaps(distributions: list[Distribution]) -> list[tuple[list[Distribution], set[str]]]:
    """Groups, each with the code files of which its members have different copies."""
    first: dict[str, Distribution] = {}
    shared: dict[tuple[Distribution, Distribution], set[str]] = defaultdict(set)
    for one in distributions:
        for path in one.files.keys() & first.keys():
            if _is_in_conflict(path, first[path], one):
                shared[first[path], one].add(path)
        first |= dict.fromkeys(one.files.keys() - first.keys(), one)
    groups: list[tuple[set[Distribution], set[str]]] = []
    for pair, paths in shared.items():
        joined = [group for group in groups if not group[0].isdisjoint(pair)]
        groups = [group for group in groups if group not in joined]
        groups.append(
            (set(pair).union(*(one for one, _ in joined)), paths.union(*(one for _, one in joined)))
        )
    return [(sorted(members, key=str), paths) for members, paths in groups]


def _is_in_conflict(path: str, one: Distribution, other: Distribution) -> bool:
    if (
        not _CODE.search(path)
        or path.startswith("..")
        or is_stray(path.partition("/")[0].removesuffix(".py"))
    ):
        return False
    # Each part of a namespace package brings its own __init__.py.
    if path.endswith("__init__.py") and family_of(one.name) != family_of(other.name):
        return False
    return one.files[path] != other.files[path] or one.hashes.get(path) != other.hashes.get(path)


def _finding(subject: Subject, group: list[Distribution], paths: set[str]) -> Finding:
    site = subject.installation.site
    intact = [one for one in group if files_match(site, ((p, one.files[p]) for p in paths if p in one.files))]
    kept, *others = sorted(group, key=lambda one: _rank(subject, one, one in intact))
    module = min(paths).partition("/")[0].partition(".")[0]
    evidence = [f"They have different copies of {join_truncated(sorted(paths), 2)}."]
    evidence += [
        f"The files in place are those of {intact[0]}." if intact else "The files in place are a mixture."
    ]
    loses_gpu = bool(known_package(kept.name).builds) and kept not in intact
    if loses_gpu:
        evidence.append(f"{kept} was overwritten, so {module} cannot use the GPU.")
    is_one_package = len({family_of(one.name) for one in group}) == 1
    has_all = all(_modules(one) <= _modules(kept) for one in others)
    if (is_one_package or has_all) and not any(
        subject.is_from_conda(one.name) or one.name in subject.locked_wheels for one in others
    ):
        remedy = subject.repair_hint(f"Keep only {kept.name}:")
        actions = RepairActions("pip", remove=tuple(one.name for one in others))
        if kept not in intact:
            actions = subject.reinstalling(kept, actions)
    else:
        actions = RepairActions()
        remedy = Remedy(
            f"Remove both, and install again the one that you need. For {kept.name}:",
            subject.pip_uninstall(*(one.name for one in group)),
            subject.pip_install(f"{kept.name}=={kept.version}"),
        )
    return Finding(
        "same-files",
        "error" if loses_gpu and subject.target.gpus else "warning",
        f"{join_truncated(map(str, group))} install the same files in {module}.",
        tuple(evidence),
        remedy,
        {"package": kept.name},
        actions=actions,
    )


def _rank(subject: Subject, one: Distribution, is_intact: bool) -> tuple[bool, ...]:
    """The one to keep comes first. A GPU or contrib build has all that the others have."""
    loads = (
        load
        for load in subject.loads.needed
        if os.path.relpath(load.module.path, one.folder.parent) in one.files
    )
    lacks_libraries = is_intact and any(load.opened.missing for load in loads)
    return (
        not subject.is_from_conda(one.name),
        one.name not in subject.locked_wheels,
        not known_package(one.name).builds,
        lacks_libraries,
        "contrib" not in one.name,
        not is_intact,
        "headless" not in one.name,
    )


def _modules(distribution: Distribution) -> set[str]:
    return {path for path in distribution.files if _CODE.search(path) and not path.startswith("..")}
