"""The HTTP requests that rattler and uv do not make, with the user's logins, proxies and certificates."""

import hashlib
import os
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO
from urllib.parse import unquote, urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.utils import get_auth_from_url

from provision import __version__
from provision.backends.failures import NetworkFailure
from provision.backends.messages import NetworkCause, NetworkProblem
from provision.core import SILENT, Progress, settings

_ATTEMPTS = 4
_LONGEST_WAIT = 300
_PAGE_SECONDS = 20
MOST_CONNECTIONS = 32
# urllib3 raises its own errors while a response is read.
HTTP_ERRORS = (requests.RequestException, urllib3.exceptions.HTTPError)


@cache
def _session() -> requests.Session:
    """Keeps connections open between requests."""
    session = requests.Session()
    # PyTorch's file host refuses some libraries' own names.
    session.headers["User-Agent"] = f"provision/{__version__}"
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(pool_maxsize=MOST_CONNECTIONS))
    return session


def request(
    url: str, headers: Mapping[str, str], *, method: str = "GET", timeout: int = 0
) -> requests.Response:
    """The body is not read yet. Raises one of HTTP_ERRORS, also for an error status."""
    system = ssl.get_default_verify_paths()
    response = _session().request(
        method,
        url,
        headers=headers,
        # A login in the address wins over ~/.netrc.
        auth=get_auth_from_url(url) if urlsplit(url).username else None,
        proxies=settings.conda_proxies(),
        verify=settings.ca_bundle() or system.cafile or system.capath or True,
        timeout=min(timeout or settings.http_timeout(), settings.http_timeout()),
        stream=True,
    )
    if not response.ok:
        response.close()
        response.raise_for_status()
    return response


def download(url: str, name: str, progress: Progress, into: IO[bytes] | None = None) -> str:
    """Returns the file's SHA-256. A download that breaks off is resumed, where the server can."""
    transfer, failures = _Transfer(url, name, progress, into), 0
    while True:
        before = transfer.done
        try:
            return transfer.attempt()
        except (*HTTP_ERRORS, FileNotFoundError) as error:
            cause, failures = _cause(error), failures + (transfer.done <= before)
            if failures == _ATTEMPTS or cause not in (NetworkCause.INTERRUPTED, NetworkCause.UNREACHABLE):
                raise NetworkFailure(f"download {name}", NetworkProblem(cause, url, str(error))) from None
            if not wait_as_asked(error, progress):
                time.sleep(0.25 * 2**failures)


def read_page(url: str, *, method: str = "GET") -> str:
    """For a source that has an alternative, so it does not wait long. With HEAD, the text is empty."""
    for attempts_left in (1, 0):
        try:
            if url.startswith("file:"):
                path = Path(unquote(urlsplit(url).path))
                with (path / "index.html" if path.is_dir() else path).open(errors="replace") as file:
                    return file.read() if method == "GET" else ""
            with request(url, {"Accept": "text/html, */*"}, method=method, timeout=_PAGE_SECONDS) as response:
                return response.text
        except (*HTTP_ERRORS, FileNotFoundError) as error:
            problem = NetworkProblem(_cause(error), url, str(error))
            if not attempts_left or not (problem.is_busy or problem.cause is NetworkCause.INTERRUPTED):
                break
            wait_as_asked(error, SILENT)
    raise NetworkFailure(f"read {urlsplit(url).hostname or url}", problem)


def wait_as_asked(error: Exception, progress: Progress) -> bool:
    """Sleeps for as long as the answer's Retry-After says. False if it has none, or asks for too much."""
    header = error.response.headers.get("Retry-After") if isinstance(error, requests.HTTPError) else None
    with suppress(urllib3.exceptions.InvalidHeader):
        if header and (seconds := urllib3.Retry().parse_retry_after(header)) <= _LONGEST_WAIT:
            progress.step(f"The server is busy, and asks us to wait {seconds:.0f} s")
            time.sleep(seconds)
            return True
    return False


def _cause(error: Exception) -> NetworkCause:
    if isinstance(error, requests.HTTPError):
        status = error.response.status_code
        if status >= 500 or status == 429:
            return NetworkCause.UNREACHABLE
        return NetworkCause.ACCESS_DENIED if status in (401, 403, 407) else NetworkCause.NOT_FOUND
    if isinstance(error, requests.exceptions.SSLError):
        return NetworkCause.UNTRUSTED
    if isinstance(error, requests.ConnectionError):
        return NetworkCause.UNREACHABLE
    return NetworkCause.NOT_FOUND if isinstance(error, FileNotFoundError) else NetworkCause.INTERRUPTED


@contextmanager
def _opened(
    url: str, method: str = "GET", start: int = 0
) -> Iterator[tuple[IO[bytes] | urllib3.HTTPResponse, int, int]]:
    """The file's bytes as they are stored, the offset of the first, and their number if the server says."""
    if url.startswith("file:"):
        with open(unquote(urlsplit(url).path), "rb") as file:
            yield file, 0, os.fstat(file.fileno()).st_size
    else:
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
        with request(url, headers, method=method) as response:
            offset = start if response.status_code == 206 else 0
            yield response.raw, offset, int(response.headers.get("Content-Length") or 0)
            # A connection is only used again once its answer is read.
            response.raw.read()


class _Transfer:
    def __init__(self, url: str, name: str, progress: Progress, into: IO[bytes] | None) -> None:
        self._url, self._name, self._progress, self._into = url, name, progress, into
        self._digest, self.done = hashlib.sha256(), 0

    def attempt(self) -> str:
        with _opened(self._url, start=self.done) as (stream, offset, length):
            if not offset:
                self._digest, self.done = hashlib.sha256(), 0
            if self._into:
                self._into.truncate(self._into.seek(offset))
            while block := stream.read(2**18):
                self._digest.update(block)
                if self._into:
                    self._into.write(block)
                self.done += len(block)
                self._progress.transfer(self._name, self.done, offset + length if length else None)
        self._progress.transferred(self._name)
        return self._digest.hexdigest()


def size_of(url: str) -> int:
    """0 if the server does not say."""
    try:
        with _opened(url, "HEAD") as (_, _, size):
            return size
    except (*HTTP_ERRORS, OSError, ValueError):
        return 0
