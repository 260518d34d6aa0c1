"""The project's own folders that are installed as packages."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from provision.core import BadInput, Remedy, pip_name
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
        """With the requirements of the extras that the entry names, as in `-e .[train]`."""
        specs = [spec for spec in self.facts.requires if "extra" not in spec.partition(";")[2]]
        extras = _extras_of(self.entry)
        for extra in extras:
            if extra not in self.facts.extras:
                summary = f"'{self.entry}' is under `local`, but provision cannot find its extra '{extra}'."
                evidence = [f"The extras that it can read: {', '.join(self.facts.extras) or 'none'}."]
                fix = "Check the name. If a script computes that extra, list its packages under `pip`."
                raise BadInput(summary, evidence, code="unknown-extra", fix=fix)
            for spec in self.facts.extras[extra]:
                # An extra may include others, as in all = ["this-package[train,test]"].
                if pip_name(spec.strip()) == self.facts.name:
                    extras += [other for other in _extras_of(spec) if other not in extras]
                else:
                    specs.append(spec)
        return [parse_pip_spec(spec) for spec in dict.fromkeys(specs) if spec.strip()]


def _extras_of(spec: str) -> list[str]:
    return list(map(pip_name, re.findall(r"[\w.-]+", spec.partition("[")[2].partition("]")[0])))


def local_packages(project: Path, entries: Iterable[str]) -> list[LocalPackage]:
    packages = []
    for entry in entries:
        editable, relative = split_local(entry)
        path = (project / relative.partition("[")[0]).resolve()
        if not path.is_file() and not any((path / name).is_file() for name in ("setup.py", "pyproject.toml")):
            summary = f"'{entry}' is under `local`, and {path} has no setup.py or pyproject.toml."
            fix = Remedy("If it is a git submodule:", "git submodule update --init --recursive")
            raise BadInput(summary, code="local-package-missing", fix=fix)
        packages.append(LocalPackage(entry, path, editable))
    return packages
