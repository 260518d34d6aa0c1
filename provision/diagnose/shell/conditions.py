"""The shell's `test`. None means that the answer cannot be known."""

import operator
import os
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from provision.diagnose.shell.words import UNKNOWN

_OF_ONE: dict[str, Callable[[str], bool]] = {
    "-n": bool,
    "-z": operator.not_,
    "-e": os.path.exists,
    "-f": os.path.isfile,
    "-d": os.path.isdir,
    "-L": os.path.islink,
    "-r": lambda path: os.access(path, os.R_OK),
    "-x": lambda path: os.access(path, os.X_OK),
}
_OF_NUMBERS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")
EQUALITIES = ("=", "==", "!=")


def opposite(answer: bool | None) -> bool | None:
    return None if answer is None else not answer


def holds(words: Sequence[str], *, with_patterns: bool) -> bool | None:
    if any(UNKNOWN in word for word in words):
        return None
    match words:
        case []:
            return False
        case [text]:
            return bool(text)
        case [left, sign, right] if sign in EQUALITIES:
            return (fnmatchcase(left, right) if with_patterns else left == right) == (sign != "!=")
        case ["!", *rest]:
            return opposite(holds(rest, with_patterns=with_patterns))
        case [sign, text] if sign in _OF_ONE:
            return _OF_ONE[sign](text)
        case [left, sign, right] if sign in _OF_NUMBERS and re.fullmatch(
            "[0-9]{1,9} [0-9]{1,9}", f"{left} {right}"
        ):
            return bool(getattr(operator, sign[1:])(int(left), int(right)))
    return None
