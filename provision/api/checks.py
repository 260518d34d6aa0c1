"""check: the smoke test, here or on GPU nodes."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from provision.api.options import PathLike, Several, entry_point, find_prefix, split_commas
from provision.check.requested import HOLD_BACK, Row, read_requested
from provision.check.runner import expectations, forget_check, run_check
from provision.core import SILENT, NextStep, Progress, Remedy, next_step, pip_name, retry_with
from provision.core.check_report import CheckReport
from provision.core.errors import BadInput, conflicting_options
from provision.environment.ownership import require_ready
from provision.environment.prefix_lock import reading_prefix
from provision.environment.state import read_state
from provision.host.target import parse_gpu
from provision.smoke.standalone.results import Result
from provision.smoke.standalone.supervisor import SECONDS_PER_CHECK

if TYPE_CHECKING:
    from provision.api.nodes import Via


@dataclass(frozen=True)
class EnvironmentCheck(CheckReport):
    # None where an interpreter was checked instead. For an image, where it is mounted.
    prefix: Path | None = None


@entry_point
def check(
    *,
    prefix: PathLike | None = None,
    name: str | None = None,
    dir: PathLike | None = None,
    python: PathLike | None = None,
    image: PathLike | None = None,
    require_gpu: bool = False,
    gpu: Several = (),
    timeout: float = SECONDS_PER_CHECK,
    via: Via | None = None,
    nodes: int = 1,
    progress: Progress = SILENT,
) -> EnvironmentCheck:
    """Runs the smoke test. A failed test is a result, not an error."""
    gpus = [str(parse_gpu(text).capability) for text in split_commas(gpu)]
    asked = partial(next_step, "check", require_gpu=require_gpu, gpu=gpus, timeout=str(timeout), json=True)
    if image is not None:
        from provision.api.images import check_inside, named_image

        file = named_image(image, prefix=prefix, name=name, python=python)
        step, prefix = asked(image=file.path), file.prefix
        if via:
            report = _on_nodes(via, nodes, step, None, prefix / "bin" / "python", dir, progress)
            return EnvironmentCheck(**vars(report), prefix=prefix)
        if not file.is_mounted:
            return EnvironmentCheck(**vars(check_inside(file, step, progress)), prefix=prefix)
    if python is None:
        found = find_prefix(dir, prefix, name)
        with reading_prefix(found, progress):
            require_ready(found)
        program = found / "bin" / "python"
    elif prefix or name:
        raise conflicting_options("--python cannot be combined with -p or -n.")
    else:
        found, program = None, Path(os.path.abspath(shutil.which(python) or python))
    if via and (found or shutil.which(program)):
        step = asked(prefix=found) if found else asked(python=program)
        report = _on_nodes(via, nodes, step, found, program, dir, progress)
    else:
        expected = expectations(read_state(found) if found else None)
        expected = replace(expected, require_gpu=require_gpu, gpus=gpus or expected.gpus)
        report = with_causes(run_check(program, found, expected, timeout, binary_rows), found)
        if found and report.failed:
            forget_check(found)
    return EnvironmentCheck(**vars(report), prefix=found)


def binary_rows(prefix: Path) -> list[Row]:
    """Reads the compiled files of every package against the target. That needs no GPU."""
    from provision.diagnose.doctor import binary_findings

    rows, requested = [], read_requested(prefix).packages
    for number, finding in enumerate(binary_findings(prefix), 1):
        package = pip_name(finding.facts.get("package", ""))
        name = f"binaries-{package or number}"
        if finding.severity != "error":
            rows.append(Row(Result("skip", f"warning: {finding.summary}", name=name)))
        # An older release may be for an older CUDA or torch, but hardly for a newer GPU.
        elif package in requested and finding.code != "gpu-arch-not-in-build":
            rows.append(
                Row(Result("fail", finding.summary, name=name, hint=HOLD_BACK), {package: finding.summary})
            )
        else:
            rows.append(Row(Result("fail", finding.summary, name=name)))
    detail = "the packages' compiled files find their libraries, and suit the target"
    return rows or [Row(Result("pass", detail, name="binaries"))]


def with_causes(report: CheckReport, prefix: Path | None) -> CheckReport:
    """A failed check says what broke, and doctor's findings say why."""
    if not report.failed or prefix is None:
        return report
    from provision.diagnose.doctor import errors_in

    return replace(report, findings=tuple(errors_in(prefix)))


def _on_nodes(
    via: Via,
    nodes: int,
    step: NextStep,
    prefix: Path | None,
    python: Path,
    dir: PathLike | None,
    progress: Progress,
) -> CheckReport:
    from provision.api.nodes import templates_in
    from provision.cluster import jobs
    from provision.cluster.model import OUT_FILE

    if nodes == 1:
        job_result = via.send(via.command_job(step, dir), progress, [OUT_FILE])
        report = jobs.report_from_node(job_result.results[OUT_FILE], job_result.code)
    else:
        if prefix and (state := read_state(prefix)) and state.framework != "torch":
            summary = f"The all-reduce across nodes needs torch, but {prefix} has {state.framework}."
            fix = Remedy("Check one node:", retry_with(nodes="1"))
            raise BadInput(summary, code="framework-unsupported", fix=fix)
        place = [f"--{key}={step.options[key]}" for key in ("prefix", "image") if key in step.options]
        activated = [*jobs.own_program(), "run", *place, "--"] if place else []
        seconds = float(str(step.options["timeout"]))
        job = jobs.nodes_job(
            step.words(), [*activated, str(python)], seconds, via.resources(nodes), templates_in(dir)
        )
        report = jobs.report_from_nodes(via.send(job, progress, jobs.nodes_results(nodes)).results, nodes)
    if report.limited_by:
        progress.note("That limit was the job's. Request more, such as --mem 32G.")
    elif report.verdict == "cpu-only" and via.job_gpus:
        progress.note("The job requested a GPU, but none was tested. --require-gpu makes that a failure.")
    return report
