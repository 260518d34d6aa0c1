"""Where a message starts and ends in cleaned text, though it may be folded over several lines."""

import re
from collections.abc import Iterator
from typing import TypeVar

T = TypeVar("T")
Span = tuple[int, int]

_REACH = 400
# A shorter line was not folded, counting the next word that would have had to fit.
_FOLDED = 48
_AFRESH = re.compile(
    r"[\w.]{0,80}(?:Error|Exception|Warning)\b|Traceback|Killed\n|File [\"~/]"
    r"|(?:ERROR|WARNING|INFO|DEBUG|FATAL)\b|(?:error|warning|note|hint):|[IWEF] \S+\]"
    r"|[$#] |-- [A-Z]|/\S+:\d+: "
)
_FAILURE = re.compile(
    r"Error|ERROR|(?<!_)error(?:\W{0,2}[:=(#\d]| (?:at|code|in|while|when|\w+ing)\b)|Exception|[Ff]atal|FATAL"
    r"|(?<!_)[Ff]ail(?:ed|ure)|FAILED|what\(\)|panic|Abort|, but |exceeds"
)


def around(text: str, start: int, end: int) -> Span:
    """The whole message that holds text[start:end]."""
    earliest, latest = max(start - _REACH, 0), min(end + _REACH, len(text))
    first = max(text.rfind("\n", earliest, start) + 1, earliest)
    while first > earliest and _goes_on(text, first - 1):
        first = max(text.rfind("\n", earliest, first - 1) + 1, earliest)
    last = text.find("\n", max(end - 1, start), latest)
    while last >= 0 and _goes_on(text, last):
        last = text.find("\n", last + 1, latest)
    return first, last if last >= 0 else latest


def _goes_on(text: str, newline: int) -> bool:
    if _AFRESH.match(text, newline + 1):
        return False
    line = text[max(newline - _FOLDED, 0) : newline].rpartition("\n")[2]
    word = text[newline + 1 : newline + _FOLDED].partition("\n")[0].partition(" ")[0]
    return line.endswith(":") or len(line) + len(word) >= _FOLDED


def failures(text: str, start: int, end: int, grave: list[str]) -> list[Span]:
    """The distinct messages that report a failure. The `grave` lines had a prefix that said so."""
    lines = {text[first:last]: (first, last) for first, last in _failure_lines(text, start, end)}
    for line in _ends(grave):
        if (first := text.find(line, start, end)) >= 0:
            lines[line] = (first, first + min(len(line), _REACH))
    return list(dict.fromkeys(around(text, *span) for span in _ends(sorted(lines.values()))))


def _ends(items: list[T]) -> list[T]:
    """The first errors may be the cause, and the last are what ended the program."""
    return items[:8] + items[8:][-24:]


def _failure_lines(text: str, start: int, end: int) -> Iterator[Span]:
    while mark := _FAILURE.search(text, start, end):
        first = max(text.rfind("\n", start, mark.start()) + 1, start, mark.start() - _REACH)
        start = text.find("\n", mark.end(), mark.end() + _REACH) + 1 or mark.end() + _REACH
        yield first, min(start, len(text))
