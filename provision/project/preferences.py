"""The versions that a solve starts from: the earlier lock's, the default environment's, another tool's."""

from collections.abc import Iterable

from provision.catalog import pypi_name
from provision.core import files
from provision.environment.packages import same_version
from provision.lockfile.model import Lock, Package
from provision.solve.provided import python_distributions


def followed_inputs(default: Lock) -> dict[str, str]:
    """What a named environment's lock records of the default's, so that it is stale once that moves."""
    versions = sorted(f"{one.name} {one.version} {one.git and one.sha256}" for one in default.packages)
    return {
        "default_stack": f"{default.build}, on Python {default.python}",
        "default_versions": files.digest("\n".join(versions))[:12],
    }


def offered_by(lock: Lock) -> list[Package]:
    """For another stack, where a package may come from the other manager or be another build."""
    conda = lock.managed_by("conda")
    versions = python_distributions(conda) | {one.name: one.version for one in lock.managed_by("pip")}
    commits = {one.name: one for one in lock.packages if one.git}
    bare = (Package(name, version.partition("+")[0], "pip", "", "") for name, version in versions.items())
    return [*conda, *(commits.get(one.name, one) for one in bare)]


def identity(package: Package) -> str:
    """The same for conda's copy of a Python package as for its wheel. conda's tzdata is not PyPI's."""
    is_python = package.manager == "pip" or "python" in package.dependencies
    return pypi_name(package.name) if is_python else f"conda::{package.name}"


def departures(lock: Lock, default: Lock) -> list[str]:
    """The Python packages that a named environment has in another version than the default one."""
    own, usual = (
        {identity(one): one.version.partition("+")[0] for one in it.packages} for it in (lock, default)
    )
    shared = sorted(name for name in own.keys() & usual.keys() if not name.startswith("conda::"))
    return [
        f"{name} {own[name]} (not {usual[name]})"
        for name in shared
        if not same_version(own[name], usual[name])
    ]


def first_of_each(*sources: Iterable[Package]) -> list[Package]:
    """An earlier source decides a package's version. A later one may add the file of that version."""
    versions: dict[str, str] = {}
    chosen: dict[tuple[str, str], Package] = {}
    for package in (one for source in sources for one in source):
        name, public = identity(package), package.version.partition("+")[0]
        known = chosen.get((package.name, package.manager))
        if versions.setdefault(name, public) == public and not (known and known.url):
            chosen[package.name, package.manager] = package
    return list(chosen.values())
