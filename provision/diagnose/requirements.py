"""What the installed distributions require of each other, and which of that is not met."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from packaging.requirements import Requirement
from packaging.version import Version as PythonVersion

from provision.catalog import pypi_name
from provision.catalog.known_packages import known_package
from provision.core import pip_name
from provision.diagnose.subject import Subject
from provision.environment.made_for import no_deps_folders
from provision.environment.packages import Distribution, distributions_in

_EDITION = re.compile(r"-(gpu|cpu|binary|nightly|simd|headless|rocm|openvino|lts)$|^pytorch-(?=triton)")
_OF_AN_EXTRA = re.compile(r";.*\bextra *==")


@dataclass(frozen=True)
class Dependency:
    """One requirement of one distribution."""

    requirer: str
    requirement: Requirement

    @cached_property
    def name(self) -> str:
        return pip_name(self.requirement.name)

    @property
    def spec(self) -> str:
        return f"{self.name}{self.requirement.specifier}"

    def allows(self, version: str) -> bool:
        """A build from source, such as 2.3.0a0, counts as its release. A malformed version is allowed."""
        try:
            forms = (version, PythonVersion(version).base_version)
        except ValueError:
            return True
        return any(self.requirement.specifier.contains(form, prereleases=True) for form in forms)


def family_of(name: str) -> str:
    """The same for the distributions that are builds of one package, such as pillow and pillow-simd."""
    return known_package(name).same_files or _EDITION.sub("", name)


@dataclass(frozen=True)
class InstalledNeeds:
    subject: Subject

    def applying(self, requirer: str, requirements: Iterable[Requirement]) -> Iterator[Dependency]:
        """Those that hold for the environment's Python, with no extra."""
        python = str(self.subject.installation.python_version or "3.11")
        markers = {"python_version": python, "python_full_version": f"{python}.99", "extra": ""}
        for requirement in requirements:
            with suppress(ValueError, KeyError):
                if not requirement.marker or requirement.marker.evaluate(markers):
                    yield Dependency(requirer, requirement)

    @cached_property
    def all(self) -> list[Dependency]:
        unfollowed = no_deps_folders(self.subject.prefix)
        installed = (
            one for one in self.subject.distributions.values() if one.source_folder not in unfollowed
        )
        return [need for one in installed for need in self.applying(one.name, _parsed(one))]

    @cached_property
    def _copies(self) -> dict[str, list[Distribution]]:
        """An installer may leave the old metadata behind, and then either version could be the true one."""
        copies = defaultdict(list)
        for site in self.subject.import_path:
            for one in distributions_in(site):
                if self.subject.distributions[one.name].folder.parent == site:
                    copies[one.name].append(one)
        return copies

    @cached_property
    def _conda_versions(self) -> dict[str, str]:
        return {pypi_name(name): one.version for name, one in self.subject.installation.conda.items()}

    def stand_in(self, name: str) -> str | None:
        """The version of what takes the place of a distribution that is not installed under that name."""
        twins = (one for one in self.subject.distributions.values() if family_of(one.name) == family_of(name))
        return self._conda_versions.get(name) or next((one.version for one in twins), None)

    def is_absent(self, name: str) -> bool:
        subject, module = self.subject, family_of(name).replace("-", "_")
        if name in subject.distributions or module in sys.stdlib_module_names or self.stand_in(name):
            return False
        # A checkout, or a package that was copied in, has no metadata.
        files = (f"{module}/__init__.py", f"{module}.py", f"{name}.egg-link")
        return not any((site / file).exists() for site in subject.import_path for file in files)

    def is_met(self, need: Dependency) -> bool:
        subject, copies = self.subject, self._copies.get(need.name)
        if not copies:
            is_hidden = subject.installation.sees_system_packages
            return is_hidden or not self.is_absent(need.name) or subject.is_from_conda(need.requirer)
        if any(need.allows(one.version) for one in copies):
            return True
        # conda goes by its own records. The metadata inside its packages is often stale, or says 0.0.0.
        return subject.is_from_conda(need.name) and (
            subject.is_from_conda(need.requirer) or need.allows(self._conda_versions.get(need.name, ""))
        )

    @cached_property
    def unmet(self) -> list[Dependency]:
        """Of the environment's own distributions."""
        subject = self.subject
        return [
            need
            for need in self.all
            if not self.is_met(need)
            and len(self._copies[need.requirer]) == 1
            and subject.distributions[need.requirer].folder.is_relative_to(subject.prefix)
        ]

    def dependencies(self, name: str) -> list[str]:
        """All that it needs, directly or not, the nearest first."""
        found = [name]
        for requirer in found:
            own = dict.fromkeys(need.name for need in self.all if need.requirer == requirer)
            found += [one for one in own if one not in found and one in self.subject.distributions]
        return found[1:]


def _parsed(distribution: Distribution) -> Iterator[Requirement]:
    for line in distribution.requires_dist:
        # Most lines are for extras, and parsing is slow.
        if not _OF_AN_EXTRA.search(line):
            with suppress(ValueError):
                yield Requirement(line)
