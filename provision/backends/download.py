"""The HTTP requests that rattler and uv do not make, with the user's logins, proxies and certificates."""

import hashlib
import os
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import IO
from urllib.parse import unquote, urlsplit

import requests
import urllib3
from requests.utils import get_auth_from_url

from provision.backends.failures import NetworkFailure
from provision.backends.messages import NetworkCause, NetworkProblem
from provision.core import Progress, settings

_ATTEMPTS = 4
# urllib3 raises its own errors while a response is read.
HTTP_ERRORS = (requests.RequestException, urllib3.exceptions.HTTPError)


@cache
def _session() -> requests.Session:
    """Keeps connections open between requests."""
    return requests.Session()


def request(url: str, headers: Mapping[str, str], *, method: str = "GET") -> requests.Response:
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
        timeout=settings.http_timeout(),
        stream=True,
    )
    if not response.ok:
        response.close()
        response.raise_for_status()
    return response


def download(url: str, name: str, progress: Progress, into: IO[bytes] | None = None) -> str:
    """Returns the file's SHA-256."""
    attempt = 0
    while True:
        attempt += 1
        try:
            return _attempt(url, name, progress, into)
        except (*HTTP_ERRORS, FileNotFoundError) as error:
            cause = _cause(error)
            if attempt == _ATTEMPTS or cause not in (NetworkCause.INTERRUPTED, NetworkCause.UNREACHABLE):
                raise NetworkFailure(f"download {name}", NetworkProblem(cause, url, str(error))) from None
        time.sleep(0.25 * 2**attempt)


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
def _opened(url: str, method: str = "GET") -> Iterator[tuple[IO[bytes] | urllib3.HTTPResponse, int]]:
    """The file's bytes as they are stored, and its size, or 0 if the server does not say."""
    if url.startswith("file:"):
        with open(unquote(urlsplit(url).path), "rb") as file:
            yield file, os.fstat(file.fileno()).st_size
    else:
        with request(url, {"Accept-Encoding": "identity"}, method=method) as response:
            yield response.raw, int(response.headers.get("Content-Length") or 0)


def _attempt(url: str, name: str, progress: Progress, into: IO[bytes] | None) -> str:
    digest, done = hashlib.sha256(), 0
    if into:
        into.truncate(into.seek(0))
    with _opened(url) as (stream, total):
        while block := stream.read(2**20):
            digest.update(block)
            if into:
                into.write(block)
            done += len(block)
            progress.transfer(name, done, total or None)
    progress.transferred(name)
    return digest.hexdigest()


def size_of(url: str) -> int:
    """0 if the server does not say."""
    try:
        with _opened(url, "HEAD") as (_, size):
            return size
    except (*HTTP_ERRORS, OSError, ValueError):
        return 0
