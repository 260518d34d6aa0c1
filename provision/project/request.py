"""Builds a request from the saved recipe, the flags and the machine."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from provision.catalog import DEFAULT_FRAMEWORK, FRAMEWORKS, load_catalog
from provision.core import BadInput, Remedy, retry_with
from provision.core.files import Authorship, authorship
from provision.core.specs import conda_name, merge_specs, pip_name
from provision.host.target import Target, by_platform
from provision.project.folder import Project
from provision.recipe.environments import dropping, extended, followed_folders, without_folders
from provision.recipe.model import ENVIRONMENT_FILE, FEATURES, AsOf, Recipe
from provision.recipe.values import local_path, parse_group, with_extras


@dataclass(frozen=True)
class Flags:
    # The recipe that --recipe names, which replaces the saved one.
    base: Recipe | None = None
    # The values of the STACK_KEYS that flags set.
    choices: Mapping[str, Any] = field(default_factory=dict)
    features: frozenset[str] = frozenset()
    without: frozenset[str] = frozenset()
    add: tuple[str, ...] = ()
    pip: tuple[str, ...] = ()
    local: tuple[str, ...] = ()
    # Extras of the project's own package, and dependency groups.
    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    # The names of entries to take out of the recipe's lists.
    removed: tuple[str, ...] = ()
    # The folders whose dependencies `base` has copied. The saved recipe no longer follows them.
    copied: tuple[str, ...] = ()
    as_of: AsOf | None = None
    # --driver, --gpu and --glibc, which hold on every platform.
    target: Target = field(default_factory=Target)
    platforms: tuple[str, ...] = ()
    # From target files. They describe other machines completely, so nothing is taken from this one.
    described: tuple[Target, ...] = ()


def full_recipe(project: Project, flags: Flags, machine: Target) -> Recipe:
    saved = project.recipe()
    base = flags.base or saved or Recipe()
    if flags.base and saved:
        base = replace(
            base,
            target=base.target.over(saved.target),
            other_targets=base.other_targets or saved.other_targets,
            environment_file=saved.environment_file,
            # The stack is replaced; what the project has added to it stays.
            name=base.name or saved.name,
            **extended(without_folders(saved, flags.copied), base),
            as_of=base.as_of or saved.as_of,
            environments={**saved.environments, **base.environments},
        )
        followed = set(map(local_path, (*followed_folders(flags.base), *flags.base.dependencies_of)))
        base = replace(base, no_deps=tuple(one for one in base.no_deps if local_path(one) not in followed))
    if flags.removed:
        held = {name: one for name, one in base.held_back.items() if name not in map(pip_name, flags.removed)}
        base = replace(dropping(base, flags.removed), held_back=held)
    base = _with_own_files(project, base, flags)
    # A companion that was left out comes back as part of the stack, built for the same framework.
    if returning := base.without.intersection(flags.pip, load_catalog().omittable):
        base = replace(base, without=base.without - returning)
        planned = returning if "pyg-ext" in base.features else returning & {*load_catalog().companions()}
        flags = replace(flags, pip=tuple(spec for spec in flags.pip if spec not in planned))
    new = {*flags.add, *flags.pip} - {*base.add, *base.pip}
    versioned = {pip_name(spec) for spec in new if re.search("[<>=@]", spec)}
    # --without tensorflow also removes that framework's version.
    recipe = base.with_choices(
        **{**flags.choices, **dict.fromkeys(flags.without & set(FRAMEWORKS))},
        features=(base.features | flags.features | _kept_framework(saved, flags)) - flags.without,
        without=_omissions(base, flags),
        add=merge_specs(base.add, flags.add, conda_name),
        pip=merge_specs(base.pip, flags.pip, pip_name),
        as_of=flags.as_of or base.as_of,
        # A version that the user names replaces what provision found.
        held_back={name: held for name, held in base.held_back.items() if name not in versioned},
        environment_file=_environment_file(project, base.environment_file),
    )
    first, *others = by_platform(_targets(recipe, saved, flags, machine))
    return project.as_saved(replace(recipe, target=first, other_targets=tuple(others)))


def _with_own_files(project: Project, base: Recipe, flags: Flags) -> Recipe:
    local = merge_specs(base.local, flags.local, local_path)
    others = tuple(one for one in base.dependencies_of if local_path(one) not in map(local_path, local))
    paths = list(map(local_path, (*local, *others)))
    # The project's own package: the one in its folder, else the first.
    own = "." if "." in paths else next(iter(paths), None)
    if flags.extras and not own:
        summary = "--extra needs a package of your own, and the recipe has none."
        fix = Remedy("To install the one in this folder:", retry_with(pip="-e ."))
        raise BadInput(summary, code="unknown-extra", fix=fix)
    if flags.extras and not flags.base and own and own in map(local_path, base.no_deps):
        summary = f"--extra would add nothing, because {own} is under `no_deps`."
        fix = Remedy("To copy that extra's packages into the recipe:", retry_with(from_=own, upgrade=True))
        raise BadInput(summary, code="unknown-extra", fix=fix)

    def widened(entries: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(with_extras(one, flags.extras) if local_path(one) == own else one for one in entries)

    has_own_file = os.path.isfile(project.folder / "pyproject.toml")
    folder = f"{own}:" if own and not has_own_file else ""
    groups = (parse_group(one if ":" in one else folder + one) for one in flags.groups)
    return replace(
        base,
        local=widened(local),
        dependencies_of=widened(others),
        groups=merge_specs(base.groups, groups, str),
    )


def _kept_framework(saved: Recipe | None, flags: Flags) -> set[str]:
    """--with-jax adds to a project that has torch, since the two can share an environment."""
    has_default = saved and not flags.base and saved.frameworks == [DEFAULT_FRAMEWORK]
    added = {*flags.features, *flags.choices}
    shares = any(build.beside_torch and build.framework in added for build in load_catalog().builds)
    return {DEFAULT_FRAMEWORK} if has_default and shares else set()


def _omissions(base: Recipe, flags: Flags) -> frozenset[str]:
    """--without nvcc is remembered only where there are packages that might bring it back."""
    lasting = {DEFAULT_FRAMEWORK}
    if "nvcc" in flags.without and (base.pip or flags.pip):
        lasting.add("nvcc")
    return base.without.difference(flags.features, flags.choices) | (flags.without - ({*FEATURES} - lasting))


def _targets(recipe: Recipe, saved: Recipe | None, flags: Flags, machine: Target) -> list[Target]:
    known = by_platform(list(flags.described)) if flags.described else list(recipe.targets)
    if flags.platforms:
        own = {target.platform: target for target in known}
        known = [own.get(platform, replace(known[0], platform=platform)) for platform in flags.platforms]
    targets = [flags.target.over(target) for target in known]
    # Once a target is saved, the recipe must mean the same on every machine.
    settled = saved and saved.target.platform and str(saved.cuda) == str(recipe.cuda)
    if flags.described or (settled and (targets[0].gpus or recipe.cuda != "auto")):
        return [target.over(Target(machine.platform)) for target in targets]
    here = _worth_recording(machine, recipe)
    return [target.over(here) if target.platform in (None, here.platform) else target for target in targets]


def _worth_recording(machine: Target, recipe: Recipe) -> Target:
    """A lock's glibc floor is its stack's own, unless this machine's is old enough to narrow the choice."""
    highest_floor = max(build.glibc for build in load_catalog().builds)
    glibc = machine.glibc if machine.glibc and machine.glibc < highest_floor else None
    return Target(machine.platform, glibc=glibc) if recipe.cuda == "cpu" else replace(machine, glibc=glibc)


def _environment_file(project: Project, name: str) -> str:
    usual = f"environment.{project.env}.yml" if project.env else ENVIRONMENT_FILE
    if name == ENVIRONMENT_FILE:
        name = usual
    in_the_way = name == usual and authorship(project.folder / name) == Authorship.FOREIGN
    return name.replace("environment.", "environment.provision.") if in_the_way else name
