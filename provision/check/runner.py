"""Runs the smoke test in an environment, with its activation variables."""

import json
import os
import re
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from provision.catalog import load_catalog, pypi_name
from provision.check.probe import Prober
from provision.check.requested import CHANGED_API, HOLD_BACK, Row, read_requested
from provision.check.resource_limits import hit_a_limit, skip_limited
from provision.core import BadInput, Progress, files, get_logger
from provision.core.check_report import CheckReport
from provision.environment.installation import Installation
from provision.environment.made_for import target_of
from provision.environment.state import State, read_state, write_state
from provision.environment.variables import activated_variables
from provision.host.limits import limit_variables, read_limits
from provision.host.machine import Host
from provision.smoke.standalone.results import NO_FRAMEWORK, Expectations, Result
from provision.smoke.standalone.supervisor import SECONDS_PER_CHECK, supervise_all

# What can change a result while the environment stays the same.
_CACHE_KEY_VARIABLES = ("CUDA_VISIBLE_DEVICES", "LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH")
_log = get_logger(__name__)


def expectations(state: State | None) -> Expectations:
    catalog = load_catalog()
    tied = list(catalog.tied_by_module)
    if state is None:
        return Expectations(tied_modules=tied)
    names = map(pypi_name, (*state.conda, *state.pip))
    modules = [catalog.tied[one].module if one in catalog.tied else one.replace("-", "_") for one in names]
    return Expectations(
        state.framework or NO_FRAMEWORK,
        state.cuda,
        state.gpus,
        modules,
        compiles=state.compiles,
        tied_modules=tied,
        # The plugin shows that it was meant for the GPU.
        others=["jax"] if state.framework != "jax" and any("jax-cuda" in name for name in state.pip) else [],
    )


def run_check(
    python: Path,
    prefix: Path | None,
    expected: Expectations,
    seconds: float = SECONDS_PER_CHECK,
    read_binaries: Callable[[Path], list[Row]] = lambda prefix: [],
) -> CheckReport:
    variables = _variables(prefix)
    results, start = [], time.monotonic()
    _log.debug("running the smoke test with %s", python)
    try:
        for result in supervise_all(str(python), variables, expected, seconds):
            _log.debug("check %s: %s after %.2f s", result.name, result.status, time.monotonic() - start)
            results.append(result)
    except OSError as error:
        summary, fix = f"Cannot run {python}: {error.strerror}.", "Give a Python program with --python PATH."
        raise BadInput(summary, code="command-not-runnable", fix=fix) from None
    rows = _own_rows(prefix, Prober(python, variables, seconds), results) if prefix else []
    if prefix and (results[0].status == "pass" or hit_a_limit(results[0])):
        rows += read_binaries(prefix)
    results += [row.result for row in rows]
    if prefix and _may_clash_with_a_dependency(results[0]) and read_state(prefix):
        results[0] = replace(results[0], hint=HOLD_BACK)
        rows.append(Row(results[0], {expected.framework: results[0].detail}))
    limit = read_limits().may_stop_a_framework
    if not limit or expected.require_gpu or not any(map(hit_a_limit, results)):
        report = CheckReport.of(results)
    else:
        report = CheckReport.of(skip_limited(results, limit, python, expected), limit)
    return _with_culprits(report, rows)


def still_failing(prefix: Path, earlier: CheckReport) -> CheckReport | None:
    """Runs only the user's rows that other versions should cure. A whole check takes many times as long."""
    names = earlier.curable
    prober = Prober(prefix / "bin" / "python", _variables(prefix), SECONDS_PER_CHECK)
    passed = [one for one in earlier.checks if one.name not in names]
    rows = _own_rows(prefix, prober, passed, names) if earlier.checks[0].status == "pass" else []
    report = CheckReport.of(row.result for row in rows if row.result.name in names)
    return _with_culprits(report, rows) if report.failed else None


def _variables(prefix: Path | None) -> dict[str, str]:
    return limit_variables() | dict(activated_variables(prefix, os.environ) if prefix else os.environ)


def _with_culprits(report: CheckReport, rows: list[Row]) -> CheckReport:
    failed = {check.name for check in report.failures}
    culprits = {
        name: error for row in rows[::-1] if row.result.name in failed for name, error in row.culprits.items()
    }
    curable = frozenset(row.result.name for row in rows if row.culprits) & failed
    shims = frozenset(name for row in rows for name in row.shims)
    unknown = {module: names for row in rows for module, names in row.unknown_modules.items()}
    return replace(report, culprits=culprits, curable=curable, shims=shims, unknown_modules=unknown)


def _may_clash_with_a_dependency(imported: Result) -> bool:
    """Whether older dependencies may make the framework import. They would not mend a missing file."""
    is_unexplained = imported.status == "fail" and not imported.fix and not imported.hint
    is_missing = re.search(r"No module named|\.so\b", imported.detail)
    return is_unexplained and bool(CHANGED_API.match(imported.detail)) and not is_missing


def _own_rows(
    prefix: Path, prober: Prober, results: Sequence[Result], only: Collection[str] = ()
) -> list[Row]:
    """Nothing where the framework does not import, since most of them would only repeat that."""
    state = read_state(prefix)
    if not state or not (requested := read_requested(prefix)):
        return []
    if results[0].status != "pass" and not hit_a_limit(results[0]):
        return []
    from provision.check.modules import InstalledModules
    from provision.check.own_packages import OwnPackages

    has_gpu = any(result.name == "devices" and result.status == "pass" for result in results)
    own = OwnPackages(requested, state, InstalledModules(Installation(prefix)), prober, has_gpu)
    return own.rows({result.name for result in results}, only)


def cached_check(
    prefix: Path, host: Host, progress: Progress, read_binaries: Callable[[Path], list[Row]]
) -> tuple[CheckReport, bool]:
    """Returns the report, and whether it is the saved one. Only a check that passed is saved."""
    state = read_state(prefix)
    assert state
    facts: list[object] = [
        host.as_json(),
        state.gpus,
        [os.environ.get(name) for name in _CACHE_KEY_VARIABLES],
    ]
    requested, target = read_requested(prefix), target_of(prefix, host.target)
    facts += [target.as_document()] if requested else []
    conditions = files.digest(json.dumps([*facts, vars(requested)] if requested else facts))
    if state.checked.get("conditions") == conditions:
        saved = CheckReport.from_json(state.checked["report"])
        return replace(saved, shims=frozenset(state.checked.get("shims", ()))), True
    progress.step("Checking the environment")
    report = run_check(prefix / "bin" / "python", prefix, expectations(state), read_binaries=read_binaries)
    # Another run may have begun to change the environment meanwhile.
    if not report.failed and not report.limited_by and read_state(prefix) == state:
        # The environment may be read-only.
        with suppress(OSError):
            checked = {"conditions": conditions, "report": report.as_json(), "shims": sorted(report.shims)}
            write_state(replace(state, checked=checked))
    return report, False


def forget_check(prefix: Path) -> None:
    """Deletes the saved check, unless the environment is read-only, as a teammate's is."""
    if (state := read_state(prefix)) and state.checked:
        with suppress(OSError):
            write_state(replace(state, checked={}))
