"""Finds where a message starts and ends in cleaned text, even if it wraps over several lines."""

import re
from collections.abc import Iterator
from typing import TypeVar

T = TypeVar("T")
Span = tuple[int, int]

_REACH = 400
# A line counts as wrapped only if it and the next word together are at least this long.
_WRAPPED = 48
_NEW_MESSAGE = re.compile(
    r"[\w.]{0,80}(?:Error|Exception|Warning)\b|Traceback|Killed\n|File [\"~/]"
    r"|(?:ERROR|WARNING|INFO|DEBUG|FATAL)\b|(?:error|warning|note|hint):|[IWEF] \S+\]"
    r"|[$#] |-- [A-Z]|/\S+:\d+: "
)
_FAILURE = re.compile(
    r"Error|ERROR|(?<!_)error(?:\W{0,2}[:=(#\d]| (?:at|code|in|while|when|\w+ing)\b)|Exception|[Ff]atal|FATAL"
    r"|(?<!_)[Ff]ail(?:ed|ure)|FAILED|what\(\)|panic|Abort|, but |exceeds"
)


def around(text: str, start: int, end: int) -> Span:
    """The whole message that contains text[start:end]."""
    earliest, latest = max(start - _REACH, 0), min(end + _REACH, len(text))
    first = max(text.rfind("\n", earliest, start) + 1, earliest)
    while first > earliest and _continues(text, first - 1):
        first = max(text.rfind("\n", earliest, first - 1) + 1, earliest)
    last = text.find("\n", max(end - 1, start), latest)
    while last >= 0 and _continues(text, last):
        last = text.find("\n", last + 1, latest)
    return first, last if last >= 0 else latest


def _continues(text: str, newline: int) -> bool:
    if _NEW_MESSAGE.match(text, newline + 1):
        return False
    line = text[max(newline - _WRAPPED, 0) : newline].rpartition("\n")[2]
    word = text[newline + 1 : newline + _WRAPPED].partition("\n")[0].partition(" ")[0]
    return line.endswith(":") or len(line) + len(word) >= _WRAPPED


def failures(text: str, start: int, end: int, error_lines: list[str]) -> list[Span]:
    """The distinct messages that report a failure. `error_lines` were logged at an error level."""
    lines = {text[first:last]: (first, last) for first, last in _failure_lines(text, start, end)}
    for line in _first_and_last(error_lines):
        if (first := text.find(line, start, end)) >= 0:
            lines[line] = (first, first + min(len(line), _REACH))
    return list(dict.fromkeys(around(text, *span) for span in _first_and_last(sorted(lines.values()))))


def _first_and_last(items: list[T]) -> list[T]:
    """The first errors may be the cause, and the last are what ended the program."""
    return items[:8] + items[8:][-24:]


def _failure_lines(text: str, start: int, end: int) -> Iterator[Span]:
    while mark := _FAILURE.search(text, start, end):
        first = max(text.rfind("\n", start, mark.start()) + 1, start, mark.start() - _REACH)
        start = text.find("\n", mark.end(), mark.end() + _REACH) + 1 or mark.end() + _REACH
        yield first, min(start, len(text))
