"""Builds the workspace for a request, from the saved recipe, the options and any imported file."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from provision.api.options import (
    StackOptions,
    as_path,
    described_targets,
    several,
    split_commas,
    typed_target,
)
from provision.catalog import Source, load_catalog, wheel_indexes
from provision.catalog.modules import is_native
from provision.core import (
    Progress,
    Remedy,
    conda_name,
    conflicting_options,
    documents,
    join_truncated,
    next_step,
    pip_name,
)
from provision.core.errors import invalid_value, suggest
from provision.host.target import Target, parse_platform
from provision.project.folder import Project
from provision.project.request import Flags, full_recipe
from provision.project.workspace import EntryOrigins, Workspace
from provision.recipe import values
from provision.recipe.environments import dropping, followed_folders
from provision.recipe.model import FEATURES, STACK_KEYS, Recipe
from provision.recipe.reader import find_recipe, read_recipe
from provision.sources.local import local_packages

if TYPE_CHECKING:
    from provision.importing.importer import Imported


def project_of(options: StackOptions) -> Project:
    return Project.at(as_path(options.get("dir")))


def open_workspace(
    options: StackOptions,
    machine: Target,
    progress: Progress,
    *,
    node: Target | None = None,
    kernel: bool = False,
    online: bool = False,
    removed: tuple[str, ...] = (),
    as_list: bool = False,
) -> Workspace:
    """`online` lets an import ask the index for dates. `as_list` has it copy a project's dependencies."""
    project, flags = project_of(options), replace(_flags(options, node), removed=removed)
    if flags == Flags() and not options.get("from_") and not kernel:
        project.require_known()
    if options.get("upgrade") and not options.get("from_"):
        fix = Remedy("To move a lock to newer versions:", next_step("lock", update=True))
        raise conflicting_options("--upgrade needs --from.", fix)
    guesses: tuple[str, ...] = ()
    from_file: set[str] = set()
    follows_import, typed = False, frozenset(Recipe(add=flags.add, pip=flags.pip).projects.values())
    if file := as_path(options.get("from_")):
        if flags.base:
            raise conflicting_options("--from cannot be combined with --recipe.")
        target = (
            full_recipe(project, replace(flags, extras=()), machine).for_platform(machine.platform).target
        )
        imported = _imported(file, project, target, flags, progress, options, online, as_list)
        follows_import = imported.is_project
        base, left_out = _leaving_out(options, imported.recipe, project.folder, progress)
        base = _overruled(base, flags.pip, progress)
        copied = (*imported.copied, *(one for one in imported.recipe.local if one not in base.local))
        flags = replace(flags, base=base, copied=copied, removed=(*removed, *left_out))
        guesses = imported.guesses
        from_file = {*imported.recipe.projects.values()} - typed
        if imported.is_project:
            # The import has applied these to the project that it read.
            flags = replace(flags, extras=(), groups=tuple(one for one in flags.groups if ":" in one))
        if imported.has_open_stack and (saved := project.recipe()):
            flags, guesses = replace(flags, base=_on_saved_stack(base, saved)), ()
    recipe = full_recipe(project, flags, machine)
    if kernel and "ipykernel" not in (*map(conda_name, recipe.add), *map(pip_name, recipe.pip)):
        recipe = replace(recipe, pip=(*recipe.pip, "ipykernel"))
    pip_flags = tuple(several(options.get("pip")))
    origins = EntryOrigins(guesses, frozenset(from_file), follows_import, typed, pip_flags)
    return Workspace(project, recipe, origins=origins)


def _is_stack_part(name: str) -> bool:
    return name.lower() in (*load_catalog().omittable, *FEATURES)


def _leaving_out(
    options: StackOptions, imported: Recipe, folder: Path, progress: Progress
) -> tuple[Recipe, list[str]]:
    """With --from, --without also takes the file's packages, which are returned, and the project itself."""
    names = dict.fromkeys(split_commas(options.get("without")))
    for own in local_packages(folder, imported.local if names else ()):
        if own.name in map(pip_name, names):
            names = {name: None for name in names if pip_name(name) != own.name}
            followed = [own.entry.removeprefix("-e ")] if own.entry in followed_folders(imported) else []
            imported = dropping(imported, [own.entry])
            imported = replace(imported, dependencies_of=(*imported.dependencies_of, *followed))
            progress.detail(f"Left out {own.name}, but not its dependencies: --without says so.")
    found = [name for name in names if dropping(imported, [name]) != imported]
    for name in (one for one in names if one not in found and not _is_stack_part(one)):
        listed = [*map(conda_name, imported.add), *map(pip_name, imported.pip), *load_catalog().omittable]
        summary = f"--without names '{name}', which is not among the packages copied from the file."
        raise invalid_value(summary, suggest(name, listed))
    if found:
        progress.detail(f"Left out {', '.join(found)}: --without says so.")
    return imported, found


def _overruled(imported: Recipe, wheels: Iterable[str], progress: Progress) -> Recipe:
    """A wheel's typed version replaces conda's. But conda's graphviz is the program that PyPI's calls."""
    typed = {pip_name(one): one for one in wheels if re.search("[<>=@]", one.partition(";")[0])}
    gone = [one for one in imported.add if imported.projects[one] in typed and not is_native(conda_name(one))]
    for spec in gone:
        progress.detail(f"Replaced {spec} with PyPI's {typed[imported.projects[spec]]}: --pip says so.")
    return replace(imported, add=tuple(one for one in imported.add if one not in gone))


def _on_saved_stack(imported: Recipe, saved: Recipe) -> Recipe:
    """Reading a project again undoes none of the choices that were made since."""
    if saved.framework not in (imported.framework, ""):
        return imported
    chosen = {key: saved.choice(key) for key in STACK_KEYS if saved.choice(key) not in (None, "auto")}
    return imported.with_choices(**chosen, features=imported.features | saved.features, without=saved.without)


def installable_kind(options: StackOptions) -> str | None:
    """'pack' or 'lock', where --from names a file that is installed without solving."""
    if (file := as_path(options.get("from_"))) is None:
        return None
    import tarfile

    if file.is_dir():
        return None
    if file.is_file() and tarfile.is_tarfile(file):
        return "pack"
    text = documents.read_text(file)
    return (
        "lock" if all(re.search(rf"^{key}:", text, re.MULTILINE) for key in ("metadata", "package")) else None
    )


def cuda_home(options: StackOptions, project: Project) -> Path | None:
    home = options.get("cuda_home")
    if home is None:
        return project.cuda_home()
    return None if home == "auto" else Path(os.path.abspath(os.path.expanduser(home)))


def _flags(options: StackOptions, node: Target | None) -> Flags:
    recipe, as_of = options.get("recipe"), options.get("as_of")
    features = {name for name in FEATURES if options.get(f"with_{name.replace('-', '_')}")}
    if options.get("torch") == "auto" and (options.get("with_jax") or options.get("jax")):
        features.add("torch")
    if options.get("jax") == "auto":
        features.add("jax")
    wheels = several(options.get("pip"))
    return Flags(
        base=None if recipe is None else read_recipe(find_recipe(os.fspath(recipe))),
        choices={
            key: values.parse_choice(key, str(text))
            for key in STACK_KEYS
            if (text := options.get(key)) is not None
        },
        features=frozenset(features),
        without=frozenset(
            values.parse_omission(name)
            for name in split_commas(options.get("without"))
            if _is_stack_part(name) or not options.get("from_")
        ),
        add=tuple(map(values.parse_conda_spec, several(options.get("add")))),
        pip=tuple(values.parse_pip_spec(spec) for spec in wheels if not values.is_local(spec)),
        local=tuple(local_entry(spec, project_of(options)) for spec in wheels if values.is_local(spec)),
        extras=tuple(map(values.parse_extra, split_commas(options.get("extra")))),
        groups=tuple(map(values.parse_group, split_commas(options.get("group")))),
        as_of=None if as_of is None else values.parse_as_of(str(as_of)),
        target=typed_target(options),
        platforms=tuple(dict.fromkeys(map(parse_platform, split_commas(options.get("platform"))))),
        described=tuple(described_targets(options, node)),
    )


def local_entry(typed: str, project: Project) -> str:
    """A path is typed from the current folder, as for pip, and saved from the project's."""
    from provision.sources.local import relative_entry

    editable, rest = values.split_local(typed.strip())
    written = os.path.expanduser(values.local_path(rest))
    path = Path(os.path.realpath(written if os.path.exists(written) else project.folder / written))
    entry = values.with_extras(relative_entry(path, project.folder), values.extras_of(rest))
    return values.parse_local(f"-e {entry}" if editable else entry)


def _imported(
    file: Path,
    project: Project,
    target: Target,
    flags: Flags,
    progress: Progress,
    options: StackOptions,
    online: bool,
    as_list: bool,
) -> "Imported":
    from provision.backends.release_days import release_days
    from provision.importing.importer import import_file
    from provision.importing.readers.project import Selection

    if kind := installable_kind({"from_": file}):
        summary = f"{file} is a {kind}, so there is nothing to plan or solve."
        raise conflicting_options(summary, Remedy("To install it:", next_step("create", from_=file)))
    own = os.path.relpath(os.path.realpath(file if file.is_dir() else file.parent), project.folder)
    saved = project.recipe()
    entries = (*flags.local, *((*saved.local, *saved.dependencies_of) if saved else ()))
    typed = (values.extras_of(one) for one in entries if values.local_path(one) == own)
    extras = (*next(typed, ()), *flags.extras)
    imported = import_file(
        file,
        target,
        flags.choices,
        project=project.folder,
        upgrade=bool(options.get("upgrade")),
        sources=Source.enabled(),
        use_pyg_index=wheel_indexes()["pyg"].is_enabled,
        as_of=flags.as_of or (saved.as_of if saved and not online else None),
        selection=Selection(extras, tuple(name for name in flags.groups if ":" not in name), as_list),
        left_out=[pip_name(one) for one in split_commas(options.get("without")) if not _is_stack_part(one)],
        release_days=partial(release_days, platform=target.platform or "linux-64") if online else None,
    )
    names = (
        join_truncated(map(os.path.normpath, imported.files), 8)
        if len(imported.files) > 1 or file.is_dir()
        else file
    )
    progress.step(f"Read {names}{', with these changes:' if imported.changes else '.'}")
    for change in imported.changes:
        progress.detail(f"{change.what}: {change.why}")
    return imported
