"""Compares an environment with a lock."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from provision.catalog import pypi_name
from provision.environment.installation import Installation
from provision.environment.integrity import conda_package_is_complete, edits_of, wheel_is_complete
from provision.environment.packages import (
    CondaPackage,
    Distribution,
    distributions_in,
    same_version,
    wheels_in,
)
from provision.environment.state import State
from provision.lockfile.model import Lock, Package


@dataclass(frozen=True)
class Work:
    conda: tuple[Package, ...]
    wheels: tuple[Package, ...]
    conda_removals: tuple[str, ...]
    wheel_removals: tuple[str, ...]
    # What pip has put in the place of locked conda packages, which goes first; and their names.
    pip_copies: tuple[Distribution, ...] = ()
    replaced_by_pip: frozenset[str] = frozenset()
    # Edited files that are hard links, and so are restored; and those that only this environment has.
    shared_edits: tuple[Path, ...] = ()
    own_edits: tuple[Path, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.conda or self.wheels or self.conda_removals or self.wheel_removals)

    @property
    def names(self) -> set[str]:
        return {
            *(one.name for one in (*self.conda, *self.wheels)),
            *self.conda_removals,
            *self.wheel_removals,
        }


def _locked_site(prefix: Path, lock: Lock) -> Path:
    return prefix / "lib" / f"python{lock.python}" / "site-packages"


def work_needed(prefix: Path, lock: Lock, state: State, build_keys: Collection[str]) -> Work:
    """After an interrupted run or a move, no file can be trusted, so everything is installed again."""
    trusted = state.ready and state.prefix == str(prefix)
    # Each is removed from these as it is checked, so that only one list of files is in memory at a time.
    conda_packages = Installation(prefix).conda if trusted else {}
    distributions = wheels_in(_locked_site(prefix, lock)) if trusted else {}
    installation = Installation(prefix)
    pip_copies = _pip_copies(installation, lock, state)
    shared_edits: list[Path] = []
    own_edits: list[Path] = []

    def is_unshared(found: CondaPackage | Distribution) -> bool:
        edits = edits_of(installation, found)
        shared = [path for path in edits if path.stat().st_nlink > 1]
        shared_edits.extend(shared)
        own_edits.extend(path for path in edits if path not in shared)
        return not shared

    def has_conda_package(locked: Package) -> bool:
        found = conda_packages.pop(locked.name, None)
        if not found or locked.checksum not in (found.record.get("sha256"), found.record.get("md5")):
            return False
        return locked.name not in pip_copies and is_unshared(found) & conda_package_is_complete(prefix, found)

    def has_wheel(locked: Package) -> bool:
        found = distributions.pop(locked.name, None)
        if not found or state.pip.get(locked.name) != locked.sha256:
            return False
        # A build chooses its own version, and often appends a local part.
        is_same = state.built_for in build_keys if locked.is_source else _is_locked_version(found, locked)
        return is_same and is_unshared(found) & wheel_is_complete(found)

    conda, wheels = lock.managed_by("conda"), lock.managed_by("pip")
    return Work(
        conda=tuple(package for package in conda if not has_conda_package(package)),
        wheels=tuple(package for package in wheels if not has_wheel(package)),
        conda_removals=tuple(sorted(state.conda.keys() - {package.name for package in conda})),
        wheel_removals=tuple(sorted(state.pip.keys() - {package.name for package in wheels})),
        pip_copies=tuple(one for copies in pip_copies.values() for one in copies),
        replaced_by_pip=frozenset(pip_copies),
        shared_edits=tuple(shared_edits),
        own_edits=tuple(own_edits),
    )


def _is_locked_version(found: Distribution, locked: Package) -> bool:
    """Some makers put the local version only into the file's name."""
    return any(same_version(found.version, one) for one in (locked.version, locked.version.partition("+")[0]))


def _pip_copies(installation: Installation, lock: Lock, state: State) -> dict[str, list[Distribution]]:
    """By the name of the locked conda package."""
    ours = {*state.pip, *(package.name for package in lock.managed_by("pip"))}
    names = {
        pypi_name(package.name): package.name
        for package in lock.managed_by("conda")
        if "python" in package.dependencies
    }
    found = distributions_in(_locked_site(installation.prefix, lock))
    foreign = [one for one in found if one.name not in ours and one.installer not in ("", "conda")]
    if any(one.name not in names and not one.source_folder for one in foreign):
        # A conda package may have another name on PyPI. Only its list of files tells, which is slow to read.
        locked = set(names.values())
        names |= {one.name: owner.name for owner, one in installation.pip_copies() if owner.name in locked}
    copies: dict[str, list[Distribution]] = {}
    for one in foreign:
        if one.name in names and not installation.is_from_conda(one):
            copies.setdefault(names[one.name], []).append(one)
    return copies


def conda_packages_to_link(lock: Lock, work: Work) -> list[Package]:
    """A lock does not say which packages are noarch, so rattler cannot know that they follow Python."""
    names = {package.name for package in work.conda}
    conda = lock.managed_by("conda")
    return [one for one in conda if one.name in names or ("python" in names and "/noarch/" in one.url)]


def manual_installs_to_replace(prefix: Path, lock: Lock, state: State, work: Work) -> Iterator[Distribution]:
    """Manually installed wheels that the lock overrides, or whose Python is about to be replaced."""
    installation, locked_site = Installation(prefix), _locked_site(prefix, lock)
    wheels = wheels_in(locked_site)
    yield from work.pip_copies
    for locked in (package for package in work.wheels if not package.is_source):
        found = wheels.get(locked.name)
        is_by_hand = found and (found.installer == "pip" or state.pip.get(locked.name) == locked.sha256)
        if found and is_by_hand and found.version != locked.version:
            yield found
    for site in installation.sites:
        if site != locked_site and (prefix / "bin" / site.parent.name).exists():
            unknown = (wheel for name, wheel in wheels_in(site).items() if name not in state.pip)
            yield from (wheel for wheel in unknown if not installation.is_from_conda(wheel))


def installed_by_hand(prefix: Path, lock: Lock, local: Collection[Path]) -> list[str]:
    """Names with versions. These packages are the user's, so they are reported and never removed."""
    installation, locked = Installation(prefix), {package.name for package in lock.packages}
    wheels = [
        str(wheel)
        for name, wheel in wheels_in(_locked_site(prefix, lock)).items()
        if name not in locked
        and Path(wheel.source_folder) not in local
        and not installation.is_from_conda(wheel)
    ]
    return [*(str(package) for name, package in installation.conda.items() if name not in locked), *wheels]
