"""Chooses wheels for an environment that has no lock, and keeps all other packages unchanged."""

from contextlib import suppress
from dataclasses import replace

from packaging.version import InvalidVersion
from packaging.version import Version as PythonVersion

from provision.catalog import Build, Source, TiedPackage, load_catalog
from provision.core import BadInput, Remedy, Version, cuda_tag, pip_name
from provision.diagnose.subject import Subject
from provision.lockfile.model import Conditions, Package
from provision.solve.requirements import Requirements
from provision.solve.wheel_solver import WheelSolver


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
    return WheelSolver(requirements, python, provided, conditions, buildable=(), offline=False).solve()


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
        raise BadInput(
            f"{tied.name} for this {tied.framework} is only on {index.label}.",
            [index.turned_off],
            code="index-turned-off",
            fix=Remedy("Set it to a mirror, or:", f"unset {index.variable}"),
        )
    is_tagged = not tied.maker_index and tied.name not in build.untagged
    return f"{spec}+{cuda_tag(build.cuda)}" if is_tagged else spec, index.page_for(build, tied.name)
