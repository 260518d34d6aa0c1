"""Chooses conda packages for an environment that has no lock, with everything else held where it is."""

from dataclasses import replace

from provision.backends.conda_solver import CondaSolver
from provision.backends.mirrors import Mirrors, channel_url, conda_mirrors
from provision.catalog import library_facts
from provision.core import ProvisionError, conda_name
from provision.core.text import read_text
from provision.environment.installation import Installation
from provision.environment.packages import CondaPackage
from provision.lockfile.model import Conditions, Package


def as_package(installed: CondaPackage, mirrors: Mirrors) -> Package:
    record, forge = installed.record, channel_url("conda-forge")
    url = str(record.get("url") or f"{forge}/{record.get('subdir')}/{installed.record_file.stem}.conda")
    sha256, md5 = (str(record.get(key) or "") for key in ("sha256", "md5"))
    return Package(installed.name, installed.version, "conda", mirrors.to_public(url), sha256, md5)


def choose_conda(installation: Installation, specs: list[str], conditions: Conditions) -> list[Package]:
    """The packages to install: those asked for, the other parts of their builds, and what they newly need."""
    forge, mirrors = channel_url("conda-forge"), conda_mirrors()
    installed = {name: as_package(package, mirrors) for name, package in installation.conda.items()}
    asked = set(map(conda_name, specs))
    movable = library_facts().with_families(asked)
    held = [package for name, package in installation.conda.items() if name not in movable]
    demands = [spec for package in held for key in ("depends", "constrains") for spec in package.listed(key)]
    pinned = (line.strip() for line in read_text(installation.prefix / "conda-meta" / "pinned").splitlines())
    constraints = [spec for spec in (*demands, *pinned) if conda_name(spec) in movable]
    staying = sorted(movable & installed.keys() - asked)
    conditions = replace(conditions, preferred=tuple(installed[name] for name in staying))
    fixed, failures = [installed[package.name] for package in held], []
    # Where the package came from, then conda-forge: the defaults channel stops at an old libstdc++.
    guides = [installed[name] for name in (*sorted(asked), "pytorch", "python") if name in installed]
    own = tuple(dict.fromkeys(package.url.rsplit("/", 2)[0] for package in guides))
    with CondaSolver() as solver:
        for channels in dict.fromkeys([own or (forge,), (forge,)]):
            try:
                chosen = solver.solve(
                    channels, [*specs, *staying], sorted(set(constraints)), conditions, fixed
                )
            except ProvisionError as failure:
                failures.append(failure)
            else:
                present = {package.file_name for package in installed.values()}
                return [package for package in chosen if package.file_name not in present]
    raise failures[-1]
