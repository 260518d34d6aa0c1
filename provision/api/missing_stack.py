"""The way past an imported stack that its source lacks, as a partial mirror of conda-forge may."""

from dataclasses import replace
from functools import partial
from typing import Any

from provision.api.leaving_out import advice_to_leave_out, unneeded_among
from provision.api.readme_sources import TO_COMPILE, retry_to_compile
from provision.catalog import Source
from provision.core import BadInput, Remedy, Version, retry_with
from provision.plan.package_refusal import PackageRefused
from provision.project.workspace import Workspace


def way_to_pypi(workspace: Workspace) -> Remedy:
    """A package may be the reason that PyPI's stack was not taken."""
    recipe = workspace.recipe
    # PyPI has one CUDA for each release.
    free: dict[str, Any] = {"cuda": "auto"} if isinstance(recipe.cuda, Version) else {}
    retry = partial(retry_with, source="pypi", upgrade=True, **free)
    if not (refusal := _refusal(Workspace(workspace.project, replace(recipe, source=Source.PYPI, **free)))):
        return Remedy("Choose another --cuda or --torch, or take the closest stack from PyPI:", retry())
    cause = f"{refusal.package} has no build for PyPI's {recipe.framework}."
    if names := unneeded_among([refusal.package], workspace):
        return Remedy(f"{cause} {advice_to_leave_out(names)}", retry(without=names))
    if refusal.from_git:
        return Remedy(f"{cause} {TO_COMPILE}", retry(**retry_to_compile(refusal, workspace).options))
    return Remedy(f"{cause} Ask for those packages to be added to your mirror, or use one that has them.")


def _refusal(workspace: Workspace) -> PackageRefused | None:
    """`--upgrade` may get past any other error."""
    try:
        next(workspace.plans())
    except BadInput as error:
        return error if isinstance(error, PackageRefused) else None
    return None
