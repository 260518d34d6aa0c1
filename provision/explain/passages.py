"""Cleans the text of a window, and finds a rule's patterns in it."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import filterfalse, takewhile

from provision.explain import cleanup, messages
from provision.explain.patterns import Pattern
from provision.explain.prefilter import PhraseFilter
from provision.explain.rules import Rule
from provision.explain.windows import Window

# Only this many first and last matches are tried, so that near misses do not slow the search down.
_MAX_MATCHES = 8
_RAISED = re.compile(r"[\w.]{0,80}(?:Error|Exception): ")


class Passage:
    """A window's cleaned text. A match counts only if it starts in the window's body."""

    def __init__(self, parts: Sequence[list[str]]) -> None:
        before, body, after = map(cleanup.plain_text, parts)
        self.text = before + body + after
        self.phrases = PhraseFilter(self.text)
        self._lines, self._start, self._end = parts[1], len(before), len(before) + len(body)

    @cached_property
    def low_level_lines(self) -> set[str]:
        """Lines logged below error level. Exceptions are left out: a launcher may log them at any level."""
        return set(filterfalse(_RAISED.match, cleanup.logged_at(cleanup.LOW_LEVEL, self._lines)))

    @cached_property
    def _failures(self) -> tuple[list[messages.Span], PhraseFilter]:
        error_lines = cleanup.logged_at(cleanup.ERROR_LEVEL, self._lines)
        spans = messages.failures(self.text, self._start, self._end, error_lines)
        return spans, PhraseFilter("".join(self.text[start:end] for start, end in spans))

    def matches(self, rule: Rule) -> Iterator[re.Match[str]]:
        spans, phrases = self._failures if rule.is_hint else ([], self.phrases)
        for pattern in phrases.passing(rule.match):
            found = (pattern.regex.search(self.text, *span) for span in spans)
            for match in filter(None, found) if rule.is_hint else self._anywhere(pattern):
                message = messages.around(self.text, *match.span())
                if all(other.regex.search(self.text, *message) for other in pattern.companions):
                    yield match

    def _anywhere(self, pattern: Pattern) -> list[re.Match[str]]:
        every = pattern.regex.finditer(self.text, self._start)
        own = list(takewhile(lambda match: match.start() < self._end, every))
        return own[:_MAX_MATCHES] + own[_MAX_MATCHES:][-_MAX_MATCHES:]


def passages(window: Window) -> Iterator[Passage]:
    """The text unchanged, and with wrapped lines joined. The more likely version comes first."""
    parts = [cleanup.raw_lines(part) for part in window]
    width, is_likely = cleanup.wrap_width(parts[1])
    versions = [parts]
    if width and (is_likely or not window.after):
        versions.insert(0 if is_likely else 1, [cleanup.join_wrapped(lines, width) for lines in parts])
    return map(Passage, versions)
