"""What `conda list` prints (--export, --explicit, or its table), and lists for `conda install --file`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from provision.core.documents import Node
from provision.importing.listing import Listing
from provision.importing.readers.conda_specs import conda_entry
from provision.importing.readers.requirements import pip_entry

_HEADING = re.compile(
    r"^\s*(@EXPLICIT|# *\$ conda create .*--file|# *packages in environment at)", re.MULTILINE
)
_CONDA_ONLY = re.compile(r"[\w.-]+ *=[^=]|\S+::|(python|pytorch|pytorch-cuda|cudatoolkit) *([=<>]|$)")
_TABLE_ROW = re.compile(r"(\S+) +(\d\S*) +([\w.<>+]+)(?: +(\S+))?")
# The build strings that conda shows for what pip installed.
_FROM_PIP = re.compile(r"([^=]+)=([^=]+)=(?:pypi_0|dev_0|<pip>)")


def _lines(text: str, origin: str) -> Iterator[Node]:
    for number, line in enumerate(text.split("\n"), 1):
        if bare := " ".join(re.sub(r"(^|\s)#.*", "", line).split()):
            yield Node(bare, origin, number)


def is_conda_list(text: str) -> bool:
    """One `=` among many `==` is a slip in a requirements.txt; a python or pytorch line never is."""
    lines = [line.text().lower() for line in _lines(text, "")]
    conda = [line for line in lines if _CONDA_ONLY.match(line) or _TABLE_ROW.fullmatch(line)]
    names_the_stack = any(re.match(r"(python|pytorch|cudatoolkit) *([=<>]|$)", line) for line in conda)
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
            listing.entries.append(
                pip_entry(replace(line, value=f"{from_pip[1]}=={from_pip[2]}"), "linux-64")
            )
            continue
        entry = conda_entry(line)
        # Here a channel tells where a package came from, and does not tie it there.
        if entry.channel and (row or "::" not in line.text()):
            listing.channels.append(replace(line, value=entry.channel))
            entry = replace(entry, channel="")
        listing.entries.append(entry)
