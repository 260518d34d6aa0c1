"""Reads provision.yml and the ready recipes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from provision.core import BadInput, documents, files, pip_name, suggest
from provision.host.target import Target, by_platform, target_from_fields
from provision.recipe import values
from provision.recipe.model import (
    DEFAULT_ENVIRONMENT,
    ENVIRONMENT_FILE,
    RECIPE_FORMAT,
    STACK_KEYS,
    Overrides,
    Recipe,
)

T = TypeVar("T")

_KEYS = (
    "version", "name", *STACK_KEYS, "with", "without",
    "channels", "add", "pip", "find_links", "indexes", "local", "variables", "target", "environment_file",
    "as_of", "held_back", "shims", "checks", "check_imports", "dependencies_of", "no_deps", "groups",
)  # fmt: skip
_TARGET_KEYS = ("platform", "driver", "gpus", "glibc")


def read_recipe(path: Path) -> Recipe:
    return parse_recipe(documents.load(path))


def parse_recipe(document: documents.Node) -> Recipe:
    document.require_format(RECIPE_FORMAT)
    fields = document.filled((*_KEYS, "environments"))
    entries = fields["environments"].fields() if "environments" in fields else {}
    environments = {_environment_name(name, node): _overrides(node) for name, node in entries.items()}
    return replace(_recipe(fields, values.parse_feature, values.parse_companion), environments=environments)


def _environment_name(name: str, node: documents.Node) -> str:
    if name == DEFAULT_ENVIRONMENT:
        raise node.error("the default environment has no entry.", "Put its keys at the top of the file.")
    return replace(node, value=name).parsed(values.parse_environment_name)


def _overrides(node: documents.Node) -> Overrides:
    fields = node.filled([key for key in _KEYS if key != "version"])
    return Overrides(_recipe(fields, values.parse_stack_part, str), frozenset(fields.keys() & STACK_KEYS))


def _recipe(
    fields: dict[str, documents.Node], parse_with: Callable[[str], str], parse_without: Callable[[str], str]
) -> Recipe:
    def single(key: str, parse: Callable[[str], T]) -> T | None:
        return fields[key].parsed(parse) if key in fields else None

    def several(key: str, parse: Callable[[str], T]) -> tuple[T, ...]:
        return tuple(node.parsed(parse) for node in fields[key].items()) if key in fields else ()

    targets = _targets(fields["target"]) if "target" in fields else [Target()]
    held = fields["held_back"].filled() if "held_back" in fields else {}
    stack = {
        key: fields[key].parsed(partial(values.parse_choice, key)) for key in STACK_KEYS if key in fields
    }
    return Recipe(
        name=single("name", values.parse_name),
        features=frozenset(several("with", parse_with)),
        without=frozenset(several("without", parse_without)),
        channels=several("channels", values.parse_channel),
        add=several("add", values.parse_conda_spec),
        pip=several("pip", values.parse_pip_spec),
        find_links=several("find_links", values.parse_address),
        indexes=several("indexes", values.parse_address),
        local=several("local", values.parse_local),
        dependencies_of=several("dependencies_of", values.parse_local),
        no_deps=several("no_deps", values.parse_local),
        groups=several("groups", values.parse_group),
        as_of=single("as_of", values.parse_as_of),
        held_back={pip_name(name): node.parsed(values.parse_held_back) for name, node in held.items()},
        shims=several("shims", values.parse_shim),
        checks=several("checks", values.parse_command),
        check_imports=several("check_imports", values.parse_folder),
        variables=_variables(fields["variables"]) if "variables" in fields else {},
        target=targets[0],
        other_targets=tuple(targets[1:]),
        environment_file=single("environment_file", _file_name) or ENVIRONMENT_FILE,
    ).with_choices(**stack)


def _targets(node: documents.Node) -> list[Target]:
    entries = node.value if isinstance(node.value, list) else [node]
    return by_platform([target_from_fields(entry.filled(_TARGET_KEYS)) for entry in entries])


def _variables(node: documents.Node) -> dict[str, str]:
    variables = {}
    for name, value in node.fields().items():
        documents.Node(name, value.origin, value.line).parsed(values.parse_variable_name)
        if "\0" in value.text():
            raise value.error(f"{name} holds a NUL character, which a variable cannot contain.")
        variables[name] = value.text()
    return variables


def _file_name(text: str) -> str:
    if Path(text).name != text or not text.startswith("environment") or not text.endswith((".yml", ".yaml")):
        raise ValueError("environment_file must be a name such as environment.provision.yml")
    return text


def ready_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(files.bundled("recipes").glob("*.yml"))}


def find_recipe(name_or_file: str) -> Path:
    ready = ready_recipes()
    if Path(name_or_file).is_file():
        return Path(name_or_file)
    if name_or_file not in ready:
        summary = f"'{name_or_file}' is neither a file nor a ready recipe."
        raise BadInput(summary, code="recipe-not-found", fix=suggest(name_or_file, ready))
    return ready[name_or_file]
