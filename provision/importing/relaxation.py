"""Loosens the spec of a package that does not solve, one step at a time.

The steps have a fixed order, so they end: conda, then PyPI; a local version, the exact one, its series,
its major version, any. Each step takes a solve, so an export with a date goes straight to the last: the date
keeps the package near the author's version.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from provision.catalog.import_rules import import_rules
from provision.catalog.modules import is_popular, meant_by
from provision.core import pip_name
from provision.core.documents import Node
from provision.importing.bounds import Bound
from provision.importing.listing import Adjustment, Entry
from provision.importing.packages import as_wheel
from provision.importing.readers.conda_specs import conda_entry
from provision.importing.readers.requirements import pip_entry
from provision.recipe.model import Recipe
from provision.solve.requested import FREEZE_PINS

_WHY = "it cannot be installed with the rest, from the enabled sources."
# Above this, a first number is a year, and says nothing of compatibility.
_HIGHEST_MAJOR = 1000


def is_dated_export(recipe: Recipe) -> bool:
    return bool(recipe.cutoff) and len(recipe.add) + len(recipe.pip) >= FREEZE_PINS


def loosen(
    recipe: Recipe,
    spec: str,
    can_be_met: Callable[[str], bool] | None = None,
    is_on_index: Callable[[str, str], bool] | None = None,
    *,
    is_unusable: bool = False,
    needs_python: bool = False,
    is_imported: Callable[[str], bool] | None = None,
) -> tuple[Recipe, Adjustment] | None:
    """None when nothing is left to loosen, or `spec` is not the recipe's. Hopeless steps are skipped.

    `is_unusable` says that the index has no such release, so the first step that it can meet is enough.
    `needs_python` says that a conda package is no program or C library, as wget is in conda but not on PyPI.
    `is_imported` says whether the repository's code imports a project that PyPI has.
    """
    line = Node(spec, "provision.yml", 1)
    at_once = is_dated_export(recipe)
    if spec in recipe.add:
        entry = conda_entry(line)
        # An unrelated project of that name would hardly have had the same three numbers.
        pinned = entry.bound.pinned
        has_twin = (
            pinned and len(pinned.parts) > 2 and is_on_index and is_on_index(entry.project, pinned.text)
        )
        is_known = import_rules().is_on_pypi(entry.name) or (needs_python and is_popular(entry.name))
        is_last_step = str(entry) == entry.name and is_imported and is_imported(entry.project)
        if is_known or has_twin or is_last_step:
            # PyPI keeps every release, so it may still have the author's version.
            wheel = as_wheel(entry).spec
            there = entry.project in map(pip_name, recipe.pip)
            moved = replace(
                recipe, add=_swapped(recipe.add, spec), pip=recipe.pip if there else (*recipe.pip, wheel)
            )
            return moved, Adjustment(f"Replaced {spec} with PyPI's {entry.project if there else wheel}", _WHY)
        looser = _looser_in_conda(replace(entry, bound=Bound()) if at_once else entry)
        changed = replace(recipe, add=_swapped(recipe.add, spec, looser))
    elif spec in recipe.pip:
        platform = recipe.target.platform or "linux-64"
        entry = pip_entry(line, platform)
        looser = _looser_in_pip(entry)
        while looser and ((at_once and not is_unusable) or (can_be_met and not can_be_met(looser))):
            if not (further := _looser_in_pip(pip_entry(replace(line, value=looser), platform))):
                break
            looser = further
        if is_unusable and can_be_met and looser and (pinned := entry.bound.pinned) and not entry.build:
            # Where its series is gone, an earlier release may lack what the code uses.
            later = as_wheel(entry, f">={pinned}").spec
            is_in_series = can_be_met(as_wheel(entry, f"=={pinned.series}.*").spec)
            looser = later if not is_in_series and can_be_met(later) else looser
        changed = replace(recipe, pip=_swapped(recipe.pip, spec, looser))
    else:
        return None
    return (changed, Adjustment(f"Replaced {spec} with {looser}", _WHY)) if looser else None


def moved_to(recipe: Recipe, name: str, version: str, why: str) -> tuple[Recipe, Adjustment] | None:
    """PyPI's release in place of the recipe's entry. None if it has none, or one with an address."""
    platform = recipe.target.platform or "linux-64"
    for spec in (spec for spec in recipe.pip if pip_name(spec) == name):
        if not (entry := pip_entry(Node(spec, "provision.yml", 1), platform)).address:
            moved = as_wheel(entry, f"=={version}").spec
            change = Adjustment(f"Replaced {spec} with {moved}", f"{why}.")
            return replace(recipe, pip=_swapped(recipe.pip, spec, moved)), change
    for spec in (spec for spec in recipe.add if recipe.projects[spec] == name):
        moved = f"{name}=={version}"
        change = Adjustment(f"Replaced {spec} with PyPI's {moved}", f"{why}.")
        return replace(recipe, add=_swapped(recipe.add, spec), pip=(*recipe.pip, moved)), change
    return None


def respelled(recipe: Recipe, spec: str) -> tuple[Recipe, Adjustment] | None:
    """For an entry whose name no index has. People write a module's name, or lose a dash."""
    if spec not in recipe.pip or not (project := meant_by(pip_name(spec))):
        return None
    entry = pip_entry(Node(spec, "provision.yml", 1), recipe.target.platform or "linux-64")
    meant = as_wheel(replace(entry, project=project)).spec
    change = Adjustment(f"Replaced {spec} with {meant}", f"no index has a project called {entry.name}.")
    return replace(recipe, pip=_swapped(recipe.pip, spec, meant)), change


def left_out(recipe: Recipe, spec: str) -> tuple[Recipe, Adjustment]:
    """For an export's entry that the repository does not use."""
    why = "it cannot be installed with the rest, and the repository does not use it."
    changed = replace(recipe, add=_swapped(recipe.add, spec), pip=_swapped(recipe.pip, spec))
    return changed, Adjustment(f"Left out {spec}", why)


def _swapped(specs: tuple[str, ...], old: str, new: str | None = None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (new if spec == old else spec for spec in specs))))


def _wider_prefix(entry: Entry) -> str:
    """1.19 for 1.19.2, then 1, then nothing."""
    pinned = entry.bound.pinned
    parts = pinned.parts if pinned else ()
    if len(parts) > 2 or (len(parts) == 2 and not entry.bound.for_pip.endswith("*")):
        return f"{parts[0]}.{parts[1]}"
    return str(parts[0]) if len(parts) == 2 and 0 < parts[0] < _HIGHEST_MAJOR else ""


def _looser_in_conda(entry: Entry) -> str | None:
    if entry.spec == entry.name:
        return entry.name if str(entry) != entry.name else None
    channel, prefix = f"{entry.channel}::" if entry.channel else "", _wider_prefix(entry)
    return channel + (f"{entry.name}={prefix}" if prefix else entry.name)


def _looser_in_pip(entry: Entry) -> str | None:
    # An index may have an unrelated project under the name of one that comes from an address.
    if entry.address or not entry.bound:
        return None
    if re.search(r"\+\w", entry.bound.for_pip):
        return as_wheel(entry).spec
    prefix = _wider_prefix(entry)
    return as_wheel(entry, f"=={prefix}.*" if prefix else "").spec
