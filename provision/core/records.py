"""Reads and writes the versioned JSON files that provision keeps for itself, each as a dataclass.

Unknown keys are ignored, because two releases of provision may share a cluster. A release that older ones
must not misread raises the version instead.
"""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from provision.core.errors import BadInput
from provision.core.remedies import Remedy

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T", bound="DataclassInstance")


def read_record(path: Path, kind: type[T], *, if_damaged: Remedy | str, newest: int = 1) -> T | None:
    """None where there is no such file."""
    try:
        return parse_record(path.read_bytes(), str(path), kind, if_damaged=if_damaged, newest=newest)
    except (FileNotFoundError, NotADirectoryError):
        return None


def parse_record(data: bytes, origin: str, kind: type[T], *, if_damaged: Remedy | str, newest: int = 1) -> T:
    try:
        stored = json.loads(data)
        require_readable(origin, stored.get("version", 1), newest)
        return kind(**{field.name: stored[field.name] for field in fields(kind) if field.name in stored})
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise BadInput(f"{origin} is damaged.", code="file-damaged", fix=if_damaged) from None


def require_readable(origin: str, version: int, newest: int) -> None:
    if version > newest:
        summary = f"{origin}: format version {version} is newer than this provision reads ({newest})."
        raise BadInput(summary, code="format-too-new", fix="Upgrade provision.")


def record_text(record: "DataclassInstance", version: int = 1) -> str:
    return json.dumps({"version": version, **asdict(record)}, indent=1) + "\n"
