"""Converts between the public URLs in a lock and the URLs that work on this machine.

A recipe names a secret as ${VARIABLE}. Its value goes to the server, and never into a file or a message.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from urllib.parse import quote

from provision.backends.rattler_client import RattlerWorker
from provision.catalog import wheel_indexes
from provision.catalog.vendors import vendor_mirrors
from provision.core import BadInput, Remedy, redact, settings
from provision.core.redaction import REFERENCE, register_secret
from provision.core.specs import pip_address
from provision.lockfile.model import Package

_LOGIN = re.compile(r"(https?://)([^/\s]*@)([^/\s]+)")
_CONDA_TOKEN = re.compile(r"(https?://[^/\s]+(?:/conda)?)/t/(?!\$\{)[^/\s]+")
# Some mirrors of PyPI put a token into the path, and serve every file under it.
_INDEX_TOKEN = "PROVISION_INDEX_TOKEN"
_TOKEN_SHAPE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w-]{14,}")
_WORD = r"(?:[A-Z]?[a-z]{1,12}|[A-Z]{1,12})?\d{0,8}"
_WORDS = re.compile(rf"{_WORD}(?:[-_]{_WORD})+")
# Shorter values would be found in ordinary URLs.
_SHORTEST_SECRET = 6


class Mirrors:
    """`mirrors` pairs public URLs with local ones, and the first match wins. `addresses` are the entries of
    one project that may hold a login or a ${VARIABLE}."""

    def __init__(self, mirrors: Iterable[tuple[str, str]], addresses: Iterable[str]) -> None:
        self._mirrors = list(mirrors)
        self._logins: dict[str, str] = {}
        self._secrets: dict[str, str] = {}
        self._values = dict(os.environ)
        variables = map(os.environ.get, ("UV_DEFAULT_INDEX", "UV_INDEX_URL"))
        from_pip = None if "UV_INDEX_URL" in os.environ else settings.pip_setting("index-url")
        indexes = list(filter(None, [from_pip, *variables]))
        for index in indexes:
            self._add_index_token(index, _INDEX_TOKEN)
        for number, index in enumerate(_further_indexes(), 1):
            self._add_index_token(index, f"{_INDEX_TOKEN}_{number}")
        for secret in (token for _, local in self._mirrors for token in _path_tokens(local)):
            register_secret("TOKEN", secret)
        for address in (*addresses, *indexes):
            self._secrets |= {name: self._values.get(name, "") for name in REFERENCE.findall(address)}
            if login := _LOGIN.search(address):
                self._logins[login[1] + login[3]] = login[0]
            if token := re.fullmatch(r"(https?://.+)/t/\$\{\w+\}(/.+?)/?", address):
                # rattler removes a channel's token from the URLs that it returns.
                self._logins[self._committable(token[1]) + token[2]] = address.rstrip("/")
        for name, value in self._secrets.items():
            register_secret(name, value)

    def _add_index_token(self, index: str, variable: str) -> None:
        if tokens := _path_tokens(index):
            self._values[variable] = self._secrets[variable] = tokens[0]
        elif parts := _long_path_parts(index):
            # A name such as pypi-remote-2024 is no secret, but older locks have the variable in its place.
            self._values[variable] = parts[0]

    def locate(self, package: Package) -> Package:
        scheme = "git+" if package.git else ""
        return replace(package, url=scheme + self.to_local(package.url.removeprefix(scheme)))

    def mirror_of(self, url: str) -> str | None:
        local = _rebased(url, self._mirrors)
        return None if local == url else local

    def to_local(self, url: str) -> str:
        return self.fill_in(_rebased(_on_main_host(url), self._mirrors))

    def requirement(self, spec: str) -> str:
        """With the address in it, if any, made local."""
        address = (pip_address(spec) or "").removeprefix("git+")
        return spec.replace(address, self.to_local(address)) if address else spec

    def to_public(self, url: str) -> str:
        if url.startswith("git+"):
            return "git+" + self.to_public(url.removeprefix("git+"))
        return _rebased(
            self._committable(_on_main_host(url)),
            [(self._committable(local), public) for public, local in self._mirrors],
        )

    def with_references(self, address: str) -> str:
        """Adds the login for its server only if that is a ${VARIABLE}, so the result holds no secret."""
        return _with_login(address, (login for login in self._logins.items() if redact(login[1]) == login[1]))

    def fill_in(self, address: str) -> str:
        """Adds the login for its server, and the values of its variables."""
        address = _with_login(address, self._logins.items())

        def with_quoted_values(login: re.Match[str]) -> str:
            return login[1] + REFERENCE.sub(lambda one: quote(self._value(one), safe=""), login[2]) + login[3]

        return REFERENCE.sub(self._value, _LOGIN.sub(with_quoted_values, address))

    def _value(self, reference: re.Match[str]) -> str:
        if value := self._values.get(reference[1]):
            return value
        summary = f"An address in the recipe needs {reference[0]}, which is not set."
        fix = Remedy("Set it first:", f"export {reference[1]}=...")
        raise BadInput(summary, code="variable-not-set", fix=fix)

    def _committable(self, url: str) -> str:
        """The inverse of `fill_in`. Unlike `redact`, it keeps a signed query, which the download needs."""
        for name, value in self._secrets.items():
            if len(value) >= _SHORTEST_SECRET:
                url = url.replace(value, f"${{{name}}}").replace(quote(value, safe=""), f"${{{name}}}")
        return _CONDA_TOKEN.sub(r"\1", _LOGIN.sub(r"\1\3", url))


def _with_login(address: str, logins: Iterable[tuple[str, str]]) -> str:
    return _rebased(address, sorted(logins, key=lambda login: -len(login[0])))


def _long_path_parts(url: str) -> list[str]:
    return list(filter(_TOKEN_SHAPE.fullmatch, url.split("/")[3:] if re.search("https?://", url) else ()))


def _path_tokens(url: str) -> list[str]:
    return [part for part in _long_path_parts(url) if not _WORDS.fullmatch(part)]


def _further_indexes() -> list[str]:
    names = ("UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
    return [index for name in names for index in os.environ.get(name, "").split()]


def _rebased(url: str, moves: Iterable[tuple[str, str]]) -> str:
    # A git repository's address goes on with its revision.
    matching = ((old, new) for old, new in moves if f"{url}/".startswith((f"{old}/", f"{old}@")))
    return next((new + url.removeprefix(old) for old, new in matching), url)


def _on_main_host(url: str) -> str:
    return _rebased(url, ((host, one.url) for one in wheel_indexes().values() for host in one.file_hosts))


def wheel_mirrors(addresses: Iterable[str] = ()) -> Mirrors:
    chosen = ((index.url, settings.index_setting(index.variable)) for index in wheel_indexes().values())
    indexes = ((url, local) for url, local in chosen if local and local != "none")
    return Mirrors([*indexes, *vendor_mirrors()], addresses)


def conda_mirrors(addresses: Iterable[str] = (), host: str = "") -> Mirrors:
    """From the user's .condarc, the most specific first. `host` is as for `channel_url`."""
    mirrors = []
    for setting in settings.condarc("mirrored_channels"):
        for name, urls in setting.filled().items():
            mirrors += [(name, url.text()) for url in urls.items()[:1]]
    for setting in settings.condarc("custom_channels"):
        mirrors += [(name, f"{url.text().rstrip('/')}/{name}") for name, url in setting.filled().items()]
    mirrors += [("", alias.text()) for alias in settings.condarc("channel_alias")[:1]]
    return Mirrors(
        ((channel_url(name, host), os.path.expandvars(url).rstrip("/")) for name, url in mirrors), addresses
    )


def channel_url(channel: str, host: str = "") -> str:
    """The public URL. A caller that has a worker passes its `channel_host`, which saves starting another."""
    return (channel if "://" in channel else f"{host or _channel_host()}/{channel}").rstrip("/")


@cache
def _channel_host() -> str:
    with RattlerWorker() as worker:
        return worker.channel_host


def describe_channels(channels: Iterable[str]) -> tuple[str, ...]:
    """Each with its mirror, if it has one. Nothing is started or contacted."""
    mirrors = conda_mirrors(host="channel:")
    return tuple(_with_mirror(name, mirrors.mirror_of(channel_url(name, "channel:"))) for name in channels)


def describe_indexes(pages: Iterable[str]) -> tuple[str, ...]:
    """PyPI, the user's further indexes for uv, and these. A uv.toml may name others."""
    own = (
        os.environ.get("UV_DEFAULT_INDEX")
        or os.environ.get("UV_INDEX_URL")
        or settings.pip_setting("index-url")
    )
    mirrors = wheel_mirrors()
    listed = (_with_mirror(page, mirrors.mirror_of(page)) for page in (*_further_indexes(), *pages))
    return tuple(dict.fromkeys([_with_mirror("PyPI", own and mirrors.to_public(own)), *listed]))


def _with_mirror(name: str, mirror: str | None) -> str:
    return redact(f"{name} (at {mirror})" if mirror else name)
