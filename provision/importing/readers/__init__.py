"""Reads a file into a Listing. The format is detected from the content, since names such as env.txt vary."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from provision.catalog import FRAMEWORKS, load_catalog
from provision.catalog.import_rules import import_rules
from provision.catalog.modules import project_of_module
from provision.core import BadInput, Remedy, Version, documents, pip_name, retry_with
from provision.core.documents import Node
from provision.importing.listing import Adjustments, Listing
from provision.importing.readers.code import read_code
from provision.importing.readers.conda_specs import is_conda_list, read_conda_list
from provision.importing.readers.environment import read_environment
from provision.importing.readers.project import Selection, has_tests, read_project
from provision.importing.readers.requirements import PipReader, pip_entry
from provision.importing.repository import NoList, declared_project, find_files
from provision.solve.requested import FREEZE_PINS
from provision.sources.declared import PROJECT_FILES, Declared
from provision.sources.lock_files import LOCK_FILES
from provision.sources.scripts import Scripts, leading
from provision.sources.usage import may_provide

_YAML = re.compile(r"^\s*([\"']?\w[\w-]*[\"']?\s*:(\s|$)|\{|- |<{7})", re.MULTILINE)
_ADD_ONE = "--from FILE adds one to the recipe."


def read_listing(
    path: Path, platform: str, changes: Adjustments, selection: Selection | None = None
) -> Listing:
    """`path` is a file, or a repository's folder."""
    listing, selection = Listing(), selection or Selection()
    pip = PipReader(listing, platform, changes)
    if path.is_dir():
        try:
            _read_repository(path, selection, pip)
        except NoList:
            if not read_code(path, pip):
                raise
    elif path.name in (*PROJECT_FILES, *LOCK_FILES) and path.is_file():
        if not (project := declared_project(path.parent)):
            summary = f"{path} declares no project and no dependencies."
            if path.name in LOCK_FILES:
                summary = (
                    f"{path} gives versions, but no pyproject.toml beside it says what the project needs."
                )
            fix = Remedy("To look for the repository's other files:", retry_with(from_=path.parent))
            raise BadInput(summary, code="file-invalid", fix=fix)
        _read_project(project, selection, pip)
    else:
        _read_list(path, pip)
    if not listing.entries and not listing.local and not listing.projects:
        fix = Remedy("Give a pyproject.toml, an environment.yml, a requirements.txt, or a conda list.")
        raise BadInput(f"{path} lists no packages.", code="file-invalid", fix=fix)
    return listing


def _read_list(path: Path, pip: PipReader) -> None:
    text = documents.read_text(path)
    pip.listing.files.append(path)
    if path.suffix == ".toml":
        fix = "A project's file must be named pyproject.toml, and the lock beside it uv.lock or pylock.toml."
        raise BadInput(f"{path} is not a file that provision reads.", code="file-invalid", fix=fix)
    if _YAML.search(text):
        read_environment(text, path, pip)
    elif is_conda_list(text):
        read_conda_list(text, str(path), pip.listing)
    else:
        pip.read_file(path)


def _read_project(project: Declared, selection: Selection, pip: PipReader) -> None:
    pip.listing.files += [project.file, *project.included]
    read_project(project.file.parent, selection, pip)


def _read_repository(folder: Path, selection: Selection, pip: PipReader) -> None:
    found, listing = find_files(folder), pip.listing
    # Another list may include these, but they stay the project's own.
    pip.pass_over(found.project.included if found.project else ())
    outdated, second = [], None
    for file in filter(None, (found.conda, found.pip)):
        # An environment.yml without a framework mostly holds only Python and CUDA.
        if file == found.pip and listing.named(*FRAMEWORKS):
            second = file
        elif _is_outdated(file, found.project, pip):
            outdated.append(file)
        else:
            _read_list(file, pip)
    if found.project:
        if not listing.entries:
            listing.files.clear()
        _read_project(found.project, selection, pip)
    in_part = second if second and _take_what_is_imported(second, folder, pip) else None
    if for_scripts := Scripts(folder).list_for_first:
        _read_list(folder / for_scripts, pip)
    is_empty = not listing.entries and not listing.projects
    if found.for_tests and not listing.named("pytest") and (has_tests(folder) or is_empty):
        _read_list(found.for_tests, pip)
    read = {os.path.realpath(path) for path in listing.files} | pip.files_read
    for path in (one for one in found.lists if os.path.realpath(one) not in read):
        why = "it pins an older stack than the project now requires." if path in outdated else _ADD_ONE
        pip.changes.add(
            "Left out the rest of" if path == in_part else "Left out", str(path.relative_to(folder)), why
        )


def _take_what_is_imported(file: Path, folder: Path, pip: PipReader) -> bool:
    """Of two lists, authors often keep up only one. A project template's conda file is seldom edited."""
    scripts, listing = Scripts(folder), pip.listing
    has = {one.project for one in listing.entries} | {pip_name(Path(one.path).name) for one in listing.local}
    needs = (one for script in leading(scripts.main) for one in scripts.needs(script) if not one.is_own)
    lacking = {
        project_of_module(one.module)
        for one in (needs if len(has) < FREEZE_PINS else ())
        if one.package not in scripts.graph.vendored and not any(may_provide(it, one.package) for it in has)
    }.difference(has, FRAMEWORKS, load_catalog().tied)
    taken = []
    # It is not the list that was asked for, so its faults stop nothing.
    with suppress(BadInput):
        taken = _entries_of(file, pip).named(*lacking) if lacking else []
    for entry in taken:
        # These come with many packages, and an old pin of them rules out the conda file's Python.
        is_common = entry.project in import_rules().wheels_until
        listing.entries.append(
            pip_entry(replace(entry.written, value=entry.project), pip.platform) if is_common else entry
        )
        why = f"the main script imports these, and only {file.name} lists them."
        pip.changes.add("Took", listing.entries[-1].spec, why)
    return bool(taken)


def _entries_of(file: Path, pip: PipReader) -> Listing:
    scratch = PipReader(Listing(), pip.platform, Adjustments())
    _read_list(file, scratch)
    return scratch.listing


def _is_outdated(file: Path, project: Declared | None, pip: PipReader) -> bool:
    """Whether the project has moved on since the list was written, and its code with it."""
    if not project or not project.requires or file.resolve() in (one.resolve() for one in project.included):
        return False
    stack = (*FRAMEWORKS, *load_catalog().companions())
    lines = (Node(spec, str(project.file), 1) for spec in project.requires if pip_name(spec) in stack)
    own = [pip_entry(line, pip.platform) for line in lines]
    if not own:
        return False
    # A line with a marker may be for another platform or Python, and `torch=2` is a range.
    listed = (one for one in _entries_of(file, pip).named(*stack) if not (one.marker or one.selector))
    pins = {one.project: pin for one in listed if (pin := one.bound.pinned) and pin.parts[1:]}
    if torch := pins.get("torch"):
        builds = (one for one in load_catalog().builds if one.framework == "torch")
        tied = next((one.companions for one in builds if one.version.series == torch.series), {})
        pins = {name: Version.parse(version) for name, version in tied.items() if version} | pins
    return any(
        one.project in pins and not one.marker and one.bound.is_above(pins[one.project]) for one in own
    )
