"""Everything that the checks look at. Each part is read when a check first asks for it."""

import os
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from provision.binaries.loader import LoaderProcess, Opened
from provision.binaries.search import Files, Loaded, SearchRule, library_path, preload_list
from provision.binaries.system import System, this_system
from provision.catalog import load_catalog, pypi_name
from provision.core import (
    NextStep,
    Remedy,
    RepairActions,
    Version,
    WorkFailed,
    next_step,
    pip_name,
    shell_command,
)
from provision.core.text import read_object
from provision.diagnose.activation import Variables, after_activation
from provision.diagnose.imports import Imports
from provision.diagnose.loads import Load, Loads
from provision.diagnose.modules import Compiled, Module, find_compiled
from provision.diagnose.preloads import read_preloads
from provision.environment.installation import Installation
from provision.environment.installed_framework import InstalledFramework, find_frameworks
from provision.environment.packages import Distribution, distributions_in
from provision.environment.state import state_file
from provision.host.machine import Host
from provision.host.target import Target


@dataclass(frozen=True)
class Subject:
    installation: Installation
    host: Host
    target: Target
    # The user's variables, before activation.
    environ: Mapping[str, str]
    # False for Python as Jupyter or an IDE starts it.
    activated: bool = True
    # Where the user's own program runs, and so imports from.
    working_folder: Path | None = None
    files: Files = field(default_factory=Files)
    _certain: dict[str, set[str]] = field(default_factory=dict, init=False)

    @property
    def prefix(self) -> Path:
        return self.installation.prefix

    @cached_property
    def is_ours(self) -> bool:
        """Whether provision made it, so that changes belong in its recipe."""
        return state_file(self.prefix).is_file()

    @cached_property
    def _state(self) -> dict[str, Any]:
        return read_object(state_file(self.prefix))

    @property
    def locked_wheels(self) -> Collection[str]:
        return self._state.get("pip") or ()

    @property
    def target_glibc(self) -> Version:
        return self.target.glibc or self.host.glibc

    @cached_property
    def variables(self) -> Variables:
        if not self.activated:
            return Variables(self.environ)
        return after_activation(self.installation, self.environ)

    @cached_property
    def import_path(self) -> list[Path]:
        return [*filter(None, [self.working_folder]), *self.installation.import_path(self.variables.values)]

    @cached_property
    def distributions(self) -> dict[str, Distribution]:
        """The copy of each that Python finds first."""
        return {found.name: found for site in self.import_path[::-1] for found in distributions_in(site)}

    @cached_property
    def compiled(self) -> Compiled:
        return find_compiled(self.import_path, self.installation.python_name)

    @cached_property
    def imports(self) -> Imports:
        return Imports(self.import_path, {load.module.name for load in self.loads.all})

    @cached_property
    def frameworks(self) -> dict[str, InstalledFramework]:
        return find_frameworks(self.import_path)

    @property
    def framework(self) -> InstalledFramework | None:
        """The main one. Beside a JAX for CUDA, a CPU build of another is there to load data."""
        jax = self.frameworks.get("jax")
        if jax and jax.cuda and not any(one.cuda for one in self.frameworks.values() if one is not jax):
            return jax
        return next(iter(self.frameworks.values()), None)

    @property
    def torch(self) -> InstalledFramework | None:
        return self.frameworks.get("torch")

    @cached_property
    def system(self) -> System:
        return this_system(self.host.glibc)

    def start(self, program: str | Path) -> tuple[LoaderProcess, Opened] | None:
        return LoaderProcess.start(str(program), self.variables.values, self.system, self.files)

    @cached_property
    def _started_python(self) -> tuple[LoaderProcess, Opened]:
        """If bin/python is a script or is broken, another Python is used, so that the rest is checked."""
        versioned = self.prefix / "bin" / self.installation.python_name
        for program in (self.installation.python, versioned, sys.executable):
            if started := self.start(program):
                return started
        summary = f"Cannot read {self.installation.python}."
        raise WorkFailed(summary, code="file-unreadable", fix="Check its permissions.")

    @property
    def python(self) -> LoaderProcess:
        return self._started_python[0]

    @property
    def python_startup(self) -> Opened:
        """What the loader opens, or fails to open, when Python starts."""
        return self._started_python[1]

    @cached_property
    def loads(self) -> Loads:
        stored = read_preloads(self.installation)
        preloads = {package: [str(self.prefix / path) for path in paths] for package, paths in stored.items()}
        return Loads(self.python, self.compiled, self.torch, preloads)

    def is_required(self, load: Load) -> bool:
        """Whether importing the package fails when this module fails to load."""
        module = load.module
        if module.name == module.package or module.package in load_catalog().tied_by_module:
            return True
        if module.package not in self._certain:
            self._certain[module.package] = set(self.imports.certain(module.package))
        return module.name in self._certain[module.package]

    def distribution_of(self, module: Module) -> Distribution | None:
        if named := self.distributions.get(pip_name(module.package)):
            return named
        installed = self.distributions.values()
        return next((d for d in installed if os.path.relpath(module.path, d.folder.parent) in d.files), None)

    def is_from_conda(self, name: str) -> bool:
        installed = self.distributions.get(name)
        return installed is not None and self.installation.is_from_conda(installed)

    def owns(self, path: str) -> bool:
        return self.installation.holds(path) or any(path.startswith(f"{site}/") for site in self.import_path)

    def preload_entries(self, copies: Sequence[Loaded]) -> tuple[str, ...]:
        """The entries of LD_PRELOAD that force these libraries, as the user wrote them."""
        entries = preload_list(self.variables.values)
        return tuple(entry for entry in entries if self.python.by_name.get(entry) in copies)

    def library_path_entry(self, path: str) -> str:
        """The entry of LD_LIBRARY_PATH under which a file was found, as the user wrote it."""
        folder = os.path.dirname(path)
        entries = library_path(self.variables.values)
        holding = [entry for entry in entries if f"{folder}/".startswith(f"{self.files.real(entry)}/")]
        return max(holding, key=lambda entry: len(self.files.real(entry)), default=folder)

    def why_it_wins(self, copy: Loaded) -> str:
        asker = copy.asker.path if copy.asker else "Python"
        if copy.rule is SearchRule.PRELOAD:
            return f"LD_PRELOAD forces it, {self.variables.origin('LD_PRELOAD')}"
        if copy.rule is SearchRule.LIBRARY_PATH:
            entry = self.library_path_entry(copy.path)
            shown = entry or "an empty entry, which means the current folder"
            return f"LD_LIBRARY_PATH holds {shown}, {self.variables.origin('LD_LIBRARY_PATH', entry)}"
        if copy.rule is SearchRule.SYSTEM and copy.asker and copy.asker.elf.runpath is not None:
            return f"{asker} has DT_RUNPATH, which hides Python's DT_RPATH, so the system's copy is found"
        if copy.rule is SearchRule.SYSTEM:
            return "no folder that is searched before the system's has a copy"
        if copy.rule is SearchRule.PATH:
            return "it is loaded by its full path"
        return f"{copy.rule.value} leads there when {asker} asks"

    def repair_hint(self, advice: str, *earlier_commands: NextStep | str) -> Remedy:
        return Remedy(advice, *earlier_commands, next_step("repair", prefix=self.prefix))

    def reinstalling(self, distribution: Distribution, actions: RepairActions) -> RepairActions:
        """`actions`, and a fresh copy of this distribution from where it came."""
        if self.is_from_conda(distribution.name):
            return replace(actions, reinstall=self.conda_name(distribution.name))
        return replace(actions, manager="pip", install=(f"{distribution.name}=={distribution.version}",))

    def conda_name(self, name: str) -> str:
        """The conda package that holds a distribution."""
        named = (one for one in self.installation.conda if pypi_name(one) == name)
        if found := next(named, None):
            return found
        owner = self.installation.conda_owner(self.distributions[name].folder / "METADATA")
        return owner.name if owner else name

    def _create(self, **options: Sequence[str]) -> NextStep:
        """In our own environments every change goes through the recipe, or the next `create` reverts it."""
        return next_step("create", **options, dir=str(self._state.get("project") or "."), prefix=self.prefix)

    def _pip(self, action: str, *arguments: str) -> str:
        """uv makes environments without pip."""
        if "pip" in self.distributions:
            return shell_command(self.installation.python, "-m", "pip", action, *arguments)
        rest = (word for word in arguments if word != "--yes")
        return shell_command("uv", "pip", action, "--python", self.installation.python, *rest)

    def pip_install(self, *specs: str) -> NextStep | str:
        return self._create(pip=specs) if self.is_ours else self._pip("install", *specs)

    def pip_reinstall(self, *specs: str) -> NextStep | str:
        if self.is_ours:
            return self._create(pip=[spec for spec in specs if pip_name(spec) not in self.locked_wheels])
        return self._pip("install", "--force-reinstall", "--no-deps", *specs)

    def pip_uninstall(self, *names: str) -> str:
        return self._pip("uninstall", "--yes", *names)

    def compile_command(self, name: str) -> NextStep | str:
        options = ("--force-reinstall", "--no-deps", "--no-cache-dir", "--no-build-isolation")
        if self.is_ours:
            return self._create(pip=[name])
        return self._pip("install", *options, "--no-binary", name, name)

    def conda_install(self, *specs: str) -> NextStep | str:
        if self.is_ours:
            return self._create(add=specs)
        return shell_command("conda", "install", "-p", self.prefix, "-c", "conda-forge", *specs)

    def conda_reinstall(self, *names: str) -> NextStep | str:
        return self._create() if self.is_ours else self.conda_install("--force-reinstall", *names)
