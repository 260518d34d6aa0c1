"""Reads YAML and JSON as people save them. Every scalar stays text, so 3.10 is never 3.1."""

from __future__ import annotations

import codecs
import json
import re
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import yaml

from provision.core.errors import BadInput, suggest
from provision.core.records import require_readable
from provision.core.remedies import Remedy, next_step

T = TypeVar("T")

MAX_BYTES = 8 * 2**20
MAX_VALUES = 500_000
MAX_DEPTH = 30
TextLoader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_COMMON_MISTAKES = (
    (r" *\t", "Indent with spaces, not tabs."),
    (r"```", "Delete the lines of ``` that came along with the copied text."),
    (r" *//", "Delete that comment, or start it with # instead."),
)
_LAYOUT = re.compile(r"^[ \xa0]*(-[ \xa0]+)*([\w.-]+:[ \xa0]+)?", re.MULTILINE)
_ESCAPED_PAIR = re.compile(r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)
_NULLS = ("", "~", "null", "Null", "NULL")


def encoding_from_bom(data: bytes) -> str | None:
    return next((name for bom, name in _BOMS if data.startswith(bom)), None)


def decode(data: bytes) -> str:
    return re.sub(r"\r\n?", "\n", data.decode(encoding_from_bom(data) or "utf-8-sig"))


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            summary = f"{path} is larger than {MAX_BYTES >> 20} MiB."
            raise BadInput(summary, code="file-invalid", fix="Check that it is the right file.")
        return decode(data)
    except OSError as error:
        summary = f"Cannot read {path}: {error.strerror}."
        raise BadInput(summary, code="file-unreadable", fix="Check the path and its permissions.") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        summary = f"{path}, line {line}: this is not UTF-8 or UTF-16 text."
        raise BadInput(summary, code="file-invalid", fix="Save it as UTF-8.") from None


@dataclass(frozen=True)
class Node:
    """A value that knows where it was written, so that errors can name the line."""

    value: str | list[Node] | dict[str, Node] | None
    origin: str
    line: int

    def error(
        self, problem: str, fix: Remedy | str = "Correct that line.", code: str = "file-invalid"
    ) -> BadInput:
        return BadInput(f"{self.origin}, line {self.line}: {problem}", code=code, fix=fix)

    def text(self) -> str:
        if isinstance(self.value, list | dict):
            raise self.error("expected a single value.", "Put it in quotes if it holds ': ' or brackets.")
        return self.value or ""

    def parsed(self, parse: Callable[[str], T]) -> T:
        try:
            return parse(self.text().strip())
        except ValueError as error:
            raise self.error(f"{error}.") from None
        except BadInput as error:
            raise self.error(error.summary, error.remedy, error.code) from None

    def items(self) -> list[Node]:
        if isinstance(self.value, dict):
            raise self.error("expected a list.", "Start each entry with '- '.")
        if isinstance(self.value, str):
            return [self]
        return self.value or []

    def fields(self, known: Collection[str] | None = None, required: Collection[str] = ()) -> dict[str, Node]:
        if isinstance(self.value, str | list):
            raise self.error("expected 'key: value' lines.")
        found = self.value or {}
        for key, node in found.items():
            if known is not None and key not in known:
                raise node.error(f"unknown key '{key}'.", suggest(key, known))
        for key in required:
            if key not in found:
                raise self.error(f"'{key}' is missing.", "Add it, or restore the file from version control.")
        return found

    def filled(self, known: Collection[str] | None = None, required: Collection[str] = ()) -> dict[str, Node]:
        """Like `fields`, without the optional keys that were left blank."""
        found = self.fields(known, required)
        return {key: node for key, node in found.items() if node.value is not None or key in required}

    def require_format(self, newest: int) -> None:
        version = self.filled().get("version")
        if version:
            require_readable(f"{self.origin}, line {version.line}", version.parsed(_format_number), newest)


def _format_number(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", text):
        raise ValueError(f"'version' is the file's format number, such as 1, not '{text}'")
    return int(text)


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError."""
    return dict(import_module("tomllib" if sys.version_info >= (3, 11) else "tomli").loads(text))


def load(path: Path) -> Node:
    return parse(read_text(path), str(path))


def parse(text: str, origin: str, *, last_key_wins: bool = False) -> Node:
    """`last_key_wins` is for other programs' files, which are not ours to be strict about."""
    if marker := re.search(r"^(<{7}|>{7})( |$)", text, re.MULTILINE):
        raise Node(None, origin, text.count("\n", 0, marker.start()) + 1).error(
            "a git merge conflict is unresolved.",
            Remedy(
                "Resolve provision.yml by hand. For the other files take either side, then lock again:",
                "git checkout --ours FILE",
                next_step("lock"),
            ),
        )
    try:
        return _build(_as_yaml(text), origin, last_key_wins)
    except yaml.MarkedYAMLError as error:
        lines = text.split("\n")
        number = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
        near = lines[max(number - 1, 0) : number + 1]
        fixes = (
            fix for line in reversed(near) for pattern, fix in _COMMON_MISTAKES if re.match(pattern, line)
        )
        raise BadInput(
            f"{origin}, line {number + 1}: this is not valid YAML ({error.problem}).",
            [lines[number][:200]] if lines[number].strip() else [],
            code="file-invalid",
            fix=next(fixes, "Correct that line, or the one before it."),
        ) from None
    except yaml.YAMLError:
        raise BadInput(
            f"{origin} holds control characters.", code="file-invalid", fix="Save it as plain UTF-8 text."
        ) from None


def _as_yaml(text: str) -> str:
    """Text from a web page is laid out with non-breaking spaces, and JSON has one escape that YAML lacks."""
    if "\xa0" in text:
        text = _LAYOUT.sub(lambda layout: layout[0].replace("\xa0", " "), text)
    if text.lstrip().startswith("{"):
        text = _ESCAPED_PAIR.sub(
            lambda found: found[0] if len(found[0]) == 2 else json.loads(f'"{found[0]}"'), text
        )
    return text


def _build(text: str, origin: str, last_key_wins: bool) -> Node:
    """Builds from parser events, so that depth and alias bombs are refused before they cost anything."""
    events = (
        event
        for event in yaml.parse(text, TextLoader)
        if isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent)
    )
    anchors: dict[str, tuple[Node, int]] = {}
    count = 0

    def members(depth: int) -> list[Node]:
        nodes = []
        for event in events:
            if isinstance(event, yaml.CollectionEndEvent):
                break
            nodes.append(one(event, depth))
        return nodes

    def one(event: yaml.NodeEvent, depth: int) -> Node:
        nonlocal count
        here = Node(None, origin, event.start_mark.line + 1 if event.start_mark else 1)
        before = count
        count += 1
        if count > MAX_VALUES or depth > MAX_DEPTH:
            raise here.error("the file is too deeply nested or expands too far.", "Write it without aliases.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise here.error(f"'*{event.anchor}' refers to nothing.", "Put the value in quotes.")
            node, size = anchors[event.anchor]
            count += size
            return node
        if isinstance(event, yaml.ScalarEvent):
            blank = not event.style and event.value in _NULLS
            node = Node(None if blank else event.value, origin, here.line)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node(members(depth + 1), origin, here.line)
        else:
            node = Node(_pairs(members(depth + 1), last_key_wins), origin, here.line)
        if event.anchor:
            anchors[event.anchor] = (node, count - before)
        return node

    documents = [node for node in members(0) if node.value is not None]
    if len(documents) > 1:
        raise documents[1].error("a second YAML document starts here.", "Remove the '---' line above it.")
    return documents[0] if documents else Node(None, origin, 1)


def _pairs(nodes: list[Node], last_key_wins: bool) -> dict[str, Node]:
    pairs: dict[str, Node] = {}
    for key, value in zip(nodes[::2], nodes[1::2], strict=True):
        if key.text() in pairs and not last_key_wins:
            raise key.error(
                f"'{key.text()}' is already set on line {pairs[key.text()].line}.", "Keep one of the two."
            )
        pairs[key.text()] = Node(value.value, key.origin, key.line)
    return pairs
