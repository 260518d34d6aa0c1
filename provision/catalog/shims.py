"""The removed names that an environment can bring back, from shims.yml."""

from collections.abc import Mapping
from functools import cache

from provision.catalog.api_changes import package_api, removal_in
from provision.catalog.data_files import read_data


@cache
def shims() -> Mapping[str, str]:
    """The code of each."""
    return dict(read_data("shims"))


def shim_for(error: str) -> str | None:
    """Only for the framework's names. Any other package can be held back, which restores all of its names."""
    change = removal_in(error)
    return change.entry if change and package_api(change.package).stack and change.entry in shims() else None
