"""Reads the Python exceptions in a log, with their frames, and finds those that ended the run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from provision.core import redact
from provision.explain import cleanup

_FILE = r"(?:\.pyx?|>)"
_FRAME = re.compile(
    rf'File "(?P<a>[^"]+)",? ?line ?\d+(?:, ?in ?(?P<fa>\S+))?'
    rf"|(?:File )?(?P<b>(?:[A-Z]:|[~.]*)?[\w/\\<][^\"':]*?{_FILE})(?::\d+[,:]?(?= in|$)|(?= in ))"
    r"(?: in (?P<fb>[\w<>.]+).*)?$"
    r"|(?P<c>Cell In|Input In) ?\["
)
_ERROR = re.compile(
    r"(?P<error>(?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception|Conflict|NotFound|Failure|NotInstalled))"
    r"(?: ?: ?(?P<message>.*)|$)"
)
_INLINE_ERROR = re.compile(rf"(?<![\w.]){_ERROR.pattern}")
# Programs that catch an exception often print its text alone.
_BARE_MESSAGE = re.compile(
    r"(?:cannot import name '|No module named '|module '[\w.]+' has no attribute '"
    r"|[\w.]+\(\) got an unexpected keyword).*"
)
_START = re.compile(r"Traceback \(most recent|(?:\w+ )?Traceback ?\(most")
_CAUSED = "The above exception was the direct cause"
_HANDLED = "During handling of the above exception"
# These only say that something else failed.
_WRAPPER = re.compile(
    r"(?:ChildFailedError|CalledProcessError|ProcessRaisedException|ProcessExitedException|RayTaskError)\b"
    r"|Failed to import \S+ because of the following error|Could not import module '\w+'\. Are this"
    r"|Engine (?:core initialization|process) failed|WorkerProc initialization failed"
    r"|Error in model execution|failed to be inspected|Error building extension|Error compiling objects"
)
_ENDS_MESSAGE = re.compile(r"[$#(>] ?\S|Traceback|File \"|During handling|The above exception|\[end of|note:")
_LONGEST_MESSAGE = 600
_INSTALLED = re.compile(r".*(?:site|dist)-packages/(?:[^/]+\.egg/)?(.*)")
_PYTHON = re.compile(r"<frozen |.*/[Ll]ib(?:64)?/python\d[\d.]*t?/|.*(?:[Pp]ython|envs/|conda)[^/]*/[Ll]ib/")
_IMPORT = re.compile(r"(?:from \w[\w.]* )?import [\w.]+(?: as \w+)?(?:, ?[\w.]+(?: as \w+)?)*", re.ASCII)


@dataclass(frozen=True)
class Frame:
    # With forward slashes, also in a log from Windows.
    path: str
    function: str = ""
    source: str = ""

    @property
    def module(self) -> str:
        """Empty unless the file is in site-packages."""
        found = _INSTALLED.match(self.path)
        return module_of(found[1]) if found else ""

    @property
    def is_python(self) -> bool:
        """Whether it belongs to the standard library."""
        return not _INSTALLED.match(self.path) and bool(_PYTHON.match(self.path))

    @property
    def is_importing(self) -> bool:
        return self.function == "<module>"


@dataclass(frozen=True)
class Failure:
    # The exception's class. Empty if the log has only its text.
    error: str
    message: str
    # The outermost first.
    frames: tuple[Frame, ...] = ()
    # _CAUSED or _HANDLED, if it continues the traceback before it.
    link: str = ""

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.error, self.message]))

    @property
    def is_wrapper(self) -> bool:
        return bool(_WRAPPER.search(str(self)))

    @property
    def raised_in(self) -> Frame | None:
        return next((frame for frame in reversed(self.frames) if not frame.is_python), None)

    @property
    def imports(self) -> tuple[str, ...]:
        """The outermost module of each installed package that was being imported."""
        by_package: dict[str, str] = {}
        for frame in self.frames:
            if frame.is_importing and frame.module:
                by_package.setdefault(frame.module.partition(".")[0], frame.module)
        return tuple(by_package.values())

    @property
    def statement(self) -> str | None:
        """An import that should fail in the same way. It is built from names alone, so it is safe to run."""
        own = [frame for frame in self.frames if not frame.module and not frame.is_python]
        if own and (found := _IMPORT.fullmatch(own[-1].source.partition(" #")[0])):
            return found[0]
        if self.imports:
            return f"import {self.imports[0]}"
        if missing := re.search(r"cannot import name '(\w+)' from '([\w.]+)'", self.message, re.ASCII):
            return f"from {missing[2]} import {missing[1]}"
        missing = re.search(r"No module named '([\w.]+)'", self.message, re.ASCII)
        return f"import {missing[1]}" if missing else None


def module_of(file: str) -> str:
    """The module that a path below site-packages holds."""
    *folders, name = file.split("/")
    if not folders and name.startswith("lib") and ".cpython" not in name and ".so" in name:
        return ""
    parts = [*folders, name.partition(".")[0]]
    is_name = re.compile(r"(?!__init__$)[A-Za-z_]\w*", re.ASCII).fullmatch
    return "" if "__main__" in parts else ".".join(takewhile(is_name, parts))


def last_failure(log: str) -> Failure | None:
    """The root of the last exception in a log."""
    return next(
        iter(final_failures(cleanup.plain_text(cleanup.raw_lines(log.encode(errors="replace"))))), None
    )


def final_failures(text: str) -> list[Failure]:
    """The last chain of exceptions in cleaned text, the likeliest root first."""
    found = list(_failures(text.splitlines()))
    # A one-line summary after a traceback adds nothing to it.
    while len(found) > 1 and (found[-1].is_wrapper or _repeats(found)):
        wrapper = found.pop()
        if wrapper.link and not found[-1].link:
            # Only the outer traceback shows the user's own import.
            found[-1] = replace(found[-1], frames=wrapper.frames + found[-1].frames)
    chain = found[-1:]
    for later, earlier in zip(reversed(found), reversed(found[:-1]), strict=False):
        if not later.link:
            break
        is_root = later.link == _CAUSED and chain[0] is later
        chain.insert(0 if is_root else len(chain), earlier)
    return chain


def _repeats(found: list[Failure]) -> bool:
    last = found[-1]
    return not last.frames and any(one.frames and one.message[:40] in last.message for one in found[:-1])


def _failures(lines: list[str]) -> Iterator[Failure]:
    frames: list[Frame] = []
    link, skipped = "", 0
    for number, line in enumerate(lines):
        if number < skipped:
            continue
        if line.startswith((_CAUSED, _HANDLED)):
            link, frames = _CAUSED if line.startswith(_CAUSED) else _HANDLED, []
        elif _START.search(line, 0, 200):
            frames = []
        elif frame := _frame(lines, number):
            frames.append(frame[0])
            skipped = number + frame[1]
        elif found := _error(line, bool(frames)):
            rest = list(takewhile(_continues_message, lines[number + 1 : number + 7]))
            message = redact(" ".join([found[1], *rest]).strip())[:_LONGEST_MESSAGE]
            skipped = number + 1 + len(rest)
            yield Failure(found[0], message, tuple(frames), link)
            link, frames = "", []
        elif frames and not frames[-1].source:
            frames[-1] = replace(frames[-1], source=line)


def _frame(lines: list[str], number: int) -> tuple[Frame, int] | None:
    """The frame that starts at a line, and how many lines it takes: terminals wrap long paths."""
    line = lines[number]
    may_wrap = line.startswith(("File", "/", "~/"))
    for count in (1, 2, 3) if may_wrap else (1,):
        text = "".join(lines[number : number + count]).replace('File"', 'File "')
        found = _FRAME.match(text) if len(text) < 600 else None
        if found and not (count < 3 and text.endswith((",", " in")) and number + count < len(lines)):
            path = (found["a"] or found["b"] or "<cell>").replace("\\", "/")
            # IPython names no function for a module's own code.
            function = found["fa"] or found["fb"] or ("" if found["a"] else "<module>")
            return Frame(path, function), count
        if _ERROR.match(lines[min(number + count, len(lines) - 1)]):
            break
    return None


def _error(line: str, after_frames: bool) -> tuple[str, str] | None:
    if found := _ERROR.match(line):
        return (
            (found["error"], found["message"] or "") if after_frames or found["message"] is not None else None
        )
    if after_frames or re.search(r"[Ww]arn|WARN|\b(?:if|If|when|When)\b", line[:200]):
        return None
    if "Error" in line and (found := _INLINE_ERROR.search(line, 0, 1000)) and found["message"]:
        return found["error"], found["message"]
    bare = _BARE_MESSAGE.search(line, 0, 1000)
    return ("", bare[0]) if bare else None


def _continues_message(line: str) -> bool:
    return not (_ERROR.match(line) or _ENDS_MESSAGE.match(line) or _START.search(line, 0, 200))
