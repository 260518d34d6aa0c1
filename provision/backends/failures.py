"""Turns a client's chain of network errors into the cause and the setting to change."""

import re

from provision.backends.mirrors import without_credentials
from provision.core.errors import WorkFailed

_CAUSES = (
    (
        r"hash mismatch|checksum|sha256.*(mismatch|expected)|md5.*mismatch",
        "a file does not have the hash that the lock records",
        "Nothing from it was installed. Run the command again; if it persists, "
        "the server's copy has changed, "
        "so re-lock with: provision lock --update",
    ),
    (
        r"certificate|UnknownIssuer",
        "the server's certificate is not trusted",
        "Set SSL_CERT_FILE to your site's CA bundle, then run the command again.",
    ),
    (
        r"\((401|403) |\b(401 Unauthorized|403 Forbidden)",
        "the server refused access",
        "Put your credentials for that server in ~/.netrc, then run the command again.",
    ),
    (
        r"\(404 |\b404 Not Found|could not find subdir",
        "the server does not have it",
        "Check the channel or mirror address. If a locked file was withdrawn: provision lock --update",
    ),
    (
        r"offline|network (connectivity )?(is|was) disabled|no (usable )?cache",
        "it is not in the cache",
        "Run the command once without --offline.",
    ),
    (
        r"end of file before|unexpected ?EOF|error (decoding|reading) .*body"
        r"|download ended after|IncompleteRead",
        "the download broke off",
        "Run the command again; what has arrived whole is kept.",
    ),
    (
        r"dns error|failed to lookup|connect(ion)? (error|refused|reset)|\(Connect\)|timed? ?out"
        r"|error sending request|network is unreachable|\b(429|5\d\d) [A-Z]",
        "the server cannot be reached",
        "Check the network. Behind a proxy, set HTTPS_PROXY; with a mirror, set channel_alias in ~/.condarc "
        "and index-url in pip.conf.",
    ),
)


class NetworkFailure(WorkFailed):
    def __init__(self, summary: str, evidence: list[str], fix: str, url: str) -> None:
        super().__init__(summary, evidence, fix=fix)
        self.url = url


def network_failure(doing: str, report: str) -> NetworkFailure | None:
    report = without_credentials(report)
    for pattern, cause, fix in _CAUSES:
        if lines := [line.strip() for line in report.splitlines() if re.search(pattern, line, re.IGNORECASE)]:
            found = re.search(r"(?:https?|file)://[^\s`'\")]+", report)
            url = found[0].rstrip(":,") if found else ""
            evidence = [url] if url and url not in lines[-1] else []
            evidence.append(lines[-1].removeprefix("cause: ").removeprefix("error: "))
            return NetworkFailure(f"Could not {doing}: {cause}.", evidence, fix, url)
    return None
