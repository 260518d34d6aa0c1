"""pip's lines: in a requirements.txt, or in the pip section of an environment.yml."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from provision.catalog import FRAMEWORKS, load_catalog
from provision.catalog.import_rules import import_rules
from provision.catalog.modules import is_well_known
from provision.core import Version, documents, pip_name, redact
from provision.core.documents import Node
from provision.core.specs import mended_range
from provision.host.target import marker_environment
from provision.importing.bounds import Bound
from provision.importing.listing import Adjustments, Condition, Entry, Listing, LocalEntry

_SHORT = {name[1:3]: name for name in ("--requirement", "--constraint", "--editable", "--find-links")}
_SHORT["-i"] = "--index-url"
_INDEXES = ("--index-url", "--extra-index-url", "--find-links")
_OPTION = re.compile(r"(--[\w-]+|-\w)[ =]*(.*)", re.DOTALL)
_ADDRESS = re.compile(r"(\w+\+\w+|https?|git)://")
_WHEEL = re.compile(r"([\w.]+)-(\d[\w.!+]*)-([\w.-]+)\.whl")
_TABLE_HEADING = re.compile(r"Package Version( .*)?|-{3,}[ -]*")
_COMMAND = re.compile(r"^pip3? install ")
_PLAIN_SPEC = r"[A-Za-z][\w.-]*(?:[<>=~!]=?\d[\w.+*,<>=!]*)?"
_SERIES = r"\d+(\.\d+)?"
_MAX_FILES = 100


@dataclass
class PipReader:
    listing: Listing
    platform: str
    changes: Adjustments
    _seen: set[tuple[str, bool]] = field(default_factory=set)
    # The files that `pip list` wrote.
    _tables: set[Path] = field(default_factory=set)

    @property
    def files_read(self) -> set[str]:
        return {path for path, _ in self._seen}

    def pass_over(self, paths: Iterable[Path]) -> None:
        self._seen.update((os.path.realpath(path), False) for path in paths)

    def read_file(self, path: Path, selector: Condition | None = None, *, limits: bool = False) -> None:
        """A file is read once, so one that includes itself does no harm."""
        if (key := (os.path.realpath(path), limits)) not in self._seen:
            self._seen.add(key)
            for line in _logical_lines(documents.read_text(path), str(path)):
                self.read_line(line, path, selector, limits=limits)

    def read_line(
        self, line: Node, file: Path, selector: Condition | None = None, *, limits: bool = False
    ) -> None:
        text = " ".join(re.sub(r"(^|\s)#.*", "", line.text()).split())
        if _TABLE_HEADING.fullmatch(text):
            self._tables.add(file)
            return
        text, commands = _COMMAND.subn("", text)
        is_exact = bool(commands) or file in self._tables
        if (bare := redact(text)) != text:
            self.changes.drop(
                f"the password or token on line {line.line} of {file.name}",
                "it would be committed. Put it in ~/.netrc, or write ${NAME} for it in provision.yml.",
            )
        for part in filter(None, _parts(bare)):
            option = _OPTION.fullmatch(part)
            name, value = (_SHORT.get(option[1], option[1]), option[2].strip("'\"")) if option else ("", part)
            here = replace(line, value=value)
            if unused := [why for why, names in import_rules().unused_pip_options.items() if name in names]:
                self.changes.drop(name, unused[0])
            elif name not in ("", *_SHORT.values(), *_INDEXES):
                raise line.error(f"'{name}' is not an option of a requirements file.", "Remove it.")
            elif not value:
                raise line.error(f"{name} needs a value.")
            elif name in _INDEXES:
                if self._may_hold(selector):
                    self.listing.indexes.append((name, here))
            elif name in ("--requirement", "--constraint"):
                self._include(here, file, selector, limits or name == "--constraint")
            elif _is_path(value, file.parent) or (name and "://" not in value and "@" not in value):
                if self._may_hold(selector):
                    path = re.sub(r"^file:(//)?", "", value)
                    self.listing.local.append(LocalEntry(path, editable=bool(name), beside=file.parent))
            else:
                if (specs := _as_meant(value, is_exact)) != [value] and specs:
                    self.changes.replace(f"'{value}'", ", ".join(specs), "that is how pip writes it.")
                for spec in specs:
                    entry = replace(pip_entry(replace(line, value=spec), self.platform), selector=selector)
                    if name:
                        self.changes.drop(f"-e of {entry.name}", "it is locked to a commit instead.")
                    (self.listing.constraints if limits else self.listing.entries).append(entry)

    def _may_hold(self, selector: Condition | None) -> bool:
        return selector is None or any(selector(Version.parse(f"3.{minor}")) for minor in range(7, 20))

    def _include(self, line: Node, file: Path, selector: Condition | None, limits: bool) -> None:
        if not self._may_hold(selector):
            return
        if _ADDRESS.match(line.text()):
            fix = "Download it, and name the copy in a copy of this file."
            raise line.error(f"{line.text()} is on another machine.", fix)
        path = file.parent / re.sub(r"^file:(//)?", "", line.text())
        if not os.path.isfile(path):
            raise line.error(f"{path} does not exist.", "Import the file from its place in its repository.")
        if len(self._seen) > _MAX_FILES:
            raise line.error(f"more than {_MAX_FILES} files include one another.", "Merge them into one.")
        self.read_file(path, selector, limits=limits)


def _logical_lines(text: str, origin: str) -> Iterator[Node]:
    pending: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        bare = re.sub(r"(^|\s)#.*", "", line).strip()
        pending.append(bare.removesuffix("\\"))
        if not bare.endswith("\\"):
            yield Node(" ".join(pending), origin, number + 1 - len(pending))
            pending = []


def _parts(text: str) -> Iterator[str]:
    """Each option with its value, and each requirement."""
    for part in re.split(r" (?=--?[A-Za-z])", text):
        first, _, rest = part.partition(" ")
        yield from (first, rest) if first in import_rules().pip_switches else (part,)


def _as_meant(text: str, is_exact: bool) -> list[str]:
    """Many lists are written for people: as a pip command, as `pip list` prints, or with conda's one `=`.

    Unless `is_exact`, a word may be prose, as in `Ubuntu 18.04`, and must not become a stranger's package.
    """

    def is_package(word: str) -> bool:
        name = pip_name(word)
        return is_exact or "=" in word or is_well_known(name) or name in ("python", "pytorch", *FRAMEWORKS)

    if (pin := re.fullmatch(r"([A-Za-z][\w.-]*)( | ?= ?)(\d[\w.+]*)", text)) and is_package(pin[1] + pin[2]):
        return [f"{pin[1]}=={pin[3]}{'.*' if re.fullmatch(_SERIES, pin[3]) else ''}"]
    # As copied from a setup.py.
    if quoted := re.fullmatch(rf"""["']?({_PLAIN_SPEC})(?<!,)["']?,?""", text):
        text = quoted[1]
    if (mended := mended_range(text)) != text:
        return [mended]
    words = text.split()
    return words if all(re.fullmatch(_PLAIN_SPEC, word) and is_package(word) for word in words) else [text]


def _is_path(text: str, beside: Path) -> bool:
    if _ADDRESS.match(text) or "@" in text:
        return False
    start = re.split(r"[;\[]", text)[0]
    is_archive = start.endswith((".whl", ".tar.gz", ".zip")) and os.path.isfile(beside / start)
    return text.startswith((".", "file:")) or "/" in start or is_archive


def pip_entry(line: Node, platform: str) -> Entry:
    # GitHub closed the git:// protocol, and pip the scp-like form.
    text = re.sub(r"\b(git\+)?git://", "git+https://", line.text())
    text = re.sub(r"\bgit\+git@([^:/]+):", r"git+ssh://git@\1/", text)
    bare = _ADDRESS.match(text)
    try:
        requirement = Requirement(f"unnamed @ {text}" if bare else text)
        marker = _condition(requirement.marker, platform) if requirement.marker else None
    except (InvalidRequirement, UndefinedComparison, UndefinedEnvironmentName):
        fix = "Write it like einops or einops==0.7.0."
        raise line.error(f"'{line.text()[:200]}' is not a pip requirement.", fix) from None
    address, choice, build = requirement.url or "", str(requirement.specifier), ""
    name = pip_name(text) if bare else canonicalize_name(requirement.name)
    if wheel := _WHEEL.fullmatch(unquote(address.partition("#")[0].rpartition("/")[2])):
        name, choice, build = canonicalize_name(wheel[1]), f"=={wheel[2]}", wheel[3]
    if local := re.search(r"\+([\w.]+)", choice):
        build = f"{local[1]} {build}".strip()
    requirement.name = name
    spec = text if bare else str(requirement)
    bound = Bound((choice,) if choice else ())
    # PyPI's names are kept, except aliases of a framework and names that are no real project.
    project = load_catalog().project(name) if name.startswith(("tensorflow-", "sklearn")) else name
    project = project if address else import_rules().misnamed.get(name, project)
    return Entry("pip", name, project, line, spec, bound, build=build, address=address, marker=marker)


def _condition(marker: Marker, platform: str) -> Condition:
    def holds(python: Version) -> bool:
        return marker.evaluate(marker_environment(platform, python))

    holds(Version.parse("3.0"))
    return holds
