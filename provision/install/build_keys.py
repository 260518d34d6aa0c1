"""What a compiled extension depends on, and so when it must be built again."""

import json
from collections.abc import Mapping

from provision.catalog import load_catalog
from provision.core import files
from provision.install.activation import Activation
from provision.lockfile.model import Lock


def _build_time(variables: Mapping[str, str]) -> dict[str, str]:
    ignored = load_catalog().run_time_variables
    return {name: value for name, value in variables.items() if not name.startswith(ignored)}


def build_keys(lock: Lock, activation: Activation) -> list[str]:
    """Digests of all that a compiled extension depends on. New builds get the first; both are accepted.

    The second is the first release's key, which counted every variable.
    """
    frameworks = (one for one in load_catalog().frameworks.values() if one.compiles_extensions)
    packages = [lock.find(framework.name, framework.conda) for framework in frameworks]
    packages += [lock.find("gxx"), lock.find("cuda-nvcc-impl", "cuda-nvcc")]
    hashes = [package and package.checksum for package in packages]
    toolkit = activation.toolkit and str(activation.toolkit.version)
    hashes += [one.sha256 for one in lock.toolkit if activation.from_archives]
    facts = [hashes, str(lock.python), lock.build.platform, activation.archs, toolkit]
    return [
        files.digest(json.dumps([*facts, sorted(variables.items())]))[:16]
        for variables in (_build_time(activation.variables), activation.variables)
    ]


def changed_build_variables(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return sorted({name for name, _ in _build_time(before).items() ^ _build_time(now).items()})
