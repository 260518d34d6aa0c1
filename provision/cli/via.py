"""The scheduler options, and the commands that take them."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Annotated, Any

from typer import Option

from provision.core.errors import BadInput


@dataclass(frozen=True)
class Via:
    via: Annotated[
        str | None, Option("--via", metavar="slurm|condor", help="Use a GPU node, through this scheduler.")
    ] = None
    partition: Annotated[str | None, Option("--partition", metavar="NAME", help="With --via slurm.")] = None
    account: Annotated[
        str | None, Option("--account", metavar="NAME", help="With --via: the account or accounting group.")
    ] = None
    gpu_type: Annotated[
        str | None, Option("--gpu-type", metavar="NAME", help="With --via: the site's name, such as a100.")
    ] = None
    job_gpus: Annotated[
        int | None, Option("--job-gpus", metavar="N", min=0, help="With --via: GPUs per node. Default: 1.")
    ] = None
    mem: Annotated[str | None, Option("--mem", metavar="16G", help="With --via: memory per node.")] = None
    time: Annotated[str | None, Option("--time", metavar="2h", help="With --via: the time limit.")] = None
    via_option: Annotated[
        list[str] | None,
        Option("--via-option", metavar="TEXT", help="An sbatch option or a submit file's line. Repeatable."),
    ] = None
    queue_timeout: Annotated[
        str | None, Option("--queue-timeout", metavar="1h", help="With --via: how long to wait for a node.")
    ] = None
    dry_run: Annotated[bool, Option("--dry-run", help="With --via: only print the job file.")] = False


@dataclass(frozen=True)
class CheckVia(Via):
    nodes: Annotated[
        int | None, Option("--nodes", metavar="N", min=1, help="With --via slurm: all-reduce across N nodes.")
    ] = None


@dataclass(frozen=True)
class CreateVia(Via):
    build_on_node: Annotated[
        bool, Option("--build-on-node", help="With --via: solve and install on the node too.")
    ] = False


_GROUPS = {
    "probe": Via,
    "plan": Via,
    "lock": Via,
    "create": CreateVia,
    "check": CheckVia,
    "run": Via,
    "doctor": Via,
}


def with_via(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the scheduler options to a command that can use a node. Any other comes back as it is."""
    group = _GROUPS.get(command.__name__)
    if group is None:
        return command

    @functools.wraps(command)
    def call(*, scheduling: Via, **values: Any) -> None:
        if scheduling.via is None:
            _refuse_strays(scheduling)
            return command(**values)
        from provision.cli.on_node import dispatch

        dispatch(command, values, scheduling)

    added = inspect.Parameter("scheduling", inspect.Parameter.KEYWORD_ONLY, annotation=group)
    own = inspect.signature(command).parameters.values()
    call.__signature__ = inspect.Signature([*own, added])  # type: ignore[attr-defined]
    return call


def _refuse_strays(scheduling: Via) -> None:
    for field in fields(scheduling):
        if getattr(scheduling, field.name) is not field.default:
            raise BadInput(
                f"--{field.name.replace('_', '-')} is for a job, and no scheduler is named.",
                fix="Leave it out, or add --via condor or --via slurm:",
                retry_with={"--via": "slurm"},
            )
