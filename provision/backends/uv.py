"""Runs uv with our cache and the user's index settings."""

import fcntl
import json
import os
import re
import struct
import sys
import tempfile
import termios
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

from uv import find_uv_bin

from provision.backends.messages import UvResult, follow_uv_progress
from provision.backends.mirrors import Mirrors
from provision.core import Progress, Version, documents, files, processes, settings
from provision.core.text import read_text
from provision.host.limits import limit_variables
from provision.host.target import processor_of
from provision.lockfile.model import Conditions

# They would change what is resolved, or where it is installed, without the lock showing it.
_IGNORED = re.compile(
    r"UV_(TORCH_BACKEND|PYTHON|SYSTEM_PYTHON|MANAGED_PYTHON|CONSTRAINT|OVERRIDE|EXCLUDE"
    r"|NO_VERIFY_HASHES|NO_BUILD|NO_BINARY|NO_PROGRESS|REQUIRE_HASHES|RESOLUTION|PRERELEASE|NO_CACHE"
    r"|NO_BUILD_ISOLATION|HIDE_BUILD_OUTPUT|WORKING_DIR|WORKING_DIRECTORY|PROJECT)|FORCE_COLOR|CLICOLOR_FORCE"
)
# Never contacted.
CACHE_INDEX = "https://provision.invalid/"
_SETTINGS_FILE = "uv.toml"
# The roles of an index in that file.
_AS_DEFAULT, _UNSEARCHED = "default = true", "explicit = true"
# Each of these keeps uv from looking for that file in its folder.
_NOT_SEARCHING = ("UV_CONFIG_FILE", "UV_NO_CONFIG", "UV_ISOLATED")
_STRING = r""""[^"\n]+"|'[^'\n]+'"""
_PLACES = re.compile(rf"\b(find-links|url)\s*=\s*(\[[^\]]*\]|{_STRING})")
_OFF = ("", "0", "false", "f", "no", "n", "off")
# The glibc levels that uv can resolve for.
GLIBC_LEVELS = tuple(Version.parse(f"2.{minor}") for minor in (17, 28, *range(31, 41)))
_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_ROWS, _COLUMNS = 200, 160


def command(arguments: Sequence[str | Path]) -> list[str]:
    return [find_uv_bin(), *map(str, arguments)]


def environment() -> dict[str, str]:
    variables = {
        name: value for name, value in settings.child_environment().items() if not _IGNORED.fullmatch(name)
    }
    from_pip = {
        "UV_DEFAULT_INDEX": None if "UV_INDEX_URL" in variables else settings.pip_setting("index-url"),
        "UV_INSECURE_HOST": " ".join((settings.pip_setting("trusted-host") or "").split()),
        "HTTPS_PROXY": None if "https_proxy" in variables else settings.pip_setting("proxy"),
        "UV_SYSTEM_CERTS": "1",
        "UV_HTTP_TIMEOUT": str(settings.http_timeout()),
    }
    ours = {
        "UV_CACHE_DIR": str(settings.cache_dir() / "wheels"),
        "UV_LINK_MODE": _link_mode(variables.get("UV_LINK_MODE")),
        "UV_PYTHON_DOWNLOADS": "never",
        "UV_NO_WRAP": "1",
        "NO_COLOR": "1",
    }
    if named := variables.get("UV_CONFIG_FILE"):
        # uv runs in another folder.
        ours["UV_CONFIG_FILE"] = os.path.abspath(os.path.expanduser(named))
    # uv's newer reader refuses the V7 tar format, which old releases such as PyPDF2 1.26 have.
    defaults = {"UV_LEGACY_TAR_BACKEND": "1"} | limit_variables()
    defaults |= {name: value for name, value in from_pip.items() if value}
    return settings.network_variables() | defaults | variables | ours


def _link_mode(wanted: str | None) -> str:
    """Never symlink: deleting the cache would break the environment."""
    return "copy" if settings.copies_files() else wanted if wanted in ("copy", "clone") else "hardlink"


def compile_arguments(
    python: Version, conditions: Conditions, *, offline: bool, output: str = "pylock.toml"
) -> list[str]:
    """uv resolves standard input into `output`, for the target and not for the Python that runs it."""
    machine = processor_of(conditions.platform)
    level = max(level for level in GLIBC_LEVELS if level <= max(conditions.glibc, GLIBC_LEVELS[0]))
    return [
        *("pip", "compile", "-", f"--output-file={output}", "--no-progress", "--python", sys.executable),
        *(f"--python-version={python}", f"--python-platform={machine}-manylinux_2_{level.minor}"),
        *(["--offline"] if offline else []),
    ]


def cutoff_arguments(default: date | None, by_name: Mapping[str, date | None]) -> list[str]:
    """Each date is the last day of upload that counts, in UTC. None exempts a package from `default`."""

    def end_of(day: date | None) -> str:
        return f"{day + timedelta(1)}T00:00:00Z" if day else "false"

    own = (f"--exclude-newer-package={name}={end_of(day)}" for name, day in by_name.items() if day != default)
    return [*([f"--exclude-newer={end_of(default)}"] if default else []), *own]


def default_index() -> str:
    """The user's mirror of PyPI. Without its variable, only uv knows which of its settings wins."""
    if re.fullmatch(r"https?://[^\s@?#]+", named := environment().get("UV_DEFAULT_INDEX", "")):
        return named.rstrip("/")
    arguments = ["pip", "compile", "-", "--verbose", "--offline", "--no-cache", "--python", sys.executable]
    return run(arguments, Path("/"), "pip").index_searched_for("pip")


def index_digest(addresses: Iterable[str], url: str = "") -> str:
    """Identifies that mirror in a lock. `url` saves asking for it again."""
    return files.digest(Mirrors((), addresses).to_public(url or default_index()))[:12]


def resolve_pins(
    arguments: Sequence[str], versions: Mapping[str, str], most_missing: int | None = None
) -> str:
    """The pylock.toml of those of these releases that the index has. Nothing is built. Empty on a failure."""
    wanted = dict(versions)
    with tempfile.TemporaryDirectory(prefix="provision-") as name:
        declare_metadata(Path(name), dict.fromkeys(wanted.items(), ()))
        while wanted and (most_missing is None or len(versions) - len(wanted) <= most_missing):
            outcome = run(arguments, Path(name), "\n".join(map("==".join, wanted.items())))
            if outcome.ok:
                return Path(name, "pylock.toml").read_text()
            missing = wanted.keys() & outcome.unmet_pins
            wanted = {key: version for key, version in wanted.items() if missing and key not in missing}
    return ""


def declare_metadata(
    folder: Path,
    declared: Mapping[tuple[str, str], Collection[str]],
    build_tools: Mapping[str, list[str]] | None = None,
    index: str = "",
) -> None:
    """Sets the requirements of each name and version for runs in `folder`, so that uv does not build it.

    `build_tools` are added to the builds of the packages that uv does build. What it reads from the files of
    `index` is kept for an hour: a mirror that sends no caching headers has each solve read them all again.
    """
    tables = "".join(
        f"[[dependency-metadata]]\nname = {json.dumps(name)}\nversion = {json.dumps(version)}\n"
        f"requires-dist = {json.dumps(requires)}\n"
        for (name, version), requires in declared.items()
    )
    if build_tools:
        rows = (f"{json.dumps(name)} = {json.dumps(tools)}\n" for name, tools in build_tools.items())
        tables += "".join(["[extra-build-dependencies]\n", *rows])
    variables = environment()
    if re.fullmatch(r"https?://[^@]+", index) and not variables.keys() & _NOT_SEARCHING:
        is_named = variables.get("UV_DEFAULT_INDEX", "").rstrip("/") == index
        tables += _cached_index(index, "max-age=3600", _AS_DEFAULT if is_named else _UNSEARCHED)
    _add_settings(folder, tables)


def cache_by_hash(folder: Path) -> None:
    """uv trusts a cached wheel by its hash only if it is from an index that it knows, so we make one up.

    Otherwise it asks the server again, and a mirror that sends no ETag answers with the whole file.
    """
    _add_settings(folder, _cached_index(CACHE_INDEX, "max-age=365000000, immutable", _UNSEARCHED))


def _cached_index(url: str, header: str, role: str) -> str:
    control = f'cache-control = {{ files = "{header}" }}'
    return f'[[index]]\nname = "provision"\nurl = {json.dumps(url)}\n{role}\n{control}\n'


def _add_settings(folder: Path, tables: str) -> None:
    # uv merges a file that the user names with no other, so this one starts with a copy of it.
    named = environment().get("UV_CONFIG_FILE")
    theirs = f"{_with_absolute_paths(Path(named))}\n" if named and tables else ""
    (folder / _SETTINGS_FILE).write_text(theirs + tables)


def _with_absolute_paths(file: Path) -> str:
    def absolute(text: re.Match[str]) -> str:
        place = text[0][1:-1]
        return text[0] if "://" in place else json.dumps(str(file.parent / place), ensure_ascii=False)

    return _PLACES.sub(lambda setting: re.sub(_STRING, absolute, setting[0]), documents.read_text(file))


def _environment_in(folder: Path) -> dict[str, str]:
    variables, added = environment(), folder / _SETTINGS_FILE
    if "UV_CONFIG_FILE" not in variables and _AS_DEFAULT in read_text(added).splitlines():
        # The file has the index that wins, and these would hide it.
        for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL"):
            variables.pop(name, None)
    switches = (variables.get(name, "").lower() for name in _NOT_SEARCHING)
    if any(value not in _OFF for value in switches) and added.is_file() and added.stat().st_size:
        variables["UV_CONFIG_FILE"] = str(added)
    return variables


def run(arguments: Sequence[str | Path], folder: Path, stdin: str = "") -> UvResult:
    """`folder` keeps uv away from the settings of any pyproject.toml near the user's own."""
    done = processes.run(command(arguments), input=stdin.encode(), cwd=folder, env=_environment_in(folder))
    return UvResult(done.returncode == 0, done.stderr.decode(errors="replace"))


def run_with_progress(
    arguments: Sequence[str], folder: Path, progress: Progress, on_start: Callable[[processes.Child], None]
) -> UvResult:
    """uv shows byte counts only to a terminal, so it gets one when progress bars are drawn."""
    reader, writer = _open_channel(progress.wants_bytes)
    variables = _environment_in(folder) | {"TERM": "xterm"}
    with (
        open(reader, "rb"),
        open(writer, "wb") as output,
        processes.started(
            command(arguments), cwd=folder, env=variables, stdout=output, stderr=output
        ) as child,
    ):
        output.close()
        on_start(child)
        report = follow_uv_progress(_lines(reader), progress)
        return UvResult(child.wait() == 0, report)


def _open_channel(terminal: bool) -> tuple[int, int]:
    if terminal:
        with suppress(OSError):
            reader, writer = os.openpty()
            fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("HHHH", _ROWS, _COLUMNS, 0, 0))
            return reader, writer
    return os.pipe()


def _lines(reader: int) -> Iterator[str]:
    pending = ""
    # A terminal reports its end as an error.
    with suppress(OSError):
        while block := os.read(reader, 2**16):
            *whole, pending = re.split(r"[\r\n]", pending + block.decode(errors="replace"))
            yield from filter(None, (_ESCAPE.sub("", line).strip() for line in whole))
    yield _ESCAPE.sub("", pending).strip()
