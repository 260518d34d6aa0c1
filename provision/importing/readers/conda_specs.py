"""conda's specs, and lists of them: what `conda list` prints, and files for `conda install --file`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

from provision.catalog import load_catalog
from provision.core import conda_name, redact
from provision.core.documents import Node
from provision.importing.bounds import Bound
from provision.importing.listing import Entry, Listing
from provision.importing.readers.requirements import pip_entry
from provision.recipe import values

_PACKAGE_URL = re.compile(r"(\w+://\S+)/[\w-]+/([^/]+)-([^/-]+)-([^/-]+)\.(?:conda|tar\.bz2)(?:#\S*)?")
_HEADING = re.compile(
    r"^\s*(@EXPLICIT|# *\$ conda create .*--file|# *packages in environment at)", re.MULTILINE
)
_CONDA_ONLY = re.compile(r"[\w.-]+ *=[^=]|\S+::|(python|pytorch|pytorch-cuda|cudatoolkit) *([=<>]|$)")
_TABLE_ROW = re.compile(r"(\S+) +(\d\S*) +([\w.<>+]+)(?: +(\S+))?")
# The build strings that conda shows for what pip installed.
_FROM_PIP = re.compile(r"([^=]+)=([^=]+)=(?:pypi_0|dev_0|<pip>)")


def conda_entry(line: Node) -> Entry:
    from provision.backends.conda_specs import spec_parts

    written = replace(line, value=redact(" ".join(line.text().split())))
    if found := _PACKAGE_URL.fullmatch(written.text()):
        channel, text = found[1], unquote("=".join(found.groups()[1:]))
        written = replace(written, value=text)
    else:
        channel, _, text = written.text().rpartition("::")
    if channel:
        replace(written, value=channel).parsed(values.parse_channel)
    text = replace(written, value=text).parsed(values.parse_conda_spec)
    if not (parts := spec_parts(text)):
        raise written.error(
            f"'{text}' is not a conda package spec.", "Write it like scipy=1.11 or 'scipy>=1.10'."
        )
    name, version, build = conda_name(text), parts[0].removeprefix("*"), parts[1]
    is_plain = not build and "[" not in text and not re.search(r"\w \w", text)
    spec = text.replace(" ", "") if is_plain else name + _without_build(version)
    project, bound = load_catalog().project(name), Bound.from_conda(version)
    return Entry("conda", name, project, written, spec, bound, build=build, channel=channel)


def _without_build(version: str) -> str:
    """As `conda env export --no-builds` writes it."""
    single = re.fullmatch(r"(?:==)?(\d[\w.+!]*?)(?:\.\*)?", version)
    return f"={single[1]}" if single else f" {version}" if version[:1].isdigit() else version


def _lines(text: str, origin: str) -> Iterator[Node]:
    for number, line in enumerate(text.split("\n"), 1):
        if bare := " ".join(re.sub(r"(^|\s)#.*", "", line).split()):
            yield Node(bare, origin, number)


def is_conda_list(text: str) -> bool:
    """One `=` among many `==` is a typo in a requirements.txt; so is a python line beside `torch`."""
    lines = [line.text().lower() for line in _lines(text, "")]
    conda = [line for line in lines if _CONDA_ONLY.match(line) or _TABLE_ROW.fullmatch(line)]
    has_wheel = any(re.match(r"torch *([=<>]|$)", line) for line in lines)
    signs = "pytorch|cudatoolkit" if has_wheel else "python|pytorch|cudatoolkit"
    names_the_stack = any(re.match(rf"({signs}) *([=<>]|$)", line) for line in conda)
    has_pip_syntax = any(re.match(r"-|\.|git\+|.* @ ", line) for line in lines)
    mostly_conda = len(conda) > sum("==" in line for line in lines)
    return bool(_HEADING.search(text)) or (not has_pip_syntax and (names_the_stack or mostly_conda))


def read_conda_list(text: str, origin: str, listing: Listing) -> None:
    for line in _lines(text, origin):
        if line.text() == "@EXPLICIT":
            continue
        if row := _TABLE_ROW.fullmatch(line.text()):
            channel = f"{row[4]}::" if row[4] not in (None, "pypi", "<develop>") else ""
            line = replace(line, value=f"{channel}{row[1]}={row[2]}={row[3]}")
        if from_pip := _FROM_PIP.fullmatch(line.text()):
            requirement = replace(line, value=f"{from_pip[1]}=={from_pip[2]}")
            listing.entries.append(pip_entry(requirement, "linux-64"))
            continue
        entry = conda_entry(line)
        # Here a channel says where a package came from, and does not tie it there.
        if entry.channel and (row or "::" not in line.text()):
            listing.channels.append(replace(line, value=entry.channel))
            entry = replace(entry, channel="")
        listing.entries.append(entry)
