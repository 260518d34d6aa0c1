"""Secrets that a recipe names as ${VARIABLE}. Their values go to the server, and never into a file or a
message."""

import os
import re
from collections.abc import Iterable
from urllib.parse import quote

from provision.core.errors import BadInput

_REFERENCE = re.compile(r"\$\{(\w+)\}")
_LOGIN = re.compile(r"(https?://)([^/\s]*@)([^/\s]+)")
_TOKEN = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w-]{14,}")
# Shorter values would be found in innocent text.
_SHORTEST_SECRET = 6

# Kept for the whole process, because any message may quote a server's answer.
_references: dict[str, str] = {}
_logins: dict[str, str] = {}


def learn(addresses: Iterable[str]) -> None:
    for address in addresses:
        for name in _REFERENCE.findall(address):
            if len(value := os.environ.get(name, "")) >= _SHORTEST_SECRET:
                _references.update(dict.fromkeys((value, quote(value, safe="")), f"${{{name}}}"))
        if login := _LOGIN.search(address):
            _logins[login[1] + login[3]] = login[0]
        if token := re.fullmatch(r"(https?://.+)/t/\$\{\w+\}(/.+?)/?", address):
            # rattler takes a channel's token out of the addresses that it gives us.
            _logins[without_credentials(token[1]) + token[2]] = address.rstrip("/")


def learn_index(address: str) -> None:
    """The user's own mirror of PyPI. Some put a token into the path, and serve every file under it."""
    learn([address])
    path = address.partition("://")[2].partition("/")[2] if address.startswith("http") else ""
    if token := next((part for part in path.split("/") if _TOKEN.fullmatch(part)), None):
        _references[token] = "${PROVISION_INDEX_TOKEN}"
        os.environ["PROVISION_INDEX_TOKEN"] = token


def filled_in(address: str) -> str:
    """With the login that was learnt for its server, and with the values of its variables."""
    for bare in sorted(_logins, key=len, reverse=True):
        if f"{address}/".startswith(f"{bare}/"):
            address = _logins[bare] + address.removeprefix(bare)
            break
    address = _LOGIN.sub(
        lambda found: found[1] + _REFERENCE.sub(lambda one: quote(_value(one), safe=""), found[2]) + found[3],
        address,
    )
    return _REFERENCE.sub(_value, address)


def _value(reference: re.Match[str]) -> str:
    if not os.environ.get(reference[1]):
        raise BadInput(
            f"An address in the recipe needs {reference[0]}, which is not set.",
            fix=f"export {reference[1]}=...",
        )
    return os.environ[reference[1]]


def without_credentials(text: str) -> str:
    """Puts the references back, and drops passwords and conda tokens from every URL."""
    for value, reference in _references.items():
        text = text.replace(value, reference)
    text = re.sub(r"(https?://)[^/\s]*@", r"\1", text)
    return re.sub(r"(https?://[^/\s]+(?:/conda)?)/t/(?!\$\{)[^/\s]+", r"\1", text)
