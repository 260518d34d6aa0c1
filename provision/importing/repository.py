"""Finds the files of a repository that say what it needs."""

import os
import re
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from provision.catalog import FRAMEWORKS
from provision.catalog.import_rules import import_rules
from provision.core import BadInput, Remedy, retry_with
from provision.core.files import Authorship, authorship
from provision.core.text import read_text
from provision.sources.declared import PROJECT_FILES, Declared, read_declared
from provision.sources.readme import Readme
from provision.sources.scripts import Scripts, has_role, leading

_CONDA = re.compile(r"[^.][^/]*\.ya?ml", re.IGNORECASE)
_DEPENDENCIES = re.compile(r"^dependencies:\s*(#.*\s*)*[-\[]", re.MULTILINE)
_FRAMEWORK = re.compile(rf"\b(py)?({'|'.join(FRAMEWORKS)})")
_FOR_CPU = re.compile(r"(?<![a-z])cpu", re.IGNORECASE)
_PIP = re.compile(r"([\w.+-]*requirement[\w.+-]*|reqs|requirements/[\w.+-]+)\.txt", re.IGNORECASE)
_MAIN = re.compile(
    r"(requirements/)?(requirements?|environment|env|conda)([-_.](base|main|common|core|runtime|prod))?\.\w+"
    r"|requirements/(base|main|common|core|runtime|prod|default)\.txt",
    re.IGNORECASE,
)
_INSTALL = re.compile(r"\b(?:pip3?|conda|mamba) +(?:env +)?(?:install|create)\b[^\n`#]*")
_GIVEN_FILE = re.compile(r" (?:-r|-f|--file|--requirement)[ =](?:\./)?([\w.+-]+)(?![\w/:])")
_CONDAS_HEADER = "# This file may be used to create an environment"
_FOR_TESTS = re.compile(r"(?<![a-z])(tests?|testing|dev)(?![a-z])", re.IGNORECASE)
_OTHER_OS = re.compile(r"(?<![a-z])(mac(os\w*)?|osx|win(dows|32|64)?)(?![a-z])", re.IGNORECASE)
_SIDE = re.compile(
    rf"(?<![a-z])(docs?|lint|style|build|ci|optional|extras?|constraints)(?![a-z])|{_OTHER_OS.pattern}",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class RepositoryFiles:
    # None where no file describes a project, as when pyproject.toml has only the settings of tools.
    project: Declared | None
    conda: Path | None
    pip: Path | None
    for_tests: Path | None
    # Every list of packages that was found.
    lists: tuple[Path, ...]


def declared_project(folder: Path) -> Declared | None:
    if not any(os.path.isfile(folder / name) for name in PROJECT_FILES):
        return None
    found = read_declared(folder)
    return (
        found if found.is_installable or found.requires is not None or found.groups or found.extras else None
    )


def _lists_below(folder: Path) -> list[Path]:
    """The likeliest first. A conda file that has a framework is the main list, wherever it is."""
    paths = sorted(one for one in folder.glob("[!.]*/*") if not one.is_dir())
    conda = [one for one in paths if _CONDA.fullmatch(one.name) and _DEPENDENCIES.search(read_text(one))]
    lists = (one for one in paths if one in conda or _PIP.fullmatch(one.name))
    own, text = Scripts(folder), Readme(folder, with_guides=False).text
    named = (
        one for one in lists if _MAIN.fullmatch(one.name) or one.relative_to(folder) == own.list_for_first
    )
    usual = [one for one in named if not _SIDE.search(one.parent.name)]

    def first_mention(path: Path) -> int:
        name = re.escape(path.parent.name)
        found = re.search(rf"\bcd +(\S*/)?{name}\b|\b{name}/{re.escape(path.name)}", text)
        return found.start() if found else len(text)

    def is_for_add_on(path: Path) -> bool:
        """Not if the README installs it before it comes to the work."""
        if path.parent.name not in import_rules().scripts["add_on_folders"]:
            return False
        outside = (one for one in leading(own.main) if one.parts[0] != path.parent.name)
        return any(first_mention(path) >= len(text.partition(one.name)[0]) for one in outside)

    def is_borrowed(path: Path) -> bool:
        """The list of a demo, a copied project, or a side project that the README's scripts never load."""
        scripts = own.documented(with_guides=False) or own.documented()
        if is_for_add_on(path):
            return True
        if first_mention(path) < len(text) or not scripts:
            return False
        is_project = any((path.parent / one).is_file() for one in PROJECT_FILES)
        if not is_project and not any(has_role(one, "trains") for one in path.parent.glob("*.py")):
            return False
        used = scripts if is_project else own.graph.reached_from(scripts, lazy=False)
        return all(one.parts[0] != path.parent.name for one in used)

    usual = [one for one in usual if not is_borrowed(one)]
    conda = [one for one in conda if not is_borrowed(one)]
    return sorted(usual, key=first_mention) or [one for one in conda if _FRAMEWORK.search(read_text(one))]


def _otherwise_named(folder: Path) -> Path | None:
    """A list under any other name: the first that the README installs, or else one that conda wrote."""
    commands = _INSTALL.findall(Readme(folder, with_guides=False).text)
    told = (folder / name for command in commands for name in _GIVEN_FILE.findall(command))
    texts = (one for one in sorted(folder.iterdir()) if one.suffix in (".txt", ".yml", ".yaml"))
    exports = (one for one in texts if read_text(one).startswith(_CONDAS_HEADER))
    lists = (
        one
        for one in chain(told, exports)
        if one.is_file() and authorship(one) is Authorship.FOREIGN
        if not (_FOR_TESTS.search(one.name) or _OTHER_OS.search(one.name))
    )
    return next(lists, None)


class NoList(BadInput):
    """Nothing in a repository lists its packages."""


def find_files(folder: Path) -> RepositoryFiles:
    paths = sorted(
        path for pattern in ("*", "requirements/*") for path in folder.glob(pattern) if path.is_file()
    )
    names = {path: path.relative_to(folder).as_posix() for path in paths}
    conda = [
        path
        for path in paths
        if _CONDA.fullmatch(names[path]) and "lock" not in path.name
        if authorship(path) is Authorship.FOREIGN and _DEPENDENCIES.search(read_text(path))
    ]
    pip = [path for path in paths if _PIP.fullmatch(names[path]) and authorship(path) is Authorship.FOREIGN]
    project = declared_project(folder)
    has_own = bool(project and project.requires)

    def main(files: list[Path], *, is_needed: bool) -> Path | None:
        usual = [one for one in files if _MAIN.fullmatch(names[one])]
        usual.sort(key=lambda one: (one.stem.lower() == "requirement", len(names[one])))
        others = [one for one in files if not _FOR_TESTS.search(names[one]) and not _SIDE.search(names[one])]
        # The variant is ours to choose, and a list for the GPU says more about it.
        others = [one for one in others if not _FOR_CPU.search(names[one])] or others
        if not usual and len(others) > 1 and is_needed:
            summary = f"{folder} has several lists of packages, and none is clearly the main one."
            fix = Remedy("Name the one to use, such as:", retry_with(from_=others[0]))
            raise BadInput(summary, [names[one] for one in others], code="file-ambiguous", fix=fix)
        return next(iter(usual or (others if is_needed else ())), None)

    has_usual_pip = any(_MAIN.fullmatch(names[one]) for one in pip)
    environment = main(conda, is_needed=not has_own and not has_usual_pip)
    requirements = main(pip, is_needed=not has_own and not environment)
    # Beside setup.py, the habit is loose ranges there and pins in requirements.txt.
    if project and has_own and project.file.name == "pyproject.toml":
        requirements = None
    for_tests = sorted(
        (one for one in pip if _FOR_TESTS.search(names[one])),
        key=lambda one: ("test" not in one.name, len(one.name)),
    )
    if not (project or environment or requirements or for_tests):
        fix = Remedy("Name the file with --from FILE, or the packages with --pip.")
        if below := _lists_below(folder):
            fix = Remedy("A subfolder has a list:", retry_with(from_=below[0]))
        elif other := _otherwise_named(folder):
            return RepositoryFiles(None, None, other, None, (*conda, *pip))
        summary = (
            f"{folder} has no pyproject.toml with a project, setup.py, environment.yml or requirements.txt."
        )
        evidence = [f"It has {one.relative_to(folder)}." for one in (*conda, *pip, *below)]
        has_list = below or not all(_OTHER_OS.search(one.name) for one in (*conda, *pip))
        raise (BadInput if has_list else NoList)(summary, evidence, code="file-invalid", fix=fix)
    return RepositoryFiles(project, environment, requirements, next(iter(for_tests), None), (*conda, *pip))
