"""Python packages whose versions do not fit each other: by their own metadata, or by the catalog."""

from collections import defaultdict
from collections.abc import Iterator

from provision.catalog import FRAMEWORKS
from provision.catalog.bad_pairs import bad_pairs
from provision.core import Finding, Remedy, RepairActions, first_lines, join_truncated
from provision.diagnose.requirements import Dependency, InstalledNeeds
from provision.diagnose.subject import Subject


def check_pairs(subject: Subject) -> Iterator[Finding]:
    versions = {name: one.version for name, one in subject.distributions.items()}
    seen: set[frozenset[str]] = set()
    for row in bad_pairs():
        if not row.is_in(versions) or frozenset(row.pair) in seen:
            continue
        seen.add(frozenset(row.pair))
        user, used = (subject.distributions[name] for name in row.pair)
        # conda-forge patches its packages.
        is_certain = not row.is_partial and not (
            subject.is_from_conda(user.name) and subject.is_from_conda(used.name)
        )
        yield Finding(
            "bad-pair",
            "error" if is_certain else "warning",
            f"{user} {'does' if is_certain else 'may'} not work with {used}.",
            (row.reason,),
            subject.repair_hint("Find the nearest versions that work:"),
            {"package": user.name, "other": used.name},
            actions=RepairActions(search=(used.name, user.name), test=row.test),
        )


def check_requirements(subject: Subject) -> Iterator[Finding]:
    """Warnings: many environments that pip complains of work."""
    by_name: dict[str, list[Dependency]] = defaultdict(list)
    for need in InstalledNeeds(subject).unmet:
        by_name[need.name].append(need)
    for name, needs in by_name.items():
        found, requirers = (
            subject.distributions.get(name),
            tuple(dict.fromkeys(one.requirer for one in needs)),
        )
        who = f"{join_truncated(requirers)} {'requires' if len(requirers) == 1 else 'require'}"
        remedy, actions = (
            subject.repair_hint("Meet the requirements:"),
            RepairActions(search=(name, *requirers)),
        )
        if name in FRAMEWORKS and not found:
            remedy, actions = (
                Remedy("Install the build for your GPU:", subject.pip_install(name)),
                RepairActions(),
            )
        yield Finding(
            "unmet-requirement",
            "warning",
            f"{who} another {name} than {found.version}."
            if found
            else f"{who} {name}, which is not installed.",
            first_lines(f"{subject.distributions[one.requirer]} requires {one.spec}." for one in needs),
            remedy,
            {"package": name, "required_by": " ".join(requirers)},
            actions=actions,
        )
