"""What a file imports by a name that it computes."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product

from provision.sources.certainty import always_run, called_name, evaluated_at_start, last_name

_IMPORTERS = {"import_module", "__import__"}
_PACKAGE_PREFIX = re.compile(r"((?:\w+\.)*\w+)\.(%s)?")
_MODULE = re.compile(r"(\w[\w.]*)$")
_STATEMENT = re.compile(r"(?:from|import) +(\w[\w.]*)")
# The values of each loop's variable, where they are known.
_Loops = Mapping[str, list[str]]


def imports_its_folder(tree: ast.Module) -> bool:
    """As a registry of models does, so that each file can add itself."""
    plain = (one for one in tree.body if isinstance(one, ast.Assign | ast.AnnAssign | ast.For | ast.Expr))
    nodes = (one for top in plain for one in ast.walk(top))
    called = {called_name(one) for one in nodes if isinstance(one, ast.Call)}
    listers = {"iter_modules", "listdir", "scandir", "glob", "iglob", "rglob", "iterdir"}
    return bool(called & _IMPORTERS and called & listers)


def packages_by_name(tree: ast.Module) -> Iterator[tuple[str, int]]:
    """Where a file imports by name, f"models.{name}" loads the package `models`, whatever the name is."""
    for node in ast.walk(tree):
        match node:
            case ast.JoinedStr([ast.Constant(str(start)), *_]) | ast.BinOp(ast.Constant(str(start))):
                if found := _PACKAGE_PREFIX.fullmatch(start):
                    yield found[1], node.lineno


@dataclass(frozen=True)
class ComputedImports:
    """The modules that a file is sure to import by names from settings, as in import_module(cfg.dataset)."""

    tree: ast.Module
    # The repository's file that an import statement gives one of its names from, if any.
    source_of: Callable[[ast.Import | ast.ImportFrom, ast.alias], ast.Module | None]

    def modules(self) -> Iterator[tuple[str, int]]:
        """Each with its line."""
        return self._in(self.tree.body, {})

    def _in(self, body: list[ast.stmt], loops: _Loops) -> Iterator[tuple[str, int]]:
        for top in always_run(body):
            if isinstance(top, ast.For):
                if not any(isinstance(one, ast.Break | ast.Continue) for one in ast.walk(top)):
                    items = _items(self._setting(top.iter))
                    yield from self._in(top.body, {**loops, ast.unparse(top.target): items})
                continue
            for call in evaluated_at_start(ast.Module([top], [])):
                if isinstance(call, ast.Call) and call.args and called_name(call) in (*_IMPORTERS, "exec"):
                    pattern = _STATEMENT if called_name(call) == "exec" else _MODULE
                    found = map(pattern.match, self._texts(call.args[0], loops))
                    yield from ((one[1], call.lineno) for one in found if one)

    def _texts(self, node: ast.expr, loops: _Loops) -> list[str]:
        """All that it comes to, in the rounds of the loops around it."""
        match node:
            case ast.BinOp(left, ast.Add(), right):
                return self._joined([left, right], loops)
            case ast.JoinedStr(parts):
                return self._joined(parts, loops)
            case ast.FormattedValue(value):
                return self._texts(value, loops)
            case ast.BinOp(ast.Constant(str(form)), ast.Mod(), value) | ast.Call(
                ast.Attribute(ast.Constant(str(form)), "format"), [value]
            ):
                return [
                    re.sub(r"%s|\{0?}", "\0", form).replace("\0", one) for one in self._texts(value, loops)
                ]
            case ast.Name(name) if name in loops:
                return loops[name]
            case ast.Subscript(value, ast.Name(name)) if name in loops:
                return _items(self._setting(value))
            case ast.Subscript(value, ast.Constant(int(index))):
                return _items(self._setting(value))[index : index + 1]
        return _text(self._setting(node))

    def _joined(self, parts: list[ast.expr], loops: _Loops) -> list[str]:
        return ["".join(one) for one in product(*(self._texts(part, loops) for part in parts))]

    def _setting(self, node: ast.expr) -> ast.expr | None:
        """What `name` or `cfg.name` is set to, in this file or in the one that it comes from."""
        match node:
            case ast.Attribute(ast.Name(owner), name):
                return _only_value(name, self._origin(owner))
            case ast.Name(name):
                return _only_value(name, self._origin(name) or self.tree)
        return node

    def _origin(self, name: str) -> ast.Module | None:
        imports = (one for one in self.tree.body if isinstance(one, ast.Import | ast.ImportFrom))
        own = ((one, alias) for one in imports for alias in one.names if name == (alias.asname or alias.name))
        return next((self.source_of(*one) for one in own), None)


def _only_value(name: str, tree: ast.Module | None) -> ast.expr | None:
    """None if the file sets it twice, or only under a condition."""
    if not tree:
        return None
    stored = (one for one in ast.walk(tree) if isinstance(getattr(one, "ctx", None), ast.Store))
    targets = [one for one in stored if last_name(one) == name]
    in_classes = (node for one in tree.body if isinstance(one, ast.ClassDef) for node in one.body)
    for node in (*tree.body, *in_classes):
        match node:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, value) if [target] == targets:
                return value
    return None


def _text(node: ast.expr | None) -> list[str]:
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


def _items(node: ast.expr | None) -> list[str]:
    return (
        [text for one in node.elts for text in _text(one)] if isinstance(node, ast.List | ast.Tuple) else []
    )
