"""Fetches one file, for the few that rattler and uv do not fetch for us."""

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

from provision.backends.failures import network_failure
from provision.backends.mirrors import without_credentials
from provision.core import settings
from provision.core.errors import WorkFailed
from provision.core.progress import Progress

_ATTEMPTS = 4


def download(url: str, name: str, progress: Progress, into: IO[bytes] | None = None) -> str:
    """Returns the file's SHA-256."""
    attempt = 0
    while True:
        attempt += 1
        try:
            return _once(url, name, progress, into)
        except (OSError, http.client.HTTPException) as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise
            status = error.code if isinstance(error, urllib.error.HTTPError) else None
            lasting = "CERTIFICATE" in str(error) or (status and status < 500 and status != 429)
            if lasting or attempt == _ATTEMPTS:
                cause = (
                    f"{url}: ({status} {http.client.responses.get(status, '')})"
                    if status
                    else f"{url}: {error}"
                )
                unexplained = WorkFailed(
                    f"Could not download {name}.", [without_credentials(cause)], fix="Run the command again."
                )
                raise network_failure(f"download {name}", cause) or unexplained from None
        time.sleep(0.25 * 2**attempt)


def _once(url: str, name: str, progress: Progress, into: IO[bytes] | None) -> str:
    digest, done = hashlib.sha256(), 0
    if into:
        into.truncate(into.seek(0))
    with _opener(url).open(_bare(url), timeout=settings.http_timeout()) as response:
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
    """0 where the server does not tell."""
    try:
        with _opener(url).open(urllib.request.Request(_bare(url), method="HEAD"), timeout=10) as response:
            return int(response.headers.get("Content-Length") or 0)
    except (OSError, ValueError, http.client.HTTPException):
        return 0


def _bare(url: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)


def _opener(url: str) -> urllib.request.OpenerDirector:
    address = urlsplit(url)
    passwords = urllib.request.HTTPPasswordMgrWithPriorAuth()
    login = (
        (unquote(address.username), "", unquote(address.password or ""))
        if address.username
        else _saved_login(address.hostname or "")
    )
    if login:
        # Sent unasked, as uv and rattler do: some servers answer a stranger with 403 or 404, not 401.
        passwords.add_password(None, _bare(url), login[0], login[2] or "", is_authenticated=True)
    secure = urllib.request.HTTPSHandler(context=_trust())
    return urllib.request.build_opener(secure, urllib.request.HTTPBasicAuthHandler(passwords))


@cache
def _trust() -> ssl.SSLContext:
    return ssl.create_default_context(cafile=settings.ca_bundle())


def _saved_login(host: str) -> tuple[str, str | None, str | None] | None:
    try:
        return netrc.netrc(os.environ.get("NETRC") or None).authenticators(host)
    except (OSError, netrc.NetrcParseError):
        return None
