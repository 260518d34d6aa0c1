"""The options that several commands share. Each field has the name of its keyword in provision.api."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from provision.core.errors import conflicting_options
from provision.core.remedies import Remedy, flag_of, retry_with

if TYPE_CHECKING:
    from provision.api.nodes import Via

Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Verbose = Annotated[
    bool, Option("--verbose", "-v", help="Log each child command, its time, and the reasons for choices.")
]
Offline = Annotated[bool, Option("--offline", help="Use only what is in the cache.")]
Folder = Annotated[
    Path | None, Option("--dir", metavar="DIR", help="The folder of the project's files. Default: this one.")
]


def _text(flag: str, metavar: str, help: str) -> Any:
    return Option(flag, metavar=metavar, help=help)


@dataclass(frozen=True)
class TargetFlags:
    target: Annotated[
        list[Path] | None, _text("--target", "FILE", "The target machine's `probe --json`. Repeatable.")
    ] = None
    gpu: Annotated[list[str] | None, _text("--gpu", "8.6|NAME", "The target's GPU. Repeatable.")] = None
    driver: Annotated[str | None, _text("--driver", "VERSION", "The target's NVIDIA driver.")] = None
    glibc: Annotated[str | None, _text("--glibc", "VERSION", "The target's glibc.")] = None


@dataclass(frozen=True)
class StackFlags(TargetFlags):
    cuda: Annotated[
        str | None, _text("--cuda", "X.Y|auto|cpu", "Default: the newest that the target runs.")
    ] = None
    torch: Annotated[str | None, _text("--torch", "VERSION", "Default: the newest that fits.")] = None
    python: Annotated[str | None, _text("--python", "VERSION", "Default: the best supported.")] = None
    source: Annotated[
        str | None, _text("--source", "pypi|pytorch|conda-forge", "Where torch comes from.")
    ] = None
    with_pyg: Annotated[bool, Option("--with-pyg", help="Add PyTorch Geometric.")] = False
    with_pyg_ext: Annotated[bool, Option("--with-pyg-ext", help="Add it with its compiled extensions.")] = (
        False
    )
    with_nvcc: Annotated[bool, Option("--with-nvcc", help="Add a compiler that matches torch's CUDA.")] = (
        False
    )
    with_tensorflow: Annotated[bool, Option("--with-tensorflow", help="TensorFlow instead of torch.")] = False
    tensorflow: Annotated[str | None, _text("--tensorflow", "VERSION", "Default: the newest that fits.")] = (
        None
    )
    without: Annotated[
        list[str] | None, _text("--without", "PKG", "Leave out torchvision, torchaudio or a --with.")
    ] = None
    add: Annotated[list[str] | None, _text("--add", "SPEC", "Add a conda package. Repeatable.")] = None
    pip: Annotated[list[str] | None, _text("--pip", "SPEC", "Add a package from PyPI. Repeatable.")] = None
    cuda_home: Annotated[
        str | None, _text("--cuda-home", "DIR|auto", "The CUDA toolkit to compile with.")
    ] = None
    recipe: Annotated[str | None, _text("--recipe", "NAME|FILE", "Start from a recipe; see `recipes`.")] = (
        None
    )
    from_: Annotated[
        Path | None, _text("--from", "FILE", "Start from an environment.yml, requirements.txt, lock or pack.")
    ] = None
    upgrade: Annotated[
        bool, Option("--upgrade", help="With --from: move to a stack that the target runs.")
    ] = False
    platform: Annotated[
        list[str] | None, _text("--platform", "NAME", "linux-64 or linux-aarch64. Repeatable.")
    ] = None
    dir: Folder = None


@dataclass(frozen=True)
class EnvironmentFlags:
    prefix: Annotated[
        Path | None, Option("--prefix", "-p", metavar="PREFIX", help="The environment's folder.")
    ] = None
    name: Annotated[
        str | None, Option("--name", "-n", metavar="NAME", help="The environment's conda name.")
    ] = None


@dataclass(frozen=True)
class JobFlags:
    via: Annotated[str | None, _text("--via", "slurm|condor", "Use a GPU node, through this scheduler.")] = (
        None
    )
    partition: Annotated[str | None, _text("--partition", "NAME", "With --via slurm.")] = None
    account: Annotated[
        str | None, _text("--account", "NAME", "With --via: the account or accounting group.")
    ] = None
    gpu_type: Annotated[
        str | None, _text("--gpu-type", "NAME", "With --via: the site's name, such as a100.")
    ] = None
    job_gpus: Annotated[
        int | None, Option("--job-gpus", metavar="N", min=0, help="With --via: GPUs per node. Default: 1.")
    ] = None
    mem: Annotated[str | None, _text("--mem", "16G", "With --via: memory per node.")] = None
    time: Annotated[str | None, _text("--time", "2h", "With --via: the time limit.")] = None
    via_option: Annotated[
        list[str] | None,
        _text("--via-option", "TEXT", "An sbatch option or a submit file's line. Repeatable."),
    ] = None
    queue_timeout: Annotated[
        str | None, _text("--queue-timeout", "1h", "With --via: how long to wait for a node.")
    ] = None
    dry_run: Annotated[bool, Option("--dry-run", help="With --via: only print the job file.")] = False

    def for_api(self, **others: object) -> "Via | None":
        """`others` are the command's own options that need a scheduler."""
        values = given(self)
        if self.via is None:
            if stray := next(
                (name for name, value in (values | others).items() if value or name == "job_gpus"), None
            ):
                raise conflicting_options(
                    f"{flag_of(stray)} is for a job, but no scheduler is named.",
                    Remedy("Leave it out, or add --via condor or --via slurm:", retry_with(via="slurm")),
                )
            return None
        from provision.api.nodes import Via

        return Via(values.pop("via"), **values)


def given(*groups: object) -> dict[str, Any]:
    """The options that the user typed, as keywords."""
    values = (item for group in groups for item in vars(group).items())
    return {name: value for name, value in values if value is not None and value is not False}
