"""Reads a wheel index's pages (PEP 503, 691, 700): each project's releases, their files and their dates.

uv does the solving. These facts only steer it and explain its answer, so a page that cannot be read is empty.
"""

import email
import html
import io
import re
import tarfile
import zipfile
from collections.abc import Container, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import Tag, parse_tag
from packaging.version import InvalidVersion
from packaging.version import Version as PythonVersion

from provision.backends import uv
from provision.backends.mirrors import Mirrors
from provision.core import Version, get_logger

_JSON = "application/vnd.pypi.simple.v1+json"
_FILE_NAME = re.compile(r"[^-]+-([^-]+)-.+\.whl|.+-([^-]+)\.(?:tar\.\w+|zip)")
_CONNECTIONS = 4
# The list of a wheel's files and its metadata are at its end, and mostly fit into this.
_TAIL_BYTES = 2**18
_LARGEST_SOURCE = 2**25
_log = get_logger(__name__)


@dataclass(frozen=True)
class ReleaseFile:
    name: str
    url: str
    uploaded: date | None
    requires_python: str

    @cached_property
    def tags(self) -> frozenset[Tag]:
        """Empty for a source archive."""
        with suppress(ValueError):
            if self.name.endswith(".whl"):
                return parse_tag("-".join(self.name.removesuffix(".whl").split("-")[-3:]))
        return frozenset()


@dataclass(frozen=True)
class Release:
    version: PythonVersion
    files: tuple[ReleaseFile, ...]

    @cached_property
    def day(self) -> date | None:
        """None where the index gives no upload times."""
        return min((file.uploaded for file in self.files if file.uploaded), default=None)

    @cached_property
    def is_compiled(self) -> bool:
        """Whether its makers publish wheels for Linux, so that its source is not meant for users to build."""
        return any(
            file.name.endswith(".whl") and "linux" in file.name.rpartition("-")[2] for file in self.files
        )

    def is_usable(self, python: Version, tags: Container[Tag]) -> bool:
        """Without compiling a package whose makers publish wheels."""
        return self.allows_python(python) and bool(not self.is_compiled or self.wheels_for(tags))

    def wheels_for(self, tags: Container[Tag]) -> list[ReleaseFile]:
        return [file for file in self.files if any(tag in tags for tag in file.tags)]

    def allows_python(self, python: Version) -> bool:
        try:
            return SpecifierSet(self.files[0].requires_python).contains(f"{python.series}.99")
        except InvalidSpecifier:
            return True


class ModuleSource(NamedTuple):
    text: str
    # The names of a package's submodules.
    parts: set[str]


class PackageIndex:
    """The user's mirror of PyPI, and a recipe's extra indexes. Each page is read once."""

    def __init__(self, mirrors: Mirrors, extra: Iterable[str] = (), *, offline: bool = False) -> None:
        self._mirrors, self._extra, self._offline = mirrors, tuple(extra), offline
        self._releases: dict[str, list[Release]] = {}
        self._unanswered: set[str] = set()
        self._requirements: dict[str, list[Requirement]] = {}

    @cached_property
    def url(self) -> str:
        return uv.default_index()

    def fetch(self, names: Iterable[str]) -> None:
        missing = sorted(set(names) - self._releases.keys())
        indexes = [self._mirrors.to_public(self.url), *self._extra] if missing and not self._offline else []
        with ThreadPoolExecutor(_CONNECTIONS) as pool:
            pages = pool.map(lambda name: _by_version(self._files(indexes, name)), missing)
            self._releases.update(zip(missing, pages, strict=True))

    def releases(self, name: str) -> list[Release]:
        """The oldest version first, without yanked files."""
        self.fetch([name])
        return self._releases[name]

    def lacks(self, name: str) -> bool:
        """Whether each index has said that it has no release. A server's error does not say that."""
        return not self.releases(name) and not self._offline and name not in self._unanswered

    def next_with_wheel(
        self, name: str, version: str, python: Version, tags: Container[Tag]
    ) -> Release | None:
        """The nearest later release that has a compiled wheel with one of these tags."""
        later = (one for one in self.final_releases(name) if one.version > PythonVersion(version))
        return next((one for one in later if one.is_compiled and one.is_usable(python, tags)), None)

    def final_releases(self, name: str) -> list[Release]:
        return [release for release in self.releases(name) if not release.version.is_prerelease]

    def release(self, name: str, version: str) -> Release | None:
        with suppress(InvalidVersion):
            wanted = PythonVersion(version)
            return next((release for release in self.releases(name) if release.version == wanted), None)
        return None

    def _files(self, indexes: list[str], name: str) -> Iterator[ReleaseFile]:
        for index in indexes:
            from provision.backends.download import HTTP_ERRORS, request

            url = self._mirrors.fill_in(f"{index.rstrip('/')}/{name}/")
            try:
                with request(url, {"Accept": f"{_JSON}, text/html;q=0.5"}) as page:
                    is_json = "json" in page.headers.get("Content-Type", "")
                    listed = page.json()["files"] if is_json else _links(page.text)
                yield from (_file(entry, page.url) for entry in listed if not entry.get("yanked"))
            except (*HTTP_ERRORS, ValueError, KeyError, TypeError) as error:
                _log.debug("cannot read %s: %s", url, error)
                # Indexes that are plain file stores answer 403 for a page that they lack.
                if getattr(getattr(error, "response", None), "status_code", None) not in (403, 404):
                    self._unanswered.add(name)

    def requirements(self, release: Release) -> list[Requirement]:
        """With those of its extras. Empty for a release that has no wheel."""
        if not (url := self._any_wheel(release)):
            return []
        if url not in self._requirements:
            self._requirements[url] = parsed_requirements(wheel_requirements(url) or ())
        return self._requirements[url]

    def module_source(self, release: Release, module: str) -> ModuleSource | None:
        """None unless its wheel, or else its source archive, has the module as a Python file."""
        url = self._any_wheel(release)
        stem = ("" if url else "[^/]+/(?:src/)?") + re.escape(module.replace(".", "/"))
        read = _file_in_wheel if url else _file_in_source
        url = url or self._mirrors.to_local(release.files[0].url)
        if not (found := read(url, rf"{stem}/__init__\.py", rf"{stem}\.py")):
            return None
        text, paths = found
        parts = re.findall(rf"^{stem}/(\w+)", "\n".join(paths), re.MULTILINE)
        return ModuleSource(text.decode(errors="replace"), set(parts))

    def _any_wheel(self, release: Release) -> str | None:
        wheels = sorted((file for file in release.files if file.tags), key=lambda f: "linux" not in f.name)
        return self._mirrors.to_local(wheels[0].url) if wheels else None


def releases_on(page: str, url: str) -> list[Release]:
    """Those that an HTML page of links lists, the oldest first."""
    return _by_version(_file(entry, url) for entry in _links(page) if not entry["yanked"])


def _links(page: str) -> Iterator[dict[str, Any]]:
    """An HTML page's links, with the keys of the JSON form."""
    for link in re.findall(r"<a\s[^>]*>", page):
        pairs = re.findall(r"""(?:data-)?([\w-]+)=(?:"([^"]*)"|'([^']*)')""", link)
        entry = {key: html.unescape(double or single) for key, double, single in pairs}
        if url := entry.get("href"):
            name = unquote(url.partition("#")[0].rpartition("/")[2])
            yield {**entry, "url": url, "filename": name, "yanked": "data-yanked" in link}


def _file(entry: dict[str, Any], page: str) -> ReleaseFile:
    time, url = entry.get("upload-time"), entry["url"]
    uploaded = date.fromisoformat(time[:10]) if time else None
    url = url if "://" in url else urljoin(page, url)
    return ReleaseFile(entry["filename"], url, uploaded, entry.get("requires-python") or "")


def _by_version(files: Iterable[ReleaseFile]) -> list[Release]:
    by_text: dict[str, list[ReleaseFile]] = {}
    for file in files:
        if found := _FILE_NAME.fullmatch(file.name):
            by_text.setdefault(found[1] or found[2], []).append(file)
    grouped: dict[PythonVersion, list[ReleaseFile]] = {}
    for text, group in by_text.items():
        with suppress(InvalidVersion):
            grouped.setdefault(PythonVersion(text), []).extend(group)
    return [Release(version, tuple(grouped[version])) for version in sorted(grouped)]


def wheel_requirements(url: str) -> list[str] | None:
    """None where the wheel cannot be read."""
    found = _file_in_wheel(url, r"[^/]+\.dist-info/METADATA")
    return email.message_from_bytes(found[0]).get_all("Requires-Dist", []) if found else None


def _file_in_wheel(url: str, *patterns: str) -> tuple[bytes, list[str]] | None:
    """The one for the first pattern that matches, with the paths of all the wheel's files."""
    from provision.backends.download import HTTP_ERRORS

    try:
        with zipfile.ZipFile(_RemoteFile(url)) as wheel:
            paths = wheel.namelist()
            return wheel.read(_first_match(patterns, paths)), paths
    except (*HTTP_ERRORS, OSError, ValueError, zipfile.BadZipFile, StopIteration) as error:
        _log.debug("cannot read %s in %s: %r", patterns[0], url, error)
        return None


def _file_in_source(url: str, *patterns: str) -> tuple[bytes, list[str]] | None:
    """The same for a source archive, which must be read whole. Nothing is unpacked."""
    from provision.backends.download import HTTP_ERRORS, request

    if url.partition("#")[0].endswith(".zip"):
        return _file_in_wheel(url, *patterns)
    try:
        with request(url, {"Accept-Encoding": "identity"}) as response:
            start = response.raw.read(_LARGEST_SOURCE)
        with tarfile.open(fileobj=io.BytesIO(start)) as archive:
            paths = archive.getnames()
            file = archive.extractfile(_first_match(patterns, paths))
            return (file.read(), paths) if file else None
    except (*HTTP_ERRORS, OSError, EOFError, KeyError, tarfile.TarError, StopIteration) as error:
        _log.debug("cannot read %s in %s: %r", patterns[0], url, error)
        return None


def _first_match(patterns: Iterable[str], paths: list[str]) -> str:
    return next(path for pattern in patterns for path in paths if re.fullmatch(pattern, path))


def parsed_requirements(lines: Iterable[str]) -> list[Requirement]:
    parsed = []
    for line in lines:
        with suppress(InvalidRequirement):
            parsed.append(Requirement(line))
    return parsed


class _RemoteFile(io.RawIOBase):
    """Reads parts of a file by range requests. A server that has none sends all of it, if that is small."""

    def __init__(self, url: str) -> None:
        self._url, self._position = url, 0
        self._fetch(f"-{_TAIL_BYTES}")

    def _fetch(self, span: str) -> None:
        from provision.backends.download import request

        with request(self._url, {"Range": f"bytes={span}", "Accept-Encoding": "identity"}) as response:
            part = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
            if not part and int(response.headers.get("Content-Length") or 0) > 100 * _TAIL_BYTES:
                raise OSError("the server sends only whole files")
            self._data = response.content
        self._start, self._size = (int(part[1]), int(part[2])) if part else (0, len(self._data))

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._size)[whence], 0)
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        end = self._position = self._size if size < 0 else min(start + size, self._size)
        if start < end and not self._start <= start < end <= self._start + len(self._data):
            self._fetch(f"{start}-{min(max(end, start + _TAIL_BYTES), self._size) - 1}")
        return self._data[start - self._start : end - self._start]
