"""The project on PyPI that an imported module belongs to, from modules.yml."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from provision.catalog.api_changes import package_apis, package_of_module
from provision.catalog.data_files import from_row, read_data
from provision.catalog.import_rules import import_rules
from provision.catalog.known_packages import known_packages
from provision.catalog.loader import load_catalog
from provision.core import pip_name


@dataclass(frozen=True)
class ModuleNames:
    popular: tuple[str, ...]
    renamed: Mapping[str, str]


@cache
def _names() -> ModuleNames:
    return from_row(ModuleNames, read_data("modules"))


def project_of_module(module: str) -> str:
    """A guess, unless `is_well_known` holds for it."""
    top = module.partition(".")[0]
    return package_of_module(module) or _names().renamed.get(top) or pip_name(top)


def is_well_known(project: str) -> bool:
    """Whether it is safe to advise installing it by that name."""
    names = _names()
    tables = (names.popular, names.renamed.values(), package_apis(), known_packages(), load_catalog().tied)
    return any(project in table for table in (*tables, import_rules().on_pypi))
