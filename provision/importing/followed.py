"""Imports a project whose own file keeps its dependencies. The planner reads that file on every run."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from provision.catalog import Source, load_catalog
from provision.core import Version
from provision.environment.packages import release
from provision.importing.candidates import Candidates
from provision.importing.listing import Adjustments, Listing
from provision.importing.stack import ImportedStack
from provision.plan.planner import rank_plans
from provision.recipe import values
from provision.recipe.model import Recipe
from provision.recipe.values import extras_of, local_path, with_extras
from provision.sources.declared import PROJECT_FILES
from provision.sources.local import relative_entry
from provision.sources.lock_files import lock_beside, locked_versions


def has_only_own_files(listing: Listing) -> bool:
    """Apart from a list of tools for its tests."""
    stack = listing.named("python", *load_catalog().frameworks)
    is_first = bool(listing.projects) and listing.files[0].parent.resolve() == listing.projects[0]
    return is_first and listing.files[0].name in PROJECT_FILES and all(entry.is_followed for entry in stack)


def decides_stack(listing: Listing, framework: str) -> bool:
    stack = listing.named("python", framework, *load_catalog().companions(framework))
    return bool(listing.projects) and all(entry.is_followed for entry in stack)


def without_overruled(listing: Listing, overrides: Mapping[str, Any]) -> Listing:
    """A flag cannot replace what stays in the project's file. The planner reports it if the two disagree."""
    kept = [entry for entry in listing.entries if not (entry.is_followed and entry.project in overrides)]
    return replace(listing, entries=kept)


def must_be_copied(candidates: Candidates, listing: Listing, left_out: Collection[str]) -> bool:
    """Whether the project's own pins rule out every usable stack, or it lists a package of `left_out`."""
    framework = candidates.intent.framework
    if any(entry.is_followed and entry.project in left_out for entry in listing.entries):
        return True
    if len(listing.projects) != 1 or framework in candidates.flagged:
        return False
    if build := candidates.as_written():
        return candidates.breaks_own_range(build.companions)
    build = candidates.nearest()
    return bool(build and candidates.breaks_own_range({**build.companions, framework: str(build.version)}))


def open_stack(candidates: Candidates, listing: Listing, changes: Adjustments) -> ImportedStack:
    """The recipe gets no version of the framework or of Python, so that an edit of the file moves them."""
    intent, request = candidates.intent, candidates.request
    recipe, matching = request.recipe, [one for one in candidates.matching if request.has_allowed_source(one)]
    running = [one for one in matching if candidates.runs(one)]
    version = intent.version.pinned or _locked_version(listing, intent.framework, recipe)
    own = [one for one in running if one.version == version and one.source == Source.PYPI]
    if "cuda" not in candidates.flagged and (intent.cuda or (own and not recipe.target.gpus)):
        # With no GPU to go by, the variant is the one that pip would install.
        if build := min(own or running, key=candidates.preference, default=None):
            recipe = replace(recipe, cuda=build.cuda or "cpu")
        else:
            changes.drop(intent.cuda[0].line.text(), "no enabled source has that variant for the target.")
    build = candidates.as_written() or candidates.nearest()
    if not build:
        # The flags or the target rule out every build, which the planner explains.
        build = next(rank_plans(replace(request, recipe=recipe))).build
    elif candidates.day and not intent.version.pinned:
        recipe = recipe.with_choices(**{intent.framework: build.version})
        changes.add(
            "Chose", f"{build.framework} {build.version}", f"it is the closest to {candidates.day} that fits."
        )
    python, usual = candidates.python(build), request.catalog.pythons[0]
    if "python" not in candidates.flagged and not candidates.suits_pins(usual) and candidates.oldest_pin:
        newest, pin = candidates.oldest_pin
        # The solver never sees a build's pins, so it could not find this out.
        if pin in listing.build_pins and candidates.suits_pins(python):
            recipe = recipe.with_choices(python=python)
            changes.add("Chose", f"Python {python}", f"{pin}, for the build, has no wheel past {newest}.")
    return ImportedStack(build, python, recipe, is_authors_release=True)


def _locked_version(listing: Listing, framework: str, recipe: Recipe) -> Version | None:
    file, python = lock_beside(listing.projects[0]), recipe.python or load_catalog().pythons[0]
    locked = locked_versions(file, recipe.target.platform or "linux-64", python) if file else []
    return next((release(one.version) for one in locked if one.name == framework), None)


def with_own_files(recipe: Recipe, listing: Listing, project: Path) -> Recipe:
    folders = ((one.beside / local_path(one.path), extras_of(one.path)) for one in listing.uninstalled)
    return replace(
        recipe,
        dependencies_of=tuple(with_extras(relative_entry(path, project), extras) for path, extras in folders),
        no_deps=tuple(
            relative_entry((one.beside / one.path).resolve(), project) for one in listing.local if one.no_deps
        ),
        groups=tuple(
            values.parse_group(f"{relative_entry(path, project)}:{name}") for path, name in listing.groups
        ),
    )
