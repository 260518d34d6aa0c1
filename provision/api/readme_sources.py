"""The way past an imported package that PyPI does not have, but a git repository does."""

from collections.abc import Iterable, Mapping

from provision.core import NextStep, ProvisionError, Remedy, join_truncated, pip_name, retry_with
from provision.core.specs import pip_address
from provision.plan.package_refusal import PackageRefused
from provision.project.workspace import Workspace
from provision.sources.readme import Readme
from provision.sources.readme_git import ReadmeGit

TO_COMPILE = "To compile it from its maker's repository:"


def offer_the_readmes_address(error: ProvisionError, names: Iterable[str], workspace: Workspace) -> None:
    """A freeze writes a package from git as `name==1.0`."""
    recipe = workspace.recipe
    readmes = [ReadmeGit(Readme(workspace.project.folder / folder)) for folder in recipe.check_imports]
    from_index = {pip_name(spec) for spec in recipe.pip if not pip_address(spec)}
    wanted = () if error.remedy.retry else sorted(from_index.intersection(names))
    known = {name: [one.requirement(name) for one in readmes] for name in wanted}
    found = {name: first for name in known if (first := next(filter(None, known[name]), None))}
    if found:
        verb, them = ("comes", "it") if len(found) == 1 else ("come", "them")
        advice = f"{join_truncated(found, 8)} {verb} from git. To take {them} from there:"
        error.remedy = Remedy(advice, _retry_with(found, workspace))


def offer_to_keep_the_stack(error: PackageRefused, workspace: Workspace) -> None:
    """For a package that is added to a repository's environment, whose other pins were solved for that."""
    recipe, typed = workspace.recipe, workspace.origins.typed
    if error.from_git and error.package in typed and recipe.check_imports and workspace.saved_lock:
        step = retry_to_compile(error, workspace)
        error.remedy = Remedy(f"To keep the stack, and compile {error.package} from its repository:", step)


def offer_to_compile(error: PackageRefused, workspace: Workspace) -> None:
    """The last resort, since it takes long."""
    if error.from_git and not error.remedy.retry:
        error.remedy = Remedy(TO_COMPILE, retry_to_compile(error, workspace))


def retry_to_compile(error: PackageRefused, workspace: Workspace) -> NextStep:
    return _retry_with({error.package: error.from_git}, workspace)


def _retry_with(lines: Mapping[str, str], workspace: Workspace) -> NextStep:
    typed = [spec for spec in workspace.origins.pip_flags if pip_name(spec) not in lines]
    return retry_with(pip=[*typed, *lines.values()])
