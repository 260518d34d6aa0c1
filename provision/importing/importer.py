"""Builds a recipe from what a file lists."""

import os
import re
import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from provision.catalog import DEFAULT_FRAMEWORK, Source, load_catalog
from provision.catalog.import_rules import import_rules
from provision.catalog.vendors import vendors_are_enabled
from provision.core import BadInput, Version, redact, settings
from provision.core.documents import Node
from provision.host.machine import own_glibc
from provision.host.target import Target
from provision.importing import followed, places
from provision.importing.bounds import Bound
from provision.importing.candidates import Candidates
from provision.importing.dates import ReleaseDays, date_for_stack, date_of, project_date
from provision.importing.distribution import without_distribution
from provision.importing.gpu_packages import with_routes
from provision.importing.implied import with_companions, with_implied
from provision.importing.intent import Intent, WantedVersion, applicable, is_export, read_intent
from provision.importing.listing import Adjustment, Adjustments, Entry, Listing
from provision.importing.packages import Packages, without_leftovers
from provision.importing.pins import beside_planned, settle_pyg, with_implied_extensions, with_one_owner
from provision.importing.readers import read_listing
from provision.importing.readers.project import Selection
from provision.importing.stack import ImportedStack, choose_stack
from provision.plan.candidates import Request
from provision.recipe import values
from provision.recipe.model import AsOf, Recipe
from provision.sources.later_python import LaterUse, later_uses
from provision.sources.local import relative_entry
from provision.sources.readme import Readme
from provision.sources.repository import source_files
from provision.sources.scripts import Scripts, leading


@dataclass(frozen=True)
class Imported:
    recipe: Recipe
    changes: tuple[Adjustment, ...]
    # The stack keys that the file and the flags leave open, whatever the recipe says.
    guesses: tuple[str, ...]
    files: tuple[Path, ...] = ()
    # Whether a project's own file was read, and whether the stack is left to it.
    is_project: bool = False
    has_open_stack: bool = False
    # The folders whose dependencies are now in the recipe.
    copied: tuple[str, ...] = ()


def import_file(
    path: Path,
    target: Target,
    overrides: Mapping[str, Any],
    *,
    project: Path,
    upgrade: bool,
    sources: Collection[Source],
    use_pyg_index: bool,
    as_of: AsOf | None = None,
    release_days: ReleaseDays | None = None,
    selection: Selection | None = None,
    left_out: Collection[str] = (),
) -> Imported:
    """`overrides` are the STACK_KEYS that flags set. They and `as_of` win over the file.

    `left_out` are the packages that the caller will take out of the recipe, so they must be in it.
    """
    changes = Adjustments()
    listing = read_listing(path, target.platform or "linux-64", changes, selection)
    listing = applicable(listing, overrides, changes)
    listing = with_implied_extensions(listing, changes)
    intent = read_intent(followed.without_overruled(listing, overrides), overrides, changes)
    if upgrade and target.gpus and intent.on_cpu and "cuda" not in overrides:
        why = "the target has a GPU. --cuda cpu keeps the file's."
        changes.replace("the CPU build", "one for CUDA", why)
        intent = replace(intent, cuda=())
    has_own_date = as_of is None
    if as_of is None and followed.has_only_own_files(listing):
        as_of = project_date(listing.projects[0], changes)
    elif as_of is None:
        as_of = date_of(listing.files[0], listing, release_days, changes)
    request = Request(
        replace(_outline(intent, target, overrides), as_of=as_of),
        load_catalog(),
        sources,
        use_pyg_index,
        vendors_are_enabled(),
        own_glibc(),
    )
    origin = places.framework_origin(listing, intent.framework)
    # The stack matters most, so its changes are reported first.
    moves = Adjustments()
    candidates = Candidates(request, intent, overrides.keys(), listing.entries, origin, listing.build_pins)
    if upgrade and followed.must_be_copied(candidates, listing, left_out):
        return import_file(
            path,
            target,
            overrides,
            project=project,
            upgrade=True,
            sources=sources,
            use_pyg_index=use_pyg_index,
            as_of=None if has_own_date else as_of,
            release_days=release_days,
            selection=replace(selection or Selection(), as_list=True),
        )
    if is_open := followed.decides_stack(listing, intent.framework):
        stack = followed.open_stack(candidates, listing, moves)
    else:
        stack = choose_stack(candidates, moves, upgrade=upgrade)
    folders = _source_folders(listing, project)
    repositories = [Scripts(project / folder) for folder in folders]
    may_move = upgrade and not is_open and "python" not in overrides
    if later := may_move and _later_use(repositories, stack.python):
        moves = Adjustments()
        wanted = WantedVersion((Bound.starting(later.python),), intent.python.lines)
        stack = choose_stack(replace(candidates, intent=replace(intent, python=wanted)), moves, upgrade=True)
        moves.add("Chose", f"Python {later.python}", f"{later}.")
    _report_origin(listing, stack, moves)
    recipe = _filled(listing, stack, request, project, repositories, moves)
    recipe = replace(recipe, check_imports=folders)
    recipe = without_distribution(recipe, listing, project, moves, left_out) if upgrade else recipe
    recipe = _with_run_time_compiler(recipe, stack, repositories, moves)
    recipe = recipe if is_open else with_companions(recipe, stack.build, repositories, moves)
    if has_own_date and recipe.cutoff:
        recipe = replace(recipe, as_of=date_for_stack(recipe.cutoff, stack.build, changes))
    recipe = followed.with_own_files(with_implied(recipe, listing, repositories, changes), listing, project)
    # The planner keeps to the range in a project's own file, whichever Python is tried.
    ranges = [one.bound for one in listing.named("python") if one.bound and not one.is_followed]
    pythons = (one for build in candidates.builds if candidates.runs(build) for one in request.pythons(build))
    has_python = not all(bound.touches(one) for one in set(pythons if ranges else ()) for bound in ranges)
    stated = {"python": has_python or later, intent.framework: intent.version, "cuda": intent.cuda}
    guesses = tuple(key for key, value in stated.items() if not value and key not in overrides)
    return Imported(
        recipe,
        (*moves, *changes),
        guesses,
        tuple(dict.fromkeys(listing.files)),
        bool(listing.projects),
        is_open,
        tuple(relative_entry(folder, project) for folder in listing.copied),
    )


def _source_folders(listing: Listing, project: Path) -> tuple[str, ...]:
    """The file's own folder if it holds Python code, else the nearest above it within its repository."""
    beside = Path(os.path.realpath(listing.files[0])).parent
    beside = listing.code_folder.resolve() if listing.code_folder else beside
    top = next((folder for folder in (beside, *beside.parents) if os.path.exists(folder / ".git")), beside)
    # Its scripts may be described only by the README at the top.
    readme = Readme(beside).file
    if beside != top and not (readme and readme.parent == beside):
        beside = top if any(beside in (top / one).parents for one in Scripts(top).documented()) else beside
    for folder in (one for one in (beside, *beside.parents) if one.is_relative_to(top)):
        # A home or a temporary folder is no repository.
        if folder not in (settings.home(), Path(tempfile.gettempdir())) and any(source_files(folder, ".py")):
            return (os.path.relpath(folder, os.path.realpath(project)),)
    return ()


def _later_use(repositories: Sequence[Scripts], python: Version) -> LaterUse | None:
    loaded = ((one.folder, one.graph.reached_from(leading(one.main), lazy=False)) for one in repositories)
    return max((use for folder, files in loaded for use in later_uses(folder, files, python)), default=None)


def _with_run_time_compiler(
    recipe: Recipe, stack: ImportedStack, repositories: Sequence[Scripts], changes: Adjustments
) -> Recipe:
    is_open = stack.build.cuda and stack.build.framework == "torch" and "nvcc" not in recipe.features
    for scripts in repositories if is_open else ():
        if file := scripts.cuda_compiler_user():
            changes.add("Added", "nvcc", f"{file} compiles CUDA code when it runs.")
            return replace(recipe, features=recipe.features | {"nvcc"})
    return recipe


def _outline(intent: Intent, target: Target, overrides: Mapping[str, Any]) -> Recipe:
    return Recipe(
        features=frozenset({intent.framework} - {DEFAULT_FRAMEWORK}),
        without=frozenset(load_catalog().companions(intent.framework)) - intent.companions.keys(),
        target=target,
    ).with_choices(**overrides)


def _report_origin(listing: Listing, stack: ImportedStack, changes: Adjustments) -> None:
    build = stack.build
    own = listing.named(build.framework)
    if not own:
        needed = any(entry.project in import_rules().need_framework for entry in listing.entries)
        why = "other packages need it." if needed else "the file names no framework, and one is required."
        changes.add("Added", build.framework, why)
    elif build.source.wheel_index and own[0].manager == "pip" and not listing.indexes:
        changes.add("Added", build.source.label, f"only it has {build.framework} for this variant.")
    if build.cuda is None and stack.recipe.target.gpus:
        changes.add("Kept", "the CPU build", "that is what was asked for; --cuda auto takes one for the GPU.")


def _filled(
    listing: Listing,
    stack: ImportedStack,
    request: Request,
    project: Path,
    repositories: Sequence[Scripts],
    changes: Adjustments,
) -> Recipe:
    exported = is_export(listing)
    entries, recipe = listing.entries, stack.recipe
    if stack.build.framework == "torch":
        entries, recipe = settle_pyg(entries, stack, request, changes)
    features = recipe.features
    local = dict(places.local_packages(listing, project, changes))
    if compiling := [*_compiling(listing, exported), *(path for path in local if local[path])]:
        changes.add("Added", "nvcc", f"{compiling[0]} asks for a compiler, which must match the framework.")
        features |= {"nvcc"}
    entries = [entry for entry in entries if not entry.is_followed]
    entries = list(without_leftovers(entries, changes, exported=exported))
    needs_old_channel = exported and places.used_replaced_channels(listing)
    router, has_channel = request.router(stack.build, stack.python), places.has_makers_channel(listing)
    packages = Packages(stack, changes, "nvcc" in features, needs_old_channel, router, has_channel)
    entries = list(with_routes(packages.kept(entries), router, repositories, recipe.cutoff, changes))
    find_links, indexes = places.wheel_indexes(listing, changes)
    recipe = replace(
        recipe,
        name=_name(listing.name, changes),
        features=features,
        channels=places.channels(listing, entries, stack, changes, nvcc="nvcc" in features),
        find_links=find_links,
        indexes=indexes,
        local=_once_each(local),
        variables=_variables(listing.variables, changes),
    )
    planned = replace(request, recipe=_listing(recipe, entries))
    return _listing(recipe, with_one_owner(beside_planned(entries, stack, planned, changes), stack, changes))


def _once_each(folders: Iterable[str]) -> tuple[str, ...]:
    """Two files may name one folder, with different extras."""
    entries: dict[str, str] = {}
    for entry in folders:
        path = values.local_path(entry)
        entries[path] = (
            values.with_extras(entries[path], values.extras_of(entry)) if path in entries else entry
        )
    return tuple(entries.values())


def _listing(recipe: Recipe, entries: list[Entry]) -> Recipe:
    conda = (replace(one.written, value=places.conda_spec(one)) for one in entries if one.manager == "conda")
    pip = (replace(one.written, value=one.spec) for one in entries if one.manager == "pip")
    return replace(
        recipe,
        add=tuple(line.parsed(values.parse_conda_spec) for line in conda),
        pip=tuple(line.parsed(values.parse_pip_spec) for line in pip),
    )


def _compiling(listing: Listing, exported: bool) -> list[str]:
    known = import_rules()
    selectors = (entry.bound.pinned for entry in listing.named("pytorch-cuda"))
    last = known.pytorch_cuda_brought_nvcc
    was_dependency = exported and any(cuda and cuda.series <= last for cuda in selectors)
    return [
        entry.name
        for entry in listing.entries
        if (entry.manager == "conda" and entry.name in known.cuda["nvcc"] and not was_dependency)
        or (entry.name in known.compiled_against_torch and ".whl" not in entry.address)
    ]


def _name(node: Node | None, changes: Adjustments) -> str | None:
    try:
        return node.parsed(values.parse_name) if node else None
    except BadInput:
        changes.drop("name", "it cannot be an environment's name; -n gives one.")
        return None


def _variables(variables: Mapping[str, Node], changes: Adjustments) -> dict[str, str]:
    groups, kept = import_rules().variables, {}
    for name, node in variables.items():
        value = node.text()
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or "\0" in value:
            raise node.error(f"'{name}' cannot be a variable.", "Use letters, digits and underscores.")
        if name in groups["secret"] or redact(value) != value:
            changes.drop(f"the variable {name}", "it looks like a secret, and would be committed. Export it.")
        elif name in groups["toolkit"] or re.search(r"(^|:)/(home|Users)/", value):
            changes.drop(f"the variable {name}", "it names a folder on the author's machine.")
        else:
            try:
                kept[values.parse_variable_name(name)] = value
            except BadInput:
                changes.drop(f"the variable {name}", "activation manages it.")
    return kept
