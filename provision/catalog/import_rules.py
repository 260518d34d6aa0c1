"""Facts for reading other people's repositories, from data/importing.yml."""

import fnmatch
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache

from packaging.utils import canonicalize_name

from provision.catalog.data_files import from_row, read_data
from provision.catalog.loader import load_catalog
from provision.core import Version


class Names:
    """Shell-style patterns, separated by spaces."""

    def __init__(self, patterns: str) -> None:
        self._patterns = patterns.split()
        self._pattern = re.compile("|".join(map(fnmatch.translate, self._patterns)))

    def __contains__(self, name: str) -> bool:
        return self._pattern.match(canonicalize_name(name)) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._patterns)


@dataclass(frozen=True)
class DropRule:
    why: str
    names: Names
    exceptions: Names | None = None
    # "conda", "pip", "export", "index", or empty for any entry.
    only: str = ""

    def matches(self, name: str) -> bool:
        return name in self.names and name not in (self.exceptions or ())


@dataclass(frozen=True)
class PlainEdition:
    name: str
    lacks: tuple[str, ...]
    users: Names
    # Its first release and that one's day, if it came later than the package.
    first: Version | None = None
    since: date | None = None
    # A package that only goes with those later releases.
    came_with: str = ""


@dataclass(frozen=True)
class ImpliedPackage:
    needs: str
    call: str
    beside: str = ""
    since: date | None = None


@dataclass(frozen=True)
class ImportRules:
    dropped: tuple[DropRule, ...]
    unused_pip_options: Mapping[str, tuple[str, ...]]
    pip_switches: tuple[str, ...]
    export_signs: Names
    distribution_signs: Names
    distribution_parts: Names
    mac_signs: Names
    cuda: Mapping[str, Names]
    pytorch_cuda_brought_nvcc: Version
    misnamed: Mapping[str, str]
    forks_with_wheels: Mapping[str, str]
    renamed_by_cuda: Mapping[str, str]
    compiled_against_torch: Names
    portable_instead: Mapping[str, Mapping[Version, Version]]
    plain_editions: Mapping[str, PlainEdition]
    named_after_cuda: Names
    jax_signs: Names
    need_framework: Names
    wheels_until: Mapping[str, Mapping[Version, Version]]
    on_pypi: Names
    channels: Mapping[str, Names]
    variables: Mapping[str, Names]
    scripts: Mapping[str, Names]
    guides_for_developers: Names
    implied: tuple[ImpliedPackage, ...]
    nltk_calls: Mapping[str, str]

    def is_on_pypi(self, conda_name: str) -> bool:
        renamed = load_catalog().project(conda_name) != canonicalize_name(conda_name)
        return renamed or conda_name in self.on_pypi or conda_name in self.need_framework


@cache
def import_rules() -> ImportRules:
    return from_row(ImportRules, read_data("importing"))
