"""Chooses the build: the author's, or the closest in its series if that is unavailable, or an upgrade."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from provision.catalog import Build, Source
from provision.core import BadInput, Version
from provision.core.documents import Node
from provision.importing.candidates import Candidates
from provision.importing.listing import Adjustments
from provision.plan.compatibility import Conflict
from provision.plan.planner import rank_plans
from provision.plan.refusal import cuda_list, no_stack_fits, source_list
from provision.recipe.model import Recipe


@dataclass(frozen=True)
class ImportedStack:
    build: Build
    python: Version
    # The request's recipe, with the keys that lead the planner to this build.
    recipe: Recipe
    is_authors_release: bool


def choose_stack(candidates: Candidates, changes: Adjustments, *, upgrade: bool) -> ImportedStack:
    intent = candidates.intent
    if instead := _wheel_instead_of_conda_forge(candidates):
        if upgrade:
            candidates = candidates.among_wheels()
        else:
            why = f"no wheel in use fits. If the channel does not have it, --upgrade takes {instead}."
            changes.add("Took", f"conda-forge's own {intent.framework}", why)
    if build := candidates.as_written():
        if candidates.day and build.released:
            is_later = build.released > candidates.day
            why = f"none of {candidates.day} fits the target and the file, and this is the oldest that does."
            why = why if is_later else f"it is the newest that fits as of {candidates.day}."
            changes.add("Chose", f"{build.framework} {build.version}", why)
        elif intent.version and not intent.version.pinned:
            why = f"it is the newest that fits {_joined(intent.version.lines)} and the rest."
            changes.add("Chose", f"{build.framework} {build.version}", why)
        return _stack(candidates, build, changes, moved=False)
    conflict = _obstacle(candidates)
    if build := candidates.closest_in_series():
        why = f"{conflict.summary} This is the nearest of the same series."
    elif not (build := _nearest(candidates)):
        raise _refusal(candidates, conflict)
    elif upgrade:
        why = f"{conflict.summary} This is the closest working stack."
    else:
        advice = f"The closest working stack is {build}, on Python {candidates.python(build)}:"
        quoted = replace(conflict, facts=(*conflict.facts, *intent.lines()))
        raise no_stack_fits(quoted, advice, {"upgrade": True})
    asked = _joined((*intent.version.lines, *(claim.line for claim in intent.cuda[:1])))
    changes.replace(asked or intent.framework, str(build), why)
    return _stack(candidates, build, changes, moved=True)


def _obstacle(candidates: Candidates) -> Conflict:
    """Why the author's own stack cannot be used."""
    request = candidates.request
    if not candidates.matching:
        return _never_built(candidates)
    runnable = list(filter(candidates.runs, candidates.matching))
    served = list(filter(request.has_allowed_source, runnable))
    build = min(served or runnable or candidates.matching, key=candidates.preference)
    if runnable and not served:
        index = build.source.wheel_index
        cause = (
            index.turned_off if index and build.source not in request.sources else "--source names another."
        )
        return Conflict(f"{build} is not available from {source_list(request)}.", (cause,))
    return next(request.conflicts(build), None) or Conflict(
        f"{build.framework} {build.version} is not available for the file's Python.",
        (f"{build} is known for Python {build.pythons}.",),
    )


def _never_built(candidates: Candidates) -> Conflict:
    intent = candidates.intent
    subject = f"{intent.framework} {intent.version.pinned}" if intent.version.pinned else intent.framework
    builds = [build for build in candidates.builds if intent.version.allows(build.version)]
    if not builds:
        versions = sorted({build.version for build in candidates.builds})
        near = " and ".join(str(version) for version in versions if intent.version.touches(version))
        known = near or " to ".join(map(str, versions[:1] + versions[-1:])) or "none for this platform"
        which = subject if intent.version.pinned else f"{subject} in the file's range"
        return Conflict(f"provision knows no build of {which}.", (f"It knows {known}.",))
    cudas, cuda = cuda_list(builds), intent.pinned_cuda
    variant = "the CPU" if intent.on_cpu else f"CUDA {cuda.series}" if cuda else "the file's CUDA"
    fact = f"It knows those for CUDA {cudas}." if cudas else "It knows only those for the CPU."
    return Conflict(f"provision knows no build of {subject} for {variant}.", (fact,))


def _nearest(candidates: Candidates) -> Build | None:
    """Prefers wheels unless the author chose conda-forge, whose old builds are often missing from mirrors."""
    wheel = candidates.origin != Source.CONDA_FORGE and candidates.among_wheels().nearest()
    return wheel or candidates.nearest()


def _wheel_instead_of_conda_forge(candidates: Candidates) -> Build | None:
    """Where only conda-forge has the author's release, and the author did not take it from there."""
    wheels = candidates.among_wheels()
    if candidates.origin == Source.CONDA_FORGE or wheels.as_written() or wheels.closest_in_series():
        return None
    return wheels.nearest() if candidates.as_written() or candidates.closest_in_series() else None


def _refusal(candidates: Candidates, conflict: Conflict) -> BadInput:
    """The problem is in the flags or the target, which the planner can explain."""
    try:
        rank_plans(
            candidates.request.with_choices(cuda="cpu") if candidates.intent.on_cpu else candidates.request
        )
    except BadInput as refusal:
        return refusal
    return no_stack_fits(conflict, f"Name a stack with --cuda and --{candidates.intent.framework}.")


def _stack(candidates: Candidates, build: Build, changes: Adjustments, *, moved: bool) -> ImportedStack:
    """What the file leaves open stays open, so that the planner may fall back on another build."""
    intent, request, python = candidates.intent, candidates.request, candidates.python(build)
    # The planner knows nothing of the file's pins, and would take a Python that is too new for them.
    usual = next(request.pythons(build))
    held_back = python != usual or not candidates.suits_pins(request.catalog.pythons[0])
    _report_python(candidates, build, python, changes)
    needs_a_variant = not request.recipe.target.gpus and intent.version.pinned
    keys: dict[str, Any] = {
        intent.framework: build.version if intent.version or moved or candidates.day else None,
        "python": python if intent.python or held_back else None,
        "cuda": (build.cuda or "cpu") if intent.cuda or needs_a_variant else "auto",
        "source": build.source if build.source == candidates.origin != Source.PYPI else None,
    }
    for key in candidates.flagged:
        if request.recipe.choice(key) not in (None, "auto"):
            keys.pop(key, None)
    recipe = request.recipe.with_choices(**keys)
    planned = replace(request, recipe=recipe).fitting_builds()[:1]
    if planned and planned[0].version != build.version and intent.framework not in candidates.flagged:
        # The changes that are reported are for this build, so the planner must not take another.
        recipe = recipe.with_choices(**{intent.framework: build.version})
    return ImportedStack(build, python, recipe, is_authors_release=intent.version.touches(build.version))


def _report_python(candidates: Candidates, build: Build, python: Version, changes: Adjustments) -> None:
    wanted, chosen = candidates.intent.python, f"Python {python}"
    usual = next((one for one in candidates.request.pythons(build) if wanted.touches(one)), None)
    if usual is None:
        why = f"{build.framework} {build.version} needs Python {build.pythons}."
        changes.replace(_joined(wanted.lines), chosen, why)
    elif wanted.pinned and wanted.lines and len(wanted.pinned.parts) > 2:
        changes.replace(_joined(wanted.lines), chosen, "its patch releases are compatible, and fix bugs.")
    elif python != usual and candidates.oldest_pin and not candidates.suits_pins(usual):
        newest, entry = candidates.oldest_pin
        changes.add("Chose", chosen, f"{entry} has no wheel past Python {newest}.")
    elif python != usual:
        why = f"the file sets no Python version, and its older pins probably have no wheels for {usual}."
        changes.add("Chose", chosen, why)


def _joined(lines: Iterable[Node]) -> str:
    return " and ".join(dict.fromkeys(line.text() for line in lines))
