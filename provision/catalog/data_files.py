"""Reads the files in data/ into typed values."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

import yaml

from provision.core.documents import TextLoader

DATA = Path(__file__).parent / "data"
DEFAULT_FRAMEWORK = "torch"
# The default comes first. Each name is also the recipe key and the flag that choose the framework's version.
FRAMEWORKS = tuple(dict.fromkeys([DEFAULT_FRAMEWORK, *sorted(p.stem for p in DATA.glob("frameworks/*.yml"))]))


def read_data(name: str, folder: Path = DATA) -> Any:
    return yaml.load((folder / f"{name}.yml").read_bytes(), TextLoader)


def convert(kind: Any, value: Any) -> Any:
    """Converts YAML text to the type `kind`. The keys of a row must be fields of its dataclass."""
    container, inner = get_origin(kind), get_args(kind)
    if container is UnionType:
        return convert(inner[0], value)
    if container is Mapping:
        return {convert(inner[0], key): convert(inner[1], item) for key, item in value.items()}
    if container:
        items = value.split() if isinstance(value, str) else value
        return container(convert(inner[0], item) for item in items)
    if kind is bool:
        return {"true": True, "false": False}[value]
    if hasattr(kind, "parse"):
        return kind.parse(value)
    if is_dataclass(kind) and isinstance(kind, type):
        types = {field.name: field.type for field in fields(kind)}
        return kind(**{key: convert(types[key], item) for key, item in value.items()})
    return kind(value)
