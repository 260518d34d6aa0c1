"""run."""

import os
import signal
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from provision.cli.options import Folder, Where
from provision.core.errors import BadInput

if TYPE_CHECKING:
    from provision.gpus.selection import GpuRequest


@dataclass(frozen=True)
class Picking:
    gpus: Annotated[int | None, typer.Option("--gpus", metavar="N", help="Take the N freest GPUs.")] = None
    gpu_ids: Annotated[
        str | None, typer.Option("--gpu-ids", metavar="1,3", help="Take these, as nvidia-smi numbers them.")
    ] = None
    min_free: Annotated[
        str | None, typer.Option("--min-free", metavar="20G", help="The free memory that each must have.")
    ] = None
    wait: Annotated[bool, typer.Option("--wait", help="Wait until such GPUs are free.")] = False

    def wish(self) -> "GpuRequest | None":
        if self == Picking():
            return None
        from provision.gpus.selection import GpuRequest, parse_size

        ids = () if self.gpu_ids is None else tuple(self.gpu_ids.split(","))
        return GpuRequest(
            self.gpus, ids, 0 if self.min_free is None else parse_size(self.min_free), self.wait
        )


def run(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...")],
    where: Where,
    picking: Picking,
    folder: Folder = None,
    debug_cuda: Annotated[
        bool, typer.Option("--debug-cuda", help="Report CUDA errors where they happen, and let NCCL log.")
    ] = False,
) -> None:
    """Run a command in the activated environment."""
    from provision.cli import choices
    from provision.environment.variables import activated_variables, require_ready

    wish = picking.wish()
    prefix = choices.existing_prefix(where, folder, or_active=True)
    require_ready(prefix)
    variables = activated_variables(prefix, os.environ)
    if wish:
        variables |= _take_gpus(wish, prefix, variables)
    if debug_cuda:
        variables["CUDA_LAUNCH_BLOCKING"] = "1"
        # Many sites set a quiet level for everyone; only a louder one stays.
        if variables.get("NCCL_DEBUG", "").upper() != "TRACE":
            variables["NCCL_DEBUG"] = "INFO"
    # Python ignores these two, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, variables)
    except (OSError, ValueError) as error:
        missing = not isinstance(error, OSError) or isinstance(error, FileNotFoundError)
        cause = f"it is not on the PATH of {prefix}" if missing else getattr(error, "strerror", "")
        failure = BadInput(
            f"Cannot run '{command[0]}': {cause}.",
            fix="Add its package with `provision create --add NAME`, or start a script with `python`.",
        )
        failure.exit_code = 127 if missing else 126
        raise failure from None


def _take_gpus(wish: "GpuRequest", prefix: Path, variables: dict[str, str]) -> dict[str, str]:
    from provision.cli import output
    from provision.cli.progress import showing_progress
    from provision.gpus.allocation import take
    from provision.gpus.selection import gib, kernels_of

    with showing_progress() as progress:
        taken = take(wish, kernels_of(prefix), variables, progress)
    for gpu in taken.gpus:
        facts = filter(None, [gpu.name, None if gpu.free_mib is None else f"{gib(gpu.free_mib)} free"])
        output.say(f"physical GPU {gpu.label} is cuda:{gpu.visible_index} ({', '.join(facts)})", errors=True)
    return taken.variables
