"""Recognises indexes and channels by their addresses' shape, so that a mirror counts as its original."""

import re
from urllib.parse import unquote

_VARIANT = r"(?:cu\d+(?:_\w+)?|cpu(?:-[\w-]+)?|rocm[\d.]+|xpu)"
_TORCH_INDEX = re.compile(
    rf"/(?:whl|pytorch-wheels)(?:/nightly|/test|/lts/[\d.]+)?(?:/{_VARIANT})?"
    r"(?:/torch(?:vision|audio)?|/torch_\w+\.html)?/?$"
)
_PYG_PAGE = re.compile(r"/torch-([^/+]+?)(?:\+[^/]+)?\.html$")
_PYPI_MIRROR = re.compile(
    r"https?://(?:pypi|mirrors?)\.[^/@]+(?:/repository)?(?:/pypi)?(?:/web)?(?:/simple)?/?"
)


def is_torch_index(url: str) -> bool:
    return _TORCH_INDEX.search(url) is not None


def pyg_page_torch(url: str) -> str | None:
    """The torch version of a page of PyG's index, or None for any other address."""
    found = _PYG_PAGE.search(unquote(url))
    return found[1] if found else None


def is_pypi_mirror(url: str) -> bool:
    return _PYPI_MIRROR.fullmatch(url) is not None


def channel_name(channel: str) -> str:
    """nvidia, of nvidia/label/cuda-12.4.1 or of any address that ends so."""
    bare = re.sub(r"(/label/[^/]+)?(/(noarch|(linux|osx|win)-\w+))?/*$", "", channel)
    return bare.rpartition("/")[2].lower()
