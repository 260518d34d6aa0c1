"""A project's pyproject.toml, setup.cfg or setup.py. The recipe points to it, and copies nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.markers import Marker

from provision.catalog import FRAMEWORKS, load_catalog
from provision.core import join_truncated, pip_name
from provision.core.documents import Node
from provision.core.text import read_text
from provision.host.target import marker_environment
from provision.importing.bounds import Bound
from provision.importing.dates import abandoned_since
from provision.importing.listing import Entry, Listing, LocalEntry
from provision.importing.readers.requirements import PipReader, pip_entry
from provision.recipe.values import extras_of, with_extras
from provision.sources.declared import Declared, read_declared
from provision.sources.local import LocalPackage, OwnRequirements, local_packages, relative_entry
from provision.sources.lock_files import any_lock_beside, contradicted_by_project
from provision.sources.scripts import Scripts

# What projects call the extra or the group that their tests need, the likeliest first.
TEST_NAMES = ("test", "tests", "testing", "dev", "develop", "development")
_PIN = re.compile(r"[\w.-]+ *== *[\d.]+")


@dataclass(frozen=True)
class Selection:
    """From --extra and --group."""

    extras: Sequence[str] = ()
    groups: Sequence[str] = ()
    # Copy the dependencies as from any other list, and do not follow the project's file.
    as_list: bool = False


def has_tests(folder: Path) -> bool:
    patterns = ("tests", "test", "test_*.py", "conftest.py", "[!.]*/tests", "src/*/tests", "[!.]*/test_*.py")
    return any(any(folder.glob(pattern)) for pattern in patterns)


def read_project(folder: Path, selection: Selection, pip: PipReader) -> None:
    listing, changes, declared = pip.listing, pip.changes, read_declared(folder)
    file, folder = declared.file.name, folder.resolve()
    extras, groups = (
        list(selection.extras),
        list(dict.fromkeys([*declared.default_groups, *selection.groups])),
    )
    # The line `-e .[train]` of another file has chosen too.
    listed = [one for one in listing.local if (one.beside / one.path.partition("[")[0]).resolve() == folder]
    listing.local[:] = [one for one in listing.local if one not in listed]
    extras += [extra for one in listed for extra in extras_of(one.path)]

    def requirements() -> OwnRequirements:
        """With the folders that it takes other packages from."""
        packages = [LocalPackage(with_extras(".", extras), folder, True)]
        while (found := OwnRequirements(packages, [(packages[0], name) for name in groups])).unlisted_folders:
            first = found.unlisted_folders[0]
            source = first.owner.declared.folders[pip_name(first.spec)]
            other = local_packages(folder, [relative_entry(source.path, folder)])[0]
            packages.append(replace(other, editable=source.editable))
        return found

    for name in declared.default_groups:
        changes.add("Took the group", name, f"{file} makes that a default.")
    has_runner = "pytest" in (*map(pip_name, requirements().specs), *(one.name for one in listing.entries))
    needs_runner = not (selection.extras or selection.groups) and not has_runner and has_tests(folder)
    tools = _for_tests(declared) if needs_runner else None
    # Few develop a finished project, and its developers' tools are many and often no longer install.
    if tools and not (tools.startswith("dev") and abandoned_since(folder)):
        kind, chosen = ("group", groups) if tools in declared.groups else ("extra", extras)
        if tools not in chosen:
            chosen.append(tools)
            changes.add("Took", f"the {kind} {tools}", "the repository has tests.")
    found = requirements()
    included = found.parts
    for kind, names, chosen in (("extra", declared.extras, extras), ("group", declared.groups, groups)):
        for name in (name for name in names if name and name not in chosen and (kind, name) not in included):
            changes.add(f"Left out the {kind}", name, f"--{kind} NAME adds one.")
    _add_indexes(found, [*extras, *groups], pip)
    own = [pip_entry(one.line, pip.platform) for one in found.listed]
    is_overruled = _pins_another_framework(own, listing)
    if selection.as_list or is_overruled:
        listing.copied.append(folder)
        known = {entry.spec for entry in listing.entries}
        taken = {entry.project for entry in listing.entries} if is_overruled else set()
        listing.entries += [entry for entry in own if entry.spec not in known and entry.project not in taken]
        listing.local += [LocalEntry(one.entry, one.editable, folder, True) for one in found.packages[1:]]
        why = f"{file} asks for what cannot be installed here. Its dependencies are copied"
        if is_overruled:
            why = f"{listing.files[0].name} overrules the stack in {file}. Its other dependencies are copied"
        _add_without_dependencies(declared, folder, pip, why)
        return
    for package in found.packages:
        path = with_extras(".", extras) if package.path == folder else package.entry
        is_installed = (
            package.path.is_file() or package.declared.is_installable or (listed and package.path == folder)
        )
        (listing.local if is_installed else listing.uninstalled).append(
            LocalEntry(path, package.editable, folder)
        )
    listing.groups += [(folder, name) for name in groups]
    listing.projects.append(folder)
    listing.entries += [replace(entry, is_followed=True) for entry in own]
    pins = (spec for one in found.packages for spec in one.facts.build_requires if _PIN.fullmatch(spec))
    listing.build_pins += [pip_entry(Node(spec, str(declared.file), 1), pip.platform) for spec in pins]
    _follow_python(declared, pip)
    _report(declared, folder, bool(listed), pip)


def _pins_another_framework(own: list[Entry], listing: Listing) -> bool:
    """Then its author kept the list current, and forgot the project's file."""
    pins = {one.project: one.bound.pinned for one in listing.named(*FRAMEWORKS)}
    # Of several lines for one framework, each is for another platform or Python.
    ranges = {name: [one.bound for one in own if one.project == name] for name in pins}
    return any(
        pin and ranges[name] and not any(one.touches(pin) for one in ranges[name])
        for name, pin in pins.items()
    )


def _python_entries(declared: Declared) -> list[Entry]:
    line = Node(f"Python {declared.python}", str(declared.file), 1)
    bound = Bound(tuple(declared.python.split("||")))
    return [Entry("conda", "python", "python", line, "python", bound)] if declared.python else []


def _follow_python(declared: Declared, pip: PipReader) -> None:
    """The project could not be installed on a Python that it rules out, so a list's pin gives way."""
    for own in _python_entries(declared):
        for entry in pip.listing.named("python"):
            if (pin := entry.bound.pinned) and pin.parts[1:] and not own.bound.touches(pin):
                pip.listing.entries.remove(entry)
                pip.changes.drop(str(entry), f"{declared.file.name} asks for {own}.")
        pip.listing.entries.append(replace(own, is_followed=True))


def _add_without_dependencies(declared: Declared, folder: Path, pip: PipReader, why: str) -> None:
    """A build may fail, so a project that runs from its folder is not installed."""
    name = declared.name or "the project"
    is_installed = declared.is_installable and not Scripts(folder).run_uninstalled()
    if is_installed or not any(entry.bound for entry in pip.listing.named("python")):
        pip.listing.entries += _python_entries(declared)
    if not is_installed:
        pip.changes.add("Did not install", name, f"{why}; run it from its folder.")
        return
    pip.listing.local.append(LocalEntry(".", True, folder, no_deps=True))
    pip.changes.add("Took", f"{name} as an editable package, under `no_deps`", f"{why} into the recipe.")


def _for_tests(declared: Declared) -> str | None:
    known = [name for name in TEST_NAMES if name in declared.groups or name in declared.extras]
    members = {name: declared.groups.get(name) or declared.extras.get(name, []) for name in known}
    with_runner = (name for name in known if any(str(one).startswith("pytest") for one in members[name]))
    return next(with_runner, next(iter(known), None))


def _add_indexes(found: OwnRequirements, chosen: list[str], pip: PipReader) -> None:
    environment = marker_environment(pip.platform, load_catalog().pythons[0])
    names = {"", *map(pip_name, found.specs)}
    for owner in found.owners:
        for index in owner.declared.indexes:
            applies = index.extra in ("", *chosen) and index.package in names
            if applies and (not index.marker or Marker(index.marker).evaluate(environment)):
                file = owner.declared.file
                number = read_text(file).partition(index.url)[0].count("\n") + 1
                pip.read_line(Node(f"{index.option} {index.url}", str(file), number), file)


def _report(declared: Declared, folder: Path, is_listed: bool, pip: PipReader) -> None:
    changes, file = pip.changes, declared.file.name
    stays = f"its dependencies stay in {file}, and the lock follows that file."
    if declared.is_installable or is_listed:
        changes.add("Took", f"{declared.name or 'the project'} as an editable package", stays)
    else:
        why = f"it has no package to build (--pip '-e .' tries anyway); {stays}"
        changes.add("Took", f"only the dependencies of {declared.name or 'the project'}", why)
    if declared.is_computed:
        why = "that would mean running its code. Add what is missing with `provision add`."
        changes.add("Could not read", f"the dependencies that {file} computes", why)
    for spec in declared.overrides:
        changes.drop(f"the override {spec}", "provision does not overrule a package's requirements.")
    lock = any_lock_beside(folder)
    if lock and (specs := contradicted_by_project(lock)):
        changes.add("Left out", lock.name, f"it is out of date: {file} now asks for {join_truncated(specs)}.")
    elif lock:
        changes.add("Took", f"versions from {lock.name}", "each is kept where it fits the stack.")
