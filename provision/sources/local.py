"""The project's own folders that are installed as packages."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from provision.core.errors import BadInput
from provision.recipe.values import parse_pip_spec, split_local
from provision.sources.metadata import SourceFacts, read_facts


@dataclass(frozen=True)
class LocalPackage:
    entry: str
    path: Path
    editable: bool

    @cached_property
    def facts(self) -> SourceFacts:
        return read_facts(self.path) if self.path.suffix != ".whl" else SourceFacts("", (), (), False, False)

    def requires(self) -> list[str]:
        return [
            parse_pip_spec(spec)
            for spec in self.facts.requires
            if spec.strip() and "extra" not in spec.partition(";")[2]
        ]


def local_packages(project: Path, entries: Iterable[str]) -> list[LocalPackage]:
    packages = []
    for entry in entries:
        editable, relative = split_local(entry)
        path = (project / relative.partition("[")[0]).resolve()
        if not path.is_file() and not any((path / name).is_file() for name in ("setup.py", "pyproject.toml")):
            raise BadInput(
                f"'{entry}' is under `local`, and {path} has no setup.py or pyproject.toml.",
                fix="If it is a git submodule:\ngit submodule update --init --recursive",
            )
        packages.append(LocalPackage(entry, path, editable))
    return packages
