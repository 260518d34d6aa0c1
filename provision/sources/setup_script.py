"""Reads the arguments of a setup.py by parsing it. None of its code is run."""

import ast
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

_MOST_STEPS = 20


class SetupScript:
    def __init__(self, text: str) -> None:
        nodes: list[ast.AST] = []
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            nodes = list(ast.walk(ast.parse(text)))
        # Every statement that gives a name its value or changes it, and the `with` blocks that open a file.
        self._definitions: dict[str, list[ast.AST]] = {}
        # By variable, what statements such as extras["dev"] = [...] put into it.
        self._items: dict[str, dict[str, ast.AST]] = {}
        for node in nodes:
            match node:
                case ast.Assign(
                    targets=[ast.Subscript(value=ast.Name(id=name), slice=ast.Constant(value=key))]
                ):
                    self._items.setdefault(name, {}).setdefault(str(key), node.value)
            for name, value in _defined_by(node):
                self._definitions.setdefault(name, []).append(value)
        calls = [
            one for one in nodes if isinstance(one, ast.Call) and ast.unparse(one.func).endswith("setup")
        ]
        # With setup(**options), there may be more than can be read.
        self.shows_all_arguments = all(given.arg for call in calls for given in call.keywords)
        self.arguments = dict(pair for call in calls for pair in self._keywords(call))

    def _keywords(self, node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
        """Also those of setup(**options)."""
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            yield from ((str(key.value), value) for key, value in pairs if isinstance(key, ast.Constant))
        for given in node.keywords if isinstance(node, ast.Call) else ():
            if given.arg:
                yield given.arg, given.value
            for options in () if given.arg else self._definitions.pop(ast.unparse(given.value), ()):
                yield from self._keywords(options)

    def literal(self, keyword: str) -> Any:
        """None unless it is made of constants, variables and `+`. Of a dict, the entries that are."""
        with suppress(ValueError, KeyError, TypeError):
            return self._value(self.arguments[keyword], _MOST_STEPS)
        return None

    def _value(self, node: ast.AST, steps: int) -> Any:
        if not steps:
            raise ValueError("a variable is defined by itself")
        if isinstance(node, ast.Name):
            first = self._value(self._definitions[node.id][0], steps - 1)
            return (
                first | self._entries(self._items[node.id].items(), steps)
                if node.id in self._items
                else first
            )
        if isinstance(node, ast.Subscript):
            key, name = self._value(node.slice, steps - 1), ast.unparse(node.value)
            item = self._items.get(name, {}).get(key) or dict(self._keywords(self._definitions[name][0]))[key]
            return self._value(item, steps - 1)
        if isinstance(node, ast.JoinedStr):
            parts = (one.value if isinstance(one, ast.FormattedValue) else one for one in node.values)
            return "".join(self._value(part, steps - 1) for part in parts)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            return self._value(node.left, steps - 1) + self._value(node.right, steps - 1)
        if isinstance(node, ast.List | ast.Tuple):
            items: list[Any] = []
            for one in node.elts:
                value = self._value(one.value if isinstance(one, ast.Starred) else one, steps - 1)
                items += value if isinstance(one, ast.Starred) else [value]
            return items
        if isinstance(node, ast.Dict) or (isinstance(node, ast.Call) and ast.unparse(node.func) == "dict"):
            return self._entries(self._keywords(node), steps)
        if isinstance(node, ast.Constant):
            return node.value
        raise ValueError("only running the script gives this value")

    def _entries(self, pairs: Iterable[tuple[str, ast.AST]], steps: int) -> dict[str, Any]:
        entries = {}
        for key, value in pairs:
            with suppress(ValueError, KeyError, TypeError):
                entries[key] = self._value(value, steps - 1)
        return entries

    def is_changed_later(self, keyword: str) -> bool:
        """As by `requires.append(...)`, so that `literal` gives only a part."""
        node = self.arguments.get(keyword)
        return isinstance(node, ast.Name) and len(self._definitions.get(node.id, ())) > 1

    def requirement_files(self) -> Iterator[str]:
        """Where the list that it reads install_requires from may be."""
        names = (text for text in self.texts_behind("install_requires") if text.endswith((".txt", ".in")))
        return (os.path.join(folder, name) for name in names for folder in ("", "requirements"))

    def texts_behind(self, keyword: str) -> list[str]:
        """The strings that go into computing an argument, such as the name of a requirements file."""
        waiting = [self.arguments[keyword]] if keyword in self.arguments else []
        seen: set[str] = set()
        texts = []
        for start in waiting:
            for node in ast.walk(start):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    texts.append(node.value)
                elif isinstance(node, ast.Name) and node.id not in seen:
                    seen.add(node.id)
                    waiting += self._definitions.get(node.id, ())
                    waiting += self._definitions.get(f"{node.id} opens", ())
        return texts


def _defined_by(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    if isinstance(node, ast.FunctionDef):
        yield node.name, node
    elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        yield from ((one.id, node.value) for one in targets if isinstance(one, ast.Name))
    elif isinstance(node, ast.For) and isinstance(node.target, ast.Name):
        yield node.target.id, node
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        if node.func.attr in ("append", "extend") and isinstance(node.func.value, ast.Name):
            yield node.func.value.id, node
    elif isinstance(node, ast.With):
        # Scripts call every file `f`, so a variable depends on the block that sets it and not on that name.
        inside = (one for statement in node.body for one in ast.walk(statement))
        names = {name for one in inside if not isinstance(one, ast.With) for name, _ in _defined_by(one)}
        yield from ((f"{name} opens", item.context_expr) for name in names for item in node.items)
