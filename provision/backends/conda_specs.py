"""Parses conda specs for the importer. This needs no thread, setting or network, and so no worker."""

from rattler import MatchSpec
from rattler.exceptions import InvalidMatchSpecError


def spec_parts(text: str) -> tuple[str, str] | None:
    """The version and the build string. None if the text is not a spec."""
    try:
        spec = MatchSpec(text)
    except InvalidMatchSpecError:
        return None
    return spec.version or "", spec.build or ""
