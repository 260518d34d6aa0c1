"""Completes a change of versions: what else has to move, and how little, so that no requirement breaks."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import chain, islice, zip_longest

from packaging.version import Version as PythonVersion

from provision.backends.package_index import PackageIndex, Release
from provision.backends.pylock import supported_tags
from provision.catalog import Source, load_catalog
from provision.catalog.bad_pairs import bad_pairs
from provision.diagnose.requirements import Dependency, InstalledNeeds
from provision.diagnose.subject import Subject
from provision.lockfile.model import Conditions
from provision.repair.unlocked_choice import python_of
from provision.solve.earlier_releases import ladder

# The releases to install, by name.
Moves = Mapping[str, Release]
# Each costs a request for its metadata.
_MOST_READ = 30


@dataclass(frozen=True)
class Fitter:
    subject: Subject
    index: PackageIndex
    conditions: Conditions
    may_change_framework: bool

    @cached_property
    def needs(self) -> InstalledNeeds:
        return InstalledNeeds(self.subject)

    @cached_property
    def frameworks(self) -> set[str]:
        return {one.name for one in (self.subject.torch, self.subject.framework) if one}

    @cached_property
    def frozen(self) -> set[str]:
        """The framework, and all that no release on the index can stand in for."""
        subject = self.subject
        special = {
            name
            for name, one in subject.distributions.items()
            if "+" in one.version
            or one.folder.parent != subject.installation.site
            or (one.is_from_checkout and not subject.is_from_conda(name))
        }
        return special | {
            one for one in self.frameworks if subject.is_from_conda(one) or not self.may_change_framework
        }

    def versions(self, moves: Moves) -> dict[str, str]:
        installed = {name: one.version for name, one in self.subject.distributions.items()}
        return installed | {name: str(release.version) for name, release in moves.items()}

    def version(self, name: str, moves: Moves) -> PythonVersion | None:
        with suppress(KeyError, ValueError):
            return PythonVersion(self.versions(moves)[name])
        return None

    def day(self, name: str, moves: Moves) -> date | None:
        version = self.version(name, moves)
        release = self.index.release(name, version.public) if version else None
        return release.day if release else None

    def usable(self, name: str) -> list[Release]:
        """Those with a wheel for this environment. A framework keeps its major CUDA version."""
        if name in self.frozen:
            return []
        python, platform = python_of(self.subject), self.conditions.platform
        tags = supported_tags(python, platform, self.conditions.glibc)
        found = [
            one
            for one in self.index.final_releases(name)
            if one.allows_python(python) and one.wheels_for(tags)
        ]
        if name not in self.frameworks:
            return found
        cuda = self.subject.frameworks[name].cuda
        builds = (
            one
            for one in load_catalog().builds
            if (one.framework, one.source, one.platform) == (name, Source.PYPI, platform)
        )
        alike = {str(one.version) for one in builds if (one.cuda and one.cuda.major) == (cuda and cuda.major)}
        return [one for one in found if str(one.version) in alike]

    def is_known_bad(self, name: str, release: Release, moves: Moves) -> bool:
        versions = self.versions({**moves, name: release})
        return any(name in row.pair and row.is_in(versions) for row in bad_pairs())

    def _needs_of(self, name: str, release: Release) -> Iterator[Dependency]:
        return self.needs.applying(name, self.index.requirements(release))

    def in_force(self, moves: Moves, goals: Sequence[Dependency] = ()) -> list[Dependency]:
        """A requirement that was not met before holds nothing back, unless it is one of the goals."""
        kept = (need for need in (*goals, *self._met) if need.requirer not in moves)
        return [*(need for name, release in moves.items() for need in self._needs_of(name, release)), *kept]

    @cached_property
    def _met(self) -> list[Dependency]:
        installed = self.subject.distributions
        return [
            one for one in self.needs.all if one.name in installed and one.allows(installed[one.name].version)
        ]

    def completed(
        self, moves: Moves, goals: Sequence[Dependency] = (), staying: Collection[str] = ()
    ) -> Moves | None:
        """None if there is no way. What a new release needs and is not installed at all is left to uv."""
        moves = dict(moves)
        while True:
            versions, needs = self.versions(moves), self.in_force(moves, goals)
            broken = (
                one
                for one in needs
                if (not one.allows(versions[one.name]) if one.name in versions else one in goals)
            )
            if not (need := next(broken, None)):
                return moves
            fixed = {*moves, *staying, *self.frozen}
            for name in (name for name in (need.name, need.requirer) if name not in fixed):
                # If the requirer moves, that is because the other side stays.
                if release := self._nearest(name, moves, needs, fixed | {need.name}, need):
                    moves[name] = release
                    break
            else:
                return None

    def _nearest(
        self, name: str, moves: Moves, needs: list[Dependency], fixed: set[str], broken: Dependency
    ) -> Release | None:
        """One that suits all that require it, or else those among them that cannot move."""
        on_it, versions = [one for one in needs if one.name == name], self.versions(moves)
        if name == broken.requirer and broken.name not in versions:
            return None
        binding = [one for one in on_it if one.requirer in fixed or one == broken]
        own = self.version(name, moves)
        held = fixed & versions.keys() - {name} if own else versions.keys()
        for wanted in [on_it, binding] if binding != on_it else [on_it]:
            allowed = [
                release
                for release in self.usable(name)
                if all(one.allows(str(release.version)) for one in wanted)
                and not self.is_known_bad(name, release, moves)
            ]
            ways = (ladder(allowed, own, is_up=is_up) for is_up in ((True, False) if own else (False,)))
            for release in islice(filter(None, chain(*zip_longest(*ways))), _MOST_READ):
                if all(
                    one.allows(versions[one.name])
                    for one in self._needs_of(name, release)
                    if one.name in held
                ):
                    return release
        return None
