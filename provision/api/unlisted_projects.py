"""Looks on the index for a module that a script lacks, and that neither the catalog nor the README knows."""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from provision.backends.mirrors import wheel_mirrors
from provision.backends.package_index import PackageIndex, Release
from provision.check.missing import adding, asks_for_package, options_of
from provision.check.script_imports import ROW
from provision.core import pip_name
from provision.core.check_report import CheckReport, CheckResult
from provision.recipe.model import Recipe
from provision.sources.import_graph import DEFINES_UNNAMED
from provision.sources.readme import Readme

# A project that only squats on a name has few releases, or has them all at once.
_LEAST_RELEASES, _LEAST_SPAN = 5, timedelta(180)
# A project that the README speaks of is real, and may be as new as the repository.
_LEAST_IF_NAMED = 2


def with_unlisted_projects(report: CheckReport, recipe: Recipe, folder: Path) -> CheckReport:
    """Adds them to the command for what is missing. The user sees the evidence, and decides."""
    index, found = PackageIndex(wheel_mirrors(recipe.addresses), recipe.indexes), {}
    day = recipe.cutoff or date.today()
    readme = "\n".join(Readme(folder / one).text for one in recipe.check_imports)
    for module, names in report.unknown_modules.items():
        project = pip_name(module.partition(".")[0])
        releases = [one for one in index.final_releases(project) if one.day and one.day <= day]
        # A plain word of the README is no name, so it must be a link's text, or in backticks.
        is_named = re.search(rf"(?i)[\[`]{project.replace('-', '[-_ ]?')}[]`]", readme)
        is_known = _has_history(releases) or (is_named and names and len(releases) >= _LEAST_IF_NAMED)
        if (
            project not in recipe.projects.values()
            and is_known
            and _has_names(releases[-1], module, names, index)
        ):
            found[project] = f"{project} had {len(releases)} releases on PyPI by {day}"
    if not found:
        return report
    lead = (
        f"{'; '.join(found.values())}, with what the code imports. Check that the author meant that project."
    )

    def advised(row: CheckResult) -> CheckResult:
        if row.status != "fail" or not (asks_for_package(row) or (row.name == ROW and not row.hint)):
            return row
        return replace(row, hint=adding([*options_of(row.hint), *(("pip", one) for one in found)], lead))

    return replace(report, checks=tuple(map(advised, report.checks)))


def _has_history(releases: list[Release]) -> bool:
    days = [one.day for one in releases if one.day]
    return len(days) >= _LEAST_RELEASES and max(days) - min(days) >= _LEAST_SPAN


def _has_names(release: Release, module: str, names: Collection[str], index: PackageIndex) -> bool:
    if not (source := index.module_source(release, module)):
        return False
    lacking = (one for one in names if one not in source.parts and not re.search(rf"\b{one}\b", source.text))
    return bool(DEFINES_UNNAMED.search(source.text)) or not any(lacking)
