"""Expands a shell word. A value that depends on running a program becomes UNKNOWN."""

import glob
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from provision.diagnose.shell.tokens import Unreadable, piece_end

# No real variable can hold it.
UNKNOWN = "\0"
_NAME = re.compile(r"\$([A-Za-z_]\w*|[0-9@*#?$!-])", re.ASCII)
_BRACED = re.compile(r"(\w+)(?:\[0\])?(?:(:?[-+]|##?|%%?)(.*))?", re.DOTALL)
_SUM = re.compile(r"\$\(\( *\$?(\w+) *([-+]) *([0-9]{1,9}) *\)\)")
_LONGEST_VALUE = 2**17


def expand(word: str, variables: Mapping[str, str], *, as_pattern: bool = False, quoted: bool = False) -> str:
    """In a pattern, only wildcards outside quotes keep their meaning."""
    if not quoted and (word == "~" or word.startswith("~/")):
        word = "${HOME}" + word[1:]
    value, position = "", 0
    while position < len(word):
        if name := _NAME.match(word, position):
            end = name.end()
            text = variables.get(name[1], "" if name[1].isidentifier() or name[1].isdigit() else UNKNOWN)
        else:
            end = piece_end(word, position, quoted)
            text = _piece(word[position:end], variables, quoted)
        value += glob.escape(text) if as_pattern and word[position] in "\\'\"" else text
        position = end
        if len(value) > _LONGEST_VALUE:
            raise Unreadable
    return value


def _piece(piece: str, variables: Mapping[str, str], quoted: bool) -> str:
    if len(piece) == 1:
        return piece
    if piece[0] == "\\":
        return piece if quoted and piece[1] not in '$`"\\\n' else piece[1].strip("\n")
    if piece[0] == "'":
        return piece[1:-1]
    if piece[0] == '"':
        return expand(piece[1:-1], variables, quoted=True)
    if piece.startswith("${"):
        return _parameter(piece[2:-1], variables, quoted)
    if (found := _SUM.fullmatch(piece)) and re.fullmatch(
        "[0-9]{1,9}", number := variables.get(found[1]) or "0"
    ):
        return str(int(number) + int(found[2] + found[3]))
    return UNKNOWN


def _parameter(text: str, variables: Mapping[str, str], quoted: bool) -> str:
    found = _BRACED.fullmatch(text)
    if not found:
        return UNKNOWN
    name, operator, word = found.groups()
    value = variables.get(name, "")
    if not operator:
        return value
    if operator[0] in "#%":
        return _trimmed(value, operator, expand(word, variables, as_pattern=True))
    is_set = bool(value) if operator[0] == ":" else name in variables
    if operator[-1] == "+":
        return expand(word, variables, quoted=quoted) if is_set else ""
    return value if is_set else expand(word, variables, quoted=quoted)


def _trimmed(value: str, operator: str, pattern: str) -> str:
    lengths = range(len(value) + 1)
    for length in reversed(lengths) if len(operator) == 2 else lengths:
        cut = length if operator[0] == "#" else len(value) - length
        gone, kept = (value[:cut], value[cut:]) if operator[0] == "#" else (value[cut:], value[:cut])
        if fnmatchcase(gone, pattern):
            return kept
    return value
