"""Runs the smoke test in an environment, as activation leaves it."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from provision.catalog import load_catalog
from provision.check.resource_limits import excused, was_starved
from provision.core import files
from provision.core.errors import BadInput
from provision.core.progress import Progress
from provision.core.specs import pip_name
from provision.environment.state import State, read_state, write_state
from provision.environment.variables import activated_variables
from provision.host.limits import read_limits
from provision.host.machine import Host
from provision.smoke.standalone.results import Expectations, report
from provision.smoke.standalone.supervisor import SECONDS_PER_CHECK, supervise

# What can change a result while the environment stays the same.
_TELLING_VARIABLES = ("CUDA_VISIBLE_DEVICES", "LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH")


def expectations(state: State | None) -> Expectations:
    if state is None:
        return Expectations()
    names = (pip_name(name) for name in (*state.conda, *state.pip))
    modules = [load_catalog().pypi_names.get(name, name).replace("-", "_") for name in names]
    return Expectations(state.framework, state.cuda, state.gpus, modules, compiles=state.compiles)


def check_python(
    python: Path, prefix: Path | None, expected: Expectations, seconds: float = SECONDS_PER_CHECK
) -> dict[str, Any]:
    variables = activated_variables(prefix, os.environ) if prefix else os.environ
    try:
        results = list(supervise(str(python), variables, expected, seconds))
    except OSError as error:
        raise BadInput(
            f"Cannot run {python}: {error.strerror}.", fix="Give a Python program with --python PATH."
        ) from None
    limit = read_limits().may_stop_a_framework
    if not limit or expected.require_gpu or not any(map(was_starved, results)):
        return _with_causes(report(results), prefix)
    return report(excused(results, limit, python, expected)) | {"limited_by": limit}


def _with_causes(report: dict[str, Any], prefix: Path | None) -> dict[str, Any]:
    """A failed check says what broke; doctor's findings say why."""
    if report["verdict"] != "failed" or prefix is None:
        return report
    from provision.diagnose.second_opinion import errors_in

    return report | {"findings": [finding.as_json() for finding in errors_in(prefix)]}


def check_unless_unchanged(prefix: Path, host: Host, progress: Progress) -> tuple[dict[str, Any], bool]:
    """The report, and whether it is the remembered one. Only a check that passed is remembered."""
    state = read_state(prefix)
    assert state
    facts = [host.as_json(), state.gpus, [os.environ.get(name) for name in _TELLING_VARIABLES]]
    conditions = files.digest(json.dumps(facts))
    if state.checked.get("conditions") == conditions:
        return state.checked["report"], True
    progress.step("Checking the environment")
    result = check_python(prefix / "bin" / "python", prefix, expectations(state))
    # Another run may have begun to change the environment meanwhile.
    if result["verdict"] != "failed" and "limited_by" not in result and read_state(prefix) == state:
        write_state(replace(state, checked={"conditions": conditions, "report": result}))
    return result, False


def forget_check(prefix: Path) -> None:
    """A teammate's environment cannot be written; then there is nothing of ours to forget."""
    if (state := read_state(prefix)) and state.checked:
        with suppress(OSError):
            write_state(replace(state, checked={}))
