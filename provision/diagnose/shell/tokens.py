"""Splits a shell script into words and operators. Comments, redirections and here-documents are dropped."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_BLANK = re.compile(r"(?:[ \t\r]|\\\n)+|#.*")
_REDIRECTION = re.compile(r"(\d*<<<|\d*<<-?|&>>?|\d*[<>][>&|]?)[ \t]*")
_OPERATOR = re.compile(r"&&|\|\||;;|[;&|()\n]")
_CLOSERS = {'"': '"', "`": "`", "(": ")", "{": "}"}


class Unreadable(Exception):
    """The script is not shell, or not of the kind understood here."""


class Token(NamedTuple):
    text: str
    line: int
    is_operator: bool = False


def piece_end(text: str, start: int, quoted: bool = False) -> int:
    """Where the quotation, substitution, escape or single character at `start` ends."""
    character = text[start]
    if character == "\\":
        return start + 2
    if character == "'" and not quoted:
        if (end := text.find("'", start + 1)) < 0:
            raise Unreadable
        return end + 1
    if character == "$" and text[start + 1 : start + 2] in ("(", "{"):
        return _bracket_end(text, start + 1)
    return _bracket_end(text, start) if character in '"`' else start + 1


def _bracket_end(text: str, start: int) -> int:
    opener, position = text[start], start + 1
    while position < len(text):
        if text[position] == _CLOSERS[opener]:
            return position + 1
        nested = opener == text[position] == "("
        position = _bracket_end(text, position) if nested else piece_end(text, position, opener == '"')
    raise Unreadable


def _word_end(text: str, position: int) -> int:
    while position < len(text):
        if text[position] == "(" and text[position - 1] == "=":
            position = _bracket_end(text, position)
        elif text[position] in " \t\r\n;&|()<>":
            break
        else:
            position = piece_end(text, position)
    return position


def tokens(text: str) -> Iterator[Token]:
    position, line = 0, 1
    documents: list[str] = []
    while position < len(text):
        if found := _BLANK.match(text, position):
            end = found.end()
        elif found := _REDIRECTION.match(text, position):
            end = _word_end(text, found.end())
            if found[1].lstrip("0123456789") in ("<<", "<<-"):
                documents.append(text[found.end() : end].strip("'\"\\"))
        elif found := _OPERATOR.match(text, position):
            end = found.end()
            yield Token(found[0], line, is_operator=True)
            while documents and found[0] == "\n":
                last = re.compile(rf"^\t*{re.escape(documents.pop(0))}$", re.MULTILINE).search(text, end)
                end = last.end() if last else len(text)
        else:
            end = _word_end(text, position)
            yield Token(text[position:end], line)
        line += text.count("\n", position, end)
        position = end
