"""gpus and probe: what this machine has."""

import os
from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from provision.cli import output, progress
from provision.cli.options import JobFlags, Json

if TYPE_CHECKING:
    from provision.gpus.devices import Gpu, Process

_BAR_WIDTH = 10
_UNKNOWN = "unknown"


def gpus(json: Json = False) -> None:
    """Show the GPUs, with the most free memory first."""
    from provision.core import WorkFailed
    from provision.gpus.devices import read_machine
    from provision.gpus.view import view_of
    from provision.host.visibility import VARIABLE

    machine = read_machine()
    view, failure = view_of(machine, os.environ), machine.failure
    warnings = [*view.mistakes, *view.doubts]
    if json:
        facts = {"gpus": [asdict(gpu) for gpu in view.gpus], "driver": machine.driver and str(machine.driver)}
        problem = {"problem": failure and failure.problem, "fix": failure and failure.fix}
        output.show_json(
            {**facts, "visible_devices": os.environ.get(VARIABLE), "warnings": warnings, **problem}
        )
    elif failure:
        output.say(f"No GPU can be shown: {failure.problem}.")
        output.show_remedy(failure.remedy)
    elif not view.gpus:
        output.say(
            f"Driver {machine.driver} shows no GPU. On a cluster, only a job that asks for one has one."
        )
    else:
        header = ("GPU", "torch", "name", "capability", "memory in use", "free GiB", "load", "processes")
        output.show_table(header, map(_row, view.gpus))
        for warning in warnings:
            output.warn(warning)
    raise typer.Exit(WorkFailed.exit_code if failure and not failure.driver_absent else 0)


def _row(gpu: "Gpu") -> tuple[str, ...]:
    bar = free = _UNKNOWN
    if gpu.total_mib and gpu.free_mib is not None:
        filled = round(_BAR_WIDTH * (1 - gpu.free_mib / gpu.total_mib))
        bar = f"[{'#' * filled:.<{_BAR_WIDTH}}]"
        free = f"{gpu.free_mib / 1024:.1f}/{gpu.total_mib / 1024:.1f}"
    return (
        gpu.label,
        "failed" if gpu.problem else "hidden" if gpu.visible_index is None else f"cuda:{gpu.visible_index}",
        gpu.name or _UNKNOWN,
        gpu.capability or _UNKNOWN,
        bar,
        free,
        _UNKNOWN if gpu.load_percent is None else f"{gpu.load_percent}%",
        _UNKNOWN if gpu.processes is None else "\n".join(map(_process, gpu.processes)) or "none",
    )


def _process(process: "Process") -> str:
    used = "" if process.used_mib is None else f"({process.used_mib / 1024:.1f} GiB)"
    return " ".join(filter(None, [process.user, process.name, str(process.pid), used]))


def probe(job: JobFlags, json: Json = False) -> None:
    """Describe this machine. Its --json is a file for --target."""
    from provision.host import machine

    via = job.for_api()
    host, node = progress.call(via.probe, None) if via else (machine.probe(), "")
    if json:
        return output.show_json(host.as_json() | ({"node": node} if node else {}))
    driver = host.driver
    absent = driver.problem or ("none" if node else "none, as on a login node")
    rows = [
        *([("node", node)] if node else []),
        ("platform", f"{host.platform}, glibc {host.glibc}"),
        ("driver", f"{driver.version}, for CUDA up to {driver.cuda}" if driver.version else absent),
        *((f"GPU {index}", str(gpu)) for index, gpu in enumerate(driver.gpus)),
        *([("problem", driver.problem)] if driver.version and driver.problem else []),
        *(("toolkit", f"CUDA {toolkit.version} at {toolkit.home}") for toolkit in host.toolkits),
        *([] if host.toolkits else [("toolkit", "none")]),
    ]
    output.show_table(("", ""), rows)
