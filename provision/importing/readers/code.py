"""A repository with no list of packages: its scripts' imports and its README stand in for one."""

import re
from pathlib import Path

from provision.catalog import load_catalog
from provision.catalog.known_packages import known_package
from provision.catalog.modules import git_requirement, is_well_known, option_for_module, project_of_module
from provision.core import pip_name
from provision.core.documents import Node
from provision.importing.readers.requirements import PipReader
from provision.sources.readme import Readme
from provision.sources.repository import imported_projects, statements_in, third_party_imports
from provision.sources.scripts import Scripts

_NAME = re.compile(r"[A-Za-z][\w.-]*")
_PIN = re.compile(r"[A-Za-z][\w.-]*[<>=~]=?\d[\w.+*,<>=!]*")


def read_code(folder: Path, pip: PipReader) -> bool:
    """Takes the names that are safe to install, at the README's versions. False if there are none."""
    scripts = Scripts(folder)
    pins = _stated_pins(scripts.readme)
    pins |= {pip_name(word): word for word in reversed(scripts.readme.pip_words()) if _PIN.fullmatch(word)}
    needs = (one for script in scripts.main or scripts.library_files() for one in scripts.needs(script))
    modules = {
        one.module
        for one in needs
        if not one.is_own and one.module.partition(".")[0] not in scripts.graph.vendored
    }
    options = filter(None, map(option_for_module, modules))
    projects = {pip_name(value) for option, value in options if option == "pip"}
    # The README says which edition has the module, as mmcv-full has mmcv.
    editions = {project_of_module(own): name for name in pins if (own := known_package(name).same_files)}
    projects = {one if one in pins else editions.get(one, one) for one in projects}
    if not projects or not (readme := scripts.readme.file):
        return False
    pip.listing.files.append(readme)
    pip.listing.code_folder = folder

    def take(names: set[str], why: str) -> None:
        for spec in (pins.get(project, project) for project in sorted(names)):
            pip.changes.add("Took", spec, why)
            pip.read_line(Node(spec, str(readme), 1), readme)

    take(projects, "the repository has no list of packages, and its code imports these.")
    doubt = _why_any_file(scripts)
    others = _for_any_file(scripts) - projects if doubt else set()
    companions = {name for name, tied in load_catalog().tied.items() if tied.default and "torch" in projects}
    later = {one for one in others if one in companions or _is_harmless(one, modules)}
    take(later, f"{doubt}, and some of its files import these.")
    words = scripts.readme.pip_names()
    told = {pip_name(word) for word in words if _NAME.fullmatch(word) or _PIN.fullmatch(word)}
    told = {one for one in told - projects - later if _is_harmless(one, modules)}
    # That parses the whole repository.
    aside = _for_side_scripts(scripts) if told else set()
    take(told - aside, "the README installs these too.")
    return True


def _stated_pins(readme: Readme) -> dict[str, str]:
    """The stack is chosen for the GPU, whatever the author had."""
    versions = {project_of_module(name): version for name, version in reversed(readme.stated_versions())}
    return {
        project: f"{project}=={version}{'.*' if version.count('.') == 1 else ''}"
        for project, version in versions.items()
        if not _is_tied(project)
    }


def _why_any_file(scripts: Scripts) -> str:
    """Why the main scripts' import statements do not tell all that is needed, if so."""
    graph = scripts.graph
    if any("import_module(" in graph.texts.get(one, "") for one in graph.reached_from(scripts.main)):
        return "the code loads files by name"
    is_guess = (
        not scripts.documented() and not scripts.is_library() and all(one.parent.name for one in scripts.main)
    )
    return "the README names no script" if is_guess else ""


def _for_any_file(scripts: Scripts) -> set[str]:
    graph = scripts.graph
    borrowed = {one for one in graph.files if not set(graph.vendored.values()).isdisjoint(one.parents)}
    statements = third_party_imports(scripts.folder, scripts.side_scripts() | borrowed)
    modules = {one.package for one in statements if not one.is_optional}
    # An old PyG brings extensions, which may have to be compiled.
    return {project_of_module(one) for one in modules if not graph.folder_with(one)} - {"torch-geometric"}


def _for_side_scripts(scripts: Scripts) -> set[str]:
    reached = scripts.graph.reached_from(scripts.main or scripts.library_files())
    used = {project_of_module(one.module) for path in reached for one in statements_in(scripts.folder, path)}
    return imported_projects([scripts.folder]) - used


def _is_harmless(project: str, modules: set[str]) -> bool:
    """Well known, no second edition of one of the `modules`, and not tied to a framework."""
    is_edition = known_package(project).same_files in modules
    return is_well_known(project) and not (is_edition or _is_tied(project) or git_requirement(project))


def _is_tied(project: str) -> bool:
    known, catalog = known_package(project), load_catalog()
    return bool(project in (*catalog.frameworks, *catalog.tied) or known.needs_planning or known.source)
