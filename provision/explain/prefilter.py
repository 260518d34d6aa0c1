"""Makes a search cheap: drops repeated lines, and rules out most patterns before they are compiled."""

import string
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from provision.explain.patterns import Choice, Pattern

_FOLD_CASE = bytes.maketrans(string.ascii_uppercase.encode() + b"\r", string.ascii_lowercase.encode() + b"\n")
# Non-ASCII bytes count as letters, for the messages that a shell translates.
_NOT_ALPHANUMERIC = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_NOT_LETTERS = _NOT_ALPHANUMERIC + string.digits.encode()
_ONLY_LETTERS = bytes.maketrans(_NOT_LETTERS, b" " * len(_NOT_LETTERS))
# For a text longer than this, it is faster to check the distinct words first.
_LONG = 8192
_RARE = 16
_CONTEXT_LINES = 30


def _line_shapes(text: bytes) -> list[bytes]:
    """Each line in lower case and without its digits."""
    return text.translate(_FOLD_CASE, string.digits.encode()).split(b"\n")


def drop_repeated_lines(text: bytes) -> bytes:
    """Keeps only the text around rare lines, and around the first and last copy of each common line."""
    lines, shapes = text.replace(b"\r", b"\n").split(b"\n"), _line_shapes(text)
    counts = Counter(shapes)
    numbered = list(zip(shapes, range(len(shapes)), strict=True))
    notable = {*dict(numbered).values(), *dict(reversed(numbered)).values()}
    notable.update(number for shape, number in numbered if counts[shape] <= _RARE)
    kept: list[bytes] = []
    end = 0
    for number in sorted(notable):
        start, end = max(end, number - _CONTEXT_LINES), number + _CONTEXT_LINES
        kept += lines[start:end]
    return b"\n".join(kept)


class Prefilter(ABC):
    def __init__(self) -> None:
        self._answers: dict[str, bool] = {}

    def allows(self, pattern: Pattern) -> bool:
        return self._has_one(pattern.needs)

    def passing(self, patterns: Iterable[Pattern]) -> Iterator[Pattern]:
        return filter(self.allows, patterns)

    def _has_one(self, choice: Choice) -> bool:
        for branch in choice:
            for need in branch:
                if not isinstance(need, str):
                    answer = self._has_one(need)
                elif need in self._answers:
                    answer = self._answers[need]
                else:
                    answer = self._answers[need] = self._has(need)
                if not answer:
                    break
            else:
                return True
        return False

    @abstractmethod
    def _has(self, text: str) -> bool: ...


class WordFilter(Prefilter):
    """Checks a raw text's distinct words. There are few: most logs repeat a few lines with new numbers."""

    def __init__(self, text: bytes) -> None:
        super().__init__()
        self.shapes = b" ".join(set(_line_shapes(text)))
        self.words = set(self.shapes.translate(_ONLY_LETTERS).split())
        self._found: dict[bytes, bool] = {}

    @cached_property
    def _joined(self) -> bytes:
        return b" ".join(self.words)

    def _has(self, text: str) -> bool:
        return all(map(self._has_word, _words(text)))

    def _has_word(self, word: bytes) -> bool:
        if word not in self._found:
            self._found[word] = word in self._joined
        return self._found[word]


class PhraseFilter(Prefilter):
    """Checks a cleaned text's letters and digits. Word order counts, so this is much stricter."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._text = _letters_and_digits(text)
        self._word_filter = WordFilter(text.encode()) if len(text) > _LONG else None

    def _has(self, text: str) -> bool:
        return (not self._word_filter or self._word_filter._has(text)) and _phrase(text) in self._text


def _letters_and_digits(text: str) -> bytes:
    return text.encode().translate(_FOLD_CASE, _NOT_ALPHANUMERIC)


_phrase = cache(_letters_and_digits)


@cache
def _words(text: str) -> list[bytes]:
    return sorted(text.encode().lower().translate(_ONLY_LETTERS).split(), key=len, reverse=True)
