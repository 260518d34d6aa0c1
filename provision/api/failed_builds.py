"""The ways out of a failed build: the file that it lacks, an older Python, a wheel, or doing without it."""

from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path

from packaging.tags import Tag

from provision.api.leaving_out import advice_to_leave_out, not_imported
from provision.api.older_stack import newest_python
from provision.api.options import StackOptions, several
from provision.backends.mirrors import wheel_mirrors
from provision.backends.package_index import PackageIndex, parsed_requirements
from provision.backends.pylock import supported_tags
from provision.catalog.api_changes import PYTHON, removal_in
from provision.catalog.modules import conda_provider
from provision.core import ProvisionError, Remedy, Version, conda_name, next_step, pip_name, retry_with
from provision.install.build_failures import BuildFailed
from provision.lockfile.model import Lock
from provision.project.workspace import Workspace
from provision.recipe.environments import followed_folders
from provision.recipe.model import Recipe
from provision.sources.local import local_packages


def offer_a_way_out(failure: BuildFailed, workspace: Workspace, lock: Lock, options: StackOptions) -> None:
    """Where several apply, the last wins."""
    recipe = workspace.here
    _offer_to_skip_the_project(failure, recipe, workspace.project.folder, options)
    _offer_to_skip_its_dependency(failure, workspace, options)
    _offer_an_older_python(failure, workspace, lock)
    _offer_a_wheel(failure, workspace, lock, several(options.get("pip")))
    _offer_the_file(failure, recipe, several(options.get("add")))


def _offer_an_older_python(failure: BuildFailed, workspace: Workspace, lock: Lock) -> None:
    change = removal_in("\n".join(failure.evidence))
    if not change or change.package != PYTHON or lock.python < change.version:
        return
    if older := newest_python(workspace, lambda one: one < change.version):
        advice = f"Its build uses {change.entry}, which Python {change.version} removed:"
        failure.remedy = Remedy(advice, retry_with(python=str(older)))


def _offer_the_file(failure: BuildFailed, recipe: Recipe, typed: Iterable[str]) -> None:
    """`typed` are the values of --add in the command that failed."""
    package = conda_provider(failure.missing_file)
    if package and package not in map(conda_name, recipe.add):
        advice = f"conda-forge's {package} has {failure.missing_file}, and needs no root:"
        failure.remedy = Remedy(advice, retry_with(add=[*typed, package]))


def _offer_to_skip_the_project(
    failure: BuildFailed, recipe: Recipe, project: Path, options: StackOptions
) -> None:
    """A repository that has a list of packages often has a setup.py too, which its author no longer runs."""
    own = local_packages(project, [one for one in recipe.local if one == failure.package])
    if not own or own[0].path != project.resolve() or own[0].facts.compiles:
        return
    advice = "Correct its build, or run its scripts from the checkout without installing it:"
    if options.get("from_") and own[0].name and own[0].entry in followed_folders(recipe):
        failure.remedy = Remedy(advice, retry_with(without=[own[0].name]))
    elif recipe.add or recipe.pip:
        failure.remedy = Remedy(advice, next_step("remove", "."))


def _offer_to_skip_its_dependency(failure: BuildFailed, workspace: Workspace, options: StackOptions) -> None:
    """One in the project's own file. --upgrade copies those into the recipe, which can then lose it."""
    is_own = options.get("from_") and failure.package in map(pip_name, workspace.local_requirements)
    if is_own and (names := not_imported([failure.package], workspace)):
        without = [*several(options.get("without")), *names]
        failure.remedy = Remedy(advice_to_leave_out(names), retry_with(upgrade=True, without=without))


def _offer_a_wheel(failure: BuildFailed, workspace: Workspace, lock: Lock, typed: Iterable[str]) -> None:
    """`typed` are the values of --pip in the command that failed."""
    package, recipe = lock.find(failure.package), workspace.here
    if not package or package.git or not package.version:
        return
    index = PackageIndex(wheel_mirrors(recipe.addresses), recipe.indexes)
    # --pip cannot overrule what the project's own folders declare.
    own = [
        one for one in parsed_requirements(workspace.local_requirements) if pip_name(one.name) == package.name
    ]

    def tags(python: Version) -> Container[Tag]:
        return supported_tags(python.series, lock.build.platform, lock.build.glibc)

    with suppress(ProvisionError):
        later = index.next_with_wheel(package.name, package.version, lock.python, tags(lock.python))
        if later and all(later.version in one.specifier for one in own):
            advice = f"{package.name} {later.version} is the nearest release that needs no compiling:"
            others = [spec for spec in typed if pip_name(spec) != package.name]
            failure.remedy = Remedy(advice, retry_with(pip=[*others, f"{package.name}=={later.version}"]))
        elif (same := index.release(package.name, package.version)) and same.is_compiled:
            python = newest_python(
                workspace, lambda one: one < lock.python.series and same.is_usable(one, tags(one))
            )
            if python:
                advice = f"{package.name} {package.version} has a wheel for Python {python}:"
                failure.remedy = Remedy(advice, retry_with(python=str(python)))
