"""The way past an imported package that cannot be installed: many lists hold more than the code needs."""

from collections.abc import Iterable
from pathlib import Path

from provision.catalog import pypi_name
from provision.catalog.modules import project_of_module
from provision.core import ProvisionError, Remedy, conda_name, next_step, pip_name, retry_with
from provision.project.folder import Project
from provision.recipe.model import Recipe
from provision.sources.scripts import Scripts


def unneeded_among(names: Iterable[str], recipe: Recipe, project: Path) -> list[str]:
    """Those that the recipe lists, and that its repository's main scripts start without."""
    if not recipe.check_imports:
        return []
    folders = [Scripts(project / folder) for folder in recipe.check_imports]
    needs = (one for scripts in folders for script in scripts.main() for one in scripts.needs(script))
    needed = {project_of_module(one.module) for one in needs}
    listed = {*map(pip_name, recipe.pip), *map(conda_name, recipe.add)}
    return [name for name in names if name in listed and pypi_name(name) not in needed]


def advice_to_leave_out(names: list[str]) -> str:
    return f"The main scripts do not import {' or '.join(names)} as they start. To go on without:"


def offer_to_leave_out(error: ProvisionError, names: Iterable[str], recipe: Recipe, project: Project) -> None:
    """Only where the error has no better command."""
    if not error.remedy.retry and (unneeded := unneeded_among(names, recipe, project.folder)[:1]):
        earlier = " ".join([error.remedy.advice, *map(str, error.remedy.steps)]).removesuffix(".")
        # Once the recipe is saved, the file need not be imported and adjusted all over again.
        step = next_step("remove", *unneeded) if project.recipe() == recipe else retry_with(without=unneeded)
        error.remedy = Remedy(f"{earlier}. {advice_to_leave_out(unneeded)}", step)
