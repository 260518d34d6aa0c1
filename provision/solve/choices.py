"""Says which version each requested package got, and why that is not its newest."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from packaging.requirements import Requirement
from packaging.version import InvalidVersion
from packaging.version import Version as PythonVersion

from provision.backends.package_index import PackageIndex, Release
from provision.backends.pylock import glibc_needed, supported_tags
from provision.backends.uv import GLIBC_LEVELS
from provision.catalog import load_catalog, pypi_name
from provision.catalog.known_packages import known_package, known_packages
from provision.core import Version, join_truncated, pip_name
from provision.host.target import COMMON_GLIBC, marker_environment
from provision.lockfile.model import Package
from provision.plan.model import Plan
from provision.plan.routes import Router
from provision.recipe.model import Recipe
from provision.solve.errors import PythonWish
from provision.solve.framework_bounds import measured_bounds
from provision.solve.one_cuda import for_other_cuda
from provision.solve.solver import Solution

_FAR_BEHIND = timedelta(365)


@dataclass(frozen=True)
class Choice:
    name: str
    version: str
    # "pre-release", "source" or "far-behind".
    flags: tuple[str, ...] = ()
    # Set where a newer release exists that the request allows.
    newest: str | None = None
    reason: str = ""

    def __str__(self) -> str:
        words = {"pre-release": "a pre-release", "source": "built from source"}
        remarks = [words[flag] for flag in self.flags if flag in words]
        if self.newest:
            remarks.append(
                f"{'far behind' if 'far-behind' in self.flags else 'not'} the newest, {self.newest}"
            )
        label = f"{self.name} {self.version}" + (f" ({'; '.join(remarks)})" if remarks else "")
        return f"{label}: {self.reason}." if self.reason else label

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "flags": list(self.flags)}


@dataclass(frozen=True)
class Review:
    """What is worth telling about a solution."""

    solution: Solution
    plan: Plan
    recipe: Recipe
    index: PackageIndex

    def choices(self) -> Iterator[Choice]:
        solution = self.solution
        by_name = {pypi_name(package.name): package for package in solution.packages}
        self.index.fetch(name for name, one in solution.requested.items() if not one.is_pinned)
        for name in dict.fromkeys([*map(pypi_name, solution.requested_conda), *solution.requested]):
            if package := by_name.get(name):
                yield self._choice(name, package)

    def _choice(self, name: str, package: Package) -> Choice:
        try:
            version = PythonVersion(package.version)
        except InvalidVersion:
            return Choice(name, package.version)
        flags = ("pre-release",) if version.is_prerelease else ()
        choice = Choice(name, package.version, (*flags, "source") if package.is_source else flags)
        wanted = self.solution.requested.get(name)
        if package.is_source and wanted and not wanted.by_address:
            choice = replace(choice, reason=self.why_no_wheel(package) or "it has no wheel for Linux")
        if not wanted or wanted.is_pinned:
            return choice
        newer = [one for one in self.index.final_releases(name) if one.version in wanted.versions]
        if not (newer := [one for one in newer if one.version > PythonVersion(version.public)]):
            is_unasked = version.is_prerelease and not wanted.versions.prereleases and not choice.reason
            return replace(choice, reason="no final release fits") if is_unasked else choice
        own, newest = self.index.release(name, package.version), newer[-1]
        if own and own.day and newest.day:
            is_far = newest.day - own.day > _FAR_BEHIND
        else:
            is_far = newest.version.major > version.major or len(newer) >= 10
        flags_now = (*choice.flags, "far-behind") if is_far else choice.flags
        return Choice(name, package.version, flags_now, str(newest.version), self._why_older(package, newer))

    def why_behind(self, name: str) -> str:
        """For any package of the solution that is not at its newest release."""
        package = next(one for one in self.solution.packages if pypi_name(one.name) == name)
        newer = [
            one for one in self.index.final_releases(name) if one.version > PythonVersion(package.version)
        ]
        if name in self.solution.held_for_glibc:
            return f"newer releases need a glibc above {self.solution.glibc}"
        return self._why_older(package, newer)

    def _why_older(self, package: Package, newer: list[Release]) -> str:
        name, dating, following = pypi_name(package.name), self.solution.dating, newer[0]
        cutoff = dating.cutoffs.of(name) if dating else None
        is_after_cutoff = bool(cutoff and following.day and following.day > cutoff)
        bound = dating.cutoffs.bounds.get(name) if dating else None
        is_bounded = bool(bound and following.version not in Requirement(name + bound).specifier)
        if (held := self.recipe.held_back.get(name)) and (is_after_cutoff or is_bounded):
            return f"it is held back to {held}".rstrip(".")
        if is_after_cutoff and self.recipe.cutoff:
            why = "" if cutoff == self.recipe.cutoff else ", since the stack or a pin needs a later release"
            return f"it is solved as of {cutoff}{why}"
        if dating and name in dating.reasons and (is_after_cutoff or is_bounded):
            return dating.reasons[name]
        if is_after_cutoff:
            return f"a package that needs it is held to {cutoff}"
        if package.manager == "conda":
            return "conda installs it, and this is the release that fits there"
        if obstacle := self._misfit(name, following) or self._obstacle(following) or self._unmet(following):
            return f"{following.version} {obstacle}"
        for one in self.solution.conditions.preferred:
            if one.name == name and one.version == package.version:
                why = "it was locked before" if one.url else "the lock that this one follows has it"
                return f"{why}, and `provision lock --update {name}` moves it"
        return "its newer releases conflict with the other packages"

    def _misfit(self, name: str, release: Release) -> str:
        """What the catalog has against a release on this stack."""
        on_pypi = [one for one in known_package(name).builds if one.is_on_pypi]
        own = [one for one in on_pypi if str(release.version) in one.versions]
        if on_pypi and not own:
            return "is not known to work from PyPI"
        return Router(self.plan.build, self.plan.python, self.recipe.target).misfit(own[0]) if own else ""

    def _obstacle(self, release: Release) -> str:
        """Why a release cannot be installed on the target as a wheel."""
        python, conditions = self.plan.python, self.solution.conditions
        if not release.allows_python(python):
            return f"needs Python {release.files[0].requires_python}"
        if not release.is_compiled or self._fits(release, python, conditions.glibc):
            return ""
        if glibc := next((level for level in GLIBC_LEVELS if self._fits(release, python, level)), None):
            where = "the target" if self.recipe.target.glibc else "this machine"
            return f"has wheels only for glibc {glibc} or newer, and {where} has {conditions.glibc}"
        others = ", ".join(map(str, sorted(self._pythons_of(release))))
        return f"has wheels only for Python {others}" if others else f"has no wheel for {conditions.platform}"

    def _fits(self, release: Release, python: Version, glibc: Version) -> bool:
        return bool(
            release.wheels_for(supported_tags(python.series, self.solution.conditions.platform, glibc))
        )

    def _pythons_of(self, release: Release) -> list[Version]:
        return [
            one for one in load_catalog().pythons if self._fits(release, one, self.solution.conditions.glibc)
        ]

    def _unmet(self, release: Release) -> str:
        environment = {**marker_environment(self.plan.build.platform, self.plan.python), "extra": ""}
        needs = sorted(
            self.index.requirements(release), key=lambda one: one.name != self.plan.build.framework
        )
        for needed in needs:
            version = self.solution.versions.get(pip_name(needed.name))
            with suppress(ValueError):
                applies = not needed.marker or needed.marker.evaluate(environment)
                if applies and for_other_cuda([pip_name(needed.name)], self.plan.build.cuda):
                    return f"needs {needed.name}, which is for another CUDA"
                if version and applies and not needed.specifier.contains(version, prereleases=True):
                    return f"needs {needed.name}{needed.specifier}, and the lock has {version}"
        return ""

    def why_no_wheel(self, package: Package) -> str:
        """Empty for a package that is meant to be built from source."""
        release = self.index.release(package.name, package.version) if package.is_source else None
        obstacle = self._obstacle(release) if release and not package.git else ""
        return obstacle and f"{package.name} {package.version} {obstacle}"

    def first_with_wheel(self, package: Package) -> Release | None:
        python, conditions = self.plan.python, self.solution.conditions
        tags = supported_tags(python.series, conditions.platform, conditions.glibc)
        return self.index.next_with_wheel(package.name, package.version, python, tags)

    def python_wish(self) -> PythonWish | None:
        catalog, dating = load_catalog(), self.solution.dating
        for package in self.solution.packages:
            release = (
                self.index.release(package.name, package.version) if self.why_no_wheel(package) else None
            )
            if release and (pythons := self._pythons_of(release)):
                return PythonWish(pythons, self.why_no_wheel(package), is_essential=True)
        dates = dating.dated_dependencies if dating else {}
        ready = catalog.python_wheels_from.get(self.plan.python.series, date.max)
        if dates and dates[name := min(dates, key=dates.__getitem__)] < ready:
            older = [python for python in catalog.pythons_on(dates[name]) if python < self.plan.python.series]
            reason = f"{name} {self.solution.versions[name]} predates wide use of Python {self.plan.python}"
            return PythonWish(older, reason, is_essential=False)
        return None

    def notes(self) -> Iterator[str]:
        solution, build, dating = self.solution, self.plan.build, self.solution.dating
        for package in solution.packages:
            if package.name not in solution.requested and (why := self.why_no_wheel(package)):
                yield f"{why}, so it will be built from source. That may need other compilers, or --python."
            if package.name == "pip" and package.manager == "pip":
                yield "The channel lacks that pip, so conda-lock and micromamba cannot install this lock."
        if not self.recipe.target.glibc and solution.glibc > COMMON_GLIBC:
            tagged = [one.name for one in solution.packages if glibc_needed(one) == solution.glibc]
            untagged = (one.name for one in solution.packages if "-linux_" in one.file_name)
            names = join_truncated(tagged or untagged)
            yield f"This lock needs glibc {solution.glibc}, for {names}. For older nodes, give --glibc."
        if solution.held_for_glibc:
            names = join_truncated(solution.held_for_glibc)
            yield f"To run on glibc {solution.glibc}, the lock has older {names}. --glibc changes that."
        for name, bound in measured_bounds(build).items():
            if (
                name in solution.versions
                and solution.versions[name] not in Requirement(name + bound).specifier
            ):
                locked, label = solution.versions[name], f"{build.framework} {build.version.series}"
                yield f"{name} {locked} is not expected to work with {label}; {name}{bound} does."
        if dating and dating.cutoffs.undated:
            names = join_truncated(sorted(dating.cutoffs.undated))
            yield f"The index gives no upload times (as for {names}), so no date was applied there."
        if dating and dating.dated_dependencies:
            dated = (f"{name} ({day})" for name, day in sorted(dating.dated_dependencies.items()))
            yield (
                f"Old releases get dependencies of their own time, where nothing newer shares them: "
                f"{join_truncated(dated, 8)}. --as-of none turns that off."
            )
        for route in self.plan.routes:
            if route.kind != "pypi" or pip_name(route.spec) != route.wanted.name:
                yield str(route)
        if self.plan.compiler_reason and "nvcc" not in self.recipe.features:
            yield f"{self.plan.compiler_reason}, and this environment has no compiler. --with-nvcc adds one."


def without_duplicates(solution: Solution) -> tuple[Solution, list[str]]:
    """Of distributions that install the same files, one stays. Returns a note for each such group."""
    present = {pypi_name(package.name): package for package in solution.packages}
    groups: dict[str, list[str]] = {}
    for name in dict.fromkeys([*known_packages(), *present]):
        if name in present and (files := known_package(name).same_files):
            groups.setdefault(files, []).append(name)
    leaving, notes = [], []
    for files, names in groups.items():
        # conda's copy cannot leave. A GPU or contrib build has all that the others have.
        kept, *others = sorted(
            names,
            key=lambda name: (
                present[name].manager,
                not known_package(name).exercise,
                name not in solution.requested,
                "contrib" not in name,
            ),
        )
        if others:
            leaving += [present[name] for name in others]
            dropped = ", ".join(f"{name} {present[name].version}" for name in others)
            notes.append(
                f"The lock has {kept} {present[kept].version} in place of {dropped}, "
                f"since they all install {files}/. To have another, ask only for that one."
            )
    return replace(solution, packages=tuple(one for one in solution.packages if one not in leaving)), notes
