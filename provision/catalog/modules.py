"""The package that has a missing module, library, header or program, from modules.yml and providers.yml."""

import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache

from provision.catalog.api_changes import ApiChange, find_change, package_apis, package_of_module
from provision.catalog.data_files import from_row, read_data
from provision.catalog.import_rules import import_rules
from provision.catalog.known_packages import known_package, known_packages
from provision.catalog.loader import load_catalog
from provision.core import pip_name

_HYDRA_PLUGINS = "hydra_plugins."
_SPACYS_OWN_MODEL = re.compile(r"[a-z]{2,3}_(core|dep|ent|sent)_(web|news|wiki|ud)_(sm|md|lg|trf)")


@dataclass(frozen=True)
class ModuleNames:
    popular: tuple[str, ...]
    generic: tuple[str, ...]
    renamed: Mapping[str, str]
    conda_only: Mapping[str, str]
    from_git: Mapping[str, str]
    by_path: Mapping[str, str]
    hydra_plugins: Mapping[str, str]
    in_some_pythons: Mapping[str, tuple[str, ...]]


@cache
def _names() -> ModuleNames:
    return from_row(ModuleNames, read_data("modules"))


def top_module(module: str) -> str:
    """Hydra's plugins all install into one namespace."""
    return ".".join(module.split(".")[: 2 if module.startswith(_HYDRA_PLUGINS) else 1])


def hydra_plugin(option: str) -> str | None:
    """The module that gives one of Hydra's own config groups this option."""
    project = _names().hydra_plugins.get(option)
    return project and _HYDRA_PLUGINS + project.replace("-", "_")


def project_of_module(module: str) -> str:
    """A guess, unless `is_well_known` holds for it."""
    top = top_module(module).removeprefix(_HYDRA_PLUGINS)
    return package_of_module(module) or _names().renamed.get(top) or pip_name(top)


def is_popular(project: str) -> bool:
    """Whether it is listed as a Python package that is imported under its own name."""
    return project in _names().popular


def is_generic(module: str) -> bool:
    return module.lower() in _names().generic


def is_found_by_path(module: str, code: str) -> bool:
    """Whether the code takes it from a folder inside an installed package."""
    return module in _names().by_path and _names().by_path[module] in code


def _well_known() -> tuple[Iterable[str], ...]:
    names = _names()
    tables = (names.popular, names.renamed.values(), package_apis(), known_packages(), load_catalog().tied)
    return (*tables, names.hydra_plugins.values(), import_rules().on_pypi)


def is_well_known(project: str) -> bool:
    """Whether it is safe to advise installing it by that name."""
    return any(project in table for table in _well_known())


def meant_by(name: str) -> str | None:
    """The well-known project that has a module of this name, or this name with other dashes."""
    if is_well_known(name):
        return None
    projects = {one: one for table in _well_known() for one in table} | dict(_names().renamed)
    alike = (projects[one] for one in projects if pip_name(one).replace("-", "") == name.replace("-", ""))
    return next(alike, None)


def _python_with(module: str) -> str | None:
    return next((python for python, names in _names().in_some_pythons.items() if module in names), None)


def is_in_every_python(module: str) -> bool:
    return module in sys.stdlib_module_names and not _python_with(module)


@cache
def option_for_module(module: str) -> tuple[str, str] | None:
    """The option of `create` that installs it, such as ("pip", "pyyaml"). None if it is not well known."""
    if conda := _names().conda_only.get(module.partition(".")[0]):
        return "add", conda
    if _SPACYS_OWN_MODEL.fullmatch(module):
        return "add", f"spacy-model-{module}"
    if python := _python_with(module.partition(".")[0]):
        return "python", python
    if (change := find_change(module.partition(".")[0], "")) and change.is_removal:
        return _last_stack_with(change) or ("pip", change.limit)
    project = project_of_module(module)
    return ("pip", project) if is_well_known(project) and not git_requirement(project) else None


def git_requirement(name: str) -> str | None:
    """For a well-known module or project that only git has."""
    if namesake := known_package(project_of_module(name)).namesake:
        return namesake.line
    rows = _names().from_git.items()
    return next((line for module, line in rows if name in (module, pip_name(line))), None)


def _last_stack_with(change: ApiChange) -> tuple[str, str] | None:
    """A companion, such as torchaudio, goes back only with its framework."""
    build = max(filter(change.is_after, load_catalog().builds), key=lambda one: one.version, default=None)
    return (build.framework, str(build.version.series)) if build else None


def conda_provider(file: str) -> str | None:
    """The conda-forge package that has a library, a header or a program."""
    rows = read_data("providers").items()
    return next((name for name, files in rows if any(fnmatchcase(file, one) for one in files.split())), None)


def is_native(package: str) -> bool:
    """Whether this package of conda-forge is known for a library, a header or a program."""
    return package in read_data("providers")
