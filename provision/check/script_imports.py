"""Whether the scripts that a repository's README names can start: its lists often forget a package."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from provision.catalog import FRAMEWORKS
from provision.catalog.import_rules import import_rules
from provision.catalog.known_packages import known_package
from provision.catalog.modules import (
    git_requirement,
    is_generic,
    is_well_known,
    option_for_module,
    project_of_module,
)
from provision.check.missing import adding
from provision.check.requested import Row
from provision.check.unknown_modules import (
    OwnBuild,
    build_hint,
    clone_for,
    clone_hint,
    how_to_get,
    submodule_hint,
    unexplained,
)
from provision.core import BadInput, WorkFailed, join_truncated, pip_name
from provision.core.specs import pip_address
from provision.recipe.values import is_local, local_path
from provision.smoke.standalone.results import Hint, Result
from provision.sources.declared import read_declared
from provision.sources.local import relative_entry
from provision.sources.metadata import has_compiled_sources, read_facts
from provision.sources.readme_git import ReadmeGit
from provision.sources.repository import Statement
from provision.sources.scripts import Scripts, are_essential, has_role, leading

ROW = "scripts"
_AFFIX = re.compile(
    r"^(py(thon|torch)?-?)|-(py(thon|torch)?|torch|toolkit|tools|core|lib|sdk|ai|ml|gpu|\d+)$"
)
_CYTHON = Statement("Cython", (), "setup.py", is_optional=False)


def script_row(scripts: Scripts, is_installed: Callable[[Statement], bool]) -> Row | None:
    """A failure if an essential script cannot start, or if a command would cure one that gives results."""
    main = scripts.main if scripts.readme.text or scripts.documented() else []
    # A library has no script of its own, and none of its examples comes first.
    examples = [] if main else scripts.examples()
    shown = scripts.shown_modules() if not main or scripts.is_library() else []
    main = main or examples
    training, for_results = scripts.for_training(), scripts.for_results()
    unnamed = [*scripts.usual(), *training, *for_results]
    missing = {
        script: [one for one in scripts.needs(script) if not is_installed(one)]
        for script in (*main, *scripts.documented(), *unnamed, *shown)
    }
    if not missing:
        return None
    if not (blocked := [script for script in missing if missing[script]]):
        detail = f"the imports of {join_truncated(map(str, missing))} are all installed"
        return Row(Result("pass", detail, name=ROW))
    statements = dict(
        sorted({one.package: one for script in blocked[::-1] for one in missing[script][::-1]}.items())
    )
    places = join_truncated((f"{name} ({one.place})" for name, one in statements.items()), 8)
    detail = f"{join_truncated(map(str, blocked))} cannot start without {places}."
    options = _options(statements, scripts)
    unknown = [name for name, option in options.items() if not option]
    advice = how_to_get(unknown, scripts) if unknown else ""
    curable = [one for one in blocked if all(options[need.package] for need in missing[one])]
    light = [one for one in curable if all(_is_light(options[need.package]) for need in missing[one])]
    if examples:
        is_failure = 2 * len(curable) >= len(examples)
    else:
        results = [one for one in main if has_role(one, "results")]
        results += training if main else []
        # No side script takes another stack, or brings back what was left out of the list.
        barred = {*FRAMEWORKS, "python", *scripts.listed_projects()} - {"pip", "add"}
        results += [
            one
            for one in (for_results if main else ())
            if all(barred.isdisjoint(options[need.package] or ()) for need in missing[one])
        ]
        stopping = curable if scripts.is_library() else blocked
        # No environment can start these, so they do not lead where another script trains.
        stale = [one for one in blocked if any(_is_lost(need, scripts) for need in missing[one])]
        if any(has_role(one, "trains") for one in main if one not in blocked):
            main = sorted(main, key=lambda one: one in stale)
        stopping = [one for one in stopping if one not in stale or one in leading(main)]
        is_failure = are_essential(stopping, main) or any(one in results for one in light)
    # What is in an extra is optional.
    core = (
        one for one in light if all("extra" not in (options[need.package] or ()) for need in missing[one])
    )
    is_failure = is_failure or any(one in shown for one in core)
    # A side script that could not start anyway, such as one for TensorRT, adds nothing to the command.
    wanted = [one for one in blocked if not is_failure or one in (*main, *unnamed, *shown)]
    cured = light if is_failure and not examples else curable
    served = [one for one in wanted if one in cured or (not examples and are_essential([one], main))]
    # Half of the scripts may lack something heavy, though none of them leads.
    served = served or curable
    names = dict.fromkeys(need.package for one in served for need in missing[one])
    hint = _cure({name: options[name] for name in names}, advice, scripts, is_installed)
    if not is_failure:
        cure = f" {replace(hint, advice='If you need that:')}" if hint else ""
        return Row(Result("skip", f"warning: {detail}{cure}", name=ROW))
    strangers = [statements[name] for name in names if not options[name]]
    return Row(
        Result("fail", detail, fix=advice, name=ROW, hint=hint),
        unknown_modules=unexplained(strangers, scripts),
    )


def _cure(
    options: Mapping[str, tuple[str, str] | None],
    advice: str,
    scripts: Scripts,
    is_installed: Callable[[Statement], bool],
) -> Hint | None:
    """The next command for these modules. A build may import the packages, so they come first."""
    unknown = {name: OwnBuild.of(name, scripts) for name, option in options.items() if not option}
    if hint := submodule_hint(scripts, unknown.values()) or clone_hint(unknown, scripts):
        return hint
    builds = list(filter(None, unknown.values()))
    packages = list(filter(None, options.values()))
    if any(one.needs_cython for one in builds) and not is_installed(_CYTHON):
        packages.append(("pip", "cython"))
    if any(_needs_nvcc(name, option[1]) for name, option in options.items() if option):
        packages.append(("with_nvcc", ""))
    if packages or not builds:
        return adding(packages, advice)
    others = [name for name, build in unknown.items() if not build]
    return build_hint(builds, how_to_get(others, scripts) if others else "")


def _needs_nvcc(module: str, requirement: str) -> bool:
    if not is_local(requirement):
        return "git+" in requirement and module in import_rules().compiled_against_torch
    try:
        facts = read_facts(Path(local_path(requirement)))
    except WorkFailed:
        # The command that installs it will say what is wrong.
        return False
    return facts.needs_torch and facts.compiles


def _is_lost(statement: Statement, scripts: Scripts) -> bool:
    """A file of the repository that is gone, and that nothing builds, fetches or mentions."""
    if not statement.is_own or OwnBuild.of(statement.module, scripts) or scripts.has_empty_submodule():
        return False
    path = Path(*statement.module.split("."))
    signs = (f"{path.name}.*", "Makefile", "CMakeLists.txt", "*.sh", "*.proto")
    is_built = any(any((scripts.folder / path.parent).glob(one)) for one in signs)
    return not (
        is_built
        or path.name.startswith("_")
        or path.name.endswith("_pb2")
        or path.name in scripts.readme.text
    )


def _is_light(option: tuple[str, str] | None) -> bool:
    """Not what could cost the other scripts their environment: a framework, GPU code, git, or a compile."""
    if not option or option[0] in FRAMEWORKS or pip_address(option[1]):
        return False
    if is_local(option[1]):
        return not has_compiled_sources(Path(local_path(option[1])))
    return option[1] not in FRAMEWORKS and not known_package(pip_name(option[1])).builds


def _options(statements: Mapping[str, Statement], scripts: Scripts) -> dict[str, tuple[str, str] | None]:
    """By module, the option of `create` that installs it."""
    extras, named = _extras_by_project(scripts.folder), scripts.named_projects()
    options = {name: _option(one, extras, named) for name, one in statements.items()}
    for name, statement in statements.items():
        if option := own_copy(name, scripts):
            options[name] = option
        elif scripts.graph.defines(statement) or clone_for(name, scripts):
            options[name] = None
        elif not options[name] and not statement.is_own and not _is_in_submodule(name, scripts):
            requirement = ReadmeGit(scripts.readme).requirement(name, is_module=True)
            options[name] = ("pip", requirement) if requirement else None
    return options


def own_copy(module: str, scripts: Scripts) -> tuple[str, str] | None:
    """The option that installs it from a project in a subfolder, which its author may have changed."""
    if not (project := scripts.graph.vendored.get(module)):
        return None
    editable = "-e " if scripts.readme.develops(project) else ""
    return "pip", editable + relative_entry(scripts.folder / project, Path.cwd())


def _is_in_submodule(module: str, scripts: Scripts) -> bool:
    """That is often the author's own fork, under the same name or a longer one."""
    return any(pip_name(one.name).startswith(pip_name(module)) for one in scripts.empty_submodules)


def _option(
    statement: Statement, extras: Mapping[str, str], named: Mapping[str, str]
) -> tuple[str, str] | None:
    if statement.is_own:
        return None
    project = project_of_module(statement.module)
    if extra := extras.get(project):
        return "extra", extra
    if git_requirement(project):
        return option_for_module(statement.module)
    # As nemo-toolkit has nemo. Of several such names, none is clearly meant.
    alike = [project] if project in named else [one for one in named if project in _module_names(one)]
    return option_for_module(statement.module) or (("pip", named[alike[0]]) if len(alike) == 1 else None)


def _module_names(project: str) -> set[str]:
    """Those that a project's name suggests. A well-known project's module is known."""
    bare = _AFFIX.sub("", project)
    # A maker's name may come first, as in fair-esm.
    last = [one for one in project.split("-")[1:][-1:] if not is_generic(one)]
    return set() if is_well_known(project) else {bare, bare.replace("-", ""), *last}


def _extras_by_project(folder: Path) -> dict[str, str]:
    """For each package that the project's extras list, the smallest such extra."""
    try:
        extras = read_declared(folder).extras
    except BadInput:
        return {}
    largest_first = sorted(extras, key=lambda name: len(extras[name]), reverse=True)
    return {pip_name(spec): name for name in largest_first for spec in extras[name]}
