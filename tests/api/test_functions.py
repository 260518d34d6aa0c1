"""provision as a library. Most calls run in a child, whose output, modules and variables are its own."""

import json
import re
import sys
from pathlib import Path

import pytest

from provision import api
from tests.support.projects import locked, prefix_of
from tests.support.world import PYTHON

MANUAL = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
CODES = {
    "plan": "no-stack-fits",
    "lock": "requirement-conflict",
    "create": "lock-not-current",
    "check": "environment-not-found",
    "doctor": "environment-not-found",
    "repair": "environment-not-found",
    "explain": "file-unreadable",
    "pack": "lock-not-found",
    "export": "lock-not-found",
}


def test_the_manuals_script_creates_and_checks_an_environment(user, world):
    (script,) = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    project = user.folder / "demo"
    project.mkdir()
    # The loopback channel has only this Python.
    (project / "provision.yml").write_text(f"python: {PYTHON}\n")
    ran = user.run(sys.executable, "-c", script)
    # The miniature torch can be imported, but cannot compute.
    assert (ran.code, ran.err) == (1, "")
    lines = ran.out.splitlines()
    assert lines[0] == f"torch 2.10.0 in {project / '.provision/env'}"
    assert lines[1].startswith("import pass torch 2.10.0")
    assert lines[-1] == "failed"
    assert (project / f".provision/env/lib/python{PYTHON}/site-packages/torch_geometric").is_dir()


def test_the_manual_names_everything_that_is_exported():
    assert [name for name in api.__all__ if not re.search(rf"`(api\.)?{name}[`(]", MANUAL)] == []


@pytest.mark.parametrize("caller", ["thread", "event-loop"])
def test_each_function_returns_a_frozen_result_or_a_code_and_leaves_the_process_alone(user, world, caller):
    ran = user.run(sys.executable, Path(__file__).with_name("every_function.py"), caller, PYTHON)
    assert (ran.code, ran.out, ran.err) == (0, "", "")
    seen = json.loads((user.folder / "seen.json").read_text())
    assert seen["codes"] == CODES
    assert seen["frozen"] == list(CODES)
    assert (seen["changed_variables"], seen["cli_modules"]) == ([], [])

    results = seen["results"]
    assert results["plan"]["torch"] == results["create"]["torch"] == "2.10.0"
    assert results["lock"]["packages"] == results["pack"]["packages"] == len(locked(user))
    assert results["create"]["prefix"] == results["doctor"]["prefix"] == str(prefix_of(user))
    assert [results["check"]["checks"][0][key] for key in ("name", "status")] == ["import", "pass"]
    assert results["repair"]["status"] == "unchanged"
    assert [finding["code"] for finding in results["explain"]["findings"]] == ["torch-cpu-build"]
    assert "torch-2.10.0-py3-none-any.whl" in results["export"]


@pytest.mark.parametrize(
    ("options", "code"), [({"python": 3.10}, "invalid-value"), ({"with_pgy": True}, "unknown-option")]
)
def test_a_mistyped_keyword_or_value_is_refused(tmp_path, options, code):
    with pytest.raises(api.ProvisionError) as refusal:
        api.plan(dir=tmp_path, cuda="12.8", **options)
    assert refusal.value.code == code


def test_a_failure_of_the_system_is_a_provision_error(tmp_path):
    with pytest.raises(api.ProvisionError) as failure:
        api.create(dir=tmp_path, cuda="12.8", from_=tmp_path / ("x" * 300))
    assert failure.value.code == "system-error"
    assert "File name too long" in failure.value.summary
