"""The project's own folders, and what they require."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from provision.core import BadInput, Remedy, pip_name, retry_with, shell_command, suggest
from provision.core.documents import Node
from provision.core.text import read_text
from provision.recipe.environments import followed_folders
from provision.recipe.model import Recipe
from provision.recipe.values import extras_of, local_path, parse_pip_spec, split_group, split_local
from provision.sources.declared import PROJECT_FILES, Declared, read_declared
from provision.sources.layout import relies_on_develop
from provision.sources.metadata import SourceFacts, read_facts
from provision.sources.submodules import checkout_lacking, fetch_command


@dataclass(frozen=True)
class LocalPackage:
    entry: str
    path: Path
    editable: bool

    @cached_property
    def facts(self) -> SourceFacts:
        return read_facts(self.path) if self.path.suffix != ".whl" else SourceFacts("", (), (), False, False)

    @cached_property
    def declared(self) -> Declared:
        return read_declared(self.path) if self.path.is_dir() else Declared(self.path)

    @property
    def name(self) -> str:
        return self.declared.name or (
            pip_name(re.sub(r"-\d.*", "", self.path.name)) if self.path.is_file() else ""
        )

    @property
    def needs_folder_on_path(self) -> bool:
        return self.editable and relies_on_develop(self.path)

    def requires(self) -> list[str]:
        """With the requirements of the extras that the entry names, as in `-e .[train]`."""
        return OwnRequirements([self]).specs


def local_packages(project: Path, entries: Iterable[str]) -> list[LocalPackage]:
    packages = []
    for entry in entries:
        path = (project / local_path(entry)).resolve()
        if not path.is_file() and not any((path / name).is_file() for name in PROJECT_FILES):
            summary = f"The recipe names '{entry}', and {path} has no setup.py or pyproject.toml."
            raise BadInput(summary, code="local-package-missing", fix=_how_to_fill(path))
        packages.append(LocalPackage(entry, path, split_local(entry)[0]))
    return packages


def _how_to_fill(path: Path) -> Remedy:
    if checkout := checkout_lacking(path):
        advice = "A git submodule is empty. Fetch it, and then run the same command again:"
        return Remedy(advice, shell_command(*fetch_command(checkout)))
    return Remedy(
        "Put the package there, or correct the entry. "
        "If it is a git submodule, clone the repository with `git clone --recursive`."
    )


@dataclass(frozen=True)
class OwnRequirement:
    spec: str
    # The package that declares it, and in which part: empty, "extra NAME" or "group NAME".
    owner: LocalPackage
    part: str = ""
    # A build left it in PKG-INFO or an .egg-info, which another copy of the project may lack.
    is_from_build: bool = False

    @property
    def line(self) -> Node:
        """Where it is written, as nearly as a search for its name shows."""
        declared, name = self.owner.declared, re.escape(pip_name(self.spec)).replace(r"\-", "[-_.]")
        for pattern in (re.escape(self.spec), name):
            for file in (declared.file, *declared.included):
                text = read_text(file)
                if found := re.search(rf"""(?im)(^[ \t]*|["']){pattern}(?![\w.-])""", text):
                    return Node(self.spec, str(file), text.count("\n", 0, found.end()) + 1)
        return Node(self.spec, str(declared.file), 1)


@dataclass
class OwnRequirements:
    """What some folders and dependency groups ask for. One folder's need of another is followed."""

    packages: Sequence[LocalPackage]
    groups: Sequence[tuple[LocalPackage, str]] = ()
    listed: list[OwnRequirement] = field(default_factory=list, init=False)
    # The requirements that a project takes from a folder which is not among `packages`.
    unlisted_folders: list[OwnRequirement] = field(default_factory=list, init=False)
    # The extras and groups that were read, such as ("group", "dev").
    parts: set[tuple[str, str]] = field(default_factory=set, init=False)
    _seen: set[tuple[Path, str, str]] = field(default_factory=set, init=False)

    @classmethod
    def of(cls, project: Path, recipe: Recipe) -> "OwnRequirements":
        groups = [
            (local_packages(project, [path])[0], name) for path, name in map(split_group, recipe.groups)
        ]
        return cls(local_packages(project, (*followed_folders(recipe), *recipe.dependencies_of)), groups)

    def __post_init__(self) -> None:
        for package in self.packages:
            self._add_package(package, extras_of(package.entry), "")
        for package, group in self.groups:
            self._add(package, self._group(package, group, ()), f"group {group}", "")

    @property
    def owners(self) -> list[LocalPackage]:
        return list({one.path: one for one in (*self.packages, *(one for one, _ in self.groups))}.values())

    @property
    def specs(self) -> list[str]:
        return list(dict.fromkeys(one.spec for one in self.listed))

    @property
    def pythons(self) -> dict[Path, str]:
        """The versions that each file allows."""
        return {one.declared.file: one.declared.python for one in self.owners if one.declared.python}

    @property
    def constraints(self) -> list[str]:
        return [parse_pip_spec(spec) for one in self.owners for spec in one.declared.constraints]

    def require_folders(self, project: Path) -> None:
        """Otherwise an unrelated project of that name would be installed from the index."""
        for one in self.unlisted_folders:
            source = one.owner.declared.folders[name := pip_name(one.spec)]
            entry = f"{'-e ' if source.editable else ''}{relative_entry(source.path, project)}"
            summary = f"{one.owner.declared.file} takes {name} from a folder that is not in the recipe."
            raise BadInput(
                summary, code="local-package-missing", fix=Remedy("To add it:", retry_with(pip=entry))
            )

    def _add_package(self, package: LocalPackage, extras: Iterable[str], marker: str) -> None:
        declared = package.declared
        for extra in ("", *extras):
            if (package.path, extra, "") in self._seen or (package.path, extra, marker) in self._seen:
                continue
            self._seen.add((package.path, extra, marker))
            self.parts.add(("extra", extra))
            specs = declared.extras.get(extra) if extra else declared.requires
            built = _from_build(package, extra) if specs is None else []
            self._add(package, specs or built, extra and f"extra {extra}", marker, is_from_build=bool(built))

    def _add(
        self,
        owner: LocalPackage,
        specs: Iterable[str],
        part: str,
        marker: str,
        *,
        is_from_build: bool = False,
    ) -> None:
        named = {one.name: one for one in (*self.packages, owner) if one.name}
        by_path = {one.path: one for one in self.packages}
        named |= {
            name: by_path[path] for name, (path, _) in owner.declared.folders.items() if path in by_path
        }
        for spec in filter(None, map(str.strip, specs)):
            try:
                parse_pip_spec(spec)
            except BadInput as error:
                raise OwnRequirement(spec, owner).line.error(
                    error.summary, error.remedy, error.code
                ) from None
            start, _, own = spec.partition(" ;" if "://" in spec else ";")
            both = (
                own.strip()
                if marker in own
                else marker
                if not own or own in marker
                else f"({marker}) and ({own})"
            )
            if other := named.get(pip_name(spec)):
                # As in all = ["this-package[train,test]"].
                self._add_package(other, extras_of(start), both)
                continue
            found = OwnRequirement(f"{start} ; {both}" if marker else spec, owner, part, is_from_build)
            (self.unlisted_folders if pip_name(spec) in owner.declared.folders else self.listed).append(found)

    def _group(self, package: LocalPackage, name: str, within: tuple[str, ...]) -> Iterator[str]:
        file, groups = package.declared.file, package.declared.groups
        if name in within:
            summary = f"In {file}, the group '{name}' includes itself: {' > '.join((*within, name))}."
            raise BadInput(summary, code="file-invalid", fix="Remove one of those include-group entries.")
        if name not in groups:
            fix = suggest(name, groups) if groups else "Add it under [dependency-groups]."
            fix = (
                f"It has an extra of that name: use --extra {name}."
                if name in package.declared.extras
                else fix
            )
            raise BadInput(f"{file} has no dependency group '{name}'.", code="unknown-group", fix=fix)
        self.parts.add(("group", name))
        for member in groups[name]:
            if isinstance(member, dict):
                yield from self._group(package, pip_name(member["include-group"]), (*within, name))
            else:
                yield member


def _from_build(package: LocalPackage, extra: str) -> list[str]:
    """What the files do not declare may be in an archive's metadata, or in what an earlier build left."""
    declared, facts = package.declared, package.facts
    if not extra:
        return [spec for spec in facts.requires if "extra" not in spec.partition(";")[2]]
    if extra not in facts.extras:
        known = ", ".join({**declared.extras, **facts.extras}) or "none"
        fix = "Check the name. If a script computes that extra, list its packages under `pip`."
        fix = (
            f"It has a dependency group of that name: use --group {extra}."
            if extra in declared.groups
            else fix
        )
        summary = f"provision cannot find the extra '{extra}' in {declared.file}."
        raise BadInput(summary, [f"The extras that it can read: {known}."], code="unknown-extra", fix=fix)
    return facts.extras[extra]


def relative_entry(path: Path, project: Path) -> str:
    """As the recipe writes a folder."""
    relative = os.path.relpath(path, project)
    return relative if relative.partition("/")[0] in (".", "..") else f"./{relative}"
