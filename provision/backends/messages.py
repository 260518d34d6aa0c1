"""Reads what uv and rattler print, and knows uv's cache layout. No other module depends on either."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import Any

from provision.catalog.data_files import read_data
from provision.core import Progress, Version, pip_name


class NetworkCause(Enum):
    """Each value is the code of the error, and its key in network_causes.yml."""

    HASH_MISMATCH = "hash-mismatch"
    UNTRUSTED = "certificate-not-trusted"
    ACCESS_DENIED = "access-denied"
    NOT_FOUND = "not-on-server"
    NOT_CACHED = "not-cached"
    INTERRUPTED = "download-interrupted"
    UNREACHABLE = "server-unreachable"
    CORRUPT = "download-corrupt"

    @cached_property
    def row(self) -> dict[str, str]:
        return dict(read_data("network_causes", Path(__file__).parent)[self.value])


_URL = r"(?:https?|file)://[^\s`'\")]+"
# URLs, paths, quoted packages and file names. Their words say nothing about the cause.
_NAMES = re.compile(r"[^\s(]*/[^\s)]*|`[^`]*`|\S+\.(whl|conda|zip|tar\.\w+)\b")
_SIZE = r"([\d.]+) ?([KMG]?)i?B"
_BAR = re.compile(rf"([\w.-]+) +-+ +{_SIZE}/{_SIZE}")
_STARTED = re.compile(rf"Downloading ([\w.-]+) \({_SIZE}\)")
_ENDED = re.compile(r"Downloaded ([\w.-]+)")


@dataclass(frozen=True)
class NetworkProblem:
    cause: NetworkCause
    url: str
    detail: str

    @property
    def is_forbidden(self) -> bool:
        return self.cause is NetworkCause.ACCESS_DENIED and "403 " in self.detail

    @property
    def is_busy(self) -> bool:
        """The server answered, but with an error that should pass."""
        return self.cause is NetworkCause.UNREACHABLE and bool(re.search(r"\b(429|5\d\d) [A-Z]", self.detail))


def is_disk_full(report: str) -> bool:
    return bool(re.search(r"No space left on device|Disk quota exceeded|os error (28|122)\)", report))


def read_network_problem(report: str) -> NetworkProblem | None:
    lines = [(line.strip(), _NAMES.sub("", line)) for line in report.splitlines()]
    for cause in NetworkCause:
        pattern = cause.row["pattern"]
        if found := [line for line, words in lines if re.search(pattern, words, re.IGNORECASE)]:
            url = re.search(_URL, report)
            detail = re.sub(r"^(error|cause): ", "", found[-1])
            return NetworkProblem(cause, url[0].rstrip(":,") if url else "", detail)
    return None


@dataclass(frozen=True)
class SolverReport:
    """Either solver's explanation of why there is no solution."""

    lines: list[str]

    @classmethod
    def from_rattler(cls, text: str) -> "SolverReport":
        lines = text.removeprefix("Cannot solve the request because of: ").splitlines()
        return cls([line.rstrip() for line in lines if line.strip()])

    def _find(self, pattern: str) -> set[Any]:
        return set(re.findall(pattern, "\n".join(self.lines)))

    @property
    def names(self) -> set[str]:
        """Every word that could be a package's name, normalized."""
        return set(map(pip_name, self._find(r"\w(?:[\w.-]*\w)?")))

    @property
    def excluded(self) -> set[str]:
        """The conda packages of which no version is allowed."""
        return self._find(r"([\w.-]+) <0a0")

    @property
    def filtered_by_date(self) -> set[str]:
        """The packages whose later releases a cutoff date hid."""
        late = self._find(r"([\w.-]+)(?:\[[^]]*\]|\{[^}]*\})?[<>=!~]\S+ \w+ published after the exclude")
        return late | self._find(r"`([\w.-]+)` was filtered by `exclude-newer")

    @property
    def unknown(self) -> set[str]:
        """The projects that no index has."""
        return set(
            map(pip_name, self._find(r"([\w.-]+)(?:\[[^]]*\]|\{[^}]*\})? was not found in the package"))
        )

    def is_dependency(self, name: str) -> bool:
        return name in map(pip_name, self._find(r"(?:depends? on|would require\n\W*) ([\w.-]+)"))

    def required_of(self, name: str) -> set[str]:
        """Each range of the package's versions that something depends on, such as >=0.23,<1.0."""
        versions = r"(?:[<>=!~]=?=?[\w.*+!]*[\w*],?)*[<>=!~]=?=?[\w.*+!]*[\w*]"
        return self._find(
            rf"(?:depends? on|require(?: \S+ and)?) {re.escape(name)}(?:\[[^]]*\]|\{{[^}}]*\}})?({versions})"
        )

    @property
    def wheels_elsewhere(self) -> tuple[str, list[Version]] | None:
        """A package that has no wheel for the target's Python, and the Pythons that it has wheels for."""
        for name, listed in sorted(self._find(r"wheels for `([\w.-]+)`.* Python ABI tags?: (.*)")):
            return name, [Version.parse(f"3.{minor}") for minor in re.findall(r"`cp3(\d+)m?`", listed)]
        return None

    @property
    def needs_newer_glibc(self) -> tuple[str, Version] | None:
        """A package whose wheels are all for a newer glibc, and the oldest that they accept."""
        for name, listed in sorted(self._find(r"available for `([\w.-]+)`.* platforms?: (.*)")):
            if minors := re.findall(r"manylinux_2_(\d+)", listed):
                return name, Version.parse(f"2.{min(map(int, minors))}")
        return None


@dataclass(frozen=True)
class UvResult:
    ok: bool
    report: str

    @property
    def error_lines(self) -> list[str]:
        text = self.report[max(self.report.find("error:"), 0) :]
        lines = (re.sub(r"^(error|cause): ", "", line.strip()) for line in text.splitlines())
        return [line for line in lines if line]

    @property
    def conflict(self) -> SolverReport | None:
        """uv also reports no solution when it could not read an index. That is not a conflict."""
        problem = read_network_problem(self.report)
        unread = problem and problem.cause in (NetworkCause.ACCESS_DENIED, NetworkCause.NOT_CACHED)
        no_solution = "No solution found" in self.report
        return SolverReport(self.error_lines[1:]) if no_solution and not unread else None

    @property
    def if_all_was_cached(self) -> "UvResult | None":
        """For a run with --offline and --verbose: uv passes over a release that is not in the cache."""
        is_missing = re.search("needs to be downloaded|Sending fresh GET request", self.report)
        if is_missing or "DEBUG Adding direct" not in self.report:
            return None
        return UvResult(self.ok, re.sub(r"^(DEBUG|WARN|INFO) .*\n", "", self.report, flags=re.MULTILINE))

    @property
    def missing_module(self) -> str:
        """What a build could not import."""
        return str(["", *re.findall(r"No module named '(\w+)", self.report)][-1]).lower()

    @property
    def unbuilt(self) -> tuple[str, str] | None:
        """The name and version of a source package whose metadata uv could not get."""
        failed = re.search(
            r"Failed to (?:download and )?build `([\w.-]+)(?:==([^`]+)| @ [^`]+)`", self.report
        )
        return (failed[1], failed[2] or "0") if failed else None

    @property
    def failed_build(self) -> tuple[str, str] | None:
        """The same, where it came as far as the build."""
        ran = re.search(r"build backend|`build-system.requires`|`setup.py` build", self.report)
        return self.unbuilt if ran else None

    @property
    def wrong_name(self) -> tuple[str, str] | None:
        """The name that an address was given, and the one that its package has."""
        found = re.search(r"metadata name `([\w.-]+)` does not match given name\s+`([\w.-]+)`", self.report)
        return (found[2], found[1]) if found else None

    @property
    def git_failed(self) -> bool:
        return "Git operation failed" in self.report

    @property
    def without_upload_time(self) -> set[str]:
        """uv does not use such a file under a cutoff date."""
        files = re.findall(r"(\S+?)-\d\S* is missing an upload date", self.report)
        return set(map(pip_name, files))

    @property
    def without_wheels(self) -> set[str]:
        return set(re.findall(r"Wheels are required for `([\w.-]+)`", self.report))

    @property
    def without_extra(self) -> set[str]:
        return set(re.findall(r"package `([\w.-]+)[^`]*` does not have an extra", self.report))

    @property
    def unmet_pins(self) -> set[str]:
        return set(re.findall(r"you require ([\w.-]+)==", self.report))

    @property
    def failed_downloads(self) -> set[str]:
        return set(re.findall(r"Failed to download `([\w.-]+)==", self.report))

    def index_searched_for(self, name: str) -> str:
        """Needs a run with --verbose."""
        return str(["", *re.findall(rf"((?:https?|file)://\S+)/{name}/", self.report)][-1])


def read_annotated_requirements(text: str) -> tuple[dict[str, str], dict[str, set[str]]]:
    """From lines such as `idna==3.7  # via anyio, requests`: the versions, and what each package needs."""
    versions: dict[str, str] = {}
    edges: dict[str, set[str]] = {}
    for name, version, parents in re.findall(
        r"^(\w[\w.-]*)(?:==(\S+))?.*?(?:# via (.*))?$", text, re.MULTILINE
    ):
        versions[name] = version
        for parent in parents.split(", "):
            edges.setdefault(parent, set()).add(name)
    return versions, edges


def uv_cache_pointers(cache: Path, name: str = "*") -> Iterator[Path]:
    """Each is a file that holds a wheel's hash. Without its suffix, it is a link to the unpacked wheel."""
    return cache.glob(f"wheels-v*/index/*/{name}/*.http")


def uv_cache_archives(cache: Path) -> Iterator[Path]:
    return cache.glob("archive-v*/*")


def uv_cache_leftovers(cache: Path) -> Iterator[Path]:
    """Temporary folders, and the sources that were built for their metadata."""
    return (path for pattern in (".tmp*", "builds-v*/*", "sdists-v*") for path in cache.glob(pattern))


def follow_uv_progress(lines: Iterable[str], progress: Progress) -> str:
    """Reports uv's downloads, and returns its other lines."""
    kept: list[str] = []
    before: set[str] = set()
    drawn: set[str] = set()
    for line in lines:
        if bars := _BAR.findall(line):
            for name, done, done_unit, total, total_unit in bars:
                drawn.add(name)
                progress.transfer(name, _bytes(done, done_unit), _bytes(total, total_unit))
        elif started := _STARTED.fullmatch(line):
            progress.transfer(started[1], 0, _bytes(started[2], started[3]))
        elif ended := _ENDED.fullmatch(line):
            progress.transferred(ended[1])
        elif "Preparing packages" not in line:
            kept.append(line)
        if "Preparing packages" in line or line.startswith("Prepared "):
            # A download has ended when a redraw no longer shows its bar.
            for name in (before | drawn) if line.startswith("Prepared ") else (before - drawn):
                progress.transferred(name)
            before, drawn = drawn, set()
    return "\n".join(kept)


def _bytes(number: str, unit: str) -> int:
    return int(float(number) * {"": 1, "K": 2**10, "M": 2**20, "G": 2**30}[unit])
