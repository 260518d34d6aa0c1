"""The readings of a window, and where in them a rule's patterns occur."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from provision.explain import cleanup, messages
from provision.explain.patterns import Pattern
from provision.explain.prefilter import Phrases
from provision.explain.rules import Rule
from provision.explain.windows import Window

# So that a window of lookalikes costs no more than any other.
_TRIES = 8
_RAISED = re.compile(r"[\w.]{0,80}(?:Error|Exception): ")


class Passage:
    """A window's cleaned text. Only matches that start in its body are its own."""

    def __init__(self, parts: Sequence[list[str]]) -> None:
        before, body, after = map(cleanup.plain_text, parts)
        self.text = before + body + after
        self.phrases = Phrases(self.text)
        self._lines, self._start, self._end = parts[1], len(before), len(before) + len(body)

    @cached_property
    def lesser_lines(self) -> set[str]:
        """Without exceptions, which a launcher may pass on at its own level."""
        return {line for line in cleanup.logged_at(cleanup.LESSER, self._lines) if not _RAISED.match(line)}

    @cached_property
    def _failures(self) -> tuple[list[messages.Span], Phrases]:
        grave = cleanup.logged_at(cleanup.GRAVE, self._lines)
        spans = messages.failures(self.text, self._start, self._end, grave)
        return spans, Phrases("".join(self.text[start:end] for start, end in spans))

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
        return own[:_TRIES] + own[_TRIES:][-_TRIES:]


def passages(window: Window) -> Iterator[Passage]:
    """The text as it stands and with cut lines joined, the likelier reading first."""
    parts = [cleanup.raw_lines(part) for part in (window.before, window.body, window.after)]
    width, is_likely = cleanup.wrap_width(parts[1])
    readings = [parts]
    if width and (is_likely or not window.after):
        readings.insert(0 if is_likely else 1, [cleanup.unwrapped(lines, width) for lines in parts])
    return map(Passage, readings)
