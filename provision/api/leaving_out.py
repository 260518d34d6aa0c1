"""The way past an imported package that cannot be installed: many lists hold more than the code needs."""

from collections.abc import Collection, Iterable
from pathlib import Path

from provision.catalog import pypi_name
from provision.catalog.modules import top_module
from provision.core import ProvisionError, Remedy, next_step, retry_with
from provision.project.workspace import Workspace
from provision.sources.scripts import Scripts, are_essential
from provision.sources.usage import is_among


def unneeded_among(names: Iterable[str], workspace: Workspace) -> list[str]:
    """Those that the recipe lists, and that the main code starts without."""
    listed = (name for name in names if pypi_name(name) in workspace.recipe.projects.values())
    return not_imported(listed, workspace)


def not_imported(names: Iterable[str], workspace: Workspace) -> list[str]:
    """Those that the essential scripts, or else the library, start without."""
    folders = [Scripts(workspace.project.folder / folder) for folder in workspace.recipe.check_imports]
    modules = {
        scripts.folder / script: {top_module(one.module) for one in scripts.needs(script)}
        for scripts in folders
        for script in scripts.main or scripts.library_files()
    }
    if not modules:
        return []
    has_scripts = any(scripts.main for scripts in folders)

    def users(name: str) -> list[Path]:
        return [script for script, own in modules.items() if is_among(name, own, workspace.recipe)]

    if not has_scripts:
        return [name for name in names if not users(pypi_name(name))]
    return [name for name in names if not are_essential(users(pypi_name(name)), list(modules))]


def advice_to_leave_out(names: list[str]) -> str:
    return f"The main code does not import {' or '.join(names)} as it starts. To go on without:"


def offer_to_leave_out(
    error: ProvisionError,
    names: Iterable[str],
    workspace: Workspace,
    from_file: Collection[str],
    also: Iterable[str] = (),
) -> None:
    """Only where the error has no better command. `also` are the packages that would fail next."""
    if error.remedy.retry or not (unneeded := unneeded_among(names, workspace)[:1]):
        return
    others = [one for one in also if one not in unneeded and pypi_name(one) in from_file]
    is_imported = pypi_name(unneeded[0]) in from_file
    unneeded += unneeded_among(others, workspace) if is_imported and others else []
    if is_imported or workspace.project.recipe() == workspace.recipe:
        step = retry_with(without=unneeded) if is_imported else next_step("remove", *unneeded)
        earlier = " ".join([error.remedy.advice, *map(str, error.remedy.steps)]).removesuffix(".")
        error.remedy = Remedy(f"{earlier}. {advice_to_leave_out(unneeded)}", step)
