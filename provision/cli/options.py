"""The options that several commands share. Each field has the name of its keyword in provision.api."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from provision.core import conflicting_options
from provision.core.remedies import Remedy, flag_of, retry_with

if TYPE_CHECKING:
    from provision.api.nodes import Via

Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Offline = Annotated[bool, Option("--offline", help="Use only what is in the cache.")]
Folder = Annotated[
    Path | None, Option("--dir", metavar="DIR", help="The folder of the project's files. Default: this one.")
]
Env = Annotated[
    str | None, Option("--env", metavar="NAME", help="One of the recipe's `environments`, such as ci.")
]


def option(metavar: str | None, help: str, default: object = None, **more: Any) -> Any:
    """A parameter's default that makes it an option. app.py names the flag after the parameter."""
    return Option(default, metavar=metavar, help=help, **more)


def switch(help: str) -> Any:
    return option(None, help, False)


@dataclass(frozen=True)
class TargetFlags:
    target: list[Path] | None = option("FILE", "The target machine's `probe --json`. Repeatable.")
    gpu: list[str] | None = option("8.6|NAME", "The target's GPU. Repeatable.")
    driver: list[str] | None = option("VERSION", "The target's NVIDIA driver. Of several, the oldest counts.")
    glibc: str | None = option("VERSION", "The target's glibc.")


@dataclass(frozen=True)
class StackFlags(TargetFlags):
    cuda: str | None = option("X.Y|auto|cpu", "Default: the newest that the target runs.")
    torch: str | None = option("VERSION", "Default: the newest that fits.")
    python: str | None = option("VERSION", "Default: the best supported.")
    source: str | None = option("pypi|pytorch|conda-forge", "Where torch comes from.")
    with_pyg: bool = switch("Add PyTorch Geometric.")
    with_pyg_ext: bool = switch("Add it with its compiled extensions.")
    with_nvcc: bool = switch("Add a compiler that matches torch's CUDA.")
    with_tensorflow: bool = switch("TensorFlow instead of torch.")
    tensorflow: str | None = option("VERSION", "Default: the newest that fits.")
    with_jax: bool = switch("JAX instead of torch, or with --torch beside it.")
    jax: str | None = option("VERSION", "Default: the newest that fits.")
    without: list[str] | None = option(
        "PKG", "Leave out torch, a companion, a --with, or a package of --from."
    )
    add: list[str] | None = option("SPEC", "Add a conda package. Repeatable.")
    pip: list[str] | None = option("SPEC", "Add a package from PyPI, or a folder: '-e .'. Repeatable.")
    extra: list[str] | None = option("NAME", "Add an extra of the project's own package. Repeatable.")
    group: list[str] | None = option("NAME", "Add a dependency group of pyproject.toml. Repeatable.")
    as_of: str | None = option("DATE|none", "Solve what is not pinned as of this day, such as 2024-01-30.")
    cuda_home: str | None = option("DIR|auto", "The CUDA toolkit to compile with.")
    recipe: str | None = option("NAME|FILE", "Start from a recipe; see `recipes`.")
    from_: Path | None = option(
        "FILE|DIR",
        "Start from a repository, pyproject.toml, environment.yml, requirements.txt, lock or pack.",
    )
    upgrade: bool = switch("With --from: move to a stack that the target runs.")
    platform: list[str] | None = option("NAME", "linux-64 or linux-aarch64. Repeatable.")
    dir: Folder = None
    env: Env = None


@dataclass(frozen=True)
class EnvironmentFlags:
    prefix: Path | None = option("PREFIX", "The environment's folder.")
    name: str | None = option("NAME", "The environment's conda name.")


@dataclass(frozen=True)
class JobFlags:
    via: str | None = option("slurm|condor", "Use a GPU node, through this scheduler.")
    partition: str | None = option("NAME", "With --via slurm.")
    account: str | None = option("NAME", "With --via: the account or accounting group.")
    gpu_type: str | None = option("NAME", "With --via: the site's name, such as a100.")
    job_gpus: int | None = option("N", "With --via: GPUs per node. Default: 1.", min=0)
    mem: str | None = option("16G", "With --via: memory per node.")
    time: str | None = option("2h", "With --via: the time limit.")
    via_option: list[str] | None = option("TEXT", "An sbatch option or a submit file's line. Repeatable.")
    queue_timeout: str | None = option("1h", "With --via: how long to wait for a node.")
    dry_run: bool = switch("With --via: only print the job file. For lock: only show what would change.")

    def for_api(self, **others: object) -> "Via | None":
        """`others` are the command's own options that need a scheduler."""
        values = given(self)
        if self.via is None:
            if stray := next(
                (name for name, value in (values | others).items() if value or name == "job_gpus"), None
            ):
                fix = Remedy("Leave it out, or add --via condor or --via slurm:", retry_with(via="slurm"))
                raise conflicting_options(f"{flag_of(stray)} is for a job, but no scheduler is named.", fix)
            return None
        from provision.api.nodes import Via

        return Via(values.pop("via"), **values)


@dataclass(frozen=True)
class EditFlags:
    no_install: bool = switch("Only change the recipe and the lock.")
    no_check: bool = switch("Skip the smoke test.")
    offline: Offline = False


def given(*groups: object) -> dict[str, Any]:
    """The options that the user typed, as keywords."""
    values = (item for group in groups for item in vars(group).items())
    return {name: value for name, value in values if value is not None and value is not False}
