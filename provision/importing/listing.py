"""What a file lists, and the record of how the recipe differs from it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from provision.catalog.import_rules import import_rules
from provision.core import Manager, Version
from provision.core.documents import Node
from provision.importing.bounds import Bound

# Whether a line counts on the target's platform under some Python.
Condition = Callable[[Version], bool]


@dataclass(frozen=True)
class Entry:
    manager: Manager
    # As its manager normalises it, and as PyPI knows it.
    name: str
    project: str
    # The line as written, without any secret.
    written: Node
    # As a recipe takes it: with no channel and no build string.
    spec: str
    bound: Bound = field(default_factory=Bound)
    # conda's build string; for pip, a version's local part and a wheel's tags.
    build: str = ""
    channel: str = ""
    address: str = ""
    selector: Condition | None = None
    marker: Condition | None = None
    # It stays in the project's own file, so it has a say in the stack but is not copied into the recipe.
    is_followed: bool = False

    def __str__(self) -> str:
        return self.written.text()


@dataclass(frozen=True)
class LocalEntry:
    path: str
    editable: bool
    # The folder of the file that names it.
    beside: Path
    no_deps: bool = False


@dataclass
class Listing:
    name: Node | None = None
    channels: list[Node] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    # From pip's -c: they limit a version, and ask for nothing.
    constraints: list[Entry] = field(default_factory=list)
    # Each with the option that named it: --index-url, --extra-index-url or --find-links.
    indexes: list[tuple[str, Node]] = field(default_factory=list)
    local: list[LocalEntry] = field(default_factory=list)
    variables: dict[str, Node] = field(default_factory=dict)
    # The folders whose own files were read, those of them that are no packages, and their groups.
    projects: list[Path] = field(default_factory=list)
    # Those whose dependencies were copied instead.
    copied: list[Path] = field(default_factory=list)
    uninstalled: list[LocalEntry] = field(default_factory=list)
    groups: list[tuple[Path, str]] = field(default_factory=list)
    # What those projects are built with. They are not installed, but limit the Python.
    build_pins: list[Entry] = field(default_factory=list)
    # The files that it was read from.
    files: list[Path] = field(default_factory=list)
    # A repository that has no list, so that its imports were read.
    code_folder: Path | None = None

    def named(self, *projects: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.project in projects]


def quoted(node: Node) -> str:
    return f"{Path(node.origin).name}, line {node.line}: {node.text()}"


def newest_python(entry: Entry) -> Version | None:
    """The newest Python that a pin has wheels for, if known. An old NumPy does not compile on a newer one."""
    if tag := re.search(r"\bcp3(\d+)-cp3", entry.build):
        return Version.parse(f"3.{tag[1]}")
    pinned = entry.bound.pinned
    if not pinned or len(pinned.parts) < 2:
        return None
    table = import_rules().wheels_until.get(entry.project, {})
    return next((python for series, python in table.items() if pinned.series <= series), None)


def first_series_for(entry: Entry, python: Version) -> str | None:
    """For a pin that has no wheel for this Python: the nearest that has, as `==1.21.*` or `>=2.0`."""
    table, newest = import_rules().wheels_until.get(entry.project), newest_python(entry)
    if not table or not newest or python.series <= newest or entry.address:
        return None
    series = next((series for series, until in table.items() if python.series <= until), None)
    return f"=={series}.*" if series else f">={max(table)}"


@dataclass(frozen=True)
class Adjustment:
    what: str
    why: str


@dataclass
class Adjustments:
    """Changes with the same verb and reason are reported together: an export drops dozens of packages."""

    _subjects: dict[tuple[str, str], list[str]] = field(default_factory=dict)

    def add(self, verb: str, subject: str, why: str) -> None:
        self._subjects.setdefault((verb, why), []).append(subject)

    def drop(self, subject: str, why: str) -> None:
        self.add("Dropped", subject, why)

    def replace(self, old: str, new: str, why: str) -> None:
        self.add("Replaced", f"{old} with {new}", why)

    def __iter__(self) -> Iterator[Adjustment]:
        for (verb, why), subjects in self._subjects.items():
            yield Adjustment(f"{verb} {', '.join(dict.fromkeys(subjects))}", why)
