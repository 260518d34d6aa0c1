"""Decides what activation changes, and writes the scripts."""

import json
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from provision import __version__
from provision.catalog import Build
from provision.catalog.model import Workaround
from provision.core import files
from provision.core.files import Authorship
from provision.core.quoting import InActivePrefix
from provision.environment.state import OWN_FOLDER
from provision.host.toolkits import Toolkit
from provision.install.libraries import exposed_libraries
from provision.render.activation import SCRIPTS, SHELLS, Change, env_vars_scripts, hook_script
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

    def changes(self, prefix: Path | InActivePrefix, extra: Sequence[Change] = ()) -> list[Change]:
        ours = [Change("set", "PYTHONNOUSERSITE", "1"), Change("default", "CUDA_DEVICE_ORDER", "PCI_BUS_ID")]
        if self.archs:
            ours.append(Change("set", "TORCH_CUDA_ARCH_LIST", ";".join(self.archs)))
        ours += [Change("default", workaround.variable, workaround.value) for workaround in self.workarounds]
        kept = [
            change
            for change in (*ours, *self._compilers(prefix), *extra)
            if change.name not in self.variables
        ]
        return [*kept, *(Change("set", name, value) for name, value in self.variables.items())]

    def _compilers(self, prefix: Path | InActivePrefix) -> Iterator[Change]:
        if self.own_gxx:
            programs = {"CC": "gcc", "CXX": "g++", "CUDAHOSTCXX": "g++"}
            yield from (Change("set", name, prefix / "bin" / program) for name, program in programs.items())
        if self.toolkit:
            home = self.toolkit.home
            nvcc = home / "bin" / "nvcc"
            yield from (Change("set", name, home, needs=nvcc) for name in ("CUDA_HOME", "CUDA_PATH"))
            if not _shares_its_bin(self.toolkit):
                yield Change("prepend", "PATH", nvcc.parent, needs=nvcc)
        elif self.own_nvcc:
            yield from (Change("set", name, prefix) for name in ("CUDA_HOME", "CUDA_PATH"))
            # conda keeps CUDA's headers and libraries where nvcc finds them, but g++ would not.
            cuda = (
                prefix
                / "targets"
                / ("sbsa-linux" if self.build.platform == "linux-aarch64" else "x86_64-linux")
            )
            yield Change("prepend", "CPATH", cuda / "include")
            yield Change("prepend", "LIBRARY_PATH", cuda / "lib")


def _shares_its_bin(toolkit: Toolkit) -> bool:
    """A toolkit in /usr or in a conda environment: its bin first on PATH would hide our Python."""
    return any((toolkit.home / "bin").glob("python*"))


def write_scripts(folder: Path, scripts: Mapping[str, str]) -> bool:
    """A script that was edited is left alone for as long as we have nothing new to put there."""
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
    extra = [*_nvcc_alone(prefix, activation.toolkit), *exposed_libraries(prefix, activation.build)]
    changes = activation.changes(prefix, extra)
    inputs = files.digest(repr([__version__, str(prefix), changes, templates.fingerprint()]))
    written = _written(prefix)
    hooks = {
        f"{action}.{shell}": (action, shell) for action in ("activate", "deactivate") for shell in SHELLS
    }
    expected = [
        *(prefix / OWN_FOLDER / name for name in hooks),
        *(prefix / "etc/conda" / name for name in SCRIPTS),
    ]
    if written["inputs"] == inputs and all(map(os.path.exists, expected)):
        return False
    # Only a folder's value is needed to undo a change.
    now = [[one.kind, one.name, str(one.value) if one.kind == "prepend" else ""] for one in changes]
    retired = [entry for entry in written["changes"] if entry not in now]
    scripts = env_vars_scripts(templates, str(prefix), changes, [Change(*entry) for entry in retired])
    for name, (action, shell) in hooks.items():
        files.write(prefix / OWN_FOLDER / name, hook_script(templates, action, shell, prefix))
    changed = write_scripts(prefix / "etc" / "conda", scripts)
    files.write(prefix / _RECORD, json.dumps({"version": 1, "inputs": inputs, "changes": now + retired}))
    return changed


def _written(prefix: Path) -> dict[str, Any]:
    """What the scripts were last made from, and every change that they have ever made here."""
    nothing = {"inputs": "", "changes": []}
    try:
        return nothing | dict(json.loads((prefix / _RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return nothing


def _nvcc_alone(prefix: Path, toolkit: Toolkit | None) -> Iterator[Change]:
    if toolkit and toolkit.home != prefix and _shares_its_bin(toolkit):
        nvcc, wrapper = toolkit.home / "bin" / "nvcc", prefix / OWN_FOLDER / "bin" / "nvcc"
        # Not a link: nvcc looks for its headers beside the name that it was called by.
        files.write(wrapper, f'#!/bin/sh\nexec {shlex.quote(str(nvcc))} "$@"\n', executable=True)
        yield Change("prepend", "PATH", str(wrapper.parent), needs=nvcc)
