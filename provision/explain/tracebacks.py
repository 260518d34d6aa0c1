"""Reads the environment and the failed imports from the paths in a traceback."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from provision.explain.failure import Failure, module_of

_PYTHON_FILE = re.compile(
    r"(?<![^\s'\"(`=:])(?P<root>[~/][^\s'\"(`:]{0,400}?)/lib(?:64)?/python(?P<python>\d\.\d{1,2})t?/"
    r"(?P<site>(?:site|dist)-packages/)?(?P<file>[^\s'\":)]*)"
    r"(?P<importing>(?:\"?,?\sline\s\d+,|:\d+,?|)\sin\s<module>|:\d+$)?",
    re.MULTILINE,
)
_QUOTED_ROOT = re.compile(r'File "(/[^"\n]{1,400}?)/lib(?:64)?/python\d')
_NOT_ENVIRONMENTS = re.compile(
    r"/usr(/local)?|.*/\.local|.*/pip-build-env-.*|.*/builds-v\d/.*|.*/uv/python/.*"
)
# What `python -m` runs is the program, not an import.
_MAIN_MODULE = re.compile(r"in _run_code\n(?:exec\(.*\n)?File .* in <module>")
_START = "Traceback (most recent call last)"
_ERROR_LINE = re.compile(r"^[\w.]+(?:Error|Exception): ", re.MULTILINE)


def environment_of(text: str) -> str | None:
    """The prefix of the environment that the text mentions last. Paths of packages come before paths
    of the standard library, which a venv shares with its base Python."""
    files = sorted(_PYTHON_FILE.finditer(text), key=lambda file: bool(file["site"]))
    spaced: list[str] = [root for root in _QUOTED_ROOT.findall(text) if " " in root]
    for root in reversed([posixpath.normpath(file["root"]) for file in files] + spaced):
        if not _NOT_ENVIRONMENTS.fullmatch(root):
            return root
    return None


def environment_of_failures(chain: Sequence[Failure], environ: Mapping[str, str]) -> str | None:
    lines = [line for one in chain[::-1] for line in (one.message, *(f'File "{f.path}"' for f in one.frames))]
    prefix = environment_of("\n".join(lines))
    return prefix and with_home(prefix, environ)


def with_home(prefix: str, environ: Mapping[str, str]) -> str:
    return environ["HOME"] + prefix[1:] if prefix.startswith("~/") and "HOME" in environ else prefix


def read_traceback(before: str, message: str, after: str) -> tuple[dict[str, str], tuple[str, ...]]:
    """The facts and the failed imports. `before` and `after` are the log on both sides of `message`."""
    frames = _own_frames(before)
    files = list(_PYTHON_FILE.finditer(frames + message))
    packages = [module_of(file["file"]).partition(".")[0] for file in files if file["site"]]
    # torch loads other packages' libraries, so its frames come last whichever package failed.
    packages.sort(key=lambda package: package != "torch")
    imports = _failed_imports(files)
    facts = {
        "prefix": environment_of(frames + message) or environment_of(before) or environment_of(after),
        "modules": ",".join(imports),
        "innermost_package": next(filter(None, reversed(packages)), None),
    }
    return {name: value for name, value in facts.items() if value}, imports


def _own_frames(before: str) -> str:
    """The frames of the last traceback, unless an earlier error has already ended it."""
    frames = before[max(before.rfind(_START), 0) :]
    ended = [error.end() for error in _ERROR_LINE.finditer(frames) if len(frames) - error.end() > 200]
    return _MAIN_MODULE.sub("", frames[max(ended, default=0) :])


def _failed_imports(files: list[re.Match[str]]) -> tuple[str, ...]:
    """The outermost module of each package: `scipy` alone may import even if `scipy.linalg` fails."""
    modules = [module_of(file["file"]) for file in files if file["importing"]]
    if not any(modules):
        libraries = [file["file"] for file in files if file["site"] and ".so" in file["file"]]
        libraries = [library for library in libraries if "/../../../" not in library]
        modules = [module_of(library).partition(".")[0] for library in libraries]
    by_package: dict[str, str] = {}
    for module in filter(None, modules):
        by_package.setdefault(module.partition(".")[0], module)
    return tuple(by_package.values())
