"""Named environments: the recipe that an entry of `environments` gives, and the entry that gives a recipe."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from provision.catalog import DEFAULT_FRAMEWORK, FRAMEWORKS, load_catalog
from provision.core.specs import conda_name, merge_specs, pip_name
from provision.host.target import Target
from provision.recipe.model import ENVIRONMENT_FILE, FEATURES, STACK_KEYS, Overrides, Recipe
from provision.recipe.values import local_path

# The lists that are extended, each with what identifies an entry. One of the same name takes its place.
LISTS: dict[str, Callable[[str], str]] = {
    "add": conda_name,
    "pip": pip_name,
    "local": local_path,
    "dependencies_of": local_path,
    "no_deps": local_path,
    **dict.fromkeys(("groups", "channels", "indexes", "find_links", "shims", "checks", "check_imports"), str),
}
_MAPPINGS = ("variables", "held_back")


def extended(base: Recipe, more: Recipe) -> dict[str, Any]:
    """The lists and mappings of both, as Recipe's keywords."""
    lists = {key: merge_specs(getattr(base, key), getattr(more, key), name) for key, name in LISTS.items()}
    return lists | {key: {**getattr(base, key), **getattr(more, key)} for key in _MAPPINGS}


def followed_folders(recipe: Recipe) -> tuple[str, ...]:
    """The entries of `local` that are installed with their dependencies."""
    return tuple(one for one in recipe.local if local_path(one) not in map(local_path, recipe.no_deps))


def dropping(recipe: Recipe, names: Collection[str]) -> Recipe:
    """Without the entries of these names. A folder that leaves `local` stays under `check_imports`."""
    paths = set(map(local_path, names))
    kept: dict[str, Any] = {}
    for key, name_of in LISTS.items():
        unwanted = paths if name_of is local_path else {*names, *map(str.lower, names)}
        unwanted |= {pip_name(name) for name in names} if key == "pip" else set()
        unwanted -= set(map(local_path, recipe.local)) if key == "check_imports" else set()
        kept[key] = tuple(one for one in getattr(recipe, key) if name_of(one) not in unwanted)
    return replace(recipe, **kept)


def without_folders(recipe: Recipe, folders: Collection[str]) -> Recipe:
    """Without these packages of its own, and their dependency groups."""
    paths = set(map(local_path, folders))
    groups = (one for one in recipe.groups if local_path(one.rpartition(":")[0] or ".") not in paths)
    kept: dict[str, Any] = {
        key: tuple(one for one in getattr(recipe, key) if local_path(one) not in paths)
        for key, name_of in LISTS.items()
        if name_of is local_path
    }
    return replace(recipe, groups=tuple(groups), **kept)


def resolved(default: Recipe, name: str, entry: Overrides) -> Recipe:
    own, stem = entry.own, default.environment_file.rpartition(".")[0]
    omissions = own.without & {*load_catalog().omittable, DEFAULT_FRAMEWORK, "nvcc"}
    choices = dict.fromkeys(own.without & set(FRAMEWORKS)) | {
        key: own.choice(key) for key in entry.stack_keys
    }
    recipe = default.with_choices(
        **choices,
        **extended(dropping(default, own.without), own),
        name=own.name or (default.name and f"{default.name}-{name}"),
        features=(default.features - own.without) | (own.features & {*FEATURES}),
        without=default.without.difference(own.features, own.versions) | omissions,
        as_of=own.as_of or default.as_of,
        environment_file=f"{stem}.{name}.yml"
        if own.environment_file == ENVIRONMENT_FILE
        else own.environment_file,
        environments={},
    )
    first, *others = _targets(default, own, recipe.cuda == "cpu")
    return replace(recipe, target=first, other_targets=tuple(others))


def _targets(default: Recipe, own: Recipe, is_for_cpu: bool) -> list[Target]:
    """An entry that names platforms has only those. Each fact that it does not give is inherited."""
    inherited = {target.platform: target for target in default.targets}
    if own.target.platform:
        targets = [one.over(inherited.get(one.platform, default.target)) for one in own.targets]
    else:
        targets = [own.target.over(one) for one in default.targets]
    return [Target(one.platform, glibc=one.glibc) if is_for_cpu else one for one in targets]


def entry_for(default: Recipe, name: str, wanted: Recipe) -> Overrides:
    """Changes the saved entry as little as it can, so that what is inherited stays inherited."""
    entry = default.environments.get(name, Overrides())
    before, own = resolved(default, name, entry), entry.own
    moved = {key for key in STACK_KEYS if str(wanted.choice(key)) != str(before.choice(key))}
    changes: dict[str, Any] = {key: wanted.choice(key) for key in moved}
    dropped = {*(default.features - wanted.features), *(wanted.without - default.without)}
    for key, name_of in LISTS.items():
        now, inherited = getattr(wanted, key), getattr(default, key)
        names = {name_of(one) for one in now if one in getattr(own, key) or one not in inherited}
        changes[key] = tuple(one for one in now if name_of(one) in names)
        dropped |= set(map(name_of, inherited)) - set(map(name_of, now))
    for key in _MAPPINGS:
        pairs, inherited = getattr(wanted, key).items(), getattr(default, key)
        changes[key] = {k: v for k, v in pairs if k in getattr(own, key) or inherited.get(k) != v}
    for key in ("name", "as_of", "environment_file"):
        if getattr(wanted, key) != getattr(before, key):
            changes[key] = getattr(wanted, key)
    returned = (wanted.features - before.features) | (before.without - wanted.without)
    returned |= {
        name_of(one)
        for key, name_of in LISTS.items()
        for one in getattr(wanted, key)
        if one not in getattr(before, key)
    }
    restored = default.without - wanted.without
    changes["without"] = frozenset((own.without - returned) | dropped)
    changes["features"] = (wanted.features - default.features) | (wanted.features & own.features) | restored
    if _targets(wanted, Recipe(), wanted.cuda == "cpu") != _targets(default, own, wanted.cuda == "cpu"):
        changes["target"], *others = _own_targets(default, wanted)
        changes["other_targets"] = tuple(others)
    return Overrides(own.with_choices(**changes), entry.stack_keys | moved)


def _own_targets(default: Recipe, wanted: Recipe) -> list[Target]:
    if wanted.other_targets or default.other_targets:
        return list(wanted.targets)
    facts = {
        key: value for key, value in vars(wanted.target).items() if value != getattr(default.target, key)
    }
    return [Target(**facts)]
