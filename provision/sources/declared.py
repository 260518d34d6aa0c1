"""What a project declares in pyproject.toml, setup.cfg or setup.py. None of its code is run."""

import configparser
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from provision.core import BadInput, documents, files, pip_name
from provision.sources import poetry
from provision.sources.layout import can_be_installed
from provision.sources.metadata import listed_extras
from provision.sources.setup_script import SetupScript

PROJECT_FILES = ("pyproject.toml", "setup.cfg", "setup.py")


class FolderSource(NamedTuple):
    path: Path
    editable: bool


class IndexSource(NamedTuple):
    url: str
    # The package that is taken from it, and on what conditions. All are empty for any package.
    package: str = ""
    marker: str = ""
    extra: str = ""
    option: str = "--extra-index-url"


@dataclass
class Declared:
    # The file that has the dependencies.
    file: Path
    name: str = ""
    # None where the files do not say.
    requires: list[str] | None = None
    # Whether a script computes some of them, and whether they are a plain list in pyproject.toml or setup.py.
    is_computed: bool = False
    is_plain: bool = False
    extras: dict[str, list[str]] = field(default_factory=dict)
    # A member is a requirement, or {"include-group": NAME}.
    groups: dict[str, list[Any]] = field(default_factory=dict)
    default_groups: list[str] = field(default_factory=list)
    # As pip writes it, with `||` between alternatives.
    python: str = ""
    constraints: list[str] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    # The requirements that are other folders, by name.
    folders: dict[str, FolderSource] = field(default_factory=dict)
    indexes: list[IndexSource] = field(default_factory=list)
    # The requirements files that were read for it.
    included: list[Path] = field(default_factory=list)
    is_installable: bool = False
    # Changes when the installed package's metadata or commands would.
    digest: str = ""


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return documents.parse_toml(documents.read_text(path))
    except (ValueError, RecursionError) as error:
        raise BadInput(
            f"{path} is not valid TOML: {error}.", code="file-invalid", fix="Correct it."
        ) from None


def read_declared(folder: Path) -> Declared:
    reader = _ProjectReader(folder)
    try:
        return reader.read()
    except (AttributeError, TypeError, KeyError, ValueError, configparser.Error) as error:
        raise BadInput(
            f"{reader.reading} does not have the standard form.",
            [f"{error} is missing." if isinstance(error, KeyError) else " ".join(str(error).split())],
            code="file-invalid",
            fix='Dependencies look like ["einops>=0.7"], and a range of Pythons like ">=3.10".',
        ) from None


def _strings(value: Any) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(one, str) for one in value):
        raise TypeError(f"Expected a list of strings, and found {str(value)[:100]}.")
    return list(value)


def _table(document: Mapping[str, Any], path: str) -> Any:
    for key in path.split("."):
        document = document.get(key, {})
    return document


def _lines(text: str) -> list[str]:
    lines = (
        re.sub(r"(^|\s)#.*|\s--hash.*", "", line).strip() for line in text.replace("\\\n", " ").split("\n")
    )
    return list(filter(None, lines))


class _ProjectReader:
    """Of the three files, a later one only fills in what the earlier ones leave open."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.reading = folder, folder / PROJECT_FILES[0]
        self._present = [name for name in PROJECT_FILES if os.path.isfile(folder / name)]
        self._found = Declared(folder / next(iter(self._present), PROJECT_FILES[0]))
        self._setup_keywords: Collection[str] = ()
        self._packages: list[str] = []

    def read(self) -> Declared:
        found, folder = self._found, self._folder
        document = read_toml(self.reading) if self.reading.name in self._present else {}
        self._standard(document)
        self._dynamic(document)
        self._poetry(_table(document, "tool.poetry"))
        scripts = (name for name in self._present if name.startswith("setup"))
        texts = {name: (folder / name).read_text("utf-8-sig", "replace") for name in scripts}
        for name, text in texts.items():
            self.reading = folder / name
            (self._setup_cfg if name == "setup.cfg" else self._setup_py)(text)
        self.reading = folder / PROJECT_FILES[0]
        self._uv(_table(document, "tool.uv"))
        if found.requires is None and "project" in document and not found.is_computed:
            found.requires = []
        found.is_installable = can_be_installed(
            folder, found.name, document, self._setup_keywords, self._packages
        )
        tables = [document.get("project"), _table(document, "tool.poetry")]
        found.digest = files.digest(json.dumps([tables, texts, found.requires], default=str))[:16]
        return found

    def _fill(self, name: Any, requires: list[str] | None, python: Any, extras: Mapping[str, Any]) -> None:
        found = self._found
        found.name = found.name or pip_name(name or "")
        found.python = found.python or self._python_range(python or "")
        found.extras = {pip_name(key): _strings(specs) for key, specs in extras.items()} | found.extras
        if found.requires is None and requires is not None:
            found.file, found.requires, found.is_computed = self.reading, _strings(requires), False

    def _python_range(self, text: str) -> str:
        """Older releases of setuptools accepted >=3.6.*, and anything else."""
        versions = re.sub(r"([<>]=?\s*[\d.]*\d)\.\*", r"\1", text.strip(" \n'\""))
        try:
            return versions if all(SpecifierSet(choice) for choice in versions.split("||")) else ""
        except InvalidSpecifier:
            if self.reading.name == PROJECT_FILES[0]:
                raise
        return ""

    def _standard(self, document: Mapping[str, Any]) -> None:
        project, found = document.get("project", {}), self._found
        extras = project.get("optional-dependencies", {})
        self._fill(project.get("name"), project.get("dependencies"), project.get("requires-python"), extras)
        found.is_plain = found.requires is not None
        found.is_computed = not found.is_plain and "dependencies" in project.get("dynamic", ())
        for table in (_table(document, "tool.pdm.dev-dependencies"), document.get("dependency-groups", {})):
            for name, members in table.items():
                _strings([one["include-group"] if isinstance(one, dict) else one for one in members])
                found.groups[pip_name(name)] = _strings(members) if isinstance(members, str) else members

    def _dynamic(self, document: Mapping[str, Any]) -> None:
        """The files that setuptools, or hatch-requirements-txt, is told to read."""
        own = _table(document, "tool.setuptools.dynamic")
        hook = _table(document, "tool.hatch.metadata.hooks.requirements_txt")
        main = _table(own, "dependencies.file") or hook.get("files") or hook.get("filename")
        extras = {name: one["file"] for name, one in own.get("optional-dependencies", {}).items()}
        extras |= hook.get("optional-dependencies", {})
        listed = {name: self._listed_in(names) for name, names in extras.items()}
        self._fill("", self._listed_in(main) if main else None, "", listed)

    def _listed_in(self, names: str | Iterable[str], within: tuple[Path, ...] = ()) -> list[str]:
        specs = []
        for name in [names] if isinstance(names, str) else names:
            path = Path(os.path.normpath((within[-1].parent if within else self._folder) / name.strip()))
            self._found.included.append(path)
            for line in () if path in within else _lines(documents.read_text(path)):
                if other := re.fullmatch(r"(?:-r|--requirement)[ =]*(.+)", line):
                    specs += self._listed_in(other[1], (*within, path))
                elif index := re.fullmatch(r"(?:-i|--(?:extra-)?index-url)[ =]*(.+)", line):
                    self._found.indexes.append(IndexSource(index[1]))
                elif page := re.fullmatch(r"(?:-f|--find-links)[ =]*(.+)", line):
                    self._found.indexes.append(IndexSource(page[1], option="--find-links"))
                elif not (spec := re.sub(r"^-e +", "", line)).startswith(("-", ".")):
                    specs.append(spec)
        return specs

    def _poetry(self, table: Mapping[str, Any]) -> None:
        found = self._found
        urls = {one["name"]: one["url"] for one in table.get("source", ()) if "url" in one}
        general = (one for one in table.get("source", ()) if one.get("priority") != "explicit")
        found.indexes += [IndexSource(one["url"]) for one in general if "url" in one]

        def specs(listed: Mapping[str, Any], *, optional: bool | None = None) -> Iterator[str]:
            for name, details in poetry.variants(listed):
                spec = poetry.requirement(name, details)
                if "path" in details:
                    self._add_folder(name, details["path"], details.get("develop", False))
                if url := urls.get(details.get("source")):
                    found.indexes.append(IndexSource(url, pip_name(name), spec.partition(" ; ")[2]))
                if optional in (None, details.get("optional", False)):
                    yield spec

        main = table.get("dependencies", {})
        optional = list(specs(main, optional=True))
        extras = {
            extra: [spec for spec in optional if pip_name(spec) in map(pip_name, names)]
            for extra, names in table.get("extras", {}).items()
        }
        required = list(specs(main, optional=False))
        if found.requires:
            # Beside [project], this table only says where those dependencies come from.
            placed = {pip_name(spec): spec for spec in required if " @ " in spec}
            found.requires = [placed.get(pip_name(spec), spec) for spec in found.requires]
        self._fill(
            table.get("name"), required if main else None, poetry.specifier(main.get("python", "")), extras
        )
        older = [("dev", {"dependencies": table["dev-dependencies"]})] if "dev-dependencies" in table else []
        for name, group in (*older, *table.get("group", {}).items()):
            included = ({"include-group": other} for other in group.get("include-groups", ()))
            found.groups.setdefault(pip_name(name), []).extend(
                [*specs(group.get("dependencies", {})), *included]
            )
            found.default_groups += [] if group.get("optional") else [pip_name(name)]

    def _setup_cfg(self, text: str) -> None:
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text)

        def specs(value: str) -> list[str]:
            if value.strip().startswith("file:"):
                return self._listed_in(value.strip().removeprefix("file:").split(","))
            # On a single line, a semicolon separates requirements, unless a marker follows it.
            return _lines(value if "\n" in value else re.sub(r""";(?![^;]*["'])""", "\n", value))

        sections = {name: dict(parser[name]) for name in parser.sections()}
        options = {key.replace("-", "_"): value for key, value in sections.get("options", {}).items()}
        self._fill(
            sections.get("metadata", {}).get("name"),
            specs(options["install_requires"]) if "install_requires" in options else None,
            options.get("python_requires"),
            {name: specs(value) for name, value in sections.get("options.extras_require", {}).items()},
        )

    def _setup_py(self, text: str) -> None:
        script, found = SetupScript(text), self._found
        self._setup_keywords = script.arguments if script.shows_all_arguments else ()
        packages = script.literal("packages")
        self._packages = list(map(str, packages)) if isinstance(packages, list) else []
        literal, is_open = script.literal("install_requires"), found.requires is None
        requires = (
            None if literal is None else _lines(literal if isinstance(literal, str) else "\n".join(literal))
        )
        lists = (path for path in script.requirement_files() if os.path.isfile(self._folder / path))
        if not requires and is_open and (name := next(lists, None)):
            requires = self._listed_in(name)
        extras = listed_extras(script.literal("extras_require"))
        if requires is not None:
            # A key such as ":python_version < '3.8'" is a marker with no extra.
            requires += extras.pop("", [])
        self._fill(script.literal("name"), requires, script.literal("python_requires"), extras)
        if is_open and "install_requires" in script.arguments:
            found.file, found.is_plain = self.reading, bool(literal)
            is_partial = bool(literal) and script.is_changed_later("install_requires")
            found.is_computed = requires is None or is_partial

    def _uv(self, table: Mapping[str, Any]) -> None:
        found = self._found
        if "dev-dependencies" in table:
            found.groups.setdefault("dev", []).extend(_strings(table["dev-dependencies"]))
        named = table.get("default-groups", [*found.default_groups, *found.groups.keys() & {"dev"}])
        found.default_groups = list(dict.fromkeys(map(pip_name, found.groups if named == "all" else named)))
        found.constraints = _strings(table.get("constraint-dependencies", []))
        found.overrides = _strings(table.get("override-dependencies", []))
        urls = {one.get("name"): one["url"] for one in table.get("index", ())}
        general = [one["url"] for one in table.get("index", ()) if not one.get("explicit")]
        found.indexes += map(IndexSource, [*general, *table.get("extra-index-url", ())])
        for name, listed in table.get("sources", {}).items():
            sources = listed if isinstance(listed, list) else [listed]
            for one in sources:
                if one.get("workspace"):
                    self._add_folder(name, self._member(pip_name(name)), one.get("editable", True))
                elif "path" in one:
                    self._add_folder(name, one["path"], one.get("editable", False))
                elif url := urls.get(one.get("index", "")):
                    conditions = one.get("marker", ""), pip_name(one.get("extra", one.get("group", "")))
                    found.indexes.append(IndexSource(url, pip_name(name), *conditions))
            if placed := [one for one in sources if poetry.address_of(one)]:
                for specs in (found.requires or [], *found.extras.values(), *found.groups.values()):
                    specs[:] = [new for spec in specs for new in _at_addresses(spec, pip_name(name), placed)]

    def _add_folder(self, name: str, path: str | Path, editable: bool) -> None:
        self._found.folders[pip_name(name)] = FolderSource((self._folder / path).resolve(), editable)

    def _member(self, name: str) -> Path:
        """The folder of a member of the uv workspace that this project is in."""
        for root in (self._folder, *self._folder.parents):
            document = read_toml(root / PROJECT_FILES[0]) if os.path.isfile(root / PROJECT_FILES[0]) else {}
            patterns = _table(document, "tool.uv.workspace").get("members", ())
            for file in (one for member in (*patterns, ".") for one in root.glob(f"{member}/pyproject.toml")):
                if pip_name(_table(read_toml(file), "project.name") or "") == name:
                    return file.parent
            if patterns:
                break
        raise ValueError(f"No member of the workspace is named {name}.")


def _at_addresses(spec: Any, name: str, sources: list[dict[str, Any]]) -> Iterator[Any]:
    """A requirement on `name`, once for each source. Where none of their markers holds, uv uses the index."""
    if not isinstance(spec, str) or pip_name(spec) != name:
        yield spec
        return
    start, own = re.match(r"[\w.-]+\s*(\[[^]]*\])?", spec), spec.partition(";")[2].strip()
    assert start
    for source in sources:
        marker = " and ".join(f"({one})" for one in (own, source.get("marker")) if one)
        yield f"{start[0].strip()} @ {poetry.address_of(source)}{f' ; {marker}' if marker else ''}"
    if all("marker" in source for source in sources):
        yield spec
