"""Reads a source package's metadata without running any of its code."""

import email
import os
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Any

from provision.catalog import load_catalog
from provision.catalog.known_packages import known_package
from provision.core import WorkFailed, pip_name
from provision.core.documents import parse_toml
from provision.core.files import is_environment
from provision.core.specs import BARE_ADDRESS, mended_range
from provision.sources.setup_script import SetupScript

# The last version that has pkg_resources, which many old setup.py files import.
OLD_SETUPTOOLS = "setuptools<81"
# Before builds were isolated, a setup.py could import these without declaring them.
OLD_BUILD_TOOLS = ("pip", "numpy", "cython", "pybind11")
COMPILED_SOURCES = (".c", ".cc", ".cpp", ".cu", ".rs")
_METADATA_FILES = re.compile(
    r"setup\.py|pyproject\.toml|CMakeLists\.txt|PKG-INFO|torch_\w+/__init__\.py|(src/)?[^/]+\.egg-info/requires\.txt"
)
_CMAKE_PACKAGE = re.compile(r"^find_package\( *(\w+)[^)]*\bREQUIRED", re.MULTILINE)
# A comma that is missing from a setup.py joins two requirements: torch>=1.1scipy.
_JOINED = re.compile(r"^([\w.-]+ ?[<>=]=? ?[\d.]*\d)(?!post|dev|alpha|beta|pre|rev)(?=[A-Za-z]{3})")
_INCLUDED = re.compile(r"^(?:-r|--requirement)[ =]*(\S+)", re.MULTILINE)
_EXTRA = re.compile(r"""\bextra\s*==\s*["']([^"']+)["']""")
# Markers that hold, and that fail, on every target.
_ALWAYS, _NEVER = 'os_name == "posix"', 'os_name != "posix"'


@dataclass(frozen=True)
class SourceFacts:
    # Empty if only a build gives the name.
    name: str
    requires: tuple[str, ...]
    build_requires: tuple[str, ...]
    # Its build imports the framework, so it must see the one in the environment.
    needs_torch: bool
    compiles: bool
    has_cuda_sources: bool = False
    needs_old_setuptools: bool = False
    undeclared_tools: tuple[str, ...] = ()
    # The requirements of each extra that can be read without a build.
    extras: Mapping[str, list[str]] = field(default_factory=dict)
    # A release of a package with GPU code that ships its kernels' sources, and does not compile them.
    is_plain: bool = False
    # As PyG's extensions do, it compiles each module with CUDA and without, and then loads only the first.
    builds_unused_copy: bool = False


def build_frameworks() -> list[str]:
    """The frameworks that source packages are compiled against."""
    return [name for name, framework in load_catalog().frameworks.items() if framework.compiles_extensions]


def read_facts(source: Path) -> SourceFacts:
    texts, suffixes = {}, set()
    try:
        for name, read in _files(source):
            suffixes.add(os.path.splitext(name)[1])
            if _METADATA_FILES.fullmatch(name):
                texts[PurePosixPath(name).name] = read().decode("utf-8-sig", errors="replace")
        project = parse_toml(texts.get("pyproject.toml", ""))
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, ValueError) as error:
        summary = f"{source.name} cannot be read as a source package."
        fix = "Choose another version of it."
        raise WorkFailed(summary, [str(error)], code="source-unreadable", fix=fix) from None
    build_requires = tuple(project.get("build-system", {}).get("requires", ["setuptools", "wheel"]))
    setup, declared = texts.get("setup.py", ""), project.get("project", {})
    script = SetupScript(setup)
    # setuptools reads these only after setup.py has run its imports.
    declared_tools = set(map(pip_name, build_requires))
    build_requires += _lines(script.literal("setup_requires") or ())
    published = email.message_from_string(texts.get("PKG-INFO", ""))
    name = published["Name"] or declared.get("name") or script.literal("name") or ""
    requires = (
        published.get_all("Requires-Dist")
        or list(_egg_requirements(texts.get("requires.txt", "")))
        or declared.get("dependencies")
        or script.literal("install_requires")
        or _plain_requirements(source, script)
        or ()
    )
    imported = re.findall(r"^\s*(?:import|from)\s+(\w+)", setup, re.MULTILINE)
    if any(tool.startswith("scikit-build") for tool in declared_tools):
        imported += _CMAKE_PACKAGE.findall(texts.get("CMakeLists.txt", ""))
    used = set(map(pip_name, (*build_requires, *imported)))
    listed = declared.get("optional-dependencies") or script.literal("extras_require")
    extras: dict[str, list[str]] = {pip_name(extra): [] for extra in published.get_all("Provides-Extra", [])}
    known, version = known_package(pip_name(str(name))), published["Version"]
    is_plain = bool(
        known.has_plain_releases and known.source and version and version not in known.source.versions
    )
    return SourceFacts(
        name=pip_name(str(name)),
        requires=_lines(requires),
        extras=extras | _extras_in_markers(_lines(requires)) | listed_extras(listed),
        build_requires=build_requires,
        needs_torch=bool(used & set(build_frameworks())) and not known.isolated_build and not is_plain,
        compiles=not is_plain and not suffixes.isdisjoint(COMPILED_SOURCES),
        is_plain=is_plain,
        builds_unused_copy="FORCE_ONLY_CUDA" in setup
        and "cuda_spec or cpu_spec" in texts.get("__init__.py", ""),
        has_cuda_sources=".cu" in suffixes,
        needs_old_setuptools="pkg_resources" in setup,
        undeclared_tools=tuple(tool for tool in OLD_BUILD_TOOLS if tool in used - declared_tools),
    )


def _plain_requirements(source: Path, script: SetupScript) -> list[str]:
    """Those of the lists that its setup.py reads, without pip's options and bare addresses."""
    wanted = list(dict.fromkeys(map(os.path.normpath, script.requirement_files())))
    lines: list[str] = []
    for name in wanted:
        content = next((read() for one, read in _files(source) if one == name), b"")
        text = content.decode("utf-8-sig", errors="replace")
        included = (os.path.normpath(Path(name).parent / one) for one in _INCLUDED.findall(text))
        wanted += [one for one in included if one not in wanted]
        lines += text.splitlines()
    specs = (re.split(r"\s(?:#|--|\\)", line)[0].strip() for line in lines)
    return [one for one in specs if re.match(r"\w", one) and not BARE_ADDRESS.match(one)]


def has_compiled_sources(source: Path) -> bool:
    return any(name.endswith(COMPILED_SOURCES) for name, _ in _files(source))


def archive_day(source: Path) -> date | None:
    """When a source archive was made. None for a folder, or if its tool gave every file one fixed time."""
    if source.is_dir():
        return None
    if source.suffix == ".zip":
        with zipfile.ZipFile(source) as zipped:
            stamps = {one.date_time for one in zipped.infolist()}
        return date(*max(stamps)[:3]) if len(stamps) > 1 else None
    with tarfile.open(source) as archive:
        times = {member.mtime for member in archive}
    return date.fromtimestamp(max(times)) if len(times) > 1 else None


def _lines(requires: Any) -> tuple[str, ...]:
    lines = requires.splitlines() if isinstance(requires, str) else map(str, requires)
    specs = (one for line in lines for one in _JOINED.sub(r"\1\n", line.strip()).split("\n"))
    return tuple(filter(None, map(mended_range, specs)))


def _extras_in_markers(requires: Iterable[str]) -> dict[str, list[str]]:
    """Evaluates only the `extra == ...` parts. The rest depends on the target, so it is left to uv."""
    extras: dict[str, list[str]] = {}
    for spec in requires:
        for extra in _EXTRA.findall(spec):
            selected = re.sub(rf"""\bextra\s*==\s*["']{re.escape(extra)}["']""", _ALWAYS, spec)
            shortened = re.sub(rf"\s*;\s*{_ALWAYS}$", "", _EXTRA.sub(_NEVER, selected))
            extras.setdefault(pip_name(extra), []).append(shortened)
    return extras


def listed_extras(listed: Any) -> dict[str, list[str]]:
    """A key of extras_require may have the form extra:marker."""
    extras: dict[str, list[str]] = {}
    for key, specs in listed.items() if isinstance(listed, dict) else ():
        extra, _, marker = str(key).partition(":")
        marked = [f"{spec} ; {marker}" if marker and ";" not in spec else spec for spec in _lines(specs)]
        extras.setdefault(pip_name(extra), []).extend(marked)
    return extras


def _files(source: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    """Names are relative to the package's top folder."""
    if source.is_dir():
        for folder, inner, names in os.walk(source):
            inner[:] = [] if is_environment(folder) else [one for one in inner if not one.startswith(".")]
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


def _egg_requirements(text: str) -> Iterator[str]:
    """setuptools' older form, in which a [extra:marker] line applies to the lines below it."""
    condition = ""
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("["):
            extra, _, marker = line.strip("[]").partition(":")
            condition = " and ".join(
                filter(None, [marker and f"({marker})", extra and f'extra == "{extra}"'])
            )
        else:
            yield f"{line} ; {condition}" if condition else line
