"""What the index and further solves say about a conflict, so that an imported file's pins can be loosened."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date

from provision.backends.failures import Unsolvable
from provision.backends.messages import SolverReport
from provision.backends.pylock import supported_tags
from provision.catalog import pypi_name
from provision.catalog.modules import is_well_known
from provision.core import Progress, conda_name, get_logger, pip_name
from provision.core.errors import ProvisionError
from provision.core.specs import pip_address
from provision.environment.packages import allows
from provision.lockfile.model import Conditions, Package
from provision.plan.model import Plan
from provision.solve.requested import RequestedWheel
from provision.solve.requirements import Requirements
from provision.solve.solver import Solver

_PIN = re.compile(r"([\w.-]+)==([\w.]+)(?:\.\*)?")
_log = get_logger(__name__)


@dataclass(frozen=True)
class ConflictInquiry:
    solver: Solver
    plan: Plan
    requirements: Requirements
    # The specs that are not the stack's, those of them that fail together, and the solver's answer to those.
    extras: Sequence[str]
    culprits: Sequence[str]
    report: SolverReport
    held_by_conda: Collection[str] = ()

    def unusable(self) -> list[str]:
        """Where a culprit has no usable release at all: every entry of which that is true."""
        return self.unusable_among(self.extras) if self.unusable_among(self.culprits) else []

    def unusable_among(self, specs: Sequence[str]) -> list[str]:
        return [spec for spec in self._from_index(specs) if not self.can_be_met(spec)]

    def unknown(self) -> list[str]:
        """Where no index has a culprit's project: every entry of which that is true."""
        if self.report.unknown.isdisjoint(map(pip_name, self.culprits)):
            return []
        names = {spec: pip_name(spec) for spec in self._from_index(self.extras)}
        # Only the solver has read the pages of links.
        absent = [] if self.solver.recipe.find_links else [*filter(self.solver.index.lacks, names.values())]
        return [spec for spec, name in names.items() if name in self.report.unknown or name in absent]

    def _from_index(self, specs: Sequence[str]) -> list[str]:
        wheels = [spec for spec in specs if spec in self.requirements.pip and not pip_address(spec)]
        self.solver.index.fetch(map(pip_name, wheels))
        return wheels

    def served_nowhere(self) -> list[str]:
        """Where no channel or index has a culprit: all such names, without those that PyPI can supply."""
        if self.is_about_wheels:
            return list(map(pip_name, self.unknown()))
        names = {conda_name(spec) for spec in self.extras if spec in self.requirements.conda}
        conditions = Conditions(self.plan.build.platform, self.solver.own_glibc, self.plan.build.cuda, ())
        # This runs after the search has ended, and its worker with it.
        with self.solver.conda as conda:
            lacking = conda.lacking(self.requirements.channels, names, conditions)
        if lacking.isdisjoint(map(conda_name, self.culprits)):
            return []
        self.solver.index.fetch(map(pypi_name, lacking))
        return [name for name in sorted(lacking) if not self.solver.index.releases(pypi_name(name))]

    def can_be_met(self, *specs: str) -> bool:
        """Whether one release for this Python meets them all."""
        wanted, plan = RequestedWheel(pip_name(specs[0]), specs), self.plan
        glibc = self.solver.recipe.target.glibc or self.solver.own_glibc
        tags = supported_tags(plan.python, plan.build.platform, glibc)
        releases = self.solver.index.releases(wanted.name)
        return not releases or any(
            one.version in wanted.versions and one.is_usable(plan.python, tags) for one in releases
        )

    def may_cure(self, spec: str) -> bool:
        """Whether a looser spec reaches a range that was asked for, and that the failed one did not."""
        name = pip_name(spec)
        limits = (one for one in self.requirements.limits if pip_name(one) == name)
        asked = [*limits, *(name + versions for versions in self.report.required_of(name))]
        failed = [one for one in self.culprits if pip_name(one) == name]
        unmet = [one for one in asked if not self.can_be_met(one, *failed)]
        return any(self.can_be_met(spec, one) for one in unmet or [spec])

    def is_on_index(self, name: str, version: str) -> bool:
        """Whether PyPI has had this release since before the recipe's date."""
        found = self.solver.index.release(name, version)
        return bool(found and found.day and found.day <= (self.solver.recipe.cutoff or date.max))

    def was_on_index(self, name: str) -> bool:
        """Whether PyPI had any release of it by the recipe's date."""
        return any(self.is_on_index(name, str(one.version)) for one in self.solver.index.releases(name))

    def is_newer_project(self, spec: str) -> bool:
        """Whether the index lacks a pin, and all that it has of that name is from after the date."""
        wanted, cutoff = RequestedWheel(pip_name(spec), (spec,)), self.solver.recipe.cutoff
        if not cutoff or not wanted.is_pinned or is_well_known(wanted.name):
            return False
        if not (releases := self.solver.index.releases(wanted.name)):
            return False
        return all(one.day and one.day > cutoff and one.version not in wanted.versions for one in releases)

    @property
    def is_about_wheels(self) -> bool:
        return not set(self.culprits) <= set(self.requirements.conda)

    @property
    def is_stopped_by_python(self) -> bool:
        """Whether it is one package, whose builds are for other Pythons."""
        return len(self.culprits) == 1 and "python" in self.report.names

    def outgrown(self, is_spare: Callable[[str], bool]) -> tuple[list[str], list[str]]:
        """Solves with each pin as a preference and, if possible, a lower bound.

        Returns the pins that moved, and the spare entries without which alone that solve works.
        """
        requirements = self.requirements
        found = (_PIN.fullmatch(spec) for spec in requirements.pip if spec in self.extras)
        pins = {one[0]: Package(pip_name(one[1]), one[2], "pip", "", "") for one in found if one}
        floors = {spec: f"{one.name}>={one.version}" for spec, one in pins.items()}
        # uv decides in this order, so the pins give way to the entries that have been loosened.
        others = {spec: spec for spec in requirements.pip if spec not in pins}
        solver = replace(self.solver, preferred=tuple(pins.values()), progress=Progress())
        left_out: list[str] = []
        # One that conda brings may have to go back.
        attempts = [others | floors, others | {spec: one.name for spec, one in pins.items()}]
        while attempts:
            soft = {spec: form for spec, form in attempts[0].items() if spec not in left_out}
            try:
                # This runs after the search has ended, and its worker with it.
                with self.solver.conda:
                    versions = solver.solve(self.plan, replace(requirements, pip=(*soft.values(),))).versions
            except ProvisionError as failure:
                _log.debug("no solution without the pins: %s", " ".join(failure.evidence))
                report = failure.report if isinstance(failure, Unsolvable) else SolverReport([])
                named = (one for one in soft if one in self.extras and pip_name(one) in report.names)
                spare = [one for one in named if not report.is_dependency(pip_name(one)) and is_spare(one)]
                left_out += spare[:1]
                attempts = attempts if spare else attempts[1:]
            else:
                kept = {spec: one for spec, one in pins.items() if spec in soft}
                moved = (
                    spec
                    for spec, one in kept.items()
                    if not allows(spec, versions.get(one.name, one.version))
                )
                return list(moved), left_out
        return [], []
