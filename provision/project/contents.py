"""What the project's files say about a request: provision.yml, environment.yml and the lock's inputs."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from provision.core import cuda_tag, documents, files, join_truncated
from provision.plan.model import Plan
from provision.recipe.editor import edit_recipe
from provision.recipe.environments import followed_folders
from provision.recipe.model import UNLOCKED_KEYS, HeldBack, Recipe
from provision.render.templates import Templates

# What the project's own files require, and the default environment's lock for a named one.
OWN_FILE_KEYS = ("requires", "requires_python", "constraints")
OUTSIDE_KEYS = (*OWN_FILE_KEYS, "default_stack", "default_versions")


def recipe_text(templates: Templates, recipe: Recipe) -> str:
    text = templates.render("provision.yml", recipe=replace(recipe, environments={}).as_document())
    return edit_recipe(text, recipe) if recipe.environments else text


def environment_text(templates: Templates, recipe: Recipe, plan: Plan) -> str:
    build = plan.build
    return templates.render(
        "environment.yml",
        name=recipe.name or f"{build.framework or 'python'}-{cuda_tag(build.cuda)}",
        plan=plan,
        channels=list(dict.fromkeys([*recipe.channels, "conda-forge"])),
        conda=[pin for pin in plan.pins if pin.manager == "conda"],
        pip=[pin for pin in plan.pins if pin.manager == "pip"],
        wheel_pages=[*plan.wheel_pages, *recipe.find_links],
        indexes=recipe.indexes,
        # pip would take their dependencies too.
        local=followed_folders(recipe),
    )


def lock_inputs(recipe: Recipe, templates: Templates, outside: Mapping[str, Any] | None = None) -> str:
    """The form that a lock records, so that comments, key order and line ends do not make it stale.

    Format 1 is a JSON object with sorted keys: those of provision.yml that are not at their default, without
    the UNLOCKED_KEYS and the reasons under `held_back`; and `template`, the checksum of the project's
    own template; and what is `outside` the recipe: the OUTSIDE_KEYS.
    """
    inputs = {key: value for key, value in recipe.as_document().items() if key not in UNLOCKED_KEYS}
    if recipe.held_back:
        inputs["held_back"] = {name: str(HeldBack(held.limit)) for name, held in recipe.held_back.items()}
    inputs.update({key: sorted(inputs[key]) for key in ("add", "pip") if key in inputs})
    if template := templates.override("environment.yml"):
        inputs["template"] = files.checksum(documents.read_text(template))
    return json.dumps({**inputs, **(outside or {})}, sort_keys=True)


def wheels_asked_for(inputs: str) -> list[str]:
    found = json.loads(inputs)
    return [*found.get("pip", ()), *found.get("requires", ())]


def differences(locked: str, current: str) -> dict[str, str]:
    """The first release recorded no OWN_FILE_KEYS. A copy of a project may lack a folder or a lock."""
    old, new = json.loads(locked), json.loads(current)
    unknown = {*OUTSIDE_KEYS} - new.keys() | {*OWN_FILE_KEYS} - old.keys()
    keys = sorted((old.keys() | new.keys()) - unknown)
    return {key: _difference(key, old.get(key), new.get(key)) for key in keys if old.get(key) != new.get(key)}


def _difference(key: str, old: Any, new: Any) -> str:
    if key == "template":
        return "env-templates/ has changed"
    if key.startswith("default_"):
        return "The default environment's lock has changed, and this one follows its versions."
    if key in OWN_FILE_KEYS:
        changes = {
            "now": [one for one in new if one not in old],
            "no longer": [one for one in old if one not in new],
        }
        verb = {"requires": "ask for", "requires_python": "ask for Python", "constraints": "limit"}[key]
        parts = (f"{when} {verb} {join_truncated(specs, 8)}" for when, specs in changes.items() if specs)
        return f"The project's own files (such as pyproject.toml) {', and '.join(parts)}."
    return f"{key}: {json.dumps(old)} in the lock, {json.dumps(new)} now"
