"""Chooses packages for an environment that has no lock, with everything else held where it is."""

from contextlib import suppress
from dataclasses import replace

from packaging.version import InvalidVersion
from packaging.version import Version as PythonVersion

from provision.backends.conda_solver import CondaSolver
from provision.backends.mirrors import Mirrors, channel_url, conda_mirrors, wheel_mirrors
from provision.backends.package_index import PackageIndex
from provision.catalog import Build, Source, library_facts, load_catalog
from provision.catalog.known_packages import known_package, known_packages
from provision.catalog.vendors import vendors_are_enabled
from provision.core import BadInput, ProvisionError, Remedy, Version, conda_name, cuda_tag, pip_name
from provision.core.text import read_text
from provision.diagnose.requirements import InstalledNeeds
from provision.diagnose.subject import Subject
from provision.environment.installation import Installation
from provision.environment.packages import CondaPackage
from provision.lockfile.model import Conditions, Package
from provision.plan.model import Plan
from provision.plan.routes import Learned, Router, Wanted
from provision.solve.requested import requested_wheels
from provision.solve.requirements import Requirements
from provision.solve.vendor_files import RouteClosed, VendorFiles
from provision.solve.wheel_solver import WheelSolver


def as_package(installed: CondaPackage, mirrors: Mirrors) -> Package:
    record, forge = installed.record, channel_url("conda-forge")
    url = str(record.get("url") or f"{forge}/{record.get('subdir')}/{installed.record_file.stem}.conda")
    sha256, md5 = (str(record.get(key) or "") for key in ("sha256", "md5"))
    return Package(installed.name, installed.version, "conda", mirrors.to_public(url), sha256, md5)


def conditions_of(subject: Subject) -> Conditions:
    glibc = min(subject.host.glibc, subject.target_glibc)
    return Conditions(subject.host.platform, glibc, subject.framework.cuda if subject.framework else None)


def python_of(subject: Subject) -> Version:
    return Version.parse(subject.installation.python_name.removeprefix("python").rstrip("t"))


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
    needs, index = InstalledNeeds(subject), PackageIndex(wheel_mirrors())
    exact = {name for name, one in requested_wheels(specs).items() if one.is_pinned}
    demands = [
        need.spec
        for need in needs.all
        if need.name in names
        and need.requirer not in names
        and (need.name not in exact or need not in needs.unmet)
    ]
    sourced = [_with_source(subject, spec) for spec in specs]
    routed = [_routed(subject, spec, conditions, index) for spec, _ in sourced]
    requirements = Requirements(
        channels=(),
        conda=(),
        pip=tuple(dict.fromkeys([*(spec for spec, _ in routed), *demands])),
        wheel_pages=tuple(dict.fromkeys(page for _, page in sourced if page)),
        prebuilt=tuple(names & load_catalog().pyg_extensions.keys()),
        limits=tuple(limit for _, limits in routed for limit in limits if pip_name(limit) in names),
    )
    # A twin that is not installed must not come as a dependency, and overwrite the one that is.
    twins = (name for name, row in known_packages().items() if row.same_files and name not in names)
    versions = {name: needs.stand_in(name) or "" for name in twins} | {
        one.name: one.version for one in others
    }
    provided = {}
    for name, version in versions.items():
        with suppress(InvalidVersion):
            provided[name] = str(PythonVersion(version))
    return WheelSolver(
        requirements, python_of(subject), provided, conditions, index, wheels_only=True
    ).solve()


def _routed(
    subject: Subject, spec: str, conditions: Conditions, index: PackageIndex
) -> tuple[str, tuple[str, ...]]:
    """For a bare name from the table of GPU packages: its build for this torch, and the bounds on it."""
    if not (known_package(spec).builds and subject.torch):
        return spec, ()
    build, python = _installed_build(subject, "torch"), python_of(subject)
    sources = [one for one in Source if not one.wheel_index or one.wheel_index.is_enabled]
    target, closed = replace(subject.target, glibc=conditions.glibc), []
    files, learned = VendorFiles(wheel_mirrors(), index, conditions.glibc, offline=False), Learned()
    while route := Router(build, python, target, learned, vendors_are_enabled(), sources).route(Wanted(spec)):
        if route.kind in ("source", "conda-forge"):
            break
        try:
            return files.requirement(route, Plan(build, python, (), (), ())), route.limits
        except RouteClosed as error:
            learned = Learned(closed=learned.closed | {error.key})
            closed.append(error.summary)
    fix = Remedy("Compile it here, which needs nvcc:", subject.compile_command(spec))
    raise BadInput(
        f"There is no wheel of {spec} for {subject.torch}.", closed, code="rebuild-needed", fix=fix
    )


def _installed_build(subject: Subject, name: str) -> Build:
    """The catalog's row for the framework's wheel, PyPI's if there is one. An unknown one is assumed."""
    framework, catalog = subject.frameworks[name], load_catalog()
    wanted = (framework.name, framework.version, framework.cuda, subject.host.platform)
    rows = {b.source: b for b in catalog.builds if (b.framework, b.version, b.cuda, b.platform) == wanted}
    source = catalog.frameworks[framework.name].index or Source.PYPI
    assumed = replace(catalog.builds[0], version=framework.version, cuda=framework.cuda, untagged=frozenset())
    return rows.get(Source.PYPI) or rows.get(source) or replace(assumed, source=source)


def _with_source(subject: Subject, spec: str) -> tuple[str, str]:
    """The spec as its index names the wheel, and that index's page unless it is PyPI."""
    if not (tied := load_catalog().tied.get(pip_name(spec))):
        return spec, ""
    build = _installed_build(subject, tied.framework)
    index = tied.maker_index or (build.source.wheel_index if build.source.value in tied.routes else None)
    if not index:
        return spec, ""
    if not index.is_enabled:
        summary = f"{tied.name} for this {tied.framework} is only on {index.label}."
        fix = Remedy("Set it to a mirror, or:", f"unset {index.variable}")
        raise BadInput(summary, [index.turned_off], code="index-turned-off", fix=fix)
    is_tagged = not tied.maker_index and tied.name not in build.untagged
    return f"{spec}+{cuda_tag(build.cuda)}" if is_tagged else spec, index.page_for(build, tied.name)
