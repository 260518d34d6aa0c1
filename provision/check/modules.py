"""The modules that each installed package provides, read from its list of files."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from provision.catalog import load_catalog, pypi_name
from provision.catalog.known_packages import known_package
from provision.core import pip_name
from provision.core.text import read_text
from provision.environment.installation import Installation
from provision.environment.packages import Distribution, distributions_in, is_stray

_MODULE_FILE = re.compile(r"((?:[^\W\d]\w*/)*[^\W\d]\w*)(?:\.py|(?:\.cpython-[\w-]+|\.abi3)?\.so)")
_MOST_MODULES = 6


@dataclass(frozen=True)
class InstalledModules:
    installation: Installation

    @cached_property
    def distributions(self) -> dict[str, Distribution]:
        return {one.name: one for one in distributions_in(self.installation.site)}

    def version(self, name: str) -> str | None:
        """None if it is not installed, as when a marker excludes it."""
        shared = known_package(name).same_files
        twins = (
            one
            for key, one in self.distributions.items()
            if shared and known_package(key).same_files == shared
        )
        found = (
            self.distributions.get(pypi_name(name)) or self.installation.conda.get(name) or next(twins, None)
        )
        return found.version if found else None

    def module_version(self, module: str) -> str | None:
        if module == "sys":
            return str(self.installation.python_version or "")
        return next(map(self.version, self.owners(module)), None)

    def local(self, folder: str) -> str | None:
        """The name of the distribution that was installed from a folder."""
        return next((name for name, one in self.distributions.items() if one.source_folder == folder), None)

    def modules(self, name: str) -> tuple[list[str], list[str]]:
        """Those that the package is named after, or else all; and then its others."""
        if shared := known_package(load_catalog().project(name)).same_files:
            return [shared], []
        found = _top_modules(self._paths(name))
        public = [
            module for module in found if not module.startswith("_") and not is_stray(module.split(".")[0])
        ]
        bare = re.sub(r"^(python|py)?-?|-(python|py|base|core|cpu|gpu|cu(da)?\d+x?)$", "", pypi_name(name))
        by_name = (
            [one for one in found if wanted in (pip_name(one), pip_name(one.split(".")[-1]))]
            for wanted in (pypi_name(name), bare)
        )
        named = next(filter(None, by_name), [])
        others = [module for module in public if module not in named][:_MOST_MODULES]
        return (named, others) if named else (others, [])

    def _paths(self, name: str) -> Iterator[str]:
        """Relative to site-packages."""
        if package := self.installation.conda.get(name):
            yield from (path.partition("site-packages/")[2] for path in package.files)
        if not (wheel := self.distributions.get(pypi_name(name))):
            return
        yield from wheel.files
        links = [path for path in wheel.files if path.endswith(".pth")]
        if listed := read_text(wheel.folder / "top_level.txt").split():
            if not wheel.files or wheel.is_editable:
                yield from (f"{module}.py" for module in listed)
        elif wheel.origin:
            lines = (line for link in links for line in read_text(self.installation.site / link).splitlines())
            for folder in (Path(line) for line in lines if line.startswith("/")):
                yield from (str(path.relative_to(folder)) for path in folder.glob("*/__init__.py"))

    @cached_property
    def _owners(self) -> dict[str, list[str]]:
        owners: dict[str, list[str]] = {}
        for name in self.distributions:
            for module in _top_modules(self._paths(name)):
                owners.setdefault(module, []).append(name)
        return owners

    def owners(self, module: str) -> list[str]:
        """The distributions that provide a module, or the package that it is in."""
        parts = module.split(".")
        starts = (".".join(parts[:count]) for count in range(len(parts), 0, -1))
        return next((self._owners[start] for start in starts if start in self._owners), [])


def _top_modules(paths: Iterable[str]) -> list[str]:
    """A namespace such as google holds no code of its own, so the packages in it count instead."""
    stems = {found[1].removesuffix("/__init__") for path in paths if (found := _MODULE_FILE.fullmatch(path))}
    stems = {stem for stem in stems if not re.search(r"(^|/)(__\w+|lib\w+)$", stem) or "/" not in stem} - {
        "__init__"
    }
    depth: dict[str, int] = {}
    for stem in stems:
        top = stem.partition("/")[0]
        depth[top] = min(depth.get(top, 99), stem.count("/"))
    tops = (stem for stem in stems if stem.count("/") == depth[stem.partition("/")[0]])
    return sorted(stem.replace("/", ".") for stem in tops if not stem.startswith("__"))
