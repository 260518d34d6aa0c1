"""The keywords that several functions share, and their conversion to checked values.

Each has the name of the command line's flag and takes the same text.
"""

import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ParamSpec, TypedDict, TypeVar, cast

from provision.core import Remedy, next_step
from provision.core.errors import BadInput, conflicting_options, from_os_error, invalid_value, suggest
from provision.host import target as targets
from provision.host.target import Target
from provision.project.folder import Project, selected_environment, selecting
from provision.recipe.values import parse_name

P = ParamSpec("P")
T = TypeVar("T")
PathLike = str | os.PathLike[str]
Several = str | Sequence[str]


class TargetOptions(TypedDict, total=False):
    target: PathLike | Sequence[PathLike]
    gpu: Several
    driver: Several
    glibc: str


class StackOptions(TargetOptions, total=False):
    cuda: str
    torch: str
    tensorflow: str
    jax: str
    python: str
    source: str
    with_pyg: bool
    with_pyg_ext: bool
    with_nvcc: bool
    with_tensorflow: bool
    with_jax: bool
    without: Several
    add: Several
    pip: Several
    extra: Several
    group: Several
    as_of: str
    cuda_home: PathLike
    recipe: PathLike
    from_: PathLike
    upgrade: bool
    platform: Several
    dir: PathLike
    env: str


def entry_point(function: Callable[P, T]) -> Callable[P, T]:
    """Checks the keywords, and turns a failure of the system, such as a full disk, into a ProvisionError.

    A function that takes `dir` also takes `env`, which holds for every Project within the call.
    """
    code, shared = function.__code__, str(function.__annotations__.get("options"))
    known = [*code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]]
    known += [
        key
        for kind in (StackOptions, TargetOptions)
        if kind.__name__ in shared
        for key in kind.__annotations__
    ]

    known += ["env"] if "dir" in known else []

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        for name, value in kwargs.items():
            if name not in known:
                raise BadInput(
                    f"There is no option '{name}'.", code="unknown-option", fix=suggest(name, known)
                )
            # 3.10 as a number would mean 3.1.
            if name in StackOptions.__annotations__ and {int, float} & set(map(type, several(value))):
                raise invalid_value(f"{name}={value!r} is a number.", "Give versions as strings: '3.10'.")
        try:
            with selecting(cast("str | None", kwargs.pop("env", None))):
                return function(*args, **kwargs)
        except OSError as error:
            raise from_os_error(error) from error

    return call


def several(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple | set | frozenset) else [value]


def split_commas(value: Several | None) -> list[str]:
    return [word for text in several(value) for word in text.split(",")]


def as_path(value: PathLike | None) -> Path | None:
    return None if value is None else Path(value)


def typed_target(options: TargetOptions) -> Target:
    glibc = options.get("glibc")
    return Target(
        driver=min(map(targets.parse_driver, split_commas(options.get("driver"))), default=None),
        gpus=targets.distinct(map(targets.parse_gpu, split_commas(options.get("gpu")))),
        glibc=None if glibc is None else targets.parse_glibc(glibc),
    )


def described_targets(options: TargetOptions, node: Target | None) -> list[Target]:
    """Other machines, each described in full: by a target file, or by a job that probed a node."""
    return [
        *(targets.read_target_file(Path(file)) for file in several(options.get("target"))),
        *several(node),
    ]


def named_prefix(prefix: PathLike | None, name: str | None) -> Path | None:
    from provision.environment.prefixes import named_prefix as prefix_of

    if prefix and name is not None:
        raise conflicting_options("-p and -n both name the environment.")
    found = prefix_of(parse_name(name)) if name is not None else prefix and Path(prefix).expanduser()
    return Path(os.path.realpath(found)) if found else None


def find_prefix(
    dir: PathLike | None, prefix: PathLike | None, name: str | None, *, or_active: bool = True
) -> Path:
    """The environment that is named, else the project's, else the active one."""
    if found := named_prefix(prefix, name):
        return found
    project, or_active = Project.around(as_path(dir)), or_active and not dir and not selected_environment()
    if project.is_in_use:
        # One whose entry was deleted can still be removed.
        if project.env and not project.prefix().exists():
            project.require_known()
        return project.prefix()
    if or_active and (active := os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")):
        return Path(active)
    raise BadInput(
        f"No environment is named{' or active' if or_active else ''}, "
        f"and {project.folder} has no provision.yml.",
        code="environment-not-found",
        fix=Remedy("Name one with -p PREFIX or -n NAME. To see them:", next_step("list")),
    )
