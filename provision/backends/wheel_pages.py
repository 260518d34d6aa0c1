"""Gives uv the pages of the makers' indexes with every link on the one host, or on the user's mirror."""

import html
from contextlib import suppress
from functools import cache
from pathlib import Path

from provision.backends.mirrors import Mirrors
from provision.catalog import wheel_indexes
from provision.core import files


def page_for_uv(page: str, mirrors: Mirrors, folder: Path, *, offline: bool) -> str:
    """The page's own address, unless it links to another file host. uv then reports any failure."""
    local = mirrors.to_local(page)
    index = next((one for one in wheel_indexes().values() if page.startswith(f"{one.url}/")), None)
    if not index or not index.file_hosts or offline:
        return local
    text = before = _text_of(local)
    for host in index.file_hosts:
        text = text.replace(f"{host}/", html.escape(f"{mirrors.to_local(index.url)}/"))
    if text == before:
        return local
    # `folder` is private, and a mirror's address may hold a login.
    copy = folder / f"{files.digest(page)[:12]}.html"
    copy.write_text(f'<base href="{html.escape(local)}">\n{text}')
    return copy.as_uri()


@cache
def _text_of(url: str) -> str:
    from provision.backends.download import HTTP_ERRORS, request

    with suppress(*HTTP_ERRORS), request(url, {"Accept": "text/html"}) as response:
        return response.text
    return ""
