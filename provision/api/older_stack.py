"""The way out when code imports something that the framework has removed."""

import re
from dataclasses import replace

from provision.catalog import Build
from provision.catalog.api_changes import ApiChange, find_change, package_api
from provision.check.requested import HOLD_BACK
from provision.core.check_report import CheckReport, CheckResult
from provision.environment.packages import allows
from provision.project.workspace import Workspace
from provision.smoke.standalone.results import Hint

_MISSING = re.compile(r"No module named '([\w.]+)'|cannot import name '(\w+)' from '([\w.]+)'")


def with_older_stack(report: CheckReport, workspace: Workspace, build: Build) -> CheckReport:
    """Names the newest release that still has it and runs on the target, or else the edit that is needed."""

    def advised(row: CheckResult) -> CheckResult:
        found = (
            _MISSING.search(row.detail) if row.status == "fail" and row.hint in (None, HOLD_BACK) else None
        )
        change = found and find_change(found[1] or f"{found[3]}.{found[2]}", "")
        if not change or not change.is_removal or not package_api(change.package).stack:
            return row
        cause = f"{change.package} {change.version} removed {change.entry}."
        request = workspace.request().with_choices(**{build.framework: None}, python=None, cuda="auto")
        builds = request.fitting_builds() if request.recipe.target.gpus else []
        if older := [one for one in builds if one.source == build.source and _predates(one, change)]:
            best = max(older, key=lambda one: one.version)
            options = {build.framework: str(best.version), "cuda": str(best.cuda or "cpu")}
            return replace(row, hint=Hint(f"{cause} This stack still has it:", options=options))
        edit = f" Use {change.edit} instead." if change.edit else ""
        return row if row.hint else replace(row, fix=f"{cause} The code that imports it must change.{edit}")

    return replace(report, checks=tuple(map(advised, report.checks)))


def _predates(build: Build, change: ApiChange) -> bool:
    version = build.version if change.package == build.framework else build.companions.get(change.package)
    return bool(version) and allows(change.limit, str(version))
