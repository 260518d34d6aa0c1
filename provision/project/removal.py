"""What `remove PKG` changes in a recipe, or why the package cannot be removed there."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches

from provision.catalog import FRAMEWORKS, load_catalog, pypi_name
from provision.core import BadInput, Remedy, conda_name, next_step, pip_name
from provision.project.folder import Project
from provision.recipe.model import Recipe
from provision.recipe.values import is_local, local_path
from provision.sources.local import OwnRequirements, local_packages


@dataclass(frozen=True)
class Removal:
    # The names of entries in the recipe's lists, and the values for --without.
    entries: tuple[str, ...]
    omissions: tuple[str, ...]

    @classmethod
    def of(cls, project: Project, typed: Iterable[str]) -> "Removal":
        recipe = project.recipe()
        assert recipe
        entries: list[str] = []
        omissions: list[str] = []
        for text in typed:
            own, parts = _entries(project, recipe, text), _parts_of_stack(recipe, pypi_name(pip_name(text)))
            declared = _declaration(project, recipe, pip_name(text))
            if not own and (declared or not parts):
                raise declared or _refusal(project, recipe, text)
            entries += own
            omissions += parts
        return cls(tuple(entries), tuple(omissions))


def _entries(project: Project, recipe: Recipe, text: str) -> list[str]:
    folders = (*recipe.local, *recipe.dependencies_of)
    if is_local(text):
        paths = {local_path(text), os.path.relpath(os.path.realpath(local_path(text)), project.folder)}
        return [path for path in map(local_path, folders) if path in paths][:1]
    name = pypi_name(pip_name(text))
    names = [*map(pip_name, recipe.pip), *map(conda_name, recipe.add)]
    found = [one for one in names if name and (pypi_name(one) == name or one == conda_name(text))]
    for entry in folders:
        with suppress(BadInput):
            if name and local_packages(project.folder, [entry])[0].name == name:
                found.append(local_path(entry))
    return found


def _parts_of_stack(recipe: Recipe, name: str) -> list[str]:
    extensions = load_catalog().pyg_extensions if "pyg-ext" in recipe.features else {}
    if name in (*load_catalog().companions(recipe.framework), *extensions):
        return [] if name in recipe.without else [name]
    features = {"pyg", "pyg-ext"} if name in ("pyg", "torch-geometric") else {name} - {*FRAMEWORKS}
    return sorted(features & recipe.features)


def _declaration(project: Project, recipe: Recipe, name: str) -> BadInput | None:
    with suppress(BadInput):
        for one in OwnRequirements.of(project.folder, recipe).listed:
            if pip_name(one.spec) == name:
                line = one.line
                summary = (
                    f"{name} is declared in {line.origin}, line {line.line}, which provision does not edit."
                )
                return BadInput(
                    summary,
                    code="not-in-recipe",
                    fix=Remedy("Delete it there, then run:", next_step("create")),
                )
    return None


def _refusal(project: Project, recipe: Recipe, text: str) -> BadInput:
    name, lock = pip_name(text), project.lock()
    listed = [*map(pip_name, recipe.pip), *map(conda_name, recipe.add), *map(local_path, recipe.local)]
    elsewhere = [
        one for one in project.named() if one != project and _entries(project, one.recipe() or recipe, text)
    ]
    summary = f"'{text}' is not a package of the recipe."
    if name in recipe.frameworks:
        summary = f"The stack is built around {name}."
        fix = Remedy("For an environment without it:", next_step("create", without=name))
    elif elsewhere:
        fix = Remedy("A named environment has it:", next_step("remove", text, env=str(elsewhere[0].env)))
    elif lock and lock.find(name, conda_name(text)):
        fix = Remedy("Something else needs it. To see what:", next_step("packages", why=name))
    elif close := get_close_matches(name, listed, n=1):
        fix = Remedy(f"Did you mean '{close[0]}'?")
    elif text in (recipe.name, *recipe.environments):
        fix = Remedy("To delete an environment, name no package, and choose it with --env, -n or -p.")
    else:
        fix = Remedy("To list the packages:", next_step("packages"))
    return BadInput(summary, code="not-in-recipe", fix=fix)
