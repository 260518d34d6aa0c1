"""The text of provision.yml and environment.yml."""

from provision.core.versions import cuda_tag
from provision.plan.model import Plan
from provision.recipe.model import Recipe
from provision.render.templates import Templates


def recipe_text(templates: Templates, recipe: Recipe) -> str:
    return templates.render("provision.yml", recipe=recipe.as_document())


def environment_text(templates: Templates, recipe: Recipe, plan: Plan) -> str:
    build = plan.build
    return templates.render(
        "environment.yml",
        name=recipe.name or f"{build.framework}-{cuda_tag(build.cuda)}",
        plan=plan,
        channels=list(dict.fromkeys([*recipe.channels, "conda-forge"])),
        conda=[pin for pin in plan.pins if pin.manager == "conda"],
        pip=[pin for pin in plan.pins if pin.manager == "pip"],
        wheel_pages=[*plan.wheel_pages, *recipe.find_links],
        indexes=recipe.indexes,
        local=recipe.local,
    )
