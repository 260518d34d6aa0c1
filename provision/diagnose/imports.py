"""The order in which importing a module reaches others, read from the source files."""

import ast
import os
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from provision.core.text import read_text

_MOST_FILES = 300
_DEFINITION = re.compile(r"^(?:@|def |class ).*\n(?:[ \t)#].*\n|\n)*", re.MULTILINE)


class Imports:
    def __init__(self, import_path: Sequence[Path], compiled: Collection[str]) -> None:
        self._import_path, self._compiled = import_path, compiled
        self._statements = cache(self._read)

    def possible(self, module: str) -> Iterator[str]:
        """The compiled modules that importing this one may load, in order."""
        return self._follow(module, set(), "", certain=False)

    def certain(self, package: str) -> Iterator[str]:
        """The package's own compiled modules that importing it always loads."""
        return self._follow(package, set(), package, certain=True)

    def _follow(self, module: str, seen: set[str], within: str, certain: bool) -> Iterator[str]:
        parts = module.split(".")
        if within and parts[0] != within:
            return
        for name in (".".join(parts[:count]) for count in range(1, len(parts) + 1)):
            if name in seen or len(seen) > _MOST_FILES:
                continue
            if name in self._compiled:
                seen.add(name)
                yield name
            elif (statements := self._statements(name)) is not None:
                seen.add(name)
                for imported, is_certain in statements:
                    if is_certain or not certain:
                        yield from self._follow(imported, seen, within, certain)

    def _read(self, module: str) -> list[tuple[str, bool]] | None:
        stems = (f"{folder}/{module.replace('.', '/')}" for folder in self._import_path)
        paths = (path for stem in stems for path in (f"{stem}/__init__.py", f"{stem}.py"))
        path = next(filter(os.path.isfile, paths), None)
        if path is None:
            return None
        source = read_text(path)
        # Most of a file is definitions, which import nothing yet and are slow to parse.
        body = _parsed(_DEFINITION.sub("", source)) or _parsed(source)
        package = module.split(".") if path.endswith("/__init__.py") else module.split(".")[:-1]
        return list(_imported(body, package, certain=True))


def _parsed(source: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _imported(body: Iterable[ast.stmt], package: list[str], certain: bool) -> Iterator[tuple[str, bool]]:
    for statement in body:
        if isinstance(statement, ast.Import):
            yield from ((alias.name, certain) for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            base = package[: len(package) - statement.level + 1] if statement.level else []
            module = ".".join([*base, *filter(None, [statement.module])])
            yield from ((f"{module}.{alias.name}", certain) for alias in statement.names)
        elif isinstance(statement, ast.Try):
            raises = all(isinstance(handler.body[-1], ast.Raise) for handler in statement.handlers)
            yield from _imported(statement.body, package, certain and raises)
            yield from _imported(statement.orelse, package, certain=False)
        elif isinstance(statement, ast.With):
            yield from _imported(statement.body, package, certain=False)
        elif isinstance(statement, ast.If):
            taken = [] if "TYPE_CHECKING" in ast.dump(statement.test) else statement.body
            yield from _imported([*taken, *statement.orelse], package, certain=False)
