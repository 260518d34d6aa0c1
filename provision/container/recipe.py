"""Renders a container recipe. It depends on the project's files alone, never on this machine."""

import re
from dataclasses import replace
from pathlib import Path

from provision.backends.mirrors import Mirrors, channel_url
from provision.catalog import library_facts
from provision.catalog.data_files import read_data
from provision.catalog.package_builds import SourceBuild
from provision.container import shell
from provision.container.activation import PREFIX, activation_scripts, exposes_cuda, secret_names, site_of
from provision.container.builds import BuildStep, build_step
from provision.container.downloads import Download
from provision.container.own_files import files_to_copy, is_copyable
from provision.core import BadInput, Progress, Version, invalid_value
from provision.core.redaction import REFERENCE
from provision.host.machine import Host
from provision.host.nvml import Driver
from provision.install.activation import Activation
from provision.install.origins import Origins
from provision.install.shims import shim_files
from provision.install.source_builds import FOLDER_ON_PATH, source_facts, source_row
from provision.install.toolchain import activation_for
from provision.lockfile.export import dependencies_first
from provision.lockfile.model import Lock, Package
from provision.project.workspace import Workspace
from provision.recipe.model import Recipe
from provision.sources.local import LocalPackage, local_packages

_TEMPLATES = {"dockerfile": "containers/Dockerfile", "apptainer": "containers/apptainer.def"}
_PROJECT, _SCRATCH = Path("/opt/project"), Path("/provision-build")


def container_recipe(kind: str, workspace: Workspace, base: str | None, progress: Progress) -> str:
    lock, recipe, project = workspace.saved_lock, workspace.here, workspace.project.folder
    assert lock
    if base is not None and not re.fullmatch(r"[\w./][\w./:@+-]*", base):
        raise invalid_value(
            f"'{base}' is not the name of an image.", "Give --base one such as debian:13-slim."
        )
    glibc, default_base = _base_for(lock)
    activation, origins = _activation(lock, recipe, glibc, progress), Origins(lock)
    mirrors = Mirrors((), origins.addresses)
    wheels = sorted(lock.managed_by("pip"), key=lambda package: package.name)
    groups = {
        "installer": [_installer(lock)],
        "conda": dependencies_first(lock.managed_by("conda")),
        "wheels": [one for one in wheels if not one.is_source],
        "sources": [one for one in wheels if one.is_source and not one.git],
        "git": [one for one in wheels if one.git],
        "toolkit": list(lock.toolkit),
    }
    downloads = {name: [Download.of(one, mirrors) for one in group] for name, group in groups.items()}
    addresses = " ".join(f"{one.url} {one.login}" for group in downloads.values() for one in group)
    if secrets := sorted(set(REFERENCE.findall(addresses))):
        progress.note(f"The build needs {', '.join(secrets)}. The recipe's first lines say how to pass them.")
    local = _copyable(local_packages(project, recipe.local), project, progress)
    builds = [_source_step(one, origins, lock, activation, progress) for one in wheels if one.is_source]
    for one in local:
        inside = str(_PROJECT / one.path.relative_to(project))
        step = build_step(inside, one.facts, SourceBuild(), lock, activation, editable=one.editable)
        builds.append(replace(step, settings=[FOLDER_ON_PATH]) if one.needs_folder_on_path else step)
    return workspace.templates.render(
        _TEMPLATES[kind],
        stack=f"{lock.build}, on Python {lock.python} for {lock.build.platform}",
        platform=lock.build.platform,
        cuda=lock.build.cuda,
        base=base or default_base,
        prefix=PREFIX,
        site=site_of(lock),
        project=_PROJECT,
        scratch=_SCRATCH,
        downloads=downloads,
        secrets=secrets,
        scripts=activation_scripts(lock, activation, workspace.templates)
        | shim_files(site_of(lock), recipe.shims, workspace.templates),
        exposed=library_facts().opened_by_name if exposes_cuda(lock) else "",
        builds=builds,
        own_files=files_to_copy([one.path for one in local], project),
        literal=shell.literal,
        with_variables=shell.with_variables,
    )


def _base_for(lock: Lock) -> tuple[Version, str]:
    bases = [(Version.parse(glibc), name) for glibc, name in read_data("containers")["bases"].items()]
    return next((base for base in bases if base[0] >= lock.build.glibc), bases[-1])


def _installer(lock: Lock) -> Package:
    row, platform = read_data("containers")["installer"], lock.build.platform
    url = f"{channel_url('conda-forge')}/{platform}/{row['file']}"
    return Package("micromamba", "", "conda", url, row["sha256"][platform])


def _activation(lock: Lock, recipe: Recipe, glibc: Version, progress: Progress) -> Activation:
    if secrets := secret_names(recipe.variables):
        progress.note(f"Left out as secrets: {', '.join(secrets)}. Set them when you start the container.")
    public = {name: value for name, value in recipe.variables.items() if name not in secrets}
    container = Host(lock.build.platform, glibc, Driver(), toolkits=())
    try:
        return activation_for(
            lock.build, replace(recipe, variables=public), container, None, archives=bool(lock.toolkit)
        )
    except BadInput as error:
        if error.code != "toolkit-not-found":
            raise
        summary = "This lock compiles with the machine's CUDA toolkit, and a container has none."
        fix = "Lock for CUDA 12 or later, whose nvcc is a conda package, or leave it out with --without nvcc."
        raise BadInput(summary, code="not-exportable", fix=fix) from None


def _copyable(local: list[LocalPackage], project: Path, progress: Progress) -> list[LocalPackage]:
    if outside := [one.entry for one in local if not is_copyable(one.path, project)]:
        progress.note(
            f"Not in the container: {', '.join(outside)}. "
            "A build can only copy a folder that is inside the project, and has a plain name."
        )
    return [one for one in local if one.entry not in outside]


def _source_step(
    package: Package, origins: Origins, lock: Lock, activation: Activation, progress: Progress
) -> BuildStep:
    """Only the source says how it must be built. Locking has usually left it in the cache."""
    facts = source_facts(package, origins.source_of(package, progress))
    inside = Path("git", package.name, package.git.subdirectory) if package.git else None
    path = _SCRATCH / (inside or Path("sources", Path(package.file_name).name))
    return build_step(str(path), facts, source_row(package.name, facts) or SourceBuild(), lock, activation)
