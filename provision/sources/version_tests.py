"""Which way code branches on a version, as in `if float(torchvision.__version__[:3]) < 0.7`.

Many such tests misread a later version, and then import what it has removed. The test is read, never run.
"""

import ast
import operator
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from packaging.version import Version

# By module, its installed version. "sys" stands for Python.
Versions = Callable[[str], str | None]

COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.In: lambda part, whole: part in whole,
    ast.NotIn: lambda part, whole: part not in whole,
}
_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "int": int,
    "float": float,
    "str": str,
    "tuple": tuple,
    "list": list,
    **dict.fromkeys(("parse", "parse_version", "Version", "LooseVersion"), Version),
}
# Only the series of Python is known here, and a solver takes its last release.
_LATE_PATCH = 99
_METHODS = ("split", "startswith", "partition", "join")
_PARTS = ("major", "minor", "release", "base_version")


class _UnreadableError(ValueError):
    pass


@dataclass(frozen=True)
class VersionTests:
    tree: ast.Module
    versions: Versions

    def branch_of(self, node: ast.If) -> list[ast.stmt]:
        """Empty unless the installed versions alone decide it."""
        asked: list[str] = []
        try:
            is_true = self._value(node.test, asked)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            return []
        return (node.body if is_true else node.orelse) if asked else []

    @cached_property
    def _constants(self) -> dict[str, ast.expr]:
        """The names that the file sets once, at its top level."""
        names = (one for one in ast.walk(self.tree) if isinstance(one, ast.Name))
        counts = Counter(one.id for one in names if isinstance(one.ctx, ast.Store))
        pairs = ((one.targets[0], one.value) for one in self.tree.body if isinstance(one, ast.Assign))
        return {one.id: value for one, value in pairs if isinstance(one, ast.Name) and counts[one.id] == 1}

    def _module(self, name: str) -> str:
        aliases = (one for node in self.tree.body if isinstance(node, ast.Import) for one in node.names)
        return next((one.name for one in aliases if one.asname == name), name)

    def _value(self, node: ast.expr, asked: list[str]) -> Any:
        """`asked` gets the modules whose versions it reads."""

        def value(part: ast.expr | None) -> Any:
            return part and self._value(part, asked)

        match node:
            case ast.Attribute(ast.Name(name), "__version__" | "version_info" as attribute):
                asked.append(module := self._module(name))
                if not (version := self.versions(module)) or (module == "sys") == (attribute[0] == "_"):
                    raise _UnreadableError
                return (*Version(version).release, _LATE_PATCH)[:3] if module == "sys" else version
            case ast.Attribute(whole, part) if part in _PARTS:
                own = value(whole)
                return own[_PARTS.index(part)] if isinstance(own, tuple) else getattr(own, part)
            case ast.Constant(constant):
                return constant
            case ast.Name(name):
                return value(self._constants[name])
            case ast.Tuple(parts) | ast.List(parts):
                return (tuple if isinstance(node, ast.Tuple) else list)(map(value, parts))
            case ast.Subscript(whole, ast.Slice(start, end, None)):
                return value(whole)[value(start) : value(end)]
            case ast.Subscript(whole, index):
                return value(whole)[value(index)]
            case ast.UnaryOp(ast.Not(), operand):
                return not value(operand)
            case ast.BoolOp(kind, operands):
                return (all if isinstance(kind, ast.And) else any)(map(value, operands))
            case ast.Compare(left, [comparison], [right]):
                pair = value(left), value(right)
                # torch's own text compares as a version does.
                is_ordered = not isinstance(comparison, ast.In | ast.NotIn)
                if is_ordered and ast.unparse(left) == "torch.__version__":
                    pair = Version(pair[0]), Version(pair[1])
                return COMPARISONS[type(comparison)](*pair)
            case ast.Call(ast.Name("map"), [ast.Name(name), items], []):
                return [_FUNCTIONS[name](one) for one in value(items)]
            case ast.Call(ast.Attribute(text, name), arguments, []) if name in _METHODS:
                return getattr(str, name)(value(text), *map(value, arguments))
            case ast.Call(ast.Name(name) | ast.Attribute(_, name), [argument], []):
                return _FUNCTIONS[name](value(argument))
        raise _UnreadableError
