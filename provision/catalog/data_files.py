"""Reads the files in data/ into typed values."""

from collections.abc import Mapping
from dataclasses import fields
from datetime import date
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

import yaml

from provision.core.documents import TextLoader

T = TypeVar("T")

DATA = Path(__file__).parent / "data"
DEFAULT_FRAMEWORK = "torch"
# The default comes first. Each name is also the recipe key and the flag that choose the framework's version.
FRAMEWORKS = tuple(dict.fromkeys([DEFAULT_FRAMEWORK, *sorted(p.stem for p in DATA.glob("frameworks/*.yml"))]))


def read_data(name: str, folder: Path = DATA) -> Any:
    return yaml.load((folder / f"{name}.yml").read_bytes(), TextLoader)


def from_row(kind: type[T], row: Mapping[str, Any]) -> T:
    """Makes a dataclass from YAML text, by the types of its fields. An unknown key raises KeyError."""
    types = {field.name: field.type for field in fields(kind)}  # type: ignore[arg-type]
    return kind(**{key: _convert(types[key], value) for key, value in row.items()})


def _convert(kind: Any, value: Any) -> Any:
    container, inner = get_origin(kind), get_args(kind)
    if container is UnionType:
        return _convert(inner[0], value)
    if container is Mapping:
        return {_convert(inner[0], key): _convert(inner[1], item) for key, item in value.items()}
    if container:
        items = value.split() if isinstance(value, str) else value
        return container(_convert(inner[0], item) for item in items)
    if kind is bool:
        return {"true": True, "false": False}[value]
    if kind is date:
        return date.fromisoformat(value)
    if hasattr(kind, "parse"):
        return kind.parse(value)
    return from_row(kind, value) if isinstance(value, dict) else kind(value)
