"""What a source package says of itself, read without running any of it."""

import ast
import email
import os
import re
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from provision.core.errors import WorkFailed
from provision.core.specs import pip_name

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

# The last that has pkg_resources, which many old setup.py files import.
OLD_SETUPTOOLS = "setuptools<81"
_COMPILED = (".c", ".cc", ".cpp", ".cu")
_TELLING = re.compile(r"setup\.py|pyproject\.toml|PKG-INFO|(src/)?[^/]+\.egg-info/requires\.txt")


@dataclass(frozen=True)
class SourceFacts:
    # Empty where only a build can tell.
    name: str
    requires: tuple[str, ...]
    build_requires: tuple[str, ...]
    # Its build imports torch, so it must see the environment's own.
    needs_torch: bool
    compiles: bool
    needs_old_setuptools: bool = False


def read_facts(source: Path) -> SourceFacts:
    texts, compiles = {}, False
    try:
        for name, read in _files(source):
            compiles = compiles or name.endswith(_COMPILED)
            if _TELLING.fullmatch(name):
                texts[PurePosixPath(name).name] = read().decode(errors="replace")
        project = tomllib.loads(texts.get("pyproject.toml", ""))
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, tomllib.TOMLDecodeError) as error:
        raise WorkFailed(
            f"{source.name} is not a source package that can be read.",
            [str(error)],
            fix="Choose another version of it.",
        ) from None
    build_requires = tuple(project.get("build-system", {}).get("requires", ["setuptools", "wheel"]))
    setup, declared = texts.get("setup.py", ""), project.get("project", {})
    published = email.message_from_string(texts.get("PKG-INFO", ""))
    name = published["Name"] or declared.get("name") or _literal_argument(setup, "name") or ""
    requires = (
        published.get_all("Requires-Dist")
        or list(_egg_requirements(texts.get("requires.txt", "")))
        or declared.get("dependencies")
        or _literal_argument(setup, "install_requires")
        or ()
    )
    imports_torch = re.search(r"^\s*(import|from)\s+torch\b", setup, re.MULTILINE)
    return SourceFacts(
        name=pip_name(str(name)),
        requires=tuple(requires.splitlines() if isinstance(requires, str) else map(str, requires)),
        build_requires=build_requires,
        needs_torch=bool(imports_torch) or "torch" in map(pip_name, build_requires),
        compiles=compiles,
        needs_old_setuptools="pkg_resources" in setup,
    )


def _files(source: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    """Names are relative to the package's top folder."""
    if source.is_dir():
        for folder, inner, names in os.walk(source):
            inner[:] = [name for name in inner if not name.startswith(".")]
            paths = (Path(folder, name) for name in names)
            yield from ((str(path.relative_to(source)), path.read_bytes) for path in paths)
    elif source.suffix == ".zip":
        with zipfile.ZipFile(source) as zipped:
            yield from (
                (name.partition("/")[2], zipfile.Path(zipped, name).read_bytes) for name in zipped.namelist()
            )
    else:
        with tarfile.open(source) as archive:
            for member in archive:
                if member.isfile() and (file := archive.extractfile(member)):
                    yield member.name.removeprefix("./").partition("/")[2], file.read


def _literal_argument(setup: str, keyword: str) -> Any:
    """An argument of setup(), where it is a constant, given in place or through one variable."""
    with suppress(SyntaxError, ValueError, KeyError):
        nodes = list(ast.walk(ast.parse(setup)))
        named = {
            node.targets[0].id: node.value
            for node in nodes
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
        }
        calls = (
            node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("setup")
        )
        for value in (given.value for call in calls for given in call.keywords if given.arg == keyword):
            return ast.literal_eval(named[value.id] if isinstance(value, ast.Name) else value)
    return None


def _egg_requirements(text: str) -> Iterator[str]:
    """setuptools' older form, in which a [extra:marker] line governs those below it."""
    condition = ""
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("["):
            extra, _, marker = line.strip("[]").partition(":")
            condition = " and ".join(
                filter(None, [marker and f"({marker})", extra and f'extra == "{extra}"'])
            )
        else:
            yield f"{line} ; {condition}" if condition else line
