"""Reads the kinds of error, and the rules that recognise them, from data/."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from provision.core import Severity
from provision.core.documents import TextLoader
from provision.explain.patterns import Pattern

DATA = Path(__file__).parent / "data"
_END_OF_NUMBER = r"\b(?![.:/]\d)"
Status = Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Rule:
    """One way to recognise an error. docs/catalog.md describes the fields."""

    code: str
    match: tuple[Pattern, ...]
    # Its patterns are loose, so they count only in a message that reports a failure.
    is_hint: bool = False
    # It names no cause, so it is shown only where nothing else is found.
    is_fallback: bool = False
    severity: Severity = "error"
    near: tuple[Pattern, ...] = ()
    unless: tuple[Pattern, ...] = ()
    unless_after: tuple[Pattern, ...] = ()
    facts: tuple[Pattern, ...] = ()
    derive: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    summary: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    advice: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    explains: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()


@dataclass(frozen=True)
class RuleBook:
    # For one code, the most specific rule comes first.
    rules: tuple[Rule, ...]
    # Facts that apply to the whole log, wherever they appear in it.
    clues: tuple[Pattern, ...]
    # What comes before an error's text when prose or source code only mentions it.
    mentions: tuple[Pattern, ...]
    # Signs that the program continued after a message.
    nonfatal: tuple[Pattern, ...]


@cache
def load_rules() -> RuleBook:
    common = read_table("common")
    macros: dict[str, Pattern] = {}
    macros.update({name: Pattern(text, macros) for name, text in common["macros"].items()})
    rules = [
        Rule(code, **{key: _field(key, value, common, macros) for key, value in row.items()})
        for code, row in _rows(read_table("statuses"))
    ]
    rules.sort(key=lambda rule: rule.is_hint)
    lists = (_patterns(common[key], macros) for key in ("clues", "mentions", "nonfatal"))
    return RuleBook(tuple(rules), *lists)


@cache
def read_table(name: str) -> Any:
    return _read(DATA / f"{name}.yml")


def _read(path: Path) -> Any:
    return yaml.load(path.read_bytes(), TextLoader)


def _rows(table: Mapping[str, list[Status]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yields one row for each entry's exact patterns, and one for its hints."""
    for path in sorted((DATA / "kinds").glob("*.yml")):
        for code, kind in _read(path).items():
            for own in kind.pop("rules", [{}]):
                row = kind | own
                exact, hints = row.pop("match", "").splitlines(), row.pop("hints", "").splitlines()
                for name in row.pop("statuses", []):
                    exact += _status_patterns(table[name])
                    hints += _status_hints(table[name])
                if exact:
                    yield code, row | {"match": "\n".join(exact)}
                if hints:
                    yield code, row | {"match": "\n".join(hints), "is_hint": True}


def _status_patterns(statuses: Sequence[Status]) -> Iterator[str]:
    """Patterns for the messages in which libraries report these status codes."""
    for status in statuses:
        if "text" in status:
            if "cuda" in status:
                yield rf"Error (?P<code>{_numbers([status])}): {status['text']}"
            yield rf"\b{status['text']}"
        if "said" in status:
            yield rf"@CUDASAYS{status['said']}\b"
        for name in status.get("names", "").split():
            yield rf"{name}\b(?!' (?:undeclared|was not declared)|\" is undefined|\s=\s\d)"
    if numbers := _numbers(statuses):
        yield rf"@CUDACALL@RETURNED(?P<code>{numbers}){_END_OF_NUMBER}"


def _status_hints(statuses: Sequence[Status]) -> Iterator[str]:
    if numbers := _numbers(statuses):
        yield rf"@CUDACODE(?P<code>{numbers}){_END_OF_NUMBER}"
        # Smaller numbers could be exit codes or errno values.
        if large := "|".join(number for number in numbers.split("|") if int(number) > 200):
            yield rf"@STATUS(?P<code>{large}){_END_OF_NUMBER} AND \bcuda"
    if numbers := _numbers(statuses, "nvml"):
        yield rf"\bnvml(?:Init\w*)?@RETURNED(?:{numbers}){_END_OF_NUMBER}"


def _numbers(statuses: Sequence[Status], library: str = "cuda") -> str:
    return "|".join(number for status in statuses for number in status.get(library, "").split())


def _patterns(lines: str, macros: Mapping[str, Pattern]) -> tuple[Pattern, ...]:
    return tuple(Pattern(line, macros) for line in lines.splitlines())


def _field(key: str, value: Any, common: Mapping[str, Any], macros: Mapping[str, Pattern]) -> Any:
    if key == "unless_after":
        value = "\n".join(rf"(?:{line})[^\n]{{0,300}}\s?\Z" for line in value.splitlines())
    if key in ("match", "near", "unless", "unless_after", "facts"):
        return _patterns(value, macros)
    if key == "commands":
        return tuple(common["commands"].get(line, line) for line in value.splitlines())
    if key in ("explains", "replaces"):
        return tuple(other for name in value for other in common["groups"].get(name, [name]))
    if key == "is_fallback":
        return value == "true"
    if key in ("severity", "is_hint"):
        return value
    return (value,) if isinstance(value, str) else tuple(value)
