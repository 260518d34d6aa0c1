"""The way past an imported package that PyPI does not have, where the README says where it is."""

from collections.abc import Iterable

from provision.core import ProvisionError, Remedy, pip_name, retry_with
from provision.core.specs import pip_address
from provision.project.workspace import Workspace
from provision.sources.readme import Readme


def offer_the_readmes_address(error: ProvisionError, names: Iterable[str], workspace: Workspace) -> None:
    """A freeze writes a package from git as `name==1.0`."""
    recipe = workspace.recipe
    readmes = [Readme(workspace.project.folder / folder) for folder in recipe.check_imports]
    from_index = {pip_name(spec) for spec in recipe.pip if not pip_address(spec)}
    for name in () if error.remedy.retry else from_index.intersection(names):
        if address := next(filter(None, (one.git_address(name) for one in readmes)), None):
            typed = [
                spec for spec in recipe.pip if pip_name(spec) not in {name, *workspace.origins.from_file}
            ]
            advice = f"The README gets {name} with pip from git. To do the same:"
            error.remedy = Remedy(advice, retry_with(pip=[*typed, f"{name} @ {address}"]))
