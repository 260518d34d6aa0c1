"""A container's activation scripts, which are written before its environment exists."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from provision.catalog.import_rules import import_rules
from provision.core import pip_name, redact
from provision.environment.state import OWN_FOLDER
from provision.install.activation import Activation
from provision.install.libraries import ESPEAK_MODULE, espeak_changes, opens_cuda_by_name, xla_changes
from provision.lockfile.model import Lock
from provision.render.activation import Change, env_vars_scripts, hook_script
from provision.render.templates import Templates

PREFIX = Path("/opt/env")


def secret_names(variables: Mapping[str, str]) -> list[str]:
    """Everyone who can pull a container can read its variables."""
    secret = import_rules().variables["secret"]
    return [name for name, value in variables.items() if name in secret or redact(value) != value]


def site_of(lock: Lock) -> Path:
    return PREFIX / lock.site


def exposes_cuda(lock: Lock) -> bool:
    return opens_cuda_by_name(lock.build, (package.name for package in lock.managed_by("pip")))


def activation_scripts(lock: Lock, activation: Activation, templates: Templates) -> dict[Path, str]:
    changes = activation.changes(PREFIX, list(_exposed(lock)))
    script = env_vars_scripts(templates, str(PREFIX), changes)["activate.d/env_vars.sh"]
    return {
        # A conda package may have an env_vars.sh of its own.
        PREFIX / "etc/conda/activate.d/env_vars_provision.sh": script,
        PREFIX / OWN_FOLDER / "activate.sh": hook_script(templates, "activate", "sh", PREFIX),
    }


def _exposed(lock: Lock) -> Iterator[Change]:
    """What install/libraries.py finds in an environment's files. The build makes the links."""
    if any(package.name.startswith("nvidia-cuda-nvcc-cu") for package in lock.packages):
        yield from xla_changes(lock.build, site_of(lock) / "nvidia" / "cuda_nvcc")
    if lock.find(pip_name(ESPEAK_MODULE)):
        yield from espeak_changes(site_of(lock))
    yield Change("prepend", "LD_LIBRARY_PATH", PREFIX / OWN_FOLDER / "lib")
