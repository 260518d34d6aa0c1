"""Turns the shared options into checked values."""

import os
import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from provision.cli.options import Stack, Where
from provision.core.errors import BadInput
from provision.core.specs import conda_name, pip_name
from provision.host import target as targets
from provision.project.folder import Project
from provision.recipe import values
from provision.recipe.model import FEATURES
from provision.recipe.reader import find_recipe, read_recipe

if TYPE_CHECKING:
    from provision.project.request import Flags
    from provision.project.workspace import Workspace


def open_workspace(stack: Stack, machine: targets.Target, *, kernel: bool = False) -> "Workspace":
    from provision.project.request import full_recipe
    from provision.project.workspace import Workspace

    project, flags = Project.at(stack.folder), _flags(stack)
    if stack.upgrade and not stack.origin:
        raise BadInput(
            "--upgrade goes with --from.", fix="To move a lock to newer versions:\nprovision lock --update"
        )
    if stack.origin:
        from provision.cli.importing import imported_recipe

        target = full_recipe(project, flags, machine).for_platform(machine.platform).target
        flags = replace(flags, base=imported_recipe(stack, project, target, flags.choices))
    recipe = full_recipe(project, flags, machine)
    if kernel and "ipykernel" not in (*map(conda_name, recipe.add), *map(pip_name, recipe.pip)):
        recipe = replace(recipe, pip=(*recipe.pip, "ipykernel"))
    return Workspace(project, recipe)


def _flags(stack: Stack) -> "Flags":
    from provision.project.request import Flags

    parsers = {
        "cuda": values.parse_cuda,
        "torch": values.parse_torch,
        "tensorflow": values.parse_tensorflow,
        "python": values.parse_python,
        "source": values.parse_source,
    }
    return Flags(
        base=None if stack.recipe is None else read_recipe(find_recipe(stack.recipe)),
        choices={
            name: parse(text) for name, parse in parsers.items() if (text := getattr(stack, name)) is not None
        },
        features=frozenset(name for name in FEATURES if getattr(stack, f"with_{name.replace('-', '_')}")),
        without=frozenset(map(values.parse_omission, split_commas(stack.without))),
        add=tuple(map(values.parse_conda_spec, stack.add or ())),
        pip=tuple(map(values.parse_pip_spec, stack.pip or ())),
        target=typed_target(stack),
        platforms=tuple(dict.fromkeys(map(targets.parse_platform, split_commas(stack.platform)))),
        described=tuple(map(targets.read_target_file, stack.target or ())),
    )


def typed_target(stack: Stack) -> targets.Target:
    return targets.Target(
        driver=None if stack.driver is None else targets.parse_driver(stack.driver),
        gpus=targets.distinct(map(targets.parse_gpu, split_commas(stack.gpu))),
        glibc=None if stack.glibc is None else targets.parse_glibc(stack.glibc),
    )


def split_commas(repeated: list[str] | None) -> list[str]:
    return [word for text in repeated or () for word in text.split(",")]


def cuda_home(stack: Stack, project: Project) -> Path | None:
    if stack.cuda_home is None:
        return project.local().cuda_home
    return None if stack.cuda_home == "auto" else Path(os.path.abspath(os.path.expanduser(stack.cuda_home)))


def named(where: Where) -> Path | None:
    from provision.environment.prefixes import named_prefix

    if where.prefix and where.name is not None:
        raise BadInput("-p and -n both name the environment.", fix="Give only one of them.")
    if where.name is not None:
        prefix: Path | None = named_prefix(values.parse_name(where.name))
    else:
        prefix = where.prefix and where.prefix.expanduser()
    return Path(os.path.realpath(prefix)) if prefix else None


def existing_prefix(where: Where, folder: Path | None, *, or_active: bool = False) -> Path:
    if prefix := named(where):
        return prefix
    project = Project.around(folder)
    if project.is_in_use:
        return project.prefix()
    if (
        or_active
        and not folder
        and (active := os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX"))
    ):
        return Path(active)
    raise BadInput(
        f"No environment is named{' or active' if or_active and not folder else ''}, "
        f"and {project.folder} has no provision.yml.",
        fix="Name one with -p PREFIX or -n NAME; `provision list` shows them.",
    )


def folder_flag(folder: Path | None) -> str:
    return f" --dir {shlex.quote(str(folder))}" if folder else ""
