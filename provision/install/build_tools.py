"""The tools of a build that sees the environment, which therefore cannot be isolated."""

from collections.abc import Collection
from pathlib import Path

from provision.backends import uv
from provision.backends.failures import network_failure
from provision.catalog import load_catalog
from provision.catalog.package_builds import SourceBuild
from provision.core import WorkFailed, pip_name
from provision.environment.packages import allows
from provision.lockfile.model import Lock
from provision.sources.metadata import OLD_SETUPTOOLS, SourceFacts

# The first that builds an editable wheel, and the last that an old torch's cpp_extension works with.
_EDITABLE_SETUPTOOLS = "setuptools>=64,<70"
# From this release on, setuptools uses the environment's packaging, and fails with an old one.
_NEW_SETUPTOOLS, _OLD_PACKAGING = "setuptools>=71", "packaging<24.2"


def sees_environment(facts: SourceFacts) -> bool:
    """A build that needs the framework or undeclared tools does. Others are isolated."""
    return bool(facts.needs_torch or facts.undeclared_tools)


def build_tools(
    facts: SourceFacts,
    row: SourceBuild,
    lock: Lock,
    *,
    editable: bool = False,
    despite_lock: Collection[str] = (),
) -> list[str]:
    """What a build that sees the environment needs besides."""
    frameworks = (one.name for one in load_catalog().frameworks.values() if one.compiles_extensions)
    provided = {*frameworks, *(package.name for package in lock.packages)}.difference(despite_lock)
    wanted = (*facts.build_requires, *facts.undeclared_tools, *row.tools)
    tools = [spec for spec in wanted if pip_name(spec) not in provided]
    setuptools, packaging = lock.versions.get("setuptools", "64"), lock.versions.get("packaging")
    if editable and allows("setuptools<64", setuptools):
        tools.append(_EDITABLE_SETUPTOOLS)
    if facts.needs_old_setuptools:
        tools.append(OLD_SETUPTOOLS)
    is_new = "setuptools" in map(pip_name, tools) or allows(_NEW_SETUPTOOLS, setuptools)
    if is_new and packaging and allows(_OLD_PACKAGING, packaging):
        tools.append("packaging")
    return tools


def install_tools(specs: list[str], folder: Path, options: list[str]) -> None:
    """Installs them outside the environment, so that it still matches its lock."""
    folder.mkdir(exist_ok=True)
    outcome = uv.run(["pip", "install", "--target", ".", *options, "--", *specs], folder) if specs else None
    if outcome and not outcome.ok:
        unexplained = WorkFailed(
            "Installing the build tools failed.",
            outcome.error_lines[-10:],
            code="build-failed",
            fix="Choose another version of the package.",
        )
        raise network_failure("download the build tools", outcome.report) or unexplained
