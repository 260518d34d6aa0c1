"""environment.yml, written by hand or by `conda env export`."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from provision.catalog import load_catalog
from provision.core import Version, documents
from provision.core.documents import Node
from provision.importing.listing import Condition
from provision.importing.readers.conda_specs import conda_entry
from provision.importing.readers.requirements import PipReader
from provision.sources.version_tests import COMPARISONS

_KEYS = ("name", "channels", "dependencies", "variables", "prefix", "platforms", "pip", "pip-repositories")
_SELECTOR_COMMENT = re.compile(r"\s#.*\[([^\[\]]+)\]\s*$")
_ELSEWHERE = ("win", "win32", "win64", "osx", "osx64", "arm64", "ppc64le", "s390x", "linux32", "py2k", "py27")
_MAX_LENGTH = 200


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


def parse_selector(text: str, platform: str) -> Condition | None:
    """Parses `# [linux and py>=38]` without running it. None for other text, such as a footnote."""
    arm = platform == "linux-aarch64"
    facts = {
        **dict.fromkeys(_ELSEWHERE, False),
        **dict.fromkeys(("linux", "unix", "py3k"), True),
        **dict.fromkeys(("linux64", "x86", "x86_64"), not arm),
        "aarch64": arm,
    }

    def holds(python: Version) -> bool:
        versions = {f"py3{minor}": python.minor == minor for minor in range(30)}
        return _truth(tree.body, facts | versions, int(f"{python.major}{python.minor}"))

    try:
        tree = ast.parse(text.strip() if len(text) < _MAX_LENGTH else "", mode="eval")
        holds(Version.parse("3.0"))
    except (SyntaxError, ValueError, KeyError):
        return None
    return holds


def _truth(node: ast.expr, facts: Mapping[str, bool], python: int) -> bool:
    match node:
        case ast.Name(name):
            return facts[name]
        case ast.UnaryOp(ast.Not(), operand):
            return not _truth(operand, facts, python)
        case ast.BoolOp(operation, operands):
            truths = [_truth(operand, facts, python) for operand in operands]
            return all(truths) if isinstance(operation, ast.And) else any(truths)
        case ast.Compare(ast.Name("py"), [comparison], [ast.Constant(int(number))]) if not isinstance(
            comparison, ast.In | ast.NotIn
        ):
            return bool(COMPARISONS[type(comparison)](python, number))
    raise ValueError("not a selector")
