"""Reconciles a file's entries with what the planner adds: PyG, its extensions and known limits."""

import re
from dataclasses import replace

from provision.catalog import load_catalog
from provision.catalog.import_rules import import_rules
from provision.core import Version
from provision.core.documents import Node
from provision.importing.bounds import Bound
from provision.importing.listing import Adjustments, Entry, Listing
from provision.importing.packages import as_wheel
from provision.importing.readers.conda_specs import conda_entry
from provision.importing.readers.requirements import pip_entry
from provision.importing.stack import ImportedStack
from provision.plan.candidates import Option, Request
from provision.plan.packages import pins_for
from provision.plan.pyg import PygChoice
from provision.recipe.model import Recipe

PYG = "torch-geometric"


def with_implied_extensions(listing: Listing, changes: Adjustments) -> Listing:
    """An old PyG imports them, and its conda package depended on them."""
    releases, entries = load_catalog().pyg, list(listing.entries)
    standalone = min(release.version for release in releases if not release.imports)
    for pyg in listing.named(PYG)[:1]:
        if pyg.bound.pinned and len(pyg.bound.pinned.parts) > 1 and pyg.bound.pinned < standalone:
            for name in releases[-1].imports:
                if not listing.named(name):
                    entries.append(Entry("pip", name, name, replace(pyg.written, value=name), name))
                    changes.add("Added", name, f"{pyg.spec} imports its extensions.")
    return replace(listing, entries=entries)


def settle_pyg(
    entries: list[Entry], stack: ImportedStack, request: Request, changes: Adjustments
) -> tuple[list[Entry], Recipe]:
    """The entries that remain, and the stack's recipe with the features that replace the others."""
    known = request.catalog.pyg_extensions
    extensions = [entry for entry in entries if entry.project in known]
    pyg = [entry for entry in entries if entry.project == PYG]
    rest = [entry for entry in entries if entry.project not in (PYG, *known)]
    pinned = [entry if entry.address else as_wheel(entry) for entry in pyg if entry.bound or entry.address]

    def choices(feature: str) -> list[PygChoice]:
        changed = replace(request, recipe=stack.recipe).with_choices(features=frozenset({feature}))
        return list(filter(None, changed.pyg(stack.build, stack.python)))

    def having(*features: str) -> Recipe:
        return replace(stack.recipe, features=stack.recipe.features.union(features))

    if pyg and pyg[0].manager == "conda":
        changes.replace(pyg[0].name, f"PyPI's {PYG}", "it is the same package, and needs no channel.")
    if extensions and (prebuilt := choices("pyg-ext")):
        why = "an extension must be built for exactly this torch and CUDA, in any version."
        for entry in extensions:
            changes.add("Took prebuilt", entry.project, why)
        recipe = having("pyg-ext")
        if prebuilt[0].route != "index":
            # conda-forge lacks some of them for many a torch, and each one takes minutes to compile.
            unlisted = set(prebuilt[0].extensions) - {entry.project for entry in extensions}
            recipe = replace(recipe, without=recipe.without | unlisted)
        return [*rest, *pinned], recipe
    compiled = []
    for entry in extensions:
        if "source" in known[entry.project].routes:
            # A release that is older than torch does not compile against it.
            compiled.append(as_wheel(entry, None if stack.is_authors_release else ""))
            why = f"no enabled source has prebuilt extensions for {stack.build}."
            changes.add("Will compile", compiled[-1].spec, why)
        else:
            changes.drop(entry.project, "only PyG's index has it, and PyG works without it.")
    features = {"nvcc"} if compiled else set()
    if pyg and not pinned:
        features |= {"pyg"} if choices("pyg") else set()
        pinned = [] if choices("pyg") else [as_wheel(pyg[0])]
    return [*rest, *pinned, *compiled], having(*features)


def beside_planned(
    entries: list[Entry], stack: ImportedStack, request: Request, changes: Adjustments
) -> list[Entry]:
    """Reports the planner's limits, and drops the file's own where they cannot both hold."""
    build = stack.build
    pyg = next(iter(request.pyg(build, stack.python)), None)
    known = {pin.reason for pin in request.catalog.pins}
    for pin in pins_for(request, Option(build, stack.python), pyg):
        if pin.requested or not (pin.reason in known or pin.name == PYG):
            continue
        line = Node(pin.spec, "the catalog", 1)
        limit = conda_entry(line) if pin.manager == "conda" else pip_entry(line, build.platform)
        own = [entry for entry in entries if entry.project == limit.project]
        clashing = [entry for entry in own if _is_outside(entry.bound, limit.bound)]
        for entry in clashing:
            changes.replace(entry.spec, pin.spec, pin.reason)
        entries = [entry for entry in entries if entry not in clashing]
        if pin.name != PYG and not clashing and not any(entry.bound.pinned for entry in own):
            changes.add("Added", pin.spec, pin.reason)
    return entries


def _is_outside(bound: Bound, limit: Bound) -> bool:
    if limit.pinned:
        return not bound.touches(limit.pinned)
    floors = re.findall(r"(?:>=?|[~=]=)(\d{1,6}(?:\.\d{1,6}){0,3})", bound.for_pip)
    return any(not limit.allows(Version.parse(floor)) for floor in floors)


def with_one_owner(entries: list[Entry], stack: ImportedStack, changes: Adjustments) -> list[Entry]:
    """A pip pin on what conda installs anyway would make the two solvers disagree on every solve."""
    build = stack.build
    pins = [pin for pin in load_catalog().pins if pin.framework == build.framework]
    owned = {pin.name for pin in pins if pin.manager == "conda" and build.version in pin.versions}

    def movable(entry: Entry) -> bool:
        return entry.manager == "pip" and bool(re.fullmatch(r"[\w-]+==[\d.]+", entry.spec))

    if any(entry.manager == "conda" or (movable(entry) and entry.name in owned) for entry in entries):
        owned |= {pin.name for pin in pins if pin.manager == "either"}
    owned = {name for name in owned if name in import_rules().on_pypi}
    moved = [entry for entry in entries if movable(entry) and entry.name in owned]
    for entry in moved:
        changes.add("Took from conda-forge", entry.spec, "conda installs that package in any case.")
    return [replace(entry, manager="conda") if entry in moved else entry for entry in entries]
