"""Runs the rules over the windows of a log, and keeps the first hit of each."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from provision.core import redact
from provision.explain import messages
from provision.explain.derived_facts import derive_facts
from provision.explain.failure import Failure, final_failures
from provision.explain.passages import Passage, passages
from provision.explain.patterns import Pattern
from provision.explain.prefilter import PhraseFilter, Prefilter, WordFilter, drop_repeated_lines
from provision.explain.rules import Rule, RuleBook
from provision.explain.tracebacks import read_traceback, with_home
from provision.explain.windows import Window

_REACH = 3000
_TRACEBACK_REACH = 20_000
_LAST_TRACEBACK = 100_000
_QUOTE_MARGIN = 140
_FIRST_WORDS = re.compile(rf"^.{{0,{2 * _QUOTE_MARGIN}}}\S*")
_FAILURE_WORDS = frozenset([b"traceback", b"fatal"])
_ERROR_IN_WORDS = re.compile(rb"error: +[a-z]")
_ANY_ERROR = re.compile(
    r"^(?:[\w.]{0,80}(?:Error|Exception)(?::.*|$)|(?:ERROR|[Ee]rror|[Ff]atal)\b.*|Segmentation fault.*)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Hit:
    rule: Rule
    # The window's number, and how far through it.
    position: tuple[int, float]
    quote: str
    facts: Mapping[str, str]
    imports: tuple[str, ...]
    # The program only warned, and continued.
    is_nonfatal: bool
    # Where its message starts. Two hits with the same one are about the same message.
    message: tuple[int, int]
    # The text that matched.
    text: str


@dataclass
class Scan:
    book: RuleBook
    environ: Mapping[str, str]
    hits: dict[Rule, Hit] = field(default_factory=dict)
    clues: dict[str, str] = field(default_factory=dict)
    last_error: str = ""
    # The last chain of exceptions, its likeliest root first.
    failures: list[Failure] = field(default_factory=list)
    is_empty: bool = True
    _windows: int = 0
    # The words of the last window that no rule could match.
    _harmless_words: set[bytes] = field(default_factory=set)

    def read(self, window: Window) -> None:
        self._windows += 1
        self.is_empty = self.is_empty and not window.body.strip()
        # The last window is always cleaned: escapes and wrapping can hide a word from the prefilter.
        if window.after:
            if not self._may_match(WordFilter(window.body + window.after)):
                return
            window = Window(*map(drop_repeated_lines, window))
        known = self._exact_hits()
        for number, passage in enumerate(passages(window)):
            # Lines joined by mistake would put unrelated words in one message.
            self._search(passage, with_hints=not number)
            if not number and (errors := _ANY_ERROR.findall(passage.text)):
                # Redact whole words first: a URL that was cut may no longer be recognised.
                self.last_error = redact(_FIRST_WORDS.findall(errors[-1])[0])[: 2 * _QUOTE_MARGIN]
            if not number and (not window.after or "Traceback" in passage.text):
                self.failures = final_failures(passage.text[-_LAST_TRACEBACK:]) or self.failures
            if self._exact_hits() > known:
                break

    def _exact_hits(self) -> int:
        return sum(not rule.is_hint for rule in self.hits)

    def _missing_clues(self, prefilter: Prefilter) -> list[Pattern]:
        clues = prefilter.passing(self.book.clues)
        return [clue for clue in clues if not self.clues.keys() >= clue.regex.groupindex.keys()]

    def _may_match(self, word_filter: WordFilter) -> bool:
        # Hints are made of everyday words, so without this test most windows would need cleaning.
        with_hints = bool(_FAILURE_WORDS & word_filter.words or _ERROR_IN_WORDS.search(word_filter.shapes))
        if b"traceback" in word_filter.words:
            return True
        if not with_hints and word_filter.words <= self._harmless_words:
            return False
        rules = (rule for rule in self.book.rules if rule not in self.hits)
        rules = (rule for rule in rules if with_hints or not rule.is_hint)
        if any(any(word_filter.passing(rule.match)) for rule in rules) or self._missing_clues(word_filter):
            return True
        self._harmless_words = word_filter.words
        return False

    def _search(self, passage: Passage, with_hints: bool) -> None:
        for clue in self._missing_clues(passage.phrases):
            if match := clue.regex.search(passage.text):
                self.clues = _captured(match) | self.clues
        for rule in self.book.rules:
            if (rule.is_hint and not with_hints) or (rule in self.hits and not self.hits[rule].is_nonfatal):
                continue
            for match in passage.matches(rule):
                if hit := self._hit(rule, match, passage):
                    # Keep the first quote. A warning may appear again later as the fatal error.
                    self.hits[rule] = replace(self.hits.get(rule, hit), is_nonfatal=hit.is_nonfatal)
                    if not hit.is_nonfatal:
                        break

    def _hit(self, rule: Rule, match: re.Match[str], passage: Passage) -> Hit | None:
        text, (start, end) = match.string, match.span()
        lead, around = text[max(start - 400, 0) : start], text[max(start - _REACH, 0) : end + _REACH]
        if _any_in(rule.unless_after, lead) or _any_in(rule.unless, around):
            return None
        if rule.near and not _any_in(rule.near, around):
            return None
        earliest = max(start - _TRACEBACK_REACH, 0)
        line_start = max(text.rfind("\n", earliest, start) + 1, earliest)
        line_end = min(text.find("\n", end - 1), end + _REACH)
        first, last = messages.around(text, start, end)
        lines = {text[place:line_end].partition("\n")[0] for place in (first, line_start)}
        is_nonfatal = _any_in(self.book.nonfatal, text[first:last]) or bool(lines & passage.low_level_lines)
        if (rule.is_hint and is_nonfatal) or _any_in(self.book.mentions, text[first:start]):
            return None
        facts, imports = read_traceback(
            text[earliest:line_start], text[line_start:line_end], text[line_end : end + _REACH]
        )
        if "prefix" in facts:
            facts["prefix"] = with_home(facts["prefix"], self.environ)
        for pattern in passage.phrases.passing(reversed(rule.facts)):
            facts |= _nearest_facts(pattern, match)
        facts = {name: redact(value) for name, value in (self.clues | facts | _captured(match)).items()}
        facts = derive_facts(rule.derive, facts, self.environ)
        if not facts.keys() >= set(rule.when):
            return None
        quote = _quote(match, line_start, line_end)
        position = (self._windows, start / len(text))
        return Hit(rule, position, quote, facts, imports, is_nonfatal, (self._windows, first), match[0])


def _any_in(patterns: tuple[Pattern, ...], text: str) -> bool:
    return bool(patterns) and any(one.regex.search(text) for one in PhraseFilter(text).passing(patterns))


def _captured(match: re.Match[str]) -> dict[str, str]:
    return {name: " ".join(value.split()) for name, value in match.groupdict().items() if value is not None}


def _nearest_facts(pattern: Pattern, match: re.Match[str]) -> dict[str, str]:
    """Looks in the message and the text after it first, then in the nearest text before it."""
    text, start = match.string, match.start()
    if following := pattern.regex.search(text, start, match.end() + _REACH):
        return _captured(following)
    preceding = list(pattern.regex.finditer(text, max(start - _TRACEBACK_REACH, 0), match.end()))
    return _captured(preceding[-1]) if preceding else {}


def _quote(match: re.Match[str], line_start: int, line_end: int) -> str:
    """The lines that matched, redacted and then shortened to a readable length."""
    lead = redact(match.string[line_start : match.start()])
    text = lead + match.string[match.start() : line_end]
    match_end = len(lead) + len(match[0])
    start, end = max(0, len(lead) - _QUOTE_MARGIN), min(len(text), match_end + _QUOTE_MARGIN)
    if start > 0:
        start = lead.find(" ", start) + 1 or start
    if end < len(text):
        end = max(text.rfind(" ", match_end, end), match_end)
    quote = redact(text[start:end]).replace("\n", " ").strip()
    if len(quote) > 3 * _QUOTE_MARGIN:
        quote = f"{quote[: 2 * _QUOTE_MARGIN]} ... {quote[-_QUOTE_MARGIN:]}"
    return ("..." if start > 0 else "") + quote + ("..." if end < len(text) else "")
