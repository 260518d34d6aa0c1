"""Whether a repository's code uses something that the installed release of a package has removed."""

from collections.abc import Callable
from dataclasses import replace

from provision.catalog import load_catalog
from provision.catalog.api_changes import PYTHON, package_api
from provision.catalog.shims import shims
from provision.check.probe import Prober
from provision.check.requested import HOLD_BACK, Row
from provision.core import redact
from provision.smoke.standalone.results import Hint, Result
from provision.sources.removed_uses import RemovedUse, removed_uses
from provision.sources.scripts import Scripts, are_essential


def removed_rows(scripts: Scripts, version_of: Callable[[str], str | None], prober: Prober) -> list[Row]:
    """One row for each package. It fails only if the line runs as soon as an essential script starts."""
    gone: dict[str, dict[str, RemovedUse]] = {}
    for use in sorted(removed_uses(scripts), key=lambda use: not _stops_the_work(use, scripts)):
        name = use.change.package
        # The import statements of other packages have rows of their own.
        if (name == PYTHON or not use.is_import) and use.is_gone_in(version_of(name) or "0"):
            gone.setdefault(name, {}).setdefault(use.what, use)
    rows = (_row(list(uses.values()), scripts, prober) for uses in gone.values())
    return list(filter(None, rows))


def _stops_the_work(use: RemovedUse, scripts: Scripts) -> bool:
    main = scripts.main if use.is_at_start else []
    return are_essential(
        [one for one in main if use.file in scripts.graph.reached_from([one], lazy=False)], main
    )


def _row(uses: list[RemovedUse], scripts: Scripts, prober: Prober) -> Row | None:
    """A name is looked up, since the environment has the last word. A call cannot be tried."""
    names = [use.what.rpartition(".") for use in uses if not use.is_call]
    outcomes = iter(prober.run([(module, [name]) for module, _, name in names]) if names else ())
    failures = {use: None if use.is_call else next(outcomes, None) for use in uses}
    if not (uses := [use for use in uses if use.is_call or failures[use]]):
        return None
    use, change = uses[0], uses[0].change
    row, failure = f"removed-from-{change.package}", failures[use]
    detail = f"{use}, which {change.package} {change.version} removed."
    detail += "".join(f" Also, {other}." for other in uses[1:3])
    edit = f"Write {change.edit} there." if change.edit else "That line must change."
    hint = _older_release(uses)
    lacking = frozenset(shims().keys() & {one.change.entry for one in uses})
    if not _stops_the_work(use, scripts):
        advice = f"{edit} {hint}" if hint else edit
        advice += f" {replace(HOLD_BACK, advice='Or add a shim:')}" if lacking else ""
        warning = f"warning: {detail} It fails if that line runs. {advice}"
        return Row(Result("skip", warning, name=row), shims=lacking)
    evidence = f" {redact(failure.error)}" if failure else ""
    return Row(Result("fail", detail + evidence, fix=edit, name=row, hint=hint), shims=lacking)


def _older_release(uses: list[RemovedUse]) -> Hint | None:
    change = min((use.change for use in uses), key=lambda one: one.version)
    if change.package == PYTHON:
        older = max((one for one in load_catalog().pythons if one < change.version), default=None)
        return Hint("This Python still has it:", options={"python": str(older)}) if older else None
    if package_api(change.package).stack:
        return None
    return Hint("Or take a release that has it:", options={"pip": [change.limit]})
