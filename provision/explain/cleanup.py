"""Recovers what a program printed, by removing what launchers, terminals and notebooks added."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

_TERMINAL_CODES = re.compile(
    # A pasted log often has the escape character replaced, or has lost it.
    r"(?:\x1b|\x9b|\^\[|\ufffd|\u241b|#033|\\x1b|\\033)\[[0-9;?]{0,40}[A-Za-z]|\[[0-9][0-9;]{0,20}m"
    r"|\x1b\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|\x1b[()][A-Z0-9]"
)
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_DRAWING = re.compile(r"[\u2500-\u25ff\u2771\u00d7\ufffd]+")
_PUNCTUATION = {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "&#39;": "'", "&quot;": '"'}
_PUNCTUATION |= {"&lt;": "<", "&gt;": ">", "&amp;": "&"}

_JSON_STRING = r'"(?:[^"\\\n]|\\.){0,20000}"'
_NOTEBOOK_SOURCE = re.compile(rf'"source": ?(?:\[(?:\s*{_JSON_STRING},?)*\s*\]|{_JSON_STRING})')
_JSON_LINE = re.compile(r'\s*(?:\[?\{\s*"|"[\w/.-]+": ?["\[]|".*",?\s*$)')
_JSON_MEMBER = re.compile(r'(?<!\\)"((?:[^"\\]|\\.)*)"(\s*:)?')
_JSON_METADATA = frozenset(["stream", "time", "timestamp", "ts", "level", "severity", "logger", "name"])
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[nrt\"'\\/])")

_PREFIX = re.compile(
    r"""(?:\s*(?:
        \[(?!Errno|CUDA\]|\d+,\d+,)[^\[\]]{0,80}\](?::|<std\w+>:|(?=\s|\[))    # [rank0]:, [pod/a/b]
      | \d{4}[-/]\d\d[-/]\d\d[T\ _]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?:?
        (?:\ std(?:out|err)\ [FP])?                                   # Kubernetes
      | (?:[A-Z][a-z]{2}\ [\ \d]\d\ )?\d\d:\d\d:\d\d(?:[.,]\d+)?:?(?:\ \S+\ [\w.-]+\[\d+\]:)?
      | [IWEF]\d{4}\ \d\d:\d\d:[\d.]+\ +\d+\ \S+\]                    # glog
      | (?:ERROR|WARNING|INFO)\ \d\d-\d\d\ \d\d:\d\d:\d\d             # vLLM
      | (?:[-|]\ (?:[\w.]+\ [-|]\ )?)?(?:ERROR|WARNING|INFO|DEBUG)\ +[-|](?:\ [\w.]+\ [-|])?(?=\s)
      | \([\w.:\ ]{1,60}\ pid=\d+[^()]{0,60}\)                        # Ray
      | \#\d+\ \d+\.\d+(?=\s)                                         # docker build
      | (?!\S{0,40}\.so\.|python)(?:[a-z][\w.-]{0,40})?\d:(?=\s)      # pdsh
      | \d{1,5}:(?=\s)                                                # srun --label
      | [\w.-]{1,60}\ +\|(?=\s)                                       # docker compose
      | (?:>+|\||E(?=\ {3}))(?=\s)                                    # quoted, or from pytest
    ))+""",
    re.VERBOSE,
)
ERROR_LEVEL = re.compile(r"ERROR|[Ee]rror|FATAL|CRITICAL|[EF]\d{4} |\[[EF][ :\]\d]")
LOW_LEVEL = re.compile(r"\b(?:WARN|INFO|DEBUG|warning|info|[IW]\d{4} )|\[[IW][ :\]\d]")
_LISTING_HEADER = re.compile(r"(?:Cell In|Input In|File [^\"]|<ipython-|\S+\.py(?::\d+)? in )")
_LISTING_LINE = re.compile(r"(?:-*> ?)?\d+(?: |$)|\(\.\.\.\)")
_SOURCE_LINE = re.compile(
    r"(?:-*> ?)?(?:\d+ )?(?:raise [\w.]+\(|(?:if|elif|except) .*:$|(?:print|warnings\.warn)\()"
)
_LONG_WORD = re.compile(r"(?<!\S)(\S{700})\S{100,}(\S{200})")
_NEW_MESSAGE = re.compile(r"  |[\w.]{0,80}(?:Error|Exception|Warning)\b|Traceback")
_BROKEN_AT_HYPHEN = re.compile(r"-\n(?<=\w-\n)(?=\w)")
_WRAP_WIDTHS = range(40, 301)
_USUAL_WIDTHS = (60, 72, 79, 80, 100, 120, 132)
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")
_MID_WORD = re.compile(r"\S[a-z0-9_./-]|[A-Z_/][A-Z]")


def raw_lines(data: bytes) -> list[str]:
    """Returns the lines as they looked on the screen."""
    text = data.decode("utf-8", "replace")
    if '"source"' in text:
        text = _NOTEBOOK_SOURCE.sub("", text)
    if '"' in text or "\\" in text:
        text = "\n".join(map(_unescape, text.splitlines()))
    text = _INVISIBLE.sub("", _TERMINAL_CODES.sub("", text))
    for written, meant in _PUNCTUATION.items():
        text = text.replace(written, meant)
    return text.splitlines()


def _unescape(line: str) -> str:
    """Decodes the strings in a notebook or a JSON log, and text that a program printed with repr()."""
    if _JSON_LINE.match(line):
        line = "\n".join(_json_values(line))
    elif "\\n" not in line or re.search(r"[A-Za-z]:\\[A-Za-mo-z]", line):
        return line
    return _ESCAPE.sub(_character, line)


def _json_values(line: str) -> Iterator[str]:
    key, end = "", 0
    for member in _JSON_MEMBER.finditer(line):
        if not member[2] and key not in _JSON_METADATA:
            yield member[1]
        key, end = member[1] if member[2] else "", member.end()
    yield line[end:].strip('",]} ')


def _character(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] == "u":
        return chr(int(code[1:], 16)).encode("utf-8", "replace").decode()
    return {"n": "\n", "r": "\n", "t": " "}.get(code, code)


def wrap_width(lines: Sequence[str]) -> tuple[int, bool]:
    """The column at which a terminal may have wrapped the lines (or 0), and whether that is likely."""
    width = max(map(len, lines), default=0)
    cuts = [
        line[-1] + rest[0]
        for line, rest in pairwise(lines)
        if len(line) == width and rest and line[-1].isascii() and not _starts_new_message(rest)
    ]
    if width not in _WRAP_WIDTHS or not cuts:
        return 0, False
    # Copies of one line are no evidence, and lines folded between words end a little short of the width.
    shapes = {(len(line), line.translate(_WITHOUT_DIGITS)) for line in lines if len(line) > width - 12}
    full = sum(length == width for length, _ in shapes)
    is_regular = width in _USUAL_WIDTHS or (full > 1 and full > len(shapes) / 2)
    return width, is_regular and any(map(_MID_WORD.match, cuts))


def _starts_new_message(line: str) -> bool:
    return bool(_NEW_MESSAGE.match(line) or _PREFIX.match(line, 0, 400))


def join_wrapped(lines: Iterable[str], width: int) -> list[str]:
    return "".join(line if len(line) == width else f"{line}\n" for line in lines).split("\n")


def plain_text(lines: Iterable[str]) -> str:
    """Removes prefixes and extra spaces, and merges a line that several ranks print in a row."""
    bare = _without_source(filter(None, map(_without_prefix, lines)))
    return _BROKEN_AT_HYPHEN.sub("-", "".join(f"{line}\n" for line, _ in groupby(bare)))


def logged_at(level: re.Pattern[str], lines: Iterable[str]) -> list[str]:
    """The distinct messages that were logged at this level, without their prefixes."""
    prefixes = (
        _PREFIX.match(_DRAWING.sub(" ", line), 0, 400) for line in lines if level.search(line, 0, 400)
    )
    bare = (_without_prefix(prefix.string) for prefix in prefixes if prefix and level.search(prefix[0]))
    return list(filter(None, dict.fromkeys(bare)))


def _without_prefix(line: str) -> str:
    if not line.isascii():
        line = _DRAWING.sub(" ", line)
    prefix = _PREFIX.match(line, 0, 400)
    line = " ".join(line[prefix.end() if prefix else 0 :].split())
    return _LONG_WORD.sub(r"\1...\2", line) if len(line) > 1000 else line


def _without_source(lines: Iterable[str]) -> Iterator[str]:
    """Drops source code that tracebacks quote: it can contain the text of errors that did not happen."""
    in_listing = False
    for line in lines:
        if in_listing and _LISTING_LINE.match(line):
            continue
        in_listing = bool(_LISTING_HEADER.match(line))
        if "Error: " in line or not _SOURCE_LINE.match(line):
            yield line
