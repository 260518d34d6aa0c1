"""The way out when code imports something that the framework or Python has removed."""

from collections.abc import Callable
from dataclasses import replace

from provision.catalog import Build, load_catalog
from provision.catalog.api_changes import PYTHON, package_api, removal_in
from provision.check.requested import HOLD_BACK
from provision.core import Version
from provision.core.check_report import CheckReport, CheckResult
from provision.project.workspace import Workspace
from provision.smoke.standalone.results import Hint


def newest_python(workspace: Workspace, cures: Callable[[Version], bool]) -> Version | None:
    """The newest that cures the failure, if the target has a stack for it."""
    python = max(filter(cures, load_catalog().pythons), default=None)
    return python if python and workspace.request().with_choices(python=python).fitting_builds() else None


def with_older_stack(report: CheckReport, workspace: Workspace, build: Build) -> CheckReport:
    """Names a shim, or the newest release that has it and runs on the target, or the edit that is needed."""

    def advised(row: CheckResult) -> CheckResult:
        change = removal_in(row.detail) if row.status == "fail" and row.hint in (None, HOLD_BACK) else None
        if not change or not build.framework or not package_api(change.package).stack:
            return row
        cause = f"{change.package} {change.version} removed {change.entry}."
        if change.entry in report.shims.difference(workspace.recipe.shims):
            return replace(row, hint=replace(HOLD_BACK, advice=f"{cause} To bring it back with a shim:"))
        if change.package == PYTHON and (python := newest_python(workspace, lambda it: it < change.version)):
            hint = Hint(f"{cause} This Python still has it:", options={"python": str(python)})
            return replace(row, hint=hint)
        request = workspace.request().with_choices(**{build.framework: None}, python=None, cuda="auto")
        builds = request.fitting_builds() if request.recipe.target.gpus else []
        if older := [one for one in builds if one.source == build.source and change.is_after(one)]:
            best = max(older, key=lambda one: one.version)
            options = {build.framework: str(best.version), "cuda": str(best.cuda or "cpu")}
            return replace(row, hint=Hint(f"{cause} This stack still has it:", options=options))
        if row.hint:
            return row
        if not request.recipe.target.gpus:
            return replace(row, fix=f"{cause} Give --gpu to see whether an older stack runs on your GPU.")
        edit = f" Use {change.edit} instead." if change.edit else ""
        return replace(row, fix=f"{cause} The code that imports it must change.{edit}")

    return replace(report, checks=tuple(map(advised, report.checks)))
