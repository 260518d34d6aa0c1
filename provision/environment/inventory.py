"""Compares an environment with a lock."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from provision.core.text import read_text
from provision.environment.installation import Installation
from provision.environment.integrity import conda_package_is_complete, wheel_is_complete
from provision.environment.packages import Distribution, same_version, wheels_in
from provision.environment.state import State
from provision.lockfile.model import Lock, Package


@dataclass(frozen=True)
class Work:
    conda: tuple[Package, ...]
    wheels: tuple[Package, ...]
    conda_removals: tuple[str, ...]
    wheel_removals: tuple[str, ...]

    def __bool__(self) -> bool:
        return any(vars(self).values())


def _locked_site(prefix: Path, lock: Lock) -> Path:
    return prefix / "lib" / f"python{lock.python}" / "site-packages"


def work_needed(prefix: Path, lock: Lock, state: State, build_keys: Collection[str]) -> Work:
    """After an interrupted run or a move, no file can be trusted, so everything is installed again."""
    trusted = state.ready and state.prefix == str(prefix)
    # Each is removed from these as it is checked, so that only one list of files is in memory at a time.
    conda_packages = Installation(prefix).conda if trusted else {}
    distributions = wheels_in(_locked_site(prefix, lock)) if trusted else {}

    def has_conda_package(locked: Package) -> bool:
        found = conda_packages.pop(locked.name, None)
        if not found or locked.checksum not in (found.record.get("sha256"), found.record.get("md5")):
            return False
        return conda_package_is_complete(prefix, found)

    def has_wheel(locked: Package) -> bool:
        found = distributions.pop(locked.name, None)
        if not found or state.pip.get(locked.name) != locked.sha256:
            return False
        if locked.is_source:
            # A build chooses its own version, and often appends a local part.
            return state.built_for in build_keys and wheel_is_complete(found)
        return same_version(found.version, locked.version) and wheel_is_complete(found)

    conda, wheels = lock.managed_by("conda"), lock.managed_by("pip")
    return Work(
        conda=tuple(package for package in conda if not has_conda_package(package)),
        wheels=tuple(package for package in wheels if not has_wheel(package)),
        conda_removals=tuple(sorted(state.conda.keys() - {package.name for package in conda})),
        wheel_removals=tuple(sorted(state.pip.keys() - {package.name for package in wheels})),
    )


def manual_installs_to_replace(prefix: Path, lock: Lock, state: State, work: Work) -> Iterator[Distribution]:
    """Manually installed wheels that the lock overrides, or whose Python is about to be replaced."""
    installation, locked_site = Installation(prefix), _locked_site(prefix, lock)
    wheels = wheels_in(locked_site)
    for locked in (package for package in work.wheels if not package.is_source):
        found = wheels.get(locked.name)
        if found and state.pip.get(locked.name) == locked.sha256 and found.version != locked.version:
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
        if name not in locked and not _is_local(wheel, local) and not installation.is_from_conda(wheel)
    ]
    return [*(str(package) for name, package in installation.conda.items() if name not in locked), *wheels]


def _is_local(wheel: Distribution, local: Collection[Path]) -> bool:
    origin = unquote(read_text(wheel.folder / "direct_url.json"))
    return any(f'"file://{path}"' in origin for path in local)
