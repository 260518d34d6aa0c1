"""Turns the actions of findings into the least invasive steps. Nothing is changed here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import Protocol

from provision.backends.mirrors import conda_mirrors
from provision.core import Finding, Manager, Progress, ProvisionError, RepairActions, has_error
from provision.diagnose.subject import Subject
from provision.environment.journal import Journal
from provision.lockfile.model import Package
from provision.repair.activation import CorrectActivation, Corrections
from provision.repair.bench import Bench
from provision.repair.case import Case
from provision.repair.preload import Preload, unshadowed


class Step(Protocol):
    """One change that a repair makes."""

    @property
    def description(self) -> list[str]:
        """A sentence for each thing that changes."""

    def apply(self, journal: Journal, progress: Progress) -> None: ...


@dataclass(frozen=True)
class RepairPlan:
    steps: list[Step]
    fixes: list[Finding]
    # The findings for which no package is available, with the reason.
    obstacles: list[tuple[Finding, ProvisionError]]
    # The findings whose test passes after all.
    disproved: Sequence[Finding] = ()

    @cached_property
    def description(self) -> list[str]:
        """First read for the user's approval, while the steps can still see what they replace."""
        return [line for step in self.steps for line in step.description]


def _is_repairable(finding: Finding) -> bool:
    """An `info` finding is repaired only if that just points at a toolkit that is already there."""
    return bool(finding.actions) and (finding.severity != "info" or finding.actions.toolkit is not None)


def plan(case: Case, bench: Bench, findings: Sequence[Finding], progress: Progress) -> RepairPlan:
    subject = bench.subject
    fixes: list[Finding] = []
    obstacles, swaps = [], []
    # While ~/.local hides packages, the other findings may be about those; the next round sees the real ones.
    hiding = [finding for finding in findings if finding.actions.no_user_site]
    for finding in hiding or (one for one in findings if _is_repairable(one) and not one.actions.search):
        try:
            if finding.actions.install or finding.actions.reinstall or finding.actions.remove:
                # Solve again for each finding, so that the choices agree and a failure blocks only one.
                swaps = _package_steps(subject, [one.actions for one in (*fixes, finding)], progress)
            fixes.append(finding)
        except ProvisionError as error:
            obstacles.append((finding, error))
    loading = list(_loading_steps(subject, [one.actions for one in fixes]))
    # Asked to mend one failure, it moves no versions for a mere warning.
    searching = [
        one for one in findings if one.actions.search and (one.severity == "error" or not case.has_report)
    ]
    # A search tries the environment as it is, so it waits for the round after any other cure.
    if not searching or swaps or hiding or has_error(fixes):
        return RepairPlan([*swaps, *loading], fixes, obstacles)

    from provision.repair.version_planner import find_versions

    def steps_for(actions: list[RepairActions]) -> list[Step]:
        if (key := tuple(actions)) not in solved:
            solved[key] = _package_steps(subject, actions, progress)
        return solved[key]

    solved: dict[tuple[RepairActions, ...], list[Step]] = {(): []}
    found = find_versions(bench, searching, steps_for, progress, change_torch=case.change_torch)
    steps = [*steps_for(found.actions), *loading]
    return RepairPlan(steps, fixes + found.fixes, obstacles + found.obstacles, found.disproved)


def _loading_steps(subject: Subject, actions: list[RepairActions]) -> Iterator[Step]:
    cuda = {package: unshadowed(subject, package) for one in actions for package in one.preload_cuda}
    runtime = any(one.preload_runtime for one in actions)
    if runtime or cuda:
        yield Preload(subject, runtime, cuda)
    corrections = reduce(or_, (Corrections.of(subject, one) for one in actions), Corrections())
    if corrections and subject.installation.is_conda:
        yield CorrectActivation(subject.prefix, corrections)


def _package_steps(subject: Subject, actions: list[RepairActions], progress: Progress) -> list[Step]:
    from provision.repair.locked_choice import LockedProject
    from provision.repair.swap import Swap
    from provision.repair.unlocked_choice import as_package, choose_conda, choose_wheels, conditions_of

    installation, project = subject.installation, LockedProject.of(subject.prefix)
    wanted = [(one.manager, spec) for one in actions for spec in one.install]
    locked = [(manager, spec) for manager, spec in wanted if project and project.governs(manager, spec)]
    choice = project.choose(subject, locked, progress) if project and locked else None
    specs: dict[Manager, list[str]] = {"conda": [], "pip": []}
    for manager, spec in wanted:
        if (manager, spec) not in locked:
            specs[manager].append(spec)
    conditions = conditions_of(subject)
    packages: list[Package] = [
        *(as_package(installation.conda[one.reinstall], conda_mirrors()) for one in actions if one.reinstall),
        *(choose_conda(installation, specs["conda"], conditions) if specs["conda"] else ()),
        *(choose_wheels(subject, specs["pip"], conditions) if specs["pip"] else ()),
        *(choice.packages if choice else ()),
    ]
    distinct = list({package.name: package for package in packages}.values())
    leaving = [*(choice.leaving if choice else ()), *(name for one in actions for name in one.remove)]
    swaps = [Swap(installation, distinct, leaving, specs["conda"])] if distinct or leaving else []
    return [*swaps, *([choice.relock] if choice and choice.relock else [])]
