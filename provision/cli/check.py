"""check: the smoke test."""

import os
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from provision.cli.options import Folder, Json, Where

_STYLES = {"pass": "green", "fail": "bold red", "skip": "dim"}


def check(
    where: Where,
    folder: Folder = None,
    python: Annotated[
        str | None, typer.Option("--python", metavar="PATH", help="Check this interpreter.")
    ] = None,
    require_gpu: Annotated[
        bool, typer.Option("--require-gpu", help="Fail unless the checks ran on a GPU.")
    ] = False,
    gpu: Annotated[
        list[str] | None,
        typer.Option("--gpu", metavar="8.6|NAME", help="Compare the arch list with this GPU."),
    ] = None,
    timeout: Annotated[
        float, typer.Option("--timeout", metavar="SECONDS", min=0.1, help="For each check.")
    ] = 300,
    as_json: Json = False,
) -> None:
    """Run the smoke test: compiled beside runtime, matmul, NCCL, the arch list."""
    from provision.check.runner import check_python, expectations, forget_check
    from provision.cli import choices, output
    from provision.core.errors import BadInput
    from provision.environment.state import read_state
    from provision.environment.variables import require_ready
    from provision.host.limits import fit_helpers, read_limits
    from provision.host.target import parse_gpu

    fit_helpers(read_limits())
    if python is None:
        prefix: Path | None = choices.existing_prefix(where, folder, or_active=True)
        assert prefix
        require_ready(prefix)
        program = prefix / "bin" / "python"
    elif where.prefix or where.name:
        raise BadInput(
            "--python names the interpreter, so -p and -n have no use.", fix="Give only one of them."
        )
    else:
        prefix, program = None, Path(os.path.abspath(shutil.which(python) or python))
    expected = replace(expectations(read_state(prefix) if prefix else None), require_gpu=require_gpu)
    if gpu:
        expected = replace(
            expected, gpus=[str(parse_gpu(text).capability) for text in choices.split_commas(gpu)]
        )
    report = check_python(program, prefix, expected, timeout)
    if prefix and report["verdict"] == "failed":
        forget_check(prefix)
    if as_json:
        output.show_json(report)
    else:
        show_report(report, prefix)
    raise typer.Exit(int(report["verdict"] == "failed"))


def show_report(report: dict[str, Any], prefix: Path | None) -> None:
    from rich.text import Text

    from provision.cli import output

    def row(result: dict[str, Any]) -> tuple[str, Text, str, str, str]:
        detail = (
            re.sub(rf"{re.escape(str(prefix))}/\S*/", "env:", result["detail"])
            if prefix
            else result["detail"]
        )
        compiled, runtime = result["compiled"], result["runtime"]
        if result["name"] == "arch-list" and compiled:
            compiled, runtime, detail = "", "", f"{compiled}; {detail}"
        return result["name"], Text(result["status"], _STYLES[result["status"]]), compiled, runtime, detail

    output.show_table(("check", "", "compiled", "runtime", "detail"), map(row, report["checks"]))
    output.say()
    failures = [result for result in report["checks"] if result["status"] == "fail"]
    meaning = {
        "verified": "everything ran on the GPU.",
        "cpu-only": "all that can run without a GPU passed. On a GPU node, run: "
        "provision check --require-gpu",
        "failed": f"{', '.join(result['name'] for result in failures)}.",
    }
    if "limited_by" in report and not failures:
        output.say(
            f"{report['limited_by']}, too little to load or run it all. That is no fault of the environment. "
            "To check it on a GPU node (with HTCondor: --via condor):",
            label="skipped: ",
            style="bold",
        )
        return output.show_command(
            f"provision check --via slurm{f' -p {shlex.quote(str(prefix))}' if prefix else ''}"
        )
    output.say(
        meaning[report["verdict"]], label=f"{report['verdict']}: ", style="bold red" if failures else "bold"
    )
    if report.get("findings"):
        from provision.cli.findings import show_findings
        from provision.core.findings import Finding

        output.say()
        show_findings(
            Finding(**{"remedy" if k == "fix" else k: v for k, v in finding.items()})
            for finding in report["findings"]
        )
    for fix in dict.fromkeys(result["fix"] for result in failures if result["fix"]):
        output.say(fix, label="fix: ", style="bold green")
