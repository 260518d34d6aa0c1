"""Reads small files that may be damaged, and shortens lists for messages."""

import json
import os
from collections.abc import Iterable
from typing import Any

_LONGEST_FILE = 64 * 2**20


def read_text(path: str | os.PathLike[str]) -> str:
    """Returns an empty string unless the path is a regular file that can be read."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > _LONGEST_FILE:
            return ""
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def read_object(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        stored = json.loads(read_text(path))
    except (ValueError, RecursionError):
        return {}
    return stored if isinstance(stored, dict) else {}


def join_truncated(items: Iterable[str], most: int = 4) -> str:
    distinct = list(dict.fromkeys(items))
    more = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + more


def first_lines(lines: Iterable[str], most: int = 4) -> tuple[str, ...]:
    distinct = list(dict.fromkeys(lines))
    return (*distinct[:most], *([f"And {len(distinct) - most} more."] if len(distinct) > most else []))
