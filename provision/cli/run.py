"""run."""

import os
import shutil
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn, TextIO

import typer

from provision.cli import output, progress
from provision.cli.options import EnvironmentFlags, Folder, JobFlags, given, option, switch
from provision.cli.steps import invocation
from provision.core import BadInput, NextStep, Remedy, conflicting_options, next_step

if TYPE_CHECKING:
    from provision.api.nodes import Via
    from provision.gpus.selection import GpuRequest
    from provision.image.file import ImageFile


@dataclass(frozen=True)
class GpuFlags:
    gpus: int | None = option("N", "Take the N freest GPUs.")
    gpu_ids: str | None = option("1,3", "Take these, as nvidia-smi numbers them.")
    min_free: str | None = option("20G", "The free memory that each must have.")
    wait: bool = switch("Wait until such GPUs are free.")

    def request(self) -> "GpuRequest | None":
        if not given(self):
            return None
        from provision.gpus.selection import GpuRequest
        from provision.host.target import parse_size

        ids = () if self.gpu_ids is None else tuple(self.gpu_ids.split(","))
        return GpuRequest(
            self.gpus, ids, 0 if self.min_free is None else parse_size(self.min_free), self.wait
        )


def run(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...")],
    where: EnvironmentFlags,
    gpus: GpuFlags,
    job: JobFlags,
    dir: Folder = None,
    image: Path | None = option("FILE", "Run from this image, from `pack --format squashfs`."),
    debug_cuda: bool = switch("Report CUDA errors where they happen, and let NCCL log."),
) -> None:
    """Run a command in the activated environment."""
    from provision.api.environments import ready_prefix, run_variables

    request, via = gpus.request(), job.for_api()
    if via and request and request.ids:
        summary = "With --via the scheduler chooses the GPUs, so --gpu-ids cannot be used."
        raise conflicting_options(summary, f"Give their number instead: --gpus {request.needed}")
    file = None
    if image is None:
        prefix = progress.call(ready_prefix, dir=dir, for_job=not via, **given(where))
    else:
        from provision.api.images import named_image

        file = named_image(image, **given(where))
        prefix = file.prefix
    if via:
        place = {"image": file.path} if file else {"prefix": prefix}
        step = NextStep("run", {**place, **given(gpus), "debug_cuda": debug_cuda}, ("--", *command))
        if request and job.job_gpus is None:
            via = replace(via, job_gpus=request.needed)
        raise typer.Exit(relay_job(via, step))
    if file and not file.is_mounted:
        _start_again_inside(file)
    variables = run_variables(prefix, debug_cuda=debug_cuda, image=file)
    if request:
        variables |= _take_gpus(request, prefix, variables)
    # Python ignores these two, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # execvpe would pass over a script whose interpreter is gone, and run the system's program of that name.
    program = shutil.which(command[0], path=variables.get("PATH", os.defpath))
    try:
        os.execvpe(program or command[0], command, variables)
    except (OSError, ValueError) as error:
        if program and isinstance(error, FileNotFoundError):
            summary = f"Cannot run {program}: the interpreter in its first line does not exist."
            broken = BadInput(summary, code="command-not-executable", fix="Install its package again.")
            broken.exit_code = 126
            raise broken from None
        missing = not isinstance(error, OSError) or isinstance(error, FileNotFoundError)
        cause = f"it is not on the PATH of {image or prefix}" if missing else getattr(error, "strerror", "")
        failure = BadInput(
            f"Cannot run '{command[0]}': {cause}.",
            code="command-not-found" if missing else "command-not-executable",
            fix=Remedy(
                "Start a script with `python`, or add the program's package:", next_step("create", add="NAME")
            ),
        )
        failure.exit_code = 127 if missing else 126
        raise failure from None


def _start_again_inside(image: "ImageFile") -> NoReturn:
    from provision.api.images import command_inside

    words = progress.call(command_inside, image, invocation.arguments)
    os.execv(words[0], words)


def _take_gpus(request: "GpuRequest", prefix: Path, variables: dict[str, str]) -> dict[str, str]:
    from provision.gpus.allocation import take
    from provision.gpus.selection import gib, kernels_of

    taken = progress.call(take, request, kernels_of(prefix), variables)
    for gpu in taken.gpus:
        facts = filter(None, [gpu.name, None if gpu.free_mib is None else f"{gib(gpu.free_mib)} free"])
        output.say(f"physical GPU {gpu.label} is cuda:{gpu.visible_index} ({', '.join(facts)})", errors=True)
    return taken.variables


def relay_job(via: "Via", step: NextStep) -> int:
    """Runs a provision command on a node, shows its output as it arrives, and returns its exit code."""
    from provision.cluster.model import ERR_FILE, OUT_FILE

    step = replace(step, options={**step.options, "verbose": invocation.values["verbose"]})
    job, relays = via.command_job(step, invocation.values["dir"]), {ERR_FILE: _writer(sys.stderr)}
    if not step.options.get("json"):
        return progress.call(via.send, job, relays=relays | {OUT_FILE: _writer(sys.stdout)}).code
    # The site's start-up files may print too, so only the object is passed on.
    result = progress.call(via.send, job, results=[OUT_FILE], relays=relays)
    output.show_json(result.results[OUT_FILE])
    return result.code


def _writer(stream: TextIO) -> Callable[[bytes], None]:
    def write(data: bytes) -> None:
        stream.flush()
        stream.buffer.write(data)
        stream.buffer.flush()

    return write
