"""Compiles the rules' regular expressions, and finds the literal text that each one requires."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain
from types import MappingProxyType
from typing import TypeAlias

_MACRO = r"@[A-Z]+"
# An escape, a class, the opening of a group, a closing or a character; then its quantifier.
_ATOM = r"\\.|\[(?:\\.|[^\]\\])+\]|\((?:\?(?:P<\w+>|P=\w+|<?[=!]|-?i?:))?|."
_TIMES = r"(?:[?*+]|\{[\d,]+\})\??"
_TOKEN = re.compile(rf"({_ATOM})({_TIMES})?")
_TEXT = r"(?:\w(?![?*+{])|(?:[ ,:;'=/-]|\\\W)(?![*+{])\??)+"
_TEXT_OR_TOKEN = re.compile(rf"({_TEXT})|({_MACRO}|{_ATOM})({_TIMES})?")
_GAP = r"(?:[^.]|\.(?!\s)){0,60}?"

# A list of alternatives. At least one must be present, with all of its parts.
Choice: TypeAlias = list[list["str | Choice"]]


class Pattern:
    """Ignores case. A space also stands for a line break, or for nothing, as a wrapped line may lose it.
    `~` stands for a few words of the same sentence. Parts after `AND` must be in the same message."""

    def __init__(self, text: str, macros: Mapping[str, "Pattern"] = MappingProxyType({})) -> None:
        self.text, *rest = text.split(" AND ")
        self.companions = [Pattern(part, macros) for part in rest]
        self._macros = macros

    @cached_property
    def source(self) -> str:
        return re.sub(_MACRO, lambda name: f"(?:{self._macros[name[0][1:]].source})", self.text)

    @cached_property
    def regex(self) -> re.Pattern[str]:
        source = "".join(
            rf"\s{times or '?'}" if token == " " else _GAP if token == "~" else token + times
            for token, times in _TOKEN.findall(self.source)
        )
        # Otherwise a negative lookahead could succeed just by being tested before the space.
        source = source.replace(r"\s?(?!", r"\s?(?!\s)(?!")
        return re.compile(source, re.IGNORECASE | re.MULTILINE | re.DOTALL | re.ASCII)

    @cached_property
    def needs(self) -> Choice:
        """The text that a match must contain. Finding it is a hundred times faster than compiling."""
        own = self._choice(iter(_TEXT_OR_TOKEN.findall(self.text)))[0]
        return [[own, *(other.needs for other in self.companions)]] if self.companions else own

    def _choice(self, tokens: Iterator[tuple[str, str, str]]) -> tuple[Choice, str]:
        """Reads to the end of a group, and returns that group's quantifier too."""
        branches: Choice = []
        texts: list[str] = []
        groups: list[Choice] = []
        times = ""
        for text, token, times in chain(tokens, [("", ")", "")]):
            if text:
                texts.append(text)
            elif token in "|)":
                branches.append([*sorted(texts, key=len, reverse=True), *groups])
                texts, groups = [], []
                if token == ")":
                    break
            elif token[0] in "(@" and token != "@":
                is_macro = token[0] == "@"
                group, repeated = (self._macros[token[1:]].needs, times) if is_macro else self._choice(tokens)
                if not token.endswith("!") and repeated[:1] in ("", "+"):
                    groups.append(group)
        return branches, times
