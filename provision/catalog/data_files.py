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
    return kind(**{key: _convert(types[key], value) for key, value in merged(row).items()})


def merged(row: Mapping[str, Any]) -> dict[str, Any]:
    """Applies YAML's merge key, which a loader that keeps all scalars as text does not."""
    own = dict(row)
    bases = own.pop("<<", [])
    inherited = (merged(base).items() for base in (bases if isinstance(bases, list) else [bases]))
    return {key: value for items in inherited for key, value in items} | own


def _convert(kind: Any, value: Any) -> Any:
    container, inner = get_origin(kind), get_args(kind)
    if container is UnionType:
        return _convert(inner[0], value)
    if container is Mapping:
        return {_convert(inner[0], key): _convert(inner[1], item) for key, item in value.items()}
    if container:
        words = value.split() if isinstance(value, str) else value
        # A list in a list is a shared one, such as the builds of an index.
        items = (item for word in words for item in (word if isinstance(word, list) else [word]))
        return container(_convert(inner[0], item) for item in items)
    if kind is bool:
        return {"true": True, "false": False}[value]
    if kind is date:
        return date.fromisoformat(value)
    if hasattr(kind, "parse"):
        return kind.parse(value)
    return from_row(kind, value) if isinstance(value, dict) else kind(value)
