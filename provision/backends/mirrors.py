"""Mirrors, and URLs that are safe to commit or to show."""

from collections.abc import Iterable
from dataclasses import dataclass

from provision.backends.credentials import filled_in, without_credentials

__all__ = ["Mirror", "to_local", "to_public", "without_credentials"]


@dataclass(frozen=True)
class Mirror:
    """Files under `public` are fetched from `local`. Only public addresses go into project files."""

    public: str
    local: str


def to_local(url: str, mirrors: Iterable[Mirror]) -> str:
    for mirror in mirrors:
        if f"{url}/".startswith(f"{mirror.public}/"):
            return filled_in(mirror.local + url.removeprefix(mirror.public))
    return filled_in(url)


def to_public(url: str, mirrors: Iterable[Mirror]) -> str:
    url = without_credentials(url)
    for mirror in mirrors:
        local = without_credentials(mirror.local)
        if f"{url}/".startswith(f"{local}/"):
            return mirror.public + url.removeprefix(local)
    return url
