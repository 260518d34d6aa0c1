"""What popular packages removed or added, and in which release, from api_changes.yml."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache

from provision.catalog.data_files import from_row, read_data
from provision.core import Version, pip_name

PYTHON = "python"
_MISSING = re.compile(
    r"No module named '(?P<module>[\w.]+)'|cannot import name '(?P<name>\w+)' from '(?P<source>[\w.]+)'"
    r"|module '(?P<owner>[\w.]+)' has no attribute '(?P<attribute>\w+)'"
)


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
        elif symbol and re.fullmatch(re.escape(change.entry).replace(r"\*", r"[\w.]*"), symbol):
            return change
    return None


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


def package_of_module(module: str) -> str | None:
    """For the packages whose module has another name than they have."""
    owners = (name for name, api in package_apis().items() for own in api.modules if _is_in(module, own))
    return next(owners, None)


def packages_of_class(name: str) -> list[str]:
    return [package for package, api in package_apis().items() if name and re.fullmatch(api.classes, name)]


def _is_in(module: str, parent: str) -> bool:
    return f"{module}.".startswith(f"{parent}.")
