"""Reads what data/packages.yml knows."""

import fnmatch
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from provision.catalog import load_catalog
from provision.core.documents import TextLoader
from provision.core.versions import Version


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


class Names:
    """Patterns, apart by spaces."""

    def __init__(self, patterns: str) -> None:
        self._pattern = re.compile("|".join(map(fnmatch.translate, patterns.split())) or "(?!)")

    def __contains__(self, name: str) -> bool:
        return self._pattern.match(canonical(name)) is not None


@dataclass(frozen=True)
class DropRule:
    why: str
    # "conda", "export", or nothing for any entry.
    only: str
    names: Names
    exceptions: Names


@dataclass(frozen=True)
class Knowledge:
    projects: Mapping[str, str]
    dropped: tuple[DropRule, ...]
    export_signs: Names
    mac_signs: Names
    cuda: Mapping[str, Names]
    pytorch_cuda_brought_nvcc: Version
    renamed_by_cuda: Mapping[str, str]
    compiled_against_torch: Names
    pyg_stands_alone: Version
    pyg_needs: tuple[str, ...]
    need_framework: Names
    wheels_until: Mapping[str, Mapping[Version, Version]]
    on_pypi: Names
    channels: Mapping[str, Names]
    variables: Mapping[str, Names]

    def project(self, conda_name: str) -> str:
        return self.projects.get(canonical(conda_name), canonical(conda_name))

    def is_on_pypi(self, conda_name: str) -> bool:
        renamed = canonical(conda_name) in self.projects
        return renamed or conda_name in self.on_pypi or conda_name in self.need_framework


@cache
def knowledge() -> Knowledge:
    data = yaml.load((Path(__file__).parent / "data" / "packages.yml").read_bytes(), TextLoader)

    def groups(section: dict[str, str]) -> dict[str, Names]:
        return {group: Names(patterns) for group, patterns in section.items()}

    cuda = data["cuda"]
    return Knowledge(
        projects={**load_catalog().pypi_names, **data["projects"]},
        dropped=tuple(
            DropRule(row["why"], row.get("only", ""), Names(row["names"]), Names(row.get("except", "")))
            for row in data["dropped"]
        ),
        export_signs=Names(data["export_signs"]),
        mac_signs=Names(data["mac_signs"]),
        pytorch_cuda_brought_nvcc=Version.parse(cuda.pop("pytorch_cuda_brought_nvcc")),
        renamed_by_cuda=cuda.pop("renamed"),
        cuda=groups(cuda),
        compiled_against_torch=Names(data["compiled_against_torch"]),
        pyg_stands_alone=Version.parse(data["pyg_needs"]["before"]),
        pyg_needs=tuple(data["pyg_needs"]["extensions"].split()),
        need_framework=Names(data["need_framework"]),
        wheels_until={
            name: {Version.parse(series): Version.parse(python) for series, python in rows.items()}
            for name, rows in data["wheels_until"].items()
        },
        on_pypi=Names(data["on_pypi"]),
        channels=groups(data["channels"]),
        variables=groups(data["variables"]),
    )
