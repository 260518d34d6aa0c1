"""What Hydra imports for a script: the classes and the plugins that its config names."""

import ast
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from provision.catalog.modules import hydra_plugin
from provision.core import BadInput, documents
from provision.core.documents import Node
from provision.sources.repository import Statement, parsed

# The last two are those of Python's logging, which Hydra sets up before the script starts.
_NAMES_A_CLASS = ("_target_", "()", "class")
_CONFIG_NAME = re.compile(r"(?:--config-name|-cn)[= ]([\w./-]+)")
_CHOICE = re.compile(r"\+*(\w[\w/-]*)=(\w[\w./-]*)")
_DOTTED = re.compile(r"([A-Za-z_][\w.]*)\.(\w+)")


class _Default(NamedTuple):
    """An entry of a `defaults` list. A plain one is a file, and has no group."""

    file: Path
    folder: Path
    group: str
    options: list[Node]
    is_override: bool = False
    is_typed: bool = False


def configured_imports(folder: Path, script: Path, arguments: Sequence[str] = ()) -> Iterator[Statement]:
    """Follows the `defaults` lists from the config that its arguments, or else its @hydra.main, name."""
    for root, name in _main_configs(folder, script, _CONFIG_NAME.findall(" ".join(arguments))):
        typed = {one.folder: one for one in _typed_choices(folder, root, script, arguments)}
        # The first walk finds the overrides, of which the one nearest to the main config wins.
        _, defaults = _composed(folder, root, name, typed)
        overrides = {one.folder: one for one in reversed(defaults) if one.is_override}
        configs, defaults = _composed(folder, root, name, overrides | typed)
        yield from (one for file, config in configs.items() for one in _classes(config, file))
        for entry in (one for one in defaults if one.group.startswith("hydra/")):
            for option in entry.options:
                is_own = os.path.isfile(folder / _yaml(entry.folder / option.text()))
                if not is_own and (plugin := hydra_plugin(option.text())):
                    yield Statement(plugin, (), f"{entry.file}:{option.line}", is_optional=False)


def _typed_choices(folder: Path, root: Path, script: Path, arguments: Sequence[str]) -> Iterator[_Default]:
    """As in experiment=mnist. Any other argument sets a value."""
    for found in filter(None, map(_CHOICE.fullmatch, arguments)):
        if os.path.isfile(folder / _yaml(root / found[1] / found[2])):
            yield _Default(script, root / found[1], found[1], [Node(found[2], str(script), 1)], is_typed=True)


def _composed(
    folder: Path, root: Path, name: str, overrides: Mapping[Path, _Default]
) -> tuple[dict[Path, Node], list[_Default]]:
    configs: dict[Path, Node] = {}
    defaults: list[_Default] = []
    # A choice need not be among the defaults: +experiment=mnist.
    added = (_yaml(one.folder / one.options[0].text()) for one in overrides.values() if one.is_typed)
    waiting = [_yaml(root / name), *added]
    for file in waiting:
        with suppress(BadInput):
            configs[file] = documents.load(folder / file)
            for written in _defaults(configs[file], file, root):
                entry = overrides.get(written.folder, written) if written.group else written
                chosen = [_yaml(entry.folder / one.text().lstrip("/")) for one in entry.options]
                waiting += [one for one in chosen if one not in waiting and os.path.isfile(folder / one)]
                defaults.append(entry)
    return configs, defaults


def _main_configs(folder: Path, script: Path, typed: Sequence[str]) -> Iterator[tuple[Path, str]]:
    """The folder of all its configs, and the first one's name. A computed path ends in a string."""
    functions = (one for one in parsed(folder / script).body if isinstance(one, ast.FunctionDef))
    for call in (one for function in functions for one in function.decorator_list):
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "hydra.main":
            given = dict(zip(("config_path", "config_name"), call.args, strict=False))
            given |= {one.arg: one.value for one in call.keywords if one.arg}
            path, name = (_last_string(given.get(key)) for key in ("config_path", "config_name"))
            roots = [Path(os.path.normpath(one / path.lstrip("/"))) for one in script.parents]
            choices = ((root, one) for one in (*typed, name) for root in roots)
            found = [(root, one) for root, one in choices if os.path.isfile(folder / _yaml(root / one))]
            yield from found[:1]


def _last_string(value: ast.expr | None) -> str:
    found = [one for one in (ast.walk(value) if value else ()) if isinstance(one, ast.Constant)]
    return str(max(found, key=lambda one: (one.lineno, one.col_offset)).value or "") if found else ""


def _yaml(path: Path) -> Path:
    return Path(os.path.normpath(path).removesuffix(".yaml") + ".yaml")


def _defaults(config: Node, file: Path, root: Path) -> Iterator[_Default]:
    listed = config.fields().get("defaults")
    for entry in listed.items() if listed else ():
        if isinstance(entry.value, str):
            name = entry.value.partition("@")[0]
            yield _Default(
                file, root if name.startswith("/") else file.parent, "", [replace(entry, value=name)]
            )
            continue
        for key, options in entry.fields().items():
            group = re.sub(r"^((override|optional) +)+|@.*", "", key)
            start = root if group.startswith(("/", "hydra/")) else file.parent
            group = group.lstrip("/")
            yield _Default(file, start / group, group, options.items(), "override " in key and "@" not in key)


def _classes(node: Node, file: Path) -> Iterator[Statement]:
    if isinstance(node.value, list):
        yield from (one for item in node.value for one in _classes(item, file))
    for key, inner in node.value.items() if isinstance(node.value, dict) else ():
        if key in _NAMES_A_CLASS and (found := _DOTTED.fullmatch(str(inner.value))):
            yield Statement(found[1], (found[2],), f"{file}:{inner.line}", is_optional=False)
        yield from _classes(inner, file)
