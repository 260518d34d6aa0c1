"""The limits that the planner adds, held against the file's own versions."""

import re
from dataclasses import replace

from provision.catalog import load_catalog
from provision.catalog.import_rules import import_rules
from provision.core.documents import Node
from provision.core.versions import Version
from provision.importing.bounds import Bound
from provision.importing.changes import Adjustments
from provision.importing.listing import Entry
from provision.importing.pyg import PYG
from provision.importing.readers.conda_specs import conda_entry
from provision.importing.readers.requirements import pip_entry
from provision.importing.stack import ImportedStack
from provision.plan.candidates import Request
from provision.plan.packages import pins_for


def beside_planned(
    entries: list[Entry], stack: ImportedStack, request: Request, changes: Adjustments
) -> list[Entry]:
    """Tells the planner's limits, and drops the file's own where they cannot both hold."""
    build = stack.build
    pyg = next(iter(request.pyg(build, stack.python)), None)
    known = {pin.reason for pin in request.catalog.pins}
    for pin in pins_for(request, build, stack.python, pyg):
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
    """A pip pin on what conda installs anyway would make the two solvers bargain over it, each time."""
    build = stack.build
    pins = [pin for pin in load_catalog().pins if pin.framework == build.framework]
    owned = {pin.name for pin in pins if pin.manager == "conda" and build.version in pin.versions}

    def movable(entry: Entry) -> bool:
        return entry.manager == "pip" and bool(re.fullmatch(r"[\w-]+==[\d.]+", entry.spec))

    if any(entry.manager == "conda" or (movable(entry) and entry.name in owned) for entry in entries):
        owned |= {pin.name for pin in pins if pin.manager == "either"}
    moved = [
        entry
        for entry in entries
        if movable(entry) and entry.name in owned and entry.name in import_rules().on_pypi
    ]
    for entry in moved:
        changes.add("Took from conda-forge", entry.spec, "conda installs that package in any case.")
    return [replace(entry, manager="conda") if entry in moved else entry for entry in entries]
