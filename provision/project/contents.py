"""The text of provision.yml and environment.yml."""

from provision.catalog import Source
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
        wheel_pages=[*_wheel_pages(plan), *recipe.find_links],
        indexes=recipe.indexes,
        local=recipe.local,
    )


def _wheel_pages(plan: Plan) -> list[str]:
    """One page for each package, not the whole index, so that everything else still comes from PyPI."""
    build = plan.build
    from_torch_index = build.source == Source.PYTORCH
    if not from_torch_index and plan.extensions != "index":
        return []
    from provision.backends.indexes import pyg_page, torch_page

    names = [pin.name for pin in plan.pins if pin.name in ("torch", *build.companions) and not pin.requested]
    pages = [torch_page(build, name) for name in names if from_torch_index]
    return [*pages, pyg_page(build)] if plan.extensions == "index" else pages
