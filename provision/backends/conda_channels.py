"""Sets rattler up as the user's .condarc asks."""

import os
from functools import cache
from typing import TYPE_CHECKING

from provision.backends.mirrors import Mirror
from provision.core import settings

if TYPE_CHECKING:
    from rattler import Client


def public_url(channel: str) -> str:
    from rattler import Channel

    return (channel if "://" in channel else Channel(channel).base_url).rstrip("/")


@cache
def channel_mirrors() -> tuple[Mirror, ...]:
    """The most specific first."""
    mirrors = []
    for setting in settings.condarc("mirrored_channels"):
        for name, urls in setting.filled().items():
            mirrors += [Mirror(public_url(name), _expanded(url.text())) for url in urls.items()[:1]]
    for setting in settings.condarc("custom_channels"):
        mirrors += [
            Mirror(public_url(name), f"{_expanded(url.text())}/{name}")
            for name, url in setting.filled().items()
        ]
    for alias in settings.condarc("channel_alias")[:1]:
        mirrors.append(
            Mirror(public_url("conda-forge").removesuffix("/conda-forge"), _expanded(alias.text()))
        )
    return tuple(mirrors)


def _expanded(url: str) -> str:
    return os.path.expandvars(url).rstrip("/")


def export_settings() -> None:
    """rattler takes its proxies and certificates from the environment alone."""
    for setting in settings.condarc("proxy_servers"):
        for scheme, proxy in setting.filled().items():
            if scheme in ("http", "https") and f"{scheme}_proxy" not in os.environ:
                os.environ.setdefault(f"{scheme.upper()}_PROXY", _expanded(proxy.text()))
    if bundle := settings.ca_bundle():
        os.environ.setdefault("SSL_CERT_FILE", bundle)


def client(timeout: int | None = None) -> "Client":
    """`timeout` is for each whole request."""
    from rattler import Client

    export_settings()
    return Client.default_client(timeout=timeout)
