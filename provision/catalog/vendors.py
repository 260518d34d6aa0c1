"""The hosts that the catalog adds unasked, beside the wheel indexes. One setting mirrors them all."""

from functools import cache
from urllib.parse import urlsplit

from provision.catalog.known_packages import known_packages
from provision.catalog.loader import load_catalog
from provision.core import settings

VENDOR_VARIABLE = "PROVISION_VENDOR_WHEELS"


def vendors_are_enabled() -> bool:
    return settings.index_setting(VENDOR_VARIABLE) != "none"


def host_of(address: str) -> str:
    return urlsplit(address.removeprefix("git+")).netloc


@cache
def vendor_folders() -> tuple[str, ...]:
    """The part of each address that is the same for every version."""
    rows = known_packages().values()
    templates = {one.file or one.page for row in rows for one in row.builds} - {""}
    folders = {template.partition("{")[0].rpartition("/")[0] for template in templates}
    repositories = {row.source.git for row in rows if row.source and row.source.git}
    return tuple(sorted({*folders, *repositories, load_catalog().compiler.archives}))


def is_from_vendor(url: str) -> bool:
    bare = url.removeprefix("git+")
    return any(bare.startswith((f"{folder}/", f"{folder}@", f"{folder}#")) for folder in vendor_folders())


def vendor_mirrors() -> list[tuple[str, str]]:
    """Under the mirror's base URL, each host has a folder of its own name."""
    base = settings.index_setting(VENDOR_VARIABLE)
    if base in (None, "none"):
        return []
    return [(folder, f"{base}/{folder.removeprefix('https://')}") for folder in vendor_folders()]
