"""One conda package, in any of the ways that conda takes it or prints it."""

import re
from dataclasses import replace
from urllib.parse import unquote

from provision.catalog import load_catalog
from provision.core.documents import Node
from provision.core.redaction import redact
from provision.core.specs import conda_name
from provision.importing.bounds import Bound
from provision.importing.listing import Entry
from provision.recipe import values

_PACKAGE_URL = re.compile(r"(\w+://\S+)/[\w-]+/([^/]+)-([^/-]+)-([^/-]+)\.(?:conda|tar\.bz2)(?:#\S*)?")


def conda_entry(line: Node) -> Entry:
    from rattler import MatchSpec
    from rattler.exceptions import InvalidMatchSpecError

    written = replace(line, value=redact(" ".join(line.text().split())))
    if found := _PACKAGE_URL.fullmatch(written.text()):
        channel, text = found[1], unquote("=".join(found.groups()[1:]))
        written = replace(written, value=text)
    else:
        channel, _, text = written.text().rpartition("::")
    if channel:
        replace(written, value=channel).parsed(values.parse_channel)
    text = replace(written, value=text).parsed(values.parse_conda_spec)
    try:
        match = MatchSpec(text)
    except InvalidMatchSpecError:
        raise written.error(
            f"'{text}' is not a conda package spec.", "Write it like scipy=1.11 or 'scipy>=1.10'."
        ) from None
    name, version = conda_name(text), (match.version or "").removeprefix("*")
    is_plain = not match.build and "[" not in text and not re.search(r"\w \w", text)
    spec = text.replace(" ", "") if is_plain else name + _without_build(version)
    return Entry(
        "conda",
        name,
        load_catalog().project(name),
        written,
        spec,
        Bound.from_conda(version),
        build=match.build or "",
        channel=channel,
    )


def _without_build(version: str) -> str:
    """As `conda env export --no-builds` writes it."""
    single = re.fullmatch(r"(?:==)?(\d[\w.+!]*?)(?:\.\*)?", version)
    return f"={single[1]}" if single else f" {version}" if version[:1].isdigit() else version
