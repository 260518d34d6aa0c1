"""The third-party import statements of a repository, found by parsing. None of its code is run."""

import ast
import os
import re
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from provision.catalog.modules import project_of_module, top_module
from provision.core.files import is_environment
from provision.core.text import read_text
from provision.sources.by_name import imports_its_folder, packages_by_name
from provision.sources.certainty import always_run, guarded_in_vain
from provision.sources.version_tests import Versions, VersionTests

_MOST_FILES = 3000
_SKIPPED = re.compile(r"\..*|__pycache__|site-packages|node_modules|build|dist|.*\.egg-info")
# What these import is needed only to develop or document the project.
_SIDE_FILES = re.compile(
    r"(^|/)(tests?|docs?|benchmarks?|examples?|third_party)/|(^|/)(setup|conftest|test_\w*)\.py$"
)


@dataclass(frozen=True)
class Statement:
    module: str
    # A star counts, since it makes a lazy package load all its parts.
    names: tuple[str, ...]
    # As file:line.
    place: str
    # Whether the code can run without it: it is under `try` or `if`, in a function, or in a test.
    is_optional: bool
    # A module of the repository itself, which has no file.
    is_own: bool = False
    # Optional, but not in a function: it may run as its file is loaded.
    is_guarded: bool = field(default=False, compare=False)
    # No statement: the code reads its one name from the module.
    is_attribute: bool = False

    @property
    def line(self) -> int:
        return int(self.place.rpartition(":")[2])

    @property
    def package(self) -> str:
        """What must be there: the top of the module, or all of one that is the repository's own."""
        return self.module if self.is_own else top_module(self.module)

    def __str__(self) -> str:
        if self.is_attribute:
            return f"{self.module}.{self.names[0]}"
        return f"from {self.module} import {', '.join(self.names)}" if self.names else f"import {self.module}"


def source_files(folder: Path, *endings: str) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        if is_environment(parent):
            folders.clear()
            continue
        folders[:] = sorted(one for one in folders if not _SKIPPED.fullmatch(one))
        yield from (Path(parent, name) for name in sorted(names) if name.endswith(endings))


def is_side_file(path: Path) -> bool:
    return bool(_SIDE_FILES.search(str(path)))


def own_files(folder: Path) -> list[Path]:
    return [path.relative_to(folder) for path in islice(source_files(folder, ".py"), _MOST_FILES)]


def third_party_imports(
    folder: Path, unneeded: Collection[Path] = (), versions: Versions | None = None
) -> list[Statement]:
    """Each distinct statement once, at a place where it is not optional if there is one."""
    paths = own_files(folder)
    # A script's own folder is on Python's path, and so is the top of the repository or its src.
    inside: dict[Path, set[str]] = {}
    for path in paths:
        for child in (path, *path.parents[:-1]):
            inside.setdefault(child.parent, set()).add(child.name.removesuffix(".py"))
    found: dict[str, Statement] = {}
    for path in paths:
        roots = [
            one
            for one in (*path.parents, Path("src"))
            if "__init__" not in inside.get(one, ()) or not one.name
        ]
        own = set(sys.stdlib_module_names).union(*(inside.get(root, ()) for root in roots))
        for statement in statements_in(folder, path, versions=versions):
            known = found.get(str(statement))
            # In a package, a file of that name beside it is meant only if this one is run as a script.
            is_beside = statement.module.partition(".")[0] in inside[path.parent] - {path.stem}
            if is_beside or path in unneeded or is_side_file(path):
                statement = replace(statement, is_optional=True)
            if statement.module.partition(".")[0] not in own and (not known or known.is_optional):
                found[str(statement)] = statement
    return list(found.values())


def parsed(file: Path, minor: int = sys.version_info.minor) -> ast.Module:
    """Empty for a file that this Python 3 cannot read."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(os.fsencode(read_text(file)), feature_version=(3, minor))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def statements_in(
    folder: Path, path: Path, *, relative: bool = False, versions: Versions | None = None
) -> Iterator[Statement]:
    """With `relative`, also those of its own package, whose modules then start with dots."""
    tree = parsed(folder / path)
    certain = {
        *always_run(tree.body, VersionTests(tree, versions) if versions else None),
        *guarded_in_vain(tree),
    }
    if relative and path.name == "__init__.py" and imports_its_folder(tree):
        names = tuple(one.stem for one in sorted((folder / path).parent.glob("[!_]*.py")))
        yield Statement(".", names, f"{path}:1", is_optional=False)
    if relative and re.search("import_module|__import__", read_text(folder / path)):
        for package, line in packages_by_name(tree):
            yield Statement(package, (), f"{path}:{line}", is_optional=True)
    guarded = set(_outside_functions(tree)) - certain

    def found(node: ast.stmt, module: str, *names: str) -> Statement:
        return Statement(
            module, names, f"{path}:{node.lineno}", node not in certain, is_guarded=node in guarded
        )

    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (found(node, one.name) for one in node.names)
        elif isinstance(node, ast.ImportFrom) and (relative or not node.level):
            yield found(node, "." * node.level + (node.module or ""), *(one.name for one in node.names))
        elif isinstance(node, ast.Assign) and node in certain and (model := _spacy_model(node.value)):
            yield Statement(model, (), f"{path}:{node.lineno}", is_optional=False)


def _spacy_model(value: ast.expr) -> str | None:
    """spaCy's models are packages, which spacy.load imports by name."""
    match value:
        case ast.Call(ast.Attribute(ast.Name("spacy"), "load"), [ast.Constant(str(name)), *_]):
            return name if re.fullmatch(r"[a-z]{2,3}_\w+_(sm|md|lg|trf)", name) else None
    return None


def _outside_functions(parent: ast.AST) -> Iterator[ast.AST]:
    for node in ast.iter_child_nodes(parent):
        yield node
        if isinstance(node, ast.If | ast.Try | ast.ExceptHandler | ast.With):
            yield from _outside_functions(node)


def imported_projects(folders: Iterable[Path]) -> set[str]:
    return {project_of_module(one.module) for folder in folders for one in third_party_imports(folder)}
