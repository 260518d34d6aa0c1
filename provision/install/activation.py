"""Decides what activation changes, and writes the scripts."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from provision import __version__
from provision.catalog import Build
from provision.catalog.model import Workaround
from provision.core import BadInput, files
from provision.core.files import Authorship
from provision.core.quoting import InActivePrefix
from provision.core.records import read_record, record_text
from provision.environment.state import OWN_FOLDER, TOOLKIT_FOLDER
from provision.host.toolkits import Toolkit
from provision.install.libraries import exposed_libraries
from provision.render.activation import HOOKS, SCRIPTS, Change, env_vars_scripts, hook_script
from provision.render.templates import Templates

_RECORD = f"{OWN_FOLDER}/changes.json"


@dataclass(frozen=True)
class Activation:
    build: Build
    # A toolkit on the machine. None where the environment has an nvcc of its own, or there is none at all.
    toolkit: Toolkit | None
    archs: list[str]
    variables: Mapping[str, str]
    own_gxx: bool = False
    own_nvcc: bool = False
    workarounds: Sequence[Workaround] = ()
    # Its own nvcc is in TOOLKIT_FOLDER, and not a conda package.
    from_archives: bool = False

    @property
    def arch_numbers(self) -> list[str]:
        """As nvcc writes them: 86 for 8.6, and for 8.6+PTX."""
        return [arch.removesuffix("+PTX").replace(".", "") for arch in self.archs]

    def changes(self, prefix: Path | InActivePrefix, extra: Sequence[Change] = ()) -> list[Change]:
        ours = [Change("set", "PYTHONNOUSERSITE", "1"), Change("default", "CUDA_DEVICE_ORDER", "PCI_BUS_ID")]
        if self.archs:
            ours.append(Change("set", "TORCH_CUDA_ARCH_LIST", ";".join(self.archs)))
        ours += [Change("default", workaround.variable, workaround.value) for workaround in self.workarounds]
        ours += [*self._compilers(prefix), *extra]
        kept = [change for change in ours if change.name not in self.variables]
        return [*kept, *(Change("set", name, value) for name, value in self.variables.items())]

    def _compilers(self, prefix: Path | InActivePrefix) -> Iterator[Change]:
        if self.own_gxx:
            programs = {"CC": "gcc", "CXX": "g++", "CUDAHOSTCXX": "g++"}
            yield from (Change("set", name, prefix / "bin" / program) for name, program in programs.items())
        if self.toolkit:
            home = self.toolkit.home
            nvcc = home / "bin" / "nvcc"
            yield from (Change("set", name, home, needs=nvcc) for name in ("CUDA_HOME", "CUDA_PATH"))
            if not nvcc_wrapper(home):
                yield Change("prepend", "PATH", nvcc.parent, needs=nvcc)
        elif self.from_archives:
            yield from (Change("set", name, prefix / TOOLKIT_FOLDER) for name in ("CUDA_HOME", "CUDA_PATH"))
            yield Change("prepend", "PATH", prefix / TOOLKIT_FOLDER / "bin")
        elif self.own_nvcc:
            yield from (Change("set", name, prefix) for name in ("CUDA_HOME", "CUDA_PATH"))
            # conda keeps CUDA's headers and libraries where nvcc finds them, but g++ would not.
            target = "sbsa-linux" if self.build.platform == "linux-aarch64" else "x86_64-linux"
            yield Change("prepend", "CPATH", prefix / "targets" / target / "include")
            yield Change("prepend", "LIBRARY_PATH", prefix / "targets" / target / "lib")


@dataclass(frozen=True)
class ScriptRecord:
    # A digest of what the scripts were last rendered from.
    inputs: str = ""
    # Every change that they have ever made here, as its kind, name and value.
    changes: list[list[Any]] = field(default_factory=list)
    # The recipe's variables. The first release did not record them.
    variables: dict[str, str] | None = None


def nvcc_wrapper(home: Path) -> str | None:
    """A script to put on PATH in place of the toolkit's bin folder, or None if that folder will do.

    The bin of a toolkit in /usr or in a conda environment would hide the environment's Python. A link would
    not work, because nvcc looks for its headers beside the path that it was called by.
    """
    if any((home / "bin").glob("python*")):
        return f'#!/bin/sh\nexec {shlex.quote(str(home / "bin" / "nvcc"))} "$@"\n'
    return None


def write_scripts(folder: Path, scripts: Mapping[str, str]) -> bool:
    """An edited script is kept until its rendered text changes."""
    fresh = {
        folder / name: text
        for name, text in scripts.items()
        if files.authorship(folder / name) != Authorship.EDITED
        or files.stamped_checksum(folder / name) != files.checksum(text)
    }
    for path in fresh:
        files.require_replaceable(path, "Move your own lines to another file in that folder")
    changed = [files.write(path, files.stamp(text)) for path, text in fresh.items()]
    return any(changed)


def install_activation(prefix: Path, activation: Activation, templates: Templates) -> bool:
    """Returns whether anything changed."""
    extra = [*_wrapped_nvcc(prefix, activation.toolkit), *exposed_libraries(prefix, activation.build)]
    changes = activation.changes(prefix, extra)
    inputs = files.digest(repr([__version__, str(prefix), changes, templates.fingerprint()]))
    written = script_record(prefix)
    expected = [*(f"{OWN_FOLDER}/{name}" for name in HOOKS), *(f"etc/conda/{name}" for name in SCRIPTS)]
    if written.inputs == inputs and all(os.path.exists(prefix / name) for name in expected):
        return False
    # Only a folder's value is needed to undo a change.
    now = [[one.kind, one.name, str(one.value) if one.kind == "prepend" else ""] for one in changes]
    retired = [entry for entry in written.changes if entry not in now]
    scripts = env_vars_scripts(templates, str(prefix), changes, [Change(*entry) for entry in retired])
    for name, (action, shell) in HOOKS.items():
        files.write(prefix / OWN_FOLDER / name, hook_script(templates, action, shell, prefix))
    changed = write_scripts(prefix / "etc" / "conda", scripts)
    files.write(
        prefix / _RECORD, record_text(ScriptRecord(inputs, now + retired, dict(activation.variables)))
    )
    return changed


def script_record(prefix: Path) -> ScriptRecord:
    """A damaged record only means that the scripts are rendered again."""
    try:
        return read_record(prefix / _RECORD, ScriptRecord, if_damaged="") or ScriptRecord()
    except (OSError, BadInput) as error:
        if isinstance(error, BadInput) and error.code == "format-too-new":
            raise
        return ScriptRecord()


def _wrapped_nvcc(prefix: Path, toolkit: Toolkit | None) -> Iterator[Change]:
    if toolkit and toolkit.home != prefix and (script := nvcc_wrapper(toolkit.home)):
        folder = prefix / OWN_FOLDER / "bin"
        files.write(folder / "nvcc", script, executable=True)
        yield Change("prepend", "PATH", str(folder), needs=toolkit.home / "bin" / "nvcc")
