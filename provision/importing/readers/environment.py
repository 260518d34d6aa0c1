"""environment.yml, written by hand or by `conda env export`."""

import re
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from provision.catalog import load_catalog
from provision.core import documents
from provision.core.documents import Node
from provision.importing.listing import Condition
from provision.importing.readers.conda_specs import conda_entry
from provision.importing.readers.requirements import PipReader
from provision.importing.readers.selectors import parse_selector

_KEYS = ("name", "channels", "dependencies", "variables", "prefix", "platforms", "pip", "pip-repositories")
_SELECTOR_COMMENT = re.compile(r"\s#.*\[([^\[\]]+)\]\s*$")


def read_environment(text: str, path: Path, pip: PipReader) -> None:
    document = documents.parse(text, str(path))
    listing, changes = pip.listing, pip.changes
    for key, node in document.fields().items():
        if key not in _KEYS:
            if close := get_close_matches(key.lower(), _KEYS, n=1, cutoff=0.8):
                raise node.error(f"unknown key '{key}'.", f"Did you mean '{close[0]}'?")
            changes.drop(f"the key '{key}' (line {node.line})", "conda does not know it either.")
    fields = document.filled()
    if "dependencies" not in fields:
        raise document.error("there is no list of `dependencies`.", "Check that this is an environment file.")
    reader = _Reader(text.split("\n"), path, pip)
    listing.name = fields.get("name")
    listing.variables = fields["variables"].fields() if "variables" in fields else {}
    if "prefix" in fields:
        changes.drop("prefix", "it is a folder on the author's machine; -p chooses yours.")
    if "platforms" in fields:
        changes.drop("platforms", f"the lock is for the target, {pip.platform}; --platform names others.")
    for channel in fields["channels"].items() if "channels" in fields else ():
        selector = reader.selector(channel, None)
        if channel.value and (not selector or any(map(selector, load_catalog().pythons))):
            listing.channels.append(channel)
    reader.dependencies(fields["dependencies"], None)
    if "pip" in fields:
        reader.pip_section(fields["pip"], None)
    for repository in fields["pip-repositories"].items() if "pip-repositories" in fields else ():
        pip.read_line(replace(repository, value=f"--extra-index-url {repository.text()}"), path)


@dataclass(frozen=True)
class _Reader:
    lines: list[str]
    path: Path
    pip: PipReader

    def selector(self, node: Node, outer: Condition | None) -> Condition | None:
        """A YAML parser drops comments, so they are looked up by line."""
        comment = _SELECTOR_COMMENT.search("".join(self.lines[node.line - 1 : node.line]))
        return _both(outer, parse_selector(comment[1], self.pip.platform) if comment else None)

    def dependencies(self, node: Node, outer: Condition | None) -> None:
        for item in node.items():
            selector = self.selector(item, outer)
            if isinstance(item.value, dict):
                for key, inner in item.value.items():
                    self._mapping(key, inner, selector)
            elif item.value:
                self.pip.listing.entries.append(replace(conda_entry(item), selector=selector))

    def pip_section(self, node: Node, outer: Condition | None) -> None:
        for line in node.items():
            if line.value:
                self.pip.read_line(line, self.path, self.selector(line, outer))

    def _mapping(self, key: str, node: Node, outer: Condition | None) -> None:
        chosen = re.fullmatch(r"sel\((.+)\)", key)
        if key.lower() == "pip":
            self.pip_section(node, outer)
        elif chosen and (selector := parse_selector(chosen[1], self.pip.platform)):
            self.dependencies(node, _both(outer, selector))
        else:
            raise node.error(
                f"unknown key '{key}' among the dependencies.",
                "Only `pip:` and selectors such as `sel(linux):` go there. Write a version like scipy=1.11.",
            )


def _both(first: Condition | None, second: Condition | None) -> Condition | None:
    if first and second:
        return lambda python: first(python) and second(python)
    return first or second
