"""The nvcc and the g++ that compiling an extension would use. Those of the environment are read, not run."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from provision.catalog import load_catalog
from provision.core.processes import output_of
from provision.core.text import read_text
from provision.core.versions import Version
from provision.diagnose.subject import Subject
from provision.environment.packages import release
from provision.host.toolkits import Toolkit, read_toolkit

HOME_VARIABLES = ("CUDA_HOME", "CUDA_PATH")
_BANNER = re.compile(rb"release (\d{1,3}\.\d{1,3})\b")


@dataclass(frozen=True)
class Nvcc:
    home: Path
    version: Version | None
    # What chose it: one of HOME_VARIABLES, PATH, or nothing for the usual folder.
    variable: str


def home_variable(variables: Mapping[str, str]) -> str | None:
    return next((name for name in HOME_VARIABLES if variables.get(name)), None)


def find_nvcc(subject: Subject) -> Nvcc:
    """In torch's own order."""
    variables = subject.variables.values
    if variable := home_variable(variables):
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
    families = [family for gpu in subject.target.gpus if (family := load_catalog().gpus.get(gpu.capability))]
    usable = [
        toolkit for toolkit in found if toolkit.version.major == cuda.major and ":" not in str(toolkit.home)
    ]
    # One that can compile for every GPU, then the nearest to torch's.
    return min(
        usable,
        key=lambda kit: (
            any(kit.version not in f.cuda for f in families),
            abs(kit.version.minor - cuda.minor),
        ),
        default=None,
    )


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
