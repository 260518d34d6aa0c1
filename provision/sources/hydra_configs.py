"""What Hydra imports for a script: the classes and the plugins that its default config names."""

import ast
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from provision.catalog.modules import hydra_plugin
from provision.core import BadInput, documents
from provision.core.documents import Node
from provision.sources.repository import Statement, parsed

# The last two are those of Python's logging, which Hydra sets up before the script starts.
_NAMES_A_CLASS = ("_target_", "()", "class")
_DOTTED = re.compile(r"([A-Za-z_][\w.]*)\.(\w+)")


def configured_imports(folder: Path, script: Path) -> Iterator[Statement]:
    """Follows the `defaults` lists from the config that its @hydra.main names."""
    for root, name in _main_configs(folder, script):
        waiting = [_yaml(root / name)]
        for file in waiting:
            with suppress(BadInput):
                config = documents.load(folder / file)
                yield from _classes(config, file)
                for group, option in _defaults(config):
                    start = root if group.startswith(("/", "hydra/")) else file.parent
                    chosen = _yaml(start / group.lstrip("/") / option.text().lstrip("/"))
                    if os.path.isfile(folder / chosen):
                        waiting += () if chosen in waiting else (chosen,)
                    elif group.lstrip("/").startswith("hydra/") and (plugin := hydra_plugin(option.text())):
                        yield Statement(plugin, (), f"{file}:{option.line}", is_optional=False)


def _main_configs(folder: Path, script: Path) -> Iterator[tuple[Path, str]]:
    """The folder of all its configs, and the first one's name. A computed path ends in a string."""
    functions = (one for one in parsed(folder / script).body if isinstance(one, ast.FunctionDef))
    for call in (one for function in functions for one in function.decorator_list):
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "hydra.main":
            given = dict(zip(("config_path", "config_name"), call.args, strict=False))
            given |= {one.arg: one.value for one in call.keywords if one.arg}
            path, name = (_last_string(given.get(key)) for key in ("config_path", "config_name"))
            roots = (Path(os.path.normpath(one / path.lstrip("/"))) for one in script.parents)
            yield from [(one, name) for one in roots if os.path.isfile(folder / _yaml(one / name))][:1]


def _last_string(value: ast.expr | None) -> str:
    found = [one for one in (ast.walk(value) if value else ()) if isinstance(one, ast.Constant)]
    return str(max(found, key=lambda one: (one.lineno, one.col_offset)).value or "") if found else ""


def _yaml(path: Path) -> Path:
    return Path(os.path.normpath(path).removesuffix(".yaml") + ".yaml")


def _defaults(config: Node) -> Iterator[tuple[str, Node]]:
    """Each group with its option. A plain entry is a file, whose group is its own or the top."""
    listed = config.fields().get("defaults")
    for entry in listed.items() if listed else ():
        if isinstance(entry.value, str):
            name = entry.value.partition("@")[0]
            yield "/" if name.startswith("/") else "", Node(name, entry.origin, entry.line)
            continue
        for key, options in entry.fields().items():
            group = re.sub(r"^((override|optional) +)+|@.*", "", key)
            yield from ((group, one) for one in options.items())


def _classes(node: Node, file: Path) -> Iterator[Statement]:
    if isinstance(node.value, list):
        yield from (one for item in node.value for one in _classes(item, file))
    for key, inner in node.value.items() if isinstance(node.value, dict) else ():
        if key in _NAMES_A_CLASS and (found := _DOTTED.fullmatch(str(inner.value))):
            yield Statement(found[1], (found[2],), f"{file}:{inner.line}", is_optional=False)
        yield from _classes(inner, file)
