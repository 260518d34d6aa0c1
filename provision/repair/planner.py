"""Turns the actions of findings into the least invasive steps. Nothing is changed here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import Protocol

from provision.backends.mirrors import conda_mirrors
from provision.core import Finding, Manager, Progress, ProvisionError, RepairActions
from provision.diagnose.subject import Subject
from provision.environment.journal import Journal
from provision.lockfile.model import Conditions, Package
from provision.repair.activation import CorrectActivation, Corrections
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

    @cached_property
    def description(self) -> list[str]:
        """First read for the user's approval, while the steps can still see what they replace."""
        return [line for step in self.steps for line in step.description]


def _is_repairable(finding: Finding) -> bool:
    """An `info` finding is repaired only if that just points at a toolkit that is already there."""
    return bool(finding.actions) and (finding.severity != "info" or finding.actions.toolkit is not None)


def plan(subject: Subject, findings: Sequence[Finding], progress: Progress) -> RepairPlan:
    fixes: list[Finding] = []
    obstacles, swaps = [], []
    # While ~/.local hides packages, the other findings may be about those; the next round sees the real ones.
    hiding = [finding for finding in findings if finding.actions.no_user_site]
    for finding in hiding or filter(_is_repairable, findings):
        try:
            if finding.actions.install or finding.actions.reinstall:
                # Solve again for each finding, so that the choices agree and a failure blocks only one.
                swaps = _package_steps(subject, [one.actions for one in (*fixes, finding)], progress)
            fixes.append(finding)
        except ProvisionError as error:
            obstacles.append((finding, error))
    return RepairPlan([*swaps, *_loading_steps(subject, [one.actions for one in fixes])], fixes, obstacles)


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
    from provision.repair.unlocked_choice import as_package, choose_conda, choose_wheels

    installation, project = subject.installation, LockedProject.of(subject.prefix)
    wanted = [(one.manager, spec) for one in actions for spec in one.install]
    locked = [(manager, spec) for manager, spec in wanted if project and project.governs(manager, spec)]
    choice = project.choose(subject, locked, progress) if project and locked else None
    specs: dict[Manager, list[str]] = {"conda": [], "pip": []}
    for manager, spec in wanted:
        if (manager, spec) not in locked:
            specs[manager].append(spec)
    glibc = min(subject.host.glibc, subject.target_glibc)
    conditions = Conditions(
        subject.host.platform, glibc, subject.framework.cuda if subject.framework else None
    )
    packages: list[Package] = [
        *(as_package(installation.conda[one.reinstall], conda_mirrors()) for one in actions if one.reinstall),
        *(choose_conda(installation, specs["conda"], conditions) if specs["conda"] else ()),
        *(choose_wheels(subject, specs["pip"], conditions) if specs["pip"] else ()),
        *(choice.packages if choice else ()),
    ]
    distinct = list({package.name: package for package in packages}.values())
    leaving = choice.leaving if choice else ()
    swaps = [Swap(installation, distinct, leaving, specs["conda"])] if distinct else []
    return [*swaps, *([choice.relock] if choice and choice.relock else [])]
