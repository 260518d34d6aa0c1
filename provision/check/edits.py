"""Commands that make a small edit which old code needs on a new GPU. The user decides whether to run them."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from provision.catalog.api_changes import ApiChange, api_changes, is_in_module, package_api
from provision.check.requested import Row, run_hint
from provision.core import pip_name
from provision.environment.packages import allows, release
from provision.smoke.standalone.results import Hint, Result
from provision.sources.repository import parsed
from provision.sources.scripts import Scripts, are_essential

_FROM_IMPORT = re.compile(r"^[ \t]*(from ([\w.]+) import (\w+(?:, *\w+)*))[ \t\r]*(?:#.*)?$", re.MULTILINE)
_ASSERTED = re.compile(r"""(\w+)\.__version__ == '(\d[\d.]*)'""")


def moved_imports_hint(cause: str, change: ApiChange, repositories: Iterable[Scripts]) -> Hint | None:
    """For names that are only another spelling of Python's own."""
    known = package_api(change.package).same_as
    homes = {name: home for name, home in known.items() if is_in_module(name, change.entry)}
    edits: dict[str, str] = {}
    files: set[Path] = set()
    for scripts in repositories:
        for path, text in scripts.graph.texts.items():
            for statement, module, listed in _FROM_IMPORT.findall(text):
                names = re.findall(r"\w+", listed)
                if all(f"{module}.{name}" in homes for name in names):
                    edits[statement] = "; ".join(
                        _import_as(homes[f"{module}.{name}"], name) for name in names
                    )
                    files.add(scripts.folder / path)
    steps = (rf"s/{old}\(\s*\(#\|$\)\)/{new}\1/" for old, new in sorted(edits.items()))
    return _sed(f"{cause} Python itself has those names.", steps, files) if edits else None


def _import_as(home: str, name: str) -> str:
    module, _, own = home.rpartition(".")
    return f"from {module} import {own}" + (f" as {name}" if own != name else "")


def asserted_version_rows(scripts: Scripts, version_of: Callable[[str], str | None]) -> Iterator[Row]:
    """As in `assert timm.__version__ == "0.3.2"`, which many papers have copied from one another."""
    found: dict[tuple[str, str], list[Path]] = {}
    for script in dict.fromkeys([*scripts.main, *scripts.usual()]):
        tests = (one.test for one in parsed(scripts.folder / script).body if isinstance(one, ast.Assert))
        for asserted in filter(None, map(_ASSERTED.fullmatch, map(ast.unparse, tests))):
            found.setdefault((asserted[1], asserted[2]), []).append(script)
    for (module, wanted), files in found.items():
        name = pip_name(module)
        own = version_of(name)
        if not own or release(own) == release(wanted) or package_api(name).stack:
            continue
        detail = f"{files[0]} asserts that {name} is {wanted}, and it is {own}."
        hint = Hint("To take that release:", options={"pip": [f"{name}=={wanted}"]})
        if breaker := _what_breaks(name, wanted, version_of):
            cause = f"{name} {wanted} does not work with {breaker}, so that assertion must be turned off."
            hint = _sed(
                cause,
                [f"s/^assert \\({module}.__version__\\)/assert True or \\1/"],
                (scripts.folder / one for one in files),
            )
        if are_essential(files, scripts.main):
            yield Row(Result("fail", detail, name=f"version-of-{name}", hint=hint))
        else:
            yield Row(Result("skip", f"warning: {detail} {hint}", name=f"version-of-{name}"))


def _what_breaks(name: str, version: str, version_of: Callable[[str], str | None]) -> str | None:
    for change in api_changes():
        adapted = change.is_removal and change.adapted(name)
        own = version_of(change.package) if adapted else None
        if adapted and own and not allows(change.limit, own) and not allows(adapted, version):
            return f"{change.package} {own}"
    return None


def _sed(cause: str, steps: Iterable[str], files: Iterable[Path]) -> Hint:
    command = ["sed", "-i", *(word for step in steps for word in ("-e", step)), *map(str, sorted(files))]
    return run_hint(f"{cause} The edit is made in your checkout.", *command)
