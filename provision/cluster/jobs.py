"""The jobs that provision sends, the scheduler that takes them, and what their results mean."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from provision.cluster.model import Job, Resources, Submission
from provision.core import BadInput, Remedy, WorkFailed
from provision.core.check_report import CheckReport
from provision.host.machine import Host
from provision.host.nvml import decode_driver
from provision.host.schedulers import find_scheduler
from provision.host.target import PLATFORMS, parse_glibc
from provision.host.toolkits import SEARCHED, decode_toolkits
from provision.render.templates import Templates
from provision.smoke.standalone.results import SCRIPT, Result

# A short job starts sooner: it fits into the gaps between long ones.
_DEFAULT_SECONDS = {"probe": 5 * 60, "check": 30 * 60, "create": 120 * 60}


def own_program() -> list[str]:
    """The command that runs this copy of provision, which may be a library in someone's script.
    `python -m` would let files in the current folder shadow its imports."""
    root = str(Path(__file__).absolute().parents[2])
    path = f"sys.path[:] = [*filter(None, sys.path), {root!r}]"
    return [sys.executable, "-c", f"import sys; {path}; from provision.cli import main; main()"]


def _job(purpose: str, asked: Resources, templates: Templates, work: str, **values: Any) -> Job:
    resources = replace(asked, seconds=asked.seconds or _DEFAULT_SECONDS.get(purpose))
    return Job(purpose, resources, templates, work, values)


def probe_job(asked: Resources, templates: Templates) -> Job:
    source = Path(SCRIPT, "node_probe.py").read_text()
    brief = replace(asked, seconds=min(asked.seconds or sys.maxsize, _DEFAULT_SECONDS["probe"]))
    return _job("probe", brief, templates, "probe", source=source, toolkit_patterns=SEARCHED)


def command_job(arguments: Sequence[str], asked: Resources, templates: Templates) -> Job:
    """provision itself, with these arguments, in the current folder."""
    command = [*own_program(), *arguments]
    return _job(arguments[0], asked, templates, "command", folder=os.getcwd(), command=command)


def nodes_job(
    check: Sequence[str], python: Sequence[str], seconds: float, asked: Resources, templates: Templates
) -> Job:
    commands = {
        "check": [*own_program(), *check],
        "all_reduce": [*python, SCRIPT, "node", asked.nodes, seconds],
    }
    return _job("check", asked, templates, "nodes", folder=os.getcwd(), nodes=asked.nodes, **commands)


def nodes_results(nodes: int) -> list[str]:
    return [f"{index}.{kind}" for index in range(nodes) for kind in ("check", "all-reduce")]


def read_probe(facts: Mapping[str, Any]) -> Host:
    if facts["machine"] not in PLATFORMS:
        summary = f"{facts['node']} is {facts['machine']}; the builds are for {' and '.join(PLATFORMS)}."
        fix = "Choose other nodes with --partition or --gpu-type."
        raise BadInput(summary, code="unsupported-platform", fix=fix)
    toolkits = decode_toolkits(facts["toolkits"])
    glibc = parse_glibc(facts["libc"].removeprefix("glibc "))
    return Host(PLATFORMS[facts["machine"]], glibc, decode_driver(facts["driver"]), toolkits)


def report_from_child(printed: Mapping[str, Any], code: int, where: str = "", *more: str) -> CheckReport:
    """Reads the output of `check --json`, which is an error if the check could not start."""
    if error := printed.get("error"):
        kind = BadInput if code == BadInput.exit_code else WorkFailed
        summary, fix = where + error["summary"], Remedy(*error["fix"].split("\n"))
        raise kind(summary, [*error["evidence"], *more], code=error.get("code", "job-failed"), fix=fix)
    return CheckReport.from_json(printed)


def report_from_node(printed: Mapping[str, Any], code: int) -> CheckReport:
    question = "This machine does not have that problem. Does the node mount the same files?"
    # Only the node tries to mount an image.
    is_about_files = printed.get("error", {}).get("code") != "image-not-mountable"
    return report_from_child(printed, code, "On the node: ", *([question] if is_about_files else []))


def report_from_nodes(results: Mapping[str, Mapping[str, Any]], nodes: int) -> CheckReport:
    """The first node's checks in full, the failures of the others, and the all-reduce across them."""
    names = tuple(results[f"{index}.all-reduce"]["node"] for index in range(nodes))
    across = [Result.from_json(results[f"{index}.all-reduce"]["result"]) for index in range(nodes)]
    reports = [report_from_node(results[f"{index}.check"], WorkFailed.exit_code) for index in range(nodes)]
    rows = [_on(names[0], check) if check.status == "fail" else check for check in reports[0].checks]
    for name, report in zip(names[1:], reports[1:], strict=True):
        passed = Result("pass", report.verdict, name="other-node")
        rows += [_on(name, check) for check in report.failures or [passed]]
    failures = [_on(name, one) for name, one in zip(names, across, strict=True) if one.status == "fail"]
    limit = next((report.limited_by for report in reports if report.limited_by), "")
    whole = replace(CheckReport.of([*rows, *(failures or across[:1])], limit), nodes=names)
    return whole if whole.failed or across[0].on_gpu else replace(whole, verdict="cpu-only")


def _on(node: str, result: Result) -> Result:
    return replace(result, detail=f"{node}: {result.detail}")


def submission_for(scheduler: str, job: Job) -> Submission:
    submission: Submission = _module(scheduler).submission(job)
    return submission


def gpu_types(scheduler: str, partition: str | None) -> list[str]:
    """The types that a job in this partition, or in the default one, might get."""
    module = _module(scheduler)
    return list(module.gpu_types(partition)) if hasattr(module, "gpu_types") else []


def _module(scheduler: str) -> ModuleType:
    """It defines `submission(job)`, and `gpu_types(partition)` if the scheduler can list them."""
    return import_module(f"provision.cluster.{find_scheduler(scheduler).name}")
