"""What a file needs of a later Python as it loads, such as `float | None`."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from provision.catalog import load_catalog
from provision.catalog.api_changes import PYTHON, package_api
from provision.core import Version
from provision.sources.certainty import children, evaluated_at_start
from provision.sources.repository import parsed

_GENERICS, _UNIONS = Version.parse("3.9"), Version.parse("3.10")
_CONTAINERS = ("list", "dict", "tuple", "set", "frozenset", "type")


class LaterUse(NamedTuple):
    python: Version
    file: Path
    what: str

    def __str__(self) -> str:
        return f"{self.what}, which needs Python {self.python}"


def later_uses(folder: Path, files: Iterable[Path], python: Version) -> Iterator[LaterUse]:
    for file in files:
        if (tree := parsed(folder / file, python.minor)).body:
            for line, needed, node in _uses(tree):
                if needed > python.series:
                    yield LaterUse(needed, file, f"{file}:{line} has `{node}`")
        elif reader := next((one for one in _after(python) if parsed(folder / file, one.minor).body), None):
            yield LaterUse(reader, file, f"{file} has newer syntax")


def _after(python: Version) -> list[Version]:
    return sorted(one for one in load_catalog().pythons if one > python.series)


def _uses(tree: ast.Module) -> Iterator[tuple[int, Version, str]]:
    added = {name: since for since, names in package_api(PYTHON).added.items() for name in names}
    nodes = list(evaluated_at_start(tree))
    parts = (pair for node in nodes for pair in children(node))
    annotations = (part for field, part in parts if field in ("annotation", "returns"))
    in_annotation = {one for top in annotations for one in ast.walk(top)}
    imported = {one.asname or one.name for one in nodes if isinstance(one, ast.alias)}
    for node in nodes:
        match node:
            case ast.BinOp(_, ast.BitOr()) if node in in_annotation:
                yield node.lineno, _UNIONS, ast.unparse(node)
            case ast.Subscript(ast.Name(name)) if name in _CONTAINERS and node in in_annotation:
                yield node.lineno, _GENERICS, ast.unparse(node)
            case ast.ImportFrom(module, aliases, 0):
                names = (f"{module}.{one.name}" for one in aliases)
                yield from ((node.lineno, added[name], name) for name in names if name in added)
            case ast.Attribute(ast.Name(module), name) if module in imported and f"{module}.{name}" in added:
                yield node.lineno, added[f"{module}.{name}"], f"{module}.{name}"
            case ast.Call(ast.Name(name) | ast.Attribute(_, name), _, keywords):
                calls = (f"{name}({one.arg}=)" for one in keywords)
                yield from ((node.lineno, added[call], call) for call in calls if call in added)
