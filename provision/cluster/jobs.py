"""The jobs that provision sends, and what their results mean."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from provision.cluster.model import Job, Resources
from provision.core.errors import BadInput, WorkFailed
from provision.core.versions import Version
from provision.host.machine import Host
from provision.host.nvml import Driver, cuda_version, explain_failure
from provision.host.target import PLATFORMS, GpuModel, parse_glibc
from provision.host.toolkits import SEARCHED, Toolkit
from provision.render.templates import Templates
from provision.smoke.standalone.results import SCRIPT, Result, report

# A short job starts sooner: it fits into the gaps between long ones.
_DEFAULT_SECONDS = {"probe": 5 * 60, "check": 30 * 60, "create": 120 * 60}


def own_program() -> list[str]:
    """`python -m` would let the files of the current folder shadow our imports."""
    script = os.path.abspath(sys.argv[0])
    return [sys.executable, *([script] if os.path.basename(script) == "provision" else ["-m", "provision"])]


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
    return _job(
        "check",
        asked,
        templates,
        "nodes",
        folder=os.getcwd(),
        nodes=asked.nodes,
        check=[*own_program(), *check],
        all_reduce=[*python, SCRIPT, "node", asked.nodes, seconds],
    )


def nodes_results(nodes: int) -> list[str]:
    return [f"{index}.{kind}" for index in range(nodes) for kind in ("check", "all-reduce")]


def read_probe(facts: Mapping[str, Any]) -> Host:
    if facts["machine"] not in PLATFORMS:
        raise BadInput(
            f"{facts['node']} is {facts['machine']}; the builds are for {' and '.join(PLATFORMS)}.",
            fix="Choose other nodes with --partition or --gpu-type.",
        )
    toolkits = tuple(Toolkit(Path(home), Version.parse(text)) for home, text in facts["toolkits"].items())
    glibc = parse_glibc(facts["libc"].removeprefix("glibc "))
    return Host(PLATFORMS[facts["machine"]], glibc, _read_driver(facts["driver"]), toolkits)


def _read_driver(facts: Mapping[str, Any]) -> Driver:
    if "error" in facts:
        failure = explain_failure(facts["error"])
        return Driver(problem="" if failure.driver_absent else failure.problem)
    gpus, problem = [], ""
    for index, gpu in enumerate(facts["gpus"]):
        if "error" in gpu:
            problem = f"GPU {index}: {explain_failure(gpu['error']).problem}"
        else:
            gpus.append(GpuModel(Version.parse(gpu["capability"]), gpu["name"]))
    return Driver(Version.parse(facts["version"]), cuda_version(facts["cuda"]), tuple(gpus), problem)


def read_report(printed: dict[str, Any], code: int) -> dict[str, Any]:
    """From `check --json`, which prints an error in place of a report when it cannot begin."""
    if error := printed.get("error"):
        kind = BadInput if code == BadInput.exit_code else WorkFailed
        evidence = [
            *error["evidence"],
            "This machine sees no such fault: does the node mount the same files?",
        ]
        raise kind(f"On the node: {error['summary']}", evidence, fix=error["fix"])
    return printed


def read_nodes(results: Mapping[str, dict[str, Any]], nodes: int) -> dict[str, Any]:
    """The first node's checks in full, the failures of the others, and the all-reduce across them."""
    shares = [results[f"{index}.all-reduce"] for index in range(nodes)]
    reports = [read_report(results[f"{index}.check"], WorkFailed.exit_code) for index in range(nodes)]
    rows: list[Result] = []
    for position, (share, own) in enumerate(zip(shares, reports, strict=True)):
        checks = [Result(**check) for check in own["checks"]]
        failures = [_on(share["node"], check) for check in checks if check.status == "fail"]
        if position == 0:
            rows += [_on(share["node"], check) if check.status == "fail" else check for check in checks]
        else:
            rows += failures or [Result("pass", f"{share['node']}: {own['verdict']}", name="other-node")]
    across = [(share["node"], Result(**share["result"])) for share in shares]
    rows += [_on(node, result) for node, result in across if result.status == "fail"] or [across[0][1]]
    whole = report(rows)
    if whole["verdict"] == "verified" and not across[0][1].on_gpu:
        whole["verdict"] = "cpu-only"
    if limits := [own["limited_by"] for own in reports if "limited_by" in own]:
        whole["limited_by"] = limits[0]
    return {**whole, "nodes": [share["node"] for share in shares]}


def _on(node: str, result: Result) -> Result:
    return replace(result, detail=f"{node}: {result.detail}")
