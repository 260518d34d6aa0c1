"""Adapts a file's lines for packages with GPU code to the stack that was chosen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from provision.catalog.api_changes import is_in_module
from provision.catalog.import_rules import PlainEdition, import_rules
from provision.catalog.known_packages import known_packages
from provision.core import Version, shell_command
from provision.importing.listing import Adjustments, Entry
from provision.importing.packages import as_wheel
from provision.plan.routes import Router, Wanted
from provision.sources.removed_uses import removed_uses
from provision.sources.repository import imported_projects, third_party_imports
from provision.sources.scripts import Scripts


def with_routes(
    entries: list[Entry],
    router: Router,
    repositories: Sequence[Scripts],
    day: date | None,
    changes: Adjustments,
) -> Iterator[Entry]:
    for entry in entries:
        wanted = Wanted(entry.spec)
        if entry.manager == "conda" or entry.address:
            yield entry
        elif namesake := wanted.row.namesake:
            line = shell_command("--pip", namesake.line)
            changes.drop(entry.spec, f"PyPI's is {namesake.what}. For NVIDIA's, add {line}.")
        elif plain := _plain_edition(entry, entries, router, repositories, day):
            listed = next((one for one in entries if one.project == plain.name), None)
            other = listed or as_wheel(replace(entry, project=plain.name))
            changes.replace(
                entry.spec, other.spec, f"nothing imports {plain.lacks[0]}, so nothing need be compiled."
            )
            yield from () if listed else (other,)
        elif why := _predates_editions(entry, entries, repositories, day):
            other = _before_editions(entry, entries, repositories)
            changes.replace(entry.spec, other.spec, why)
            yield other
        elif not wanted.row.needs_planning or router.route(wanted):
            yield entry
        else:
            other = next(
                (one for one in _substitutes(entry, wanted) if router.route(Wanted(one.spec))), entry
            )
            if other is not entry:
                changes.replace(entry.spec, other.spec, f"it has no build for {router.build} and the target.")
            yield other


def _substitutes(entry: Entry, wanted: Wanted) -> Iterator[Entry]:
    """Any release; then the other editions, those for the CPU last."""
    files = wanted.row.same_files
    editions = (name for name, row in known_packages().items() if files and row.same_files == files)
    return (as_wheel(replace(entry, project=name), "") for name in dict.fromkeys([entry.project, *editions]))


def _plain_edition(
    entry: Entry, entries: list[Entry], router: Router, repositories: Sequence[Scripts], day: date | None
) -> PlainEdition | None:
    """For a release that is not known to be prebuilt for the stack, where its compiled part is not used."""
    plain = import_rules().plain_editions.get(entry.project)
    if not plain or not repositories or not _has_release(plain, entry, entries, repositories, day):
        return None
    route = router.route(Wanted(entry.spec))
    if route and route.kind != "source" and _compiles(entry, router):
        return None
    return None if _needs_compiled_part(plain, entry, entries, repositories) else plain


def _needs_compiled_part(
    plain: PlainEdition, entry: Entry, entries: list[Entry], repositories: Sequence[Scripts]
) -> bool:
    imports = [one for own in repositories for one in third_party_imports(own.folder, own.unreached())]
    modules = {f"{one.module}.{name}" for one in imports for name in one.names or ("",)}
    packages = {one.project for one in entries} | {one.package for one in imports if not one.is_optional}
    has_user = any(name in plain.users for name in packages - {entry.project, plain.name})
    return has_user or any(is_in_module(one, part) for one in modules for part in plain.lacks)


def _has_release(
    plain: PlainEdition, entry: Entry, entries: list[Entry], repositories: Sequence[Scripts], day: date | None
) -> bool:
    if not plain.first:
        return bool(entry.bound.pinned)
    is_later = entry.bound.touches(plain.first.series) or entry.bound.is_above(plain.first.series)
    return is_later and not _predates_editions(entry, entries, repositories, day)


def _predates_editions(
    entry: Entry, entries: list[Entry], repositories: Sequence[Scripts], day: date | None
) -> str:
    """Why an open version means a release from when this name was itself the plain edition."""
    plain, bound = import_rules().plain_editions.get(entry.project), entry.bound
    if not (plain and plain.first and plain.since) or bound.pinned:
        return ""
    if not bound.touches(plain.first.series) or bound.is_above(Version.parse(f"{plain.first.major - 1}.99")):
        return ""
    if plain.came_with in {one.project for one in entries} | imported_projects(
        one.folder for one in repositories
    ):
        return ""
    if day and day < plain.since:
        return f"{plain.first} came after {day}, and is another interface."
    uses = (use for own in repositories for use in removed_uses(own) if use.change.package == entry.project)
    use = next(uses, None)
    return f"{use}, which {use.change.version} removed." if use else ""


def _before_editions(entry: Entry, entries: list[Entry], repositories: Sequence[Scripts]) -> Entry:
    """Its compiled part then had another name."""
    editions = import_rules().plain_editions
    plain = editions[entry.project]
    if _needs_compiled_part(plain, entry, entries, repositories):
        full = next(name for name, one in editions.items() if one.name == entry.project)
        return as_wheel(replace(entry, project=full))
    return as_wheel(entry, ",".join(filter(None, [entry.bound.for_pip, f"<{plain.first}"])))


def _compiles(entry: Entry, router: Router) -> bool:
    """Its maker cannot have built a release that does not."""
    source = Wanted(entry.spec).row.source
    return bool(source and source.releases_for(router.build.version).overlaps(entry.bound.for_pip))
