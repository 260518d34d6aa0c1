"""What the project's files say about a request: provision.yml, environment.yml and the lock's inputs."""

import json

from provision.core import cuda_tag, documents, files
from provision.plan.model import Plan
from provision.recipe.model import UNLOCKED_KEYS, HeldBack, Recipe
from provision.render.templates import Templates


def recipe_text(templates: Templates, recipe: Recipe) -> str:
    return templates.render("provision.yml", recipe=recipe.as_document())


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
        local=recipe.local,
    )


def lock_inputs(recipe: Recipe, templates: Templates) -> str:
    """The form that a lock records, so that comments, key order and line ends do not make it stale.

    Format 1 is a JSON object with sorted keys: those of provision.yml that are not at their default, without
    the UNLOCKED_KEYS and the reasons under `held_back`; and `template`, the checksum of the project's
    own template.
    """
    inputs = {key: value for key, value in recipe.as_document().items() if key not in UNLOCKED_KEYS}
    if recipe.held_back:
        inputs["held_back"] = {name: str(HeldBack(held.limit)) for name, held in recipe.held_back.items()}
    inputs.update({key: sorted(inputs[key]) for key in ("add", "pip") if key in inputs})
    if template := templates.override("environment.yml"):
        inputs["template"] = files.checksum(documents.read_text(template))
    return json.dumps(inputs, sort_keys=True)


def differences(locked: str, current: str) -> dict[str, str]:
    old, new = json.loads(locked), json.loads(current)
    return {
        key: "env-templates/ has changed"
        if key == "template"
        else f"{key}: {json.dumps(old.get(key))} in the lock, {json.dumps(new.get(key))} now"
        for key in sorted(old.keys() | new.keys())
        if old.get(key) != new.get(key)
    }
