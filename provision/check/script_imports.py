"""Whether the scripts that a repository's README names can start: its lists often forget a package."""

from collections.abc import Callable
from pathlib import Path

from provision.catalog.known_packages import known_package
from provision.catalog.modules import is_well_known, project_of_module
from provision.check.requested import Row
from provision.core import join_truncated
from provision.smoke.standalone.results import Hint, Result
from provision.sources.repository import Statement
from provision.sources.scripts import Scripts

_NAME = "scripts"


def script_row(folder: Path, is_installed: Callable[[Statement], bool]) -> Row | None:
    """A failure if the README's first script cannot start, or half of its scripts. Otherwise a warning."""
    scripts = Scripts(folder)
    documented = scripts.documented()
    missing = {
        script: [one for one in scripts.needs(script) if not is_installed(one)]
        for script in (*documented, *scripts.usual())
    }
    if not missing:
        return None
    if not (blocked := [script for script in missing if missing[script]]):
        return Row(
            Result("pass", f"all that {join_truncated(map(str, missing))} import is there", name=_NAME)
        )
    statements = {
        one.module.partition(".")[0]: one for script in blocked[::-1] for one in missing[script][::-1]
    }
    places = join_truncated((f"{top} ({one.place})" for top, one in sorted(statements.items())), 8)
    detail = f"{join_truncated(map(str, blocked))} cannot start without {places}, which no file lists."
    projects = {top: project_of_module(one.module) for top, one in sorted(statements.items())}
    known = {top: name for top, name in projects.items() if _can_be_named(name)}
    advice = ""
    if unknown := [top for top in projects if top not in known]:
        advice = (
            f"See the README for where to get {join_truncated(unknown, 8)}. `provision add` takes a name, "
            "a git address or a folder. If you do not need those scripts, edit `check_imports` in the recipe."
        )
    wanted = sorted(set(known.values()))
    fails = [bool(missing[script]) for script in documented]
    if not fails or not (fails[0] or 2 * sum(fails) >= len(fails)):
        cure = f" If you need that: provision add {' '.join(wanted)}" if wanted else ""
        return Row(Result("skip", f"warning: {detail}{cure}", name=_NAME))
    lead = f"{advice} To add the others:" if unknown else "To add what is missing:"
    hint = Hint(lead, options={"pip": wanted}) if wanted else None
    return Row(Result("fail", detail, fix=advice, name=_NAME, hint=hint))


def _can_be_named(project: str) -> bool:
    return is_well_known(project) and not known_package(project).namesake
