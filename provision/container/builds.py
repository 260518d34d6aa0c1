"""How a container's build installs each source package and each folder under `local`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from provision.catalog.package_builds import SourceBuild
from provision.install.activation import Activation
from provision.install.build_settings import default_variables
from provision.install.build_tools import build_tools, sees_environment
from provision.lockfile.model import Lock
from provision.sources.metadata import OLD_SETUPTOOLS, SourceFacts


@dataclass(frozen=True)
class BuildStep:
    # Inside the container.
    path: str
    editable: bool
    variables: Mapping[str, str]
    isolated: bool
    # For an isolated build these are constraints. Otherwise they are installed for it.
    tools: list[str]
    # For pip's --config-settings.
    settings: Sequence[str] = ()


def build_step(
    path: str,
    facts: SourceFacts,
    row: SourceBuild,
    lock: Lock,
    activation: Activation,
    *,
    editable: bool = False,
) -> BuildStep:
    defaults = default_variables(activation, row, facts)
    variables = {name: value for name, value in defaults.items() if name not in activation.variables}
    if sees_environment(facts):
        return BuildStep(path, editable, variables, False, build_tools(facts, row, lock, editable=editable))
    return BuildStep(path, editable, variables, True, [OLD_SETUPTOOLS] if facts.needs_old_setuptools else [])
