"""The nvcc and the g++ that compiling an extension would use. The environment's own are read, not run."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from provision.core import Version
from provision.core.processes import output_of
from provision.core.text import read_text
from provision.diagnose.subject import Subject
from provision.environment.packages import release
from provision.host.toolkits import HOME_VARIABLES, Toolkit, choose_toolkit, read_toolkit

_BANNER = re.compile(rb"release (\d{1,3}\.\d{1,3})\b")


@dataclass(frozen=True)
class Nvcc:
    home: Path
    version: Version | None
    # What chose it: one of HOME_VARIABLES, PATH, or nothing for the usual folder.
    variable: str


def find_nvcc(subject: Subject) -> Nvcc:
    """Searches in the same order as torch."""
    variables = subject.variables.values
    if variable := next(filter(variables.get, HOME_VARIABLES), ""):
        home = Path(variables[variable])
    elif program := shutil.which("nvcc", path=variables.get("PATH", "")):
        variable, home = "PATH", Path(program).parent.parent
    else:
        variable, home = "", Path("/usr/local/cuda")
    return Nvcc(home, _version(subject, home), variable)


def _version(subject: Subject, home: Path) -> Version | None:
    program = home / "bin" / "nvcc"
    if not os.path.isfile(program):
        return None
    if not any(map(subject.installation.holds, (os.path.abspath(program), os.path.realpath(program)))):
        known = (kit for kit in subject.host.toolkits if str(kit.home) == os.path.realpath(home))
        toolkit = next(known, None) or read_toolkit(home)
        return toolkit.version if toolkit else None
    owner = subject.installation.conda_owner(os.path.realpath(program))
    if owner and owner.name.startswith("cuda") and (version := release(owner.version)):
        return version.series
    banner = _BANNER.search(os.fsencode(read_text(program)))
    return Version.parse(banner[1].decode()) if banner else None


def fitting_toolkit(subject: Subject, cuda: Version) -> Toolkit | None:
    own = _version(subject, subject.prefix)
    found = [*([Toolkit(subject.prefix, own)] if own else []), *subject.host.toolkits]
    gpus = subject.target.gpus
    return choose_toolkit(found, cuda, subject.torch.archs if subject.torch and gpus else (), gpus)


def host_compiler(subject: Subject) -> tuple[str, Version] | None:
    variables, installation = subject.variables.values, subject.installation
    packaged = next((p for name, p in installation.conda.items() if name.startswith("gxx_impl_linux")), None)
    # conda's compiler packages name their programs in a script that only bash can follow.
    activates_own = any(name.startswith("gxx_linux") for name in installation.conda)
    named = (variables.get(name, "").split() for name in ("CUDAHOSTCXX", "CXX"))
    program = shutil.which(next(filter(None, named), ["g++"])[-1], path=variables.get("PATH", ""))
    if activates_own or (program and installation.holds(os.path.abspath(program))):
        version = release(packaged.version) if packaged else None
        return (f"{packaged.name} in the environment", version) if packaged and version else None
    if not program or "clang" in program or installation.holds(os.path.realpath(program)):
        return None
    version = release(output_of(program, "-dumpversion"))
    return (program, version) if version else None
