"""An export of Anaconda's whole distribution: some 300 packages, of which a repository uses ten."""

from dataclasses import replace
from pathlib import Path

from provision.catalog.import_rules import import_rules
from provision.catalog.modules import conda_provider
from provision.importing.intent import is_export
from provision.importing.listing import Adjustments, Listing
from provision.recipe.model import Recipe
from provision.sources.repository import imported_projects


def without_distribution(recipe: Recipe, listing: Listing, project: Path, changes: Adjustments) -> Recipe:
    """What the author added with pip stays, and so do well-known programs such as ffmpeg."""
    entries = [one for one in listing.entries if one.manager == "conda"]
    has_sign = any(one.name in import_rules().distribution_signs for one in entries)
    if not (has_sign and is_export(listing) and recipe.check_imports):
        return recipe
    # The stack may have put a limit on setuptools.
    kept = imported_projects(project / one for one in recipe.check_imports) | {"setuptools"}
    kept |= {one.project for one in listing.entries if one.manager == "pip" or conda_provider(one.name)}
    unused = {one.project for one in entries} - kept
    gone = {spec for spec, name in recipe.projects.items() if name in unused}
    why = "the file holds all of Anaconda, and the code imports none of them. --pip NAME adds one."
    changes.add("Left out", f"{len(gone)} packages", why)
    add, pip = (tuple(one for one in specs if one not in gone) for specs in (recipe.add, recipe.pip))
    return replace(recipe, add=add, pip=pip)
