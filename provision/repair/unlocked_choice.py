"""Chooses packages for an environment that has no lock, with everything else held where it is."""

from contextlib import suppress
from dataclasses import replace

from packaging.version import InvalidVersion
from packaging.version import Version as PythonVersion

from provision.backends.conda_solver import CondaSolver
from provision.backends.mirrors import Mirrors, channel_url, conda_mirrors, wheel_mirrors
from provision.backends.package_index import PackageIndex
from provision.catalog import Build, Source, TiedPackage, library_facts, load_catalog
from provision.core import BadInput, ProvisionError, Remedy, Version, conda_name, cuda_tag, pip_name
from provision.core.text import read_text
from provision.diagnose.subject import Subject
from provision.environment.installation import Installation
from provision.environment.packages import CondaPackage
from provision.lockfile.model import Conditions, Package
from provision.solve.requirements import Requirements
from provision.solve.wheel_solver import WheelSolver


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


def choose_wheels(subject: Subject, specs: list[str], conditions: Conditions) -> list[Package]:
    """The requested wheels, and those of their dependencies that are not installed at all."""
    names = set(map(pip_name, specs))
    others = [one for name, one in subject.distributions.items() if name not in names]
    demands = filter(None, (one.requirement_on(name) for one in others for name in names))
    sourced = [_with_source(subject, spec) for spec in specs]
    requirements = Requirements(
        channels=(),
        conda=(),
        pip=(*(spec for spec, _ in sourced), *dict.fromkeys(spec for spec in demands if "@" not in spec)),
        wheel_pages=tuple(dict.fromkeys(page for _, page in sourced if page)),
        prebuilt=tuple(names & load_catalog().pyg_extensions.keys()),
    )
    python = Version.parse(subject.installation.python_name.removeprefix("python").rstrip("t"))
    provided = {}
    for one in others:
        with suppress(InvalidVersion):
            provided[one.name] = str(PythonVersion(one.version))
    index = PackageIndex(wheel_mirrors())
    return WheelSolver(requirements, python, provided, conditions, index, wheels_only=True).solve()


def _installed_build(subject: Subject, tied: TiedPackage) -> Build:
    """The catalog's row for the framework's wheel, PyPI's if there is one. An unknown one is assumed."""
    framework, catalog = subject.frameworks[tied.framework], load_catalog()
    wanted = (framework.name, framework.version, framework.cuda, subject.host.platform)
    rows = {b.source: b for b in catalog.builds if (b.framework, b.version, b.cuda, b.platform) == wanted}
    source = catalog.frameworks[framework.name].index or Source.PYPI
    assumed = replace(catalog.builds[0], version=framework.version, cuda=framework.cuda, untagged=frozenset())
    return rows.get(Source.PYPI) or rows.get(source) or replace(assumed, source=source)


def _with_source(subject: Subject, spec: str) -> tuple[str, str]:
    """The spec as its index names the wheel, and that index's page unless it is PyPI."""
    if not (tied := load_catalog().tied.get(pip_name(spec))):
        return spec, ""
    build = _installed_build(subject, tied)
    index = tied.maker_index or (build.source.wheel_index if build.source.value in tied.routes else None)
    if not index:
        return spec, ""
    if not index.is_enabled:
        summary = f"{tied.name} for this {tied.framework} is only on {index.label}."
        fix = Remedy("Set it to a mirror, or:", f"unset {index.variable}")
        raise BadInput(summary, [index.turned_off], code="index-turned-off", fix=fix)
    is_tagged = not tied.maker_index and tied.name not in build.untagged
    return f"{spec}+{cuda_tag(build.cuda)}" if is_tagged else spec, index.page_for(build, tied.name)
