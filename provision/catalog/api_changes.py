"""What popular packages removed or added, and in which release, from api_changes.yml."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache

from provision.catalog.data_files import from_row, read_data
from provision.catalog.model import Build
from provision.core import Version, pip_name

PYTHON = "python"
_MISSING = re.compile(
    r"No module named '(?P<module>[\w.]+)'|cannot import name '(?P<name>\w+)' from '(?P<source>[\w.]+)'"
    r"|module '(?P<owner>[\w.]+)' has no attribute '(?P<attribute>\w+)'"
)


@dataclass(frozen=True)
class RefusedCall:
    """How a call that a release refuses looks in source code. With only `functions`, any call of those."""

    functions: tuple[str, ...]
    # It lacks this argument, by keyword and at this position.
    lacks: str = ""
    position: int = 0
    # It gives more arguments by position than this.
    positional: int | None = None

    def matches(self, function: str, positional: int, keywords: Collection[str | None]) -> bool:
        """None among the keywords stands for **kwargs."""
        if function not in self.functions:
            return False
        if self.lacks:
            return positional < self.position and self.lacks not in keywords and None not in keywords
        return self.positional is None or positional > self.positional


@dataclass(frozen=True)
class PackageApi:
    """The head of api_changes.yml describes the fields."""

    modules: tuple[str, ...] = ()
    classes: str = ""
    active: bool = False
    stack: bool = False
    removed: Mapping[Version, tuple[str, ...]] = field(default_factory=dict)
    added: Mapping[Version, tuple[str, ...]] = field(default_factory=dict)
    adapted: Mapping[Version, tuple[str, ...]] = field(default_factory=dict)
    edits: Mapping[str, str] = field(default_factory=dict)
    restored: Mapping[str, Version] = field(default_factory=dict)
    calls: Mapping[str, tuple[RefusedCall, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class ApiChange:
    package: str
    version: Version
    is_removal: bool
    # As the data spells it.
    entry: str

    @property
    def limit(self) -> str:
        """The releases that code from the other side of the change works with."""
        return f"{self.package}{'<' if self.is_removal else '>='}{self.version}"

    @property
    def edit(self) -> str | None:
        return package_api(self.package).edits.get(self.entry)

    def is_after(self, build: Build) -> bool:
        """Whether the build has a release of the package from before the change."""
        own = str(build.version) if self.package == build.framework else build.companions.get(self.package)
        return own is not None and Version.parse(own) < self.version

    def adapted(self, caller: str) -> str | None:
        """The releases of a caller that are known to work after the change."""
        specs = package_api(self.package).adapted.get(self.version, ())
        return next((spec for spec in specs if pip_name(spec) == caller), None)


@cache
def package_apis() -> dict[str, PackageApi]:
    return {name: from_row(PackageApi, row) for name, row in read_data("api_changes").items()}


def package_api(name: str) -> PackageApi:
    return package_apis().get(name, PackageApi())


def api_changes() -> Iterator[ApiChange]:
    for name, api in package_apis().items():
        for is_removal, table in ((True, api.removed), (False, api.added)):
            for version, entries in table.items():
                yield from (ApiChange(name, version, is_removal, entry) for entry in entries)


def find_change(symbol: str, message: str) -> ApiChange | None:
    """`symbol` is what is missing, such as numpy.float or Trainer(tokenizer=). It may be empty."""
    for change in api_changes():
        if " " in change.entry:
            if change.entry.replace(" ", "") in message.replace(" ", ""):
                return change
        elif symbol == change.entry or (
            symbol and "*" in change.entry and _pattern(change.entry).fullmatch(symbol)
        ):
            return change
    return None


@cache
def _pattern(entry: str) -> re.Pattern[str]:
    return re.compile(re.escape(entry).replace(r"\*", r"[\w.]*"))


def removal_in(error: str) -> ApiChange | None:
    """For an error's last line that names a missing module or name."""
    found = _MISSING.search(error)
    parts = (
        (found["module"] or found["owner"] or found["source"], found["attribute"] or found["name"])
        if found
        else ()
    )
    change = find_change(".".join(filter(None, parts)), error)
    return change if change and change.is_removal else None


@cache
def _removals_by_module() -> dict[str, dict[str, ApiChange]]:
    found: dict[str, dict[str, ApiChange]] = {}
    for change in (one for one in api_changes() if one.is_removal):
        if change.package == PYTHON:
            modules = [change.entry.partition(".")[0]] if "." in change.entry else []
        else:
            modules = list(package_api(change.package).modules or [change.package.replace("-", "_")])
        for module in modules:
            found.setdefault(module.partition(".")[0], {})[change.entry] = change
    return found


def removal_of_name(dotted: str) -> ApiChange | None:
    return _removals_by_module().get(dotted.partition(".")[0], {}).get(dotted) if "." in dotted else None


def removal_of_call(function: str, positional: int, keywords: Collection[str | None]) -> ApiChange | None:
    """`function` is a dotted name."""
    entries = [f"{function.rpartition('.')[2]}({keyword}=)" for keyword in keywords]
    for entry, change in _removals_by_module().get(function.partition(".")[0], {}).items():
        refused = package_api(change.package).calls.get(entry, ())
        if entry in entries or any(one.matches(function, positional, keywords) for one in refused):
            return change
    return None


def package_of_module(module: str) -> str | None:
    """For the packages whose module has another name than they have."""
    owners = (
        name for name, api in package_apis().items() for own in api.modules if is_in_module(module, own)
    )
    return next(owners, None)


def packages_of_class(name: str) -> list[str]:
    return [package for package, api in package_apis().items() if name and re.fullmatch(api.classes, name)]


def is_in_module(module: str, parent: str) -> bool:
    return f"{module}.".startswith(f"{parent}.")
