"""Packages that a repository needs and does not list, as pandas needs openpyxl for read_excel."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from provision.catalog import Build
from provision.catalog.import_rules import import_rules
from provision.importing.intent import is_export
from provision.importing.listing import Adjustments, Listing
from provision.recipe.model import Recipe
from provision.solve.requested import FREEZE_PINS
from provision.sources.scripts import Scripts, leading


def with_implied(
    recipe: Recipe, listing: Listing, repositories: Sequence[Scripts], changes: Adjustments
) -> Recipe:
    """An export has all that its author had, so it lacks nothing that the author used."""
    if is_export(listing) or sum(bool(one.bound.pinned) for one in listing.entries) >= FREEZE_PINS:
        return recipe
    texts: dict[Path, str] = {}
    for scripts in repositories:
        reached = scripts.graph.reached_from(scripts.main, lazy=False)
        texts |= {path: scripts.graph.texts.get(path, "") for path in sorted(reached)}
    present = {*recipe.projects.values(), *(one.project for one in listing.entries)}
    for row in import_rules().implied:
        if row.needs in present or (recipe.cutoff or date.max) < (row.since or date.min):
            continue
        pattern = re.compile(row.call)
        uses = (
            (f"{path}:{text.count(chr(10), 0, found.start()) + 1}", found[0])
            for path, text in texts.items()
            if row.beside in text
            for found in pattern.finditer(text)
            if _is_use(text[: found.start()])
        )
        if use := next(uses, None):
            changes.add("Added", row.needs, f"{use[0]} has `{use[1]}`, which needs it.")
            recipe = replace(recipe, pip=(*recipe.pip, row.needs))
            present.add(row.needs)
    return recipe


def with_companions(
    recipe: Recipe, build: Build, repositories: Sequence[Scripts], changes: Adjustments
) -> Recipe:
    """A README mostly installs torchvision with torch, so the list names neither."""
    absent = {name for name in recipe.without if build.companions.get(name)}
    for scripts in repositories if absent else ():
        for need in (one for script in leading(scripts.main) for one in scripts.needs(script)):
            if need.package in absent & recipe.without:
                changes.add("Added", need.package, f"{need.place} imports it.")
                recipe = replace(recipe, without=recipe.without - {need.package})
    return recipe


def _is_use(before: str) -> bool:
    """Whether what follows this text is outside comments and docstrings, and is not being defined."""
    return before.count('"""') % 2 == 0 and not re.search(r"#|\b(def|class) +$", before.rpartition("\n")[2])
