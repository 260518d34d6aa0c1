"""check: the smoke test."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from provision import api
from provision.cli import output, progress
from provision.cli.options import EnvironmentFlags, Folder, JobFlags, Json, given, option, switch
from provision.core import Remedy, join_truncated, next_step

if TYPE_CHECKING:
    from provision.core.check_report import CheckReport, CheckResult

_STYLES = {"pass": "green", "fail": "bold red", "skip": "dim"}
_MOST_NAMED, _MOST_NOTES = 14, 2
_NOTHING_TO_TRY = re.compile(r"a CPU build|this (build|release) has no |\S+ it has no Python module")


def check(
    where: EnvironmentFlags,
    job: JobFlags,
    dir: Folder = None,
    python: str | None = option("PATH", "Check this interpreter."),
    image: Path | None = option("FILE", "Check this image, from `pack --format squashfs`."),
    require_gpu: bool = switch("Fail unless the checks ran on a GPU."),
    gpu: list[str] | None = option("8.6|NAME", "Compare the arch list with this GPU."),
    timeout: float = option("SECONDS", "For each check.", default=300, min=0.1),
    nodes: int | None = option("N", "With --via slurm: all-reduce across N nodes.", min=1),
    json: Json = False,
) -> None:
    """Test the framework, the GPU and your packages."""

    options = {"dir": dir, "python": python, "require_gpu": require_gpu, "gpu": gpu or (), "timeout": timeout}
    report = progress.call(
        api.check, image=image, via=job.for_api(nodes=nodes), nodes=nodes or 1, **given(where), **options
    )
    if json:
        output.show_json(report.as_json())
    else:
        show_report(report, report.prefix, image)
    raise typer.Exit(int(report.failed))


def show_report(report: "CheckReport", prefix: Path | None, image: Path | None = None) -> None:
    def row(result: "CheckResult") -> tuple[str | tuple[str, str], ...]:
        detail, compiled, runtime = result.detail, result.compiled, result.runtime
        if prefix:
            detail = re.sub(rf"{re.escape(str(prefix))}/\S*/", "env:", detail)
        if result.name.endswith("arch-list") and compiled:
            compiled, runtime, detail = "", "", f"{compiled}; {detail}"
        return result.name, (result.status, _STYLES[result.status]), compiled, runtime, detail

    output.show_table(("check", "", "compiled", "runtime", "detail"), map(row, report.checks))
    output.say()
    if report.failed:
        output.say(
            f"{', '.join(result.name for result in report.failures)}.", label="failed: ", style="bold red"
        )
        if report.findings:
            output.say()
            output.show_findings(report.findings)
        for remedy in {result.fix: result.remedy for result in report.failures if result.fix}.values():
            output.show_remedy(remedy)
        if image:
            advice = "An image cannot be changed. Make the fix in its project, and then a new image:"
            output.show_remedy(Remedy(advice, next_step("pack", format="squashfs", output=image)))
    else:
        _show_verdict(report, prefix, image)


def show_summary(report: "CheckReport", prefix: Path) -> None:
    """A few lines in place of the table, for a check that did not fail."""
    passed = [one.name for one in report.checks if one.status == "pass"]
    named = [name for name in passed if not name.startswith("imports-")]
    imports = "; and the repository's imports" if named != passed else ""
    output.say(f"{join_truncated(named, _MOST_NAMED)}{imports}.", label="Passed: ", style="bold")
    skipped = [one for one in report.checks if one.status == "skip" and not _NOTHING_TO_TRY.match(one.detail)]
    notes = [one for one in skipped if one.detail.startswith(("note: ", "warning: "))]
    notes.sort(key=lambda one: one.detail.startswith("note: "))
    untried = [one.name for one in skipped if one not in notes]
    if untried := [name for name in untried if not (_is_cpu_build(report) and name in ("devices", "matmul"))]:
        output.say(f"{join_truncated(untried, _MOST_NAMED)}.", label="Not tried here: ", style="bold")
    for one in notes[:_MOST_NOTES]:
        kind, _, text = one.detail.partition(" ")
        output.say(text, label=f"{kind} ", style="yellow")
    if notes[_MOST_NOTES:]:
        output.say(f"`provision check` shows {len(notes) - _MOST_NOTES} more.", indent=2)
    _show_verdict(report, prefix)


def _is_cpu_build(report: "CheckReport") -> bool:
    return any(one.name == "cuda" and one.compiled == "cpu" for one in report.checks)


def _show_verdict(report: "CheckReport", prefix: Path | None, image: Path | None = None) -> None:
    from provision.host.schedulers import local_scheduler

    if report.limited_by:
        text = f"{report.limited_by}, too little for some checks. The environment is not at fault."
        output.say(f"{text} To check it on a GPU node:", label="skipped: ", style="bold")
        place = {"image": image} if image else {"prefix": prefix} if prefix else {}
        output.show_steps(next_step("check", via=local_scheduler().name, **place))
    elif report.verdict == "cpu-only" and _is_cpu_build(report):
        output.say("every check passed. This build is for the CPU.", label="cpu-only: ", style="bold")
    elif report.verdict == "cpu-only":
        output.say(
            "every check that can run without a GPU passed. On a GPU node, run:",
            label="cpu-only: ",
            style="bold",
        )
        output.show_steps(next_step("check", image=image or False, require_gpu=True))
    else:
        output.say("everything ran on the GPU.", label="verified: ", style="bold")
