"""The copies of libstdc++ and libgcc_s that are available, and the imports that get one that is too old."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from provision.binaries.elf import newest
from provision.binaries.search import Loaded
from provision.core import Version
from provision.diagnose.loads import Load
from provision.diagnose.subject import Subject

# In the order in which they must be loaded.
LIBGCC, LIBSTDCXX = RUNTIME = ("libgcc_s.so.1", "libstdc++.so.6")
# Reading the source of an import is slow, and only needs to find one that fails.
_MOST_TRACED = 12


@dataclass(frozen=True)
class Need:
    load: Load
    asker: Loaded
    versions: frozenset[str]


@dataclass(frozen=True)
class RuntimeClash:
    copy: Loaded
    # The imports that fail, in order: the first loads the copy, the last needs more than it has.
    imports: tuple[str, ...]
    needs: list[Need]

    @property
    def missing(self) -> frozenset[str]:
        return frozenset().union(*(need.versions for need in self.needs))


def level(copy: Loaded | None) -> tuple[str, Version]:
    """The newest symbol version of a copy: its name, and its number."""
    for family in ("GLIBCXX", "GCC") if copy else ():
        if copy and (number := newest(copy.elf.defines, family)):
            return f"{family}_{number}", number
    return "no versions", Version.parse("0")


def own_copy(subject: Subject, name: str) -> Loaded | None:
    search = subject.python.search
    found = search.find(str(subject.prefix / "lib" / name), search.program)
    return found if isinstance(found, Loaded) else None


def best_copy(subject: Subject, name: str) -> Loaded | None:
    """Only the newer of the two is safe to load first: the system's drivers need the system's versions."""
    copies = (own_copy(subject, name), subject.python.search.system_copy(name))
    return max(filter(None, copies), key=lambda copy: level(copy)[1], default=None)


def clashes(subject: Subject, name: str) -> Iterator[RuntimeClash]:
    """One for each copy that some import loads and that is too old for some file."""
    loads = sorted(subject.loads.needed, key=_report_order)
    loaders: dict[object, list[Load]] = {}
    for load in loads:
        if copy := load.process.by_name.get(name):
            loaders.setdefault(copy.elf, []).append(load)
    for group in loaders.values():
        copy = group[0].process.by_name[name]
        needs = [
            Need(load, asker, missing)
            for load in loads
            for asker in load.opened.added
            if copy.elf.defines and (missing := frozenset(asker.elf.needs.get(name, ())) - copy.elf.defines)
        ]
        if needs and (clash := _confirmed(subject, name, group, needs)):
            yield clash


def _report_order(load: Load) -> tuple[bool, int, str]:
    return load.module.is_standard, load.module.import_name.count("."), load.module.name


def _confirmed(subject: Subject, name: str, loaders: list[Load], needs: list[Need]) -> RuntimeClash | None:
    """A package may import another first, which brings a better copy; then nothing fails."""
    in_need = {need.load.module.name for need in needs}
    wanted = loaders[0].process.by_name[name].elf
    by_package = {load.module.package: load for load in reversed(loaders)}
    suspects = [load for load in loaders if load.module.name in in_need][:_MOST_TRACED]
    for load in (*suspects, *islice(reversed(by_package.values()), _MOST_TRACED)):
        module = load.module
        fails_alone = module.name in in_need
        for start in [module.import_name] if fails_alone else [module.package, module.import_name]:
            copy = _first_copy(subject, name, start, load if start == module.import_name else None)
            if copy and copy.elf is wanted:
                ordered = sorted(needs, key=lambda need: need.load is not load)
                imports = dict.fromkeys([start, ordered[0].load.module.import_name])
                return RuntimeClash(copy, tuple(imports), ordered)
    return None


def _first_copy(subject: Subject, name: str, start: str, last: Load | None) -> Loaded | None:
    loads = {load.module.name: load for load in subject.loads.needed}
    reached = (loads[module] for module in subject.imports.possible(start) if module in loads)
    for load in reached:
        if copy := load.process.by_name.get(name):
            return copy
    return last.process.by_name.get(name) if last else None
