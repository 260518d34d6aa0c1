"""An export of Anaconda's whole distribution: some 300 packages, of which a repository uses ten."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from provision.catalog.import_rules import import_rules
from provision.importing.listing import Adjustments, Listing
from provision.recipe.model import Recipe
from provision.sources.usage import RepositoryUse


def without_distribution(
    recipe: Recipe, listing: Listing, project: Path, changes: Adjustments, left_out: Collection[str]
) -> Recipe:
    """The caller takes out `left_out`. Notebooks need Jupyter, so with one all stays."""
    rules, use = import_rules(), RepositoryUse([project / one for one in recipe.check_imports])
    entries = [one for one in listing.entries if one.manager == "conda"]
    has_sign = any(one.name in rules.distribution_signs for one in entries)
    if not has_sign or not use.folders or use.notebooks:
        return recipe
    unused = {one.project for one in entries if one.name in rules.distribution_parts}
    unused -= {*use.projects, *left_out}
    gone = {spec: name for spec, name in recipe.projects.items() if name in unused}
    for name in gone.values():
        changes.drop(name, "the file holds all of Anaconda, and the code does not import these.")
    add, pip = (tuple(one for one in specs if one not in gone) for specs in (recipe.add, recipe.pip))
    return replace(recipe, add=add, pip=pip)
