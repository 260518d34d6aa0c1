"""Keeps any text literal in each language that we write."""

import json
import os
import re
import shlex
from dataclasses import dataclass
from typing import Any

_PLAIN_YAML = re.compile(r"(--)?[A-Za-z][\w.*+=<>!~/@ %,-]*(:[\w/:][\w.*+=<>!~/@%:-]*)?(?<! )", re.ASCII)
_YAML_WORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


@dataclass(frozen=True)
class InActivePrefix:
    """A path in whichever environment is active, for scripts that are written before it has a place."""

    inside: str = ""

    def __truediv__(self, name: str) -> "InActivePrefix":
        return InActivePrefix(f"{self.inside}/{name}")


def sh(value: object) -> str:
    if isinstance(value, InActivePrefix):
        return '"${CONDA_PREFIX-}"' + (value.inside and sh(value.inside))
    return shlex.quote(str(value))


def shell_command(*words: str | os.PathLike[str]) -> str:
    """On one line, whatever the words hold."""
    return " ".join(_one_line_word(os.fspath(word)) for word in words)


def _one_line_word(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    return (
        "$'"
        + "".join(chr(b) if chr(b).isalnum() and b < 128 else f"\\x{b:02x}" for b in os.fsencode(word))
        + "'"
    )


def fish(value: object) -> str:
    if isinstance(value, InActivePrefix):
        return '"$CONDA_PREFIX"' + fish(value.inside)
    return "'" + str(value).replace("\\", "\\\\").replace("'", "\\'") + "'"


def csh(value: object) -> str:
    """csh expands ! and ends the line even inside single quotes."""
    if isinstance(value, InActivePrefix):
        return "${CONDA_PREFIX:q}" + csh(value.inside)
    escapes = {"'": "'\\''", "\\": "'\\\\'", "!": "'\\!'", "\n": "\\\n"}
    return "'" + "".join(escapes.get(character, character) for character in str(value)) + "'"


def yaml_scalar(value: Any) -> str:
    if isinstance(value, int):
        return str(value)
    text = str(value)
    if _PLAIN_YAML.fullmatch(text) and text.lower() not in _YAML_WORDS:
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(
        character if character.isprintable() else f"\\U{ord(character):08x}" for character in quoted
    )


def comment(value: object) -> str:
    return " ".join(str(value).split())
