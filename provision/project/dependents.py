"""Who asks for each locked package. A lock has no edges between wheels, so their metadata is read."""

import email
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from packaging.requirements import Requirement

from provision.backends.mirrors import wheel_mirrors
from provision.backends.package_index import parsed_requirements, wheel_requirements
from provision.catalog import pypi_name
from provision.core import SILENT, ProvisionError, conda_name
from provision.core.specs import BARE_ADDRESS
from provision.core.text import read_text
from provision.environment.installation import Installation
from provision.environment.packages import same_version
from provision.host.target import marker_environment
from provision.lockfile.model import Lock, Package
from provision.project.preferences import identity
from provision.project.workspace import Workspace
from provision.sources.cache import fetch_source
from provision.sources.local import OwnRequirements
from provision.sources.metadata import read_facts

STACK = "the stack"


@dataclass(frozen=True)
class Dependent:
    """One reason for a package to be in the lock."""

    # A file, STACK, or a package with its version.
    by: str
    spec: str
    # The name of that package. Empty for a file or the stack.
    package: str = ""
    is_conda: bool = False
    note: str = ""


def requested_in(workspace: Workspace) -> Iterator[Dependent]:
    """The entries of the recipe, and of the project's own files."""
    recipe, project = workspace.here, workspace.project
    yield from (Dependent(project.recipe_file.name, spec, is_conda=True) for spec in recipe.add)
    yield from (Dependent(project.recipe_file.name, spec) for spec in recipe.pip)
    for one in OwnRequirements.of(project.folder, recipe).listed:
        file = os.path.relpath(one.owner.declared.file, project.folder)
        yield Dependent(f"{file} ({one.part})" if one.part else file, one.spec)


def name_in(lock: Lock, wish: Dependent) -> str:
    """The `identity` of the package that it asks for."""
    if not wish.is_conda:
        return pypi_name(lock.name_of(wish.spec))
    name = conda_name(wish.spec)
    return next((identity(one) for one in lock.managed_by("conda") if one.name == name), pypi_name(name))


@dataclass
class DependencyGraph:
    workspace: Workspace
    lock: Lock
    offline: bool
    # The wheels whose requirements could not be read.
    unread: list[str] = field(default_factory=list)

    @cached_property
    def packages(self) -> dict[str, Package]:
        return {identity(one): one for one in self.lock.packages}

    @cached_property
    def dependents(self) -> dict[str, list[Dependent]]:
        """By package, the nearest to the recipe first."""
        wheels = self.lock.managed_by("pip")
        with ThreadPoolExecutor(4) as pool:
            needs = dict(zip((one.name for one in wheels), pool.map(self._requirements, wheels), strict=True))
        found: dict[str, list[Dependent]] = {}
        followed: set[tuple[str, str]] = set()
        waiting = [*requested_in(self.workspace), *self._stack()]
        for wish in waiting:
            name, extras = name_in(self.lock, wish), {""}
            if not wish.is_conda and not BARE_ADDRESS.match(wish.spec):
                wanted = Requirement(wish.spec)
                extras |= wanted.extras
                if not self._applies(wanted, ""):
                    continue
            if not (package := self.packages.get(name)) or wish in found.setdefault(name, []):
                continue
            found[name].append(wish)
            for extra in sorted(one for one in extras if (name, one) not in followed):
                followed.add((name, extra))
                waiting += self._needs_of(package, needs.get(package.name, []), extra)
        return found

    def chain(self, name: str) -> list[str]:
        """The shortest way from the recipe to a package."""
        names = [name]
        while (first := next(iter(self.dependents.get(names[0], ())), None)) and first.package:
            names.insert(0, first.package)
        names = [self.packages[one].name for one in names]
        return [first.by, *names] if first else names

    def _needs_of(self, package: Package, needs: list[Requirement], extra: str) -> Iterator[Dependent]:
        by, name = f"{package.name} {package.version}", identity(package)
        for other, versions in package.dependencies.items():
            yield Dependent(by, f"{other} {versions}".removesuffix(" *").strip(), name, is_conda=True)
        for one in needs:
            if self._applies(one, extra):
                extras = f"[{','.join(sorted(one.extras))}]" if one.extras else ""
                yield Dependent(by, f"{one.name}{extras}{one.specifier}", name)

    def _applies(self, wanted: Requirement, extra: str) -> bool:
        environment = {**marker_environment(self.lock.build.platform, self.lock.python), "extra": extra}
        with suppress(ValueError):
            return not wanted.marker or wanted.marker.evaluate(environment)
        return False

    def _stack(self) -> Iterable[Dependent]:
        plan = self.workspace.locked_plan()
        if plan is None:
            return [Dependent(STACK, name) for name in ("python", "pip", self.lock.build.framework) if name]
        pins = (pin for pin in plan.pins if not pin.requested)
        return [Dependent(STACK, pin.spec, is_conda=pin.manager == "conda", note=pin.reason) for pin in pins]

    @cached_property
    def _installation(self) -> Installation:
        return Installation(self.workspace.project.prefix())

    def _requirements(self, package: Package) -> list[Requirement]:
        """From the environment if it has that version, else from the package's own file."""
        installed, lines = self._installation.wheels.get(package.name), None
        if installed and same_version(installed.version, package.version):
            lines = email.message_from_string(read_text(installed.folder / "METADATA")).get_all(
                "Requires-Dist", []
            )
        else:
            with suppress(ProvisionError):
                located = wheel_mirrors(self.workspace.here.addresses).locate(package)
                if package.is_source:
                    lines = list(read_facts(fetch_source(located, SILENT, offline=self.offline)).requires)
                elif not self.offline:
                    lines = wheel_requirements(located.url)
        if lines is None:
            self.unread.append(package.name)
        return parsed_requirements(lines or [])
