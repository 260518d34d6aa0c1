"""Chooses the build: the author's, else its next of kin where that cannot be had, else an upgrade."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from provision.catalog import Build, Source
from provision.core.documents import Node
from provision.core.errors import BadInput
from provision.core.versions import Version
from provision.importing.candidates import Candidates
from provision.importing.changes import Adjustments
from provision.importing.obstacles import obstacle
from provision.plan.compatibility import Conflict
from provision.plan.planner import rank_plans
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
    if instead := _wheel_instead_of_stand_in(candidates):
        if upgrade:
            candidates = candidates.among_wheels()
        else:
            why = f"no wheel in use fits. Where the channel lacks it, --upgrade takes {instead}."
            changes.add("Took", f"conda-forge's own {intent.framework}", why)
    if build := candidates.as_written():
        if intent.version and not intent.version.pinned:
            why = f"it is the newest that fits {_joined(intent.version.lines)} and the rest."
            changes.add("Chose", f"{build.framework} {build.version}", why)
        return _stack(candidates, build, changes, moved=False)
    conflict = obstacle(candidates)
    if build := candidates.next_of_kin():
        why = f"{conflict.summary} This is the nearest of the same series."
    elif not (build := _nearest(candidates)):
        raise _hopeless(candidates, conflict)
    elif upgrade:
        why = f"{conflict.summary} This is the smallest move that runs."
    else:
        raise BadInput(
            conflict.summary,
            [*conflict.facts, *intent.lines()],
            fix=f"The smallest move that runs is to {build}, on Python {candidates.python(build)}:",
            retry_with={"--upgrade": ""},
        )
    asked = _joined((*intent.version.lines, *(claim.line for claim in intent.cuda[:1])))
    changes.replace(asked or intent.framework, str(build), why)
    return _stack(candidates, build, changes, moved=True)


def _nearest(candidates: Candidates) -> Build | None:
    """A move goes to wheels, unless the author chose conda-forge: mirrors often lack its old builds."""
    wheel = candidates.origin != Source.CONDA_FORGE and candidates.among_wheels().nearest()
    return wheel or candidates.nearest()


def _wheel_instead_of_stand_in(candidates: Candidates) -> Build | None:
    """Where only conda-forge has the author's release, and the author did not take it from there."""
    wheels = candidates.among_wheels()
    if candidates.origin == Source.CONDA_FORGE or wheels.as_written() or wheels.next_of_kin():
        return None
    return wheels.nearest() if candidates.as_written() or candidates.next_of_kin() else None


def _hopeless(candidates: Candidates, conflict: Conflict) -> BadInput:
    """The flags or the target are at fault, and the planner knows what to say of those."""
    try:
        rank_plans(candidates.asking(cuda="cpu") if candidates.intent.on_cpu else candidates.request)
    except BadInput as refusal:
        return refusal
    return BadInput(conflict.summary, conflict.facts, fix="Name a stack with --cuda and --torch.")


def _stack(candidates: Candidates, build: Build, changes: Adjustments, *, moved: bool) -> ImportedStack:
    """What the file leaves open stays open, so that the planner may fall back on another build."""
    intent, request, python = candidates.intent, candidates.request, candidates.python(build)
    # The planner knows nothing of the file's pins, and would take a Python that is too new for them.
    held_back = not candidates.suits_pins(request.catalog.pythons[0]) or python != next(
        request.pythons(build)
    )
    _tell_python(candidates, build, python, changes)
    needs_a_variant = not request.recipe.target.gpus and intent.version.pinned
    keys: dict[str, Any] = {
        intent.framework: build.version if intent.version or moved else None,
        "python": python if intent.python or held_back else None,
        "cuda": (build.cuda or "cpu") if intent.cuda or needs_a_variant else "auto",
        "source": build.source if build.source == candidates.origin != Source.PYPI else None,
    }
    for key in candidates.flagged:
        if request.recipe.choice(key) not in (None, "auto"):
            keys.pop(key, None)
    return ImportedStack(
        build, python, request.recipe.with_choices(**keys), intent.version.touches(build.version)
    )


def _tell_python(candidates: Candidates, build: Build, python: Version, changes: Adjustments) -> None:
    wish, chosen = candidates.intent.python, f"Python {python}"
    usual = next((one for one in candidates.request.pythons(build) if wish.touches(one)), None)
    if usual is None:
        why = f"{build.framework} {build.version} needs Python {build.pythons}."
        changes.replace(_joined(wish.lines), chosen, why)
    elif wish.pinned and wish.lines and len(wish.pinned.parts) > 2:
        changes.replace(_joined(wish.lines), chosen, "its patch releases are compatible, and mend faults.")
    elif python != usual and candidates.oldest_pin and not candidates.suits_pins(usual):
        newest, entry = candidates.oldest_pin
        changes.add("Chose", chosen, f"{entry} has no wheel past Python {newest}.")
    elif python != usual:
        changes.add(
            "Chose", chosen, f"the file names none, and pins of its day rarely have wheels for {usual}."
        )


def _joined(lines: Iterable[Node]) -> str:
    return " and ".join(dict.fromkeys(line.text() for line in lines))
