"""Chooses wheels for an environment that has no lock, with everything else held where it is."""

from collections.abc import Iterator
from dataclasses import replace

from packaging.version import InvalidVersion
from packaging.version import Version as PythonVersion

from provision.backends.conditions import Conditions
from provision.backends.indexes import learn_pyg_index, pyg_page, torch_page
from provision.catalog import Build, Source, load_catalog
from provision.core import settings
from provision.core.errors import BadInput
from provision.core.specs import pip_name
from provision.core.versions import Version, cuda_tag
from provision.diagnose.subject import Subject
from provision.lockfile.model import Package
from provision.recipe.model import COMPANIONS
from provision.solve.requirements import Requirements
from provision.solve.wheel_solver import WheelSolver


def choose_wheels(subject: Subject, specs: list[str], conditions: Conditions) -> list[Package]:
    """Those asked for, and what they need that is not installed at all."""
    names = set(map(pip_name, specs))
    others = [one for name, one in subject.distributions.items() if name not in names]
    demands = [
        spec for one in others for name in names if (spec := one.requirement_on(name)) and "@" not in spec
    ]
    sourced = [_with_source(subject, spec) for spec in specs]
    requirements = Requirements(
        channels=(),
        conda=(),
        pip=(*(spec for spec, _ in sourced), *dict.fromkeys(demands)),
        wheel_pages=tuple(dict.fromkeys(page for _, page in sourced if page)),
        prebuilt=tuple(names & load_catalog().pyg_extensions.keys()),
    )
    python = Version.parse(subject.installation.python_name.removeprefix("python").rstrip("t"))
    provided = {one.name: version for one in others for version in _valid(one.version)}
    return WheelSolver(requirements, python, provided, conditions, buildable=(), offline=False).solve()


def _valid(version: str) -> Iterator[str]:
    try:
        yield str(PythonVersion(version))
    except InvalidVersion:
        return


def _builds(subject: Subject) -> list[Build]:
    """The catalog's rows for the installed torch's wheel; for one that it does not know, a likeness."""
    torch, builds = subject.torch, load_catalog().builds
    assert torch
    wanted = ("torch", torch.version, torch.cuda, subject.host.platform)
    rows = [one for one in builds if (one.framework, one.version, one.cuda, one.platform) == wanted]
    likeness = replace(
        builds[0], version=torch.version, cuda=torch.cuda, source=Source.PYTORCH, untagged=frozenset()
    )
    return [row for row in rows if row.source != Source.CONDA_FORGE] or [likeness]


def _with_source(subject: Subject, spec: str) -> tuple[str, str]:
    """The spec as its index names the wheel, and that index's page unless it is PyPI."""
    name = pip_name(spec)
    if name in load_catalog().pyg_extensions:
        _require_index("PROVISION_PYG_INDEX", f"{name} for this torch is only on PyG's index")
        learn_pyg_index()
        return spec, pyg_page(_builds(subject)[0])
    if name not in COMPANIONS or any(build.source == Source.PYPI for build in _builds(subject)):
        return spec, ""
    _require_index("PROVISION_TORCH_INDEX", f"{name} for this torch is only on PyTorch's index")
    build = _builds(subject)[0]
    return spec if name in build.untagged else f"{spec}+{cuda_tag(build.cuda)}", torch_page(build, name)


def _require_index(variable: str, problem: str) -> None:
    if settings.index_setting(variable) == "none":
        raise BadInput(
            f"{problem}, which {variable} turns off.", fix=f"Set it to a mirror, or: unset {variable}"
        )
