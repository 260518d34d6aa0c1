"""Downloads the few files that rattler and uv do not."""

import errno
import hashlib
import http.client
import netrc
import os
import re
import ssl
import time
import urllib.error
import urllib.request
from functools import cache
from typing import IO
from urllib.parse import unquote, urlsplit

from provision.backends.failures import NetworkFailure
from provision.backends.messages import NetworkCause, NetworkProblem
from provision.core import Progress, settings

_ATTEMPTS = 4


def download(url: str, name: str, progress: Progress, into: IO[bytes] | None = None) -> str:
    """Returns the file's SHA-256."""
    attempt = 0
    while True:
        attempt += 1
        try:
            return _attempt(url, name, progress, into)
        except (OSError, http.client.HTTPException) as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise
            cause = _cause(error)
            if attempt == _ATTEMPTS or cause not in (NetworkCause.INTERRUPTED, NetworkCause.UNREACHABLE):
                raise NetworkFailure(f"download {name}", NetworkProblem(cause, url, str(error))) from None
        time.sleep(0.25 * 2**attempt)


def _cause(error: Exception) -> NetworkCause:
    if isinstance(error, urllib.error.HTTPError) and error.code < 500 and error.code != 429:
        return NetworkCause.ACCESS_DENIED if error.code in (401, 403, 407) else NetworkCause.NOT_FOUND
    if isinstance(error, urllib.error.URLError) and isinstance(error.reason, ssl.SSLCertVerificationError):
        return NetworkCause.UNTRUSTED
    if isinstance(error, urllib.error.URLError):
        is_missing = isinstance(error.reason, FileNotFoundError)
        return NetworkCause.NOT_FOUND if is_missing else NetworkCause.UNREACHABLE
    return NetworkCause.INTERRUPTED


def _attempt(url: str, name: str, progress: Progress, into: IO[bytes] | None) -> str:
    digest, done = hashlib.sha256(), 0
    if into:
        into.truncate(into.seek(0))
    with _opener(url).open(_without_login(url), timeout=settings.http_timeout()) as response:
        total = int(response.headers.get("Content-Length") or 0) or None
        while block := response.read(2**20):
            digest.update(block)
            if into:
                into.write(block)
            done += len(block)
            progress.transfer(name, done, total)
    if total and done != total:
        raise OSError(f"the download ended after {done} of {total} bytes")
    progress.transferred(name)
    return digest.hexdigest()


def size_of(url: str) -> int:
    """0 if the server does not say."""
    try:
        with _opener(url).open(
            urllib.request.Request(_without_login(url), method="HEAD"), timeout=10
        ) as response:
            return int(response.headers.get("Content-Length") or 0)
    except (OSError, ValueError, http.client.HTTPException):
        return 0


def _without_login(url: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)


def _opener(url: str) -> urllib.request.OpenerDirector:
    address = urlsplit(url)
    passwords = urllib.request.HTTPPasswordMgrWithPriorAuth()
    login = _saved_login(address.hostname or "")
    if address.username:
        login = unquote(address.username), "", unquote(address.password or "")
    if login:
        # Sent at once, as uv and rattler do: without a login, some servers answer 403 or 404, not 401.
        passwords.add_password(None, _without_login(url), login[0], login[2] or "", is_authenticated=True)
    secure = urllib.request.HTTPSHandler(context=_ssl_context(settings.ca_bundle()))
    proxies = urllib.request.ProxyHandler(settings.conda_proxies() | urllib.request.getproxies())
    return urllib.request.build_opener(secure, proxies, urllib.request.HTTPBasicAuthHandler(passwords))


@cache
def _ssl_context(bundle: str | None) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=bundle)


def _saved_login(host: str) -> tuple[str, str | None, str | None] | None:
    try:
        return netrc.netrc(os.environ.get("NETRC") or None).authenticators(host)
    except (OSError, netrc.NetrcParseError):
        return None
