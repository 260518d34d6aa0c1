"""The way past an imported package that cannot be installed: many lists hold more than the code needs."""

from collections.abc import Iterable
from pathlib import Path

from provision.catalog import pypi_name
from provision.catalog.modules import project_of_module
from provision.core import ProvisionError, Remedy, conda_name, pip_name, retry_with
from provision.recipe.model import Recipe
from provision.sources.scripts import Scripts


def offer_to_leave_out(error: ProvisionError, names: Iterable[str], recipe: Recipe, project: Path) -> None:
    """Only where the error has no better command, and the README's scripts start without the package."""
    if error.remedy.retry or not recipe.check_imports:
        return
    folders = [Scripts(project / folder) for folder in recipe.check_imports]
    needs = (one for scripts in folders for script in scripts.main() for one in scripts.needs(script))
    needed = {project_of_module(one.module) for one in needs}
    listed = {*map(pip_name, recipe.pip), *map(conda_name, recipe.add)}
    if name := next((one for one in names if one in listed and pypi_name(one) not in needed), None):
        earlier = " ".join([error.remedy.advice, *map(str, error.remedy.steps)])
        stop = "" if earlier.endswith(".") else "."
        advice = f"{earlier}{stop} The main scripts do not import {name} as they start. To go on without it:"
        error.remedy = Remedy(advice, retry_with(without=name))
