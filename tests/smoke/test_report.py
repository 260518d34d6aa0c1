"""The typed report: its JSON, its remedies, and the reports of several nodes."""

import sys
from pathlib import Path

from provision.check.runner import expectations, run_check
from provision.cluster.jobs import report_from_nodes
from provision.core.check_report import CheckReport
from provision.core.remedies import Remedy, next_step
from provision.smoke.standalone.results import Hint, Result


def test_an_old_libstdcxx_leads_to_repair(tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text('raise ImportError("version `CXXABI_1.3.15\' not found")')
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    report = run_check(Path(sys.executable), None, expectations(None))
    (failure,) = report.failures
    assert report.failed
    assert failure.remedy.steps == (next_step("repair"),)
    assert failure.fix.endswith(" provision repair")


def test_a_report_survives_json_and_keys_of_a_newer_release():
    hint = Hint("Rebuild:", options={"gpu": ["8.6", "9.0"], "with_nvcc": True})
    report = CheckReport.of([Result("fail", "a", hint=hint), Result("fail", "b", fix="Wait.")], "a limit")
    stored = report.as_json() | {"new": 1}
    stored["checks"][0]["new"] = stored["checks"][0]["hint"]["new"] = 1
    assert CheckReport.from_json(stored) == report
    assert stored["checks"][0]["fix"] == "Rebuild: provision create --gpu 8.6 --gpu 9.0 --with-nvcc"
    assert list(stored["checks"][1]) == ["name", "status", "detail", "compiled", "runtime", "fix", "on_gpu"]
    assert [check.remedy for check in report.checks] == [
        Remedy("Rebuild:", next_step("create", gpu=["8.6", "9.0"], with_nvcc=True)),
        Remedy("Wait."),
    ]


def test_nodes_are_verified_only_by_an_all_reduce_on_gpus():
    def merged(second, on_gpu):
        results = {}
        for index, status in enumerate(["pass", second]):
            own = CheckReport.of([Result(status, "x", on_gpu=True, name="matmul")])
            across = Result("pass", "sums", on_gpu=on_gpu, name="all-reduce-nodes")
            results[f"{index}.check"] = own.as_json()
            results[f"{index}.all-reduce"] = {"node": f"n{index}", "result": across.as_json()}
        return report_from_nodes(results, 2)

    assert (merged("pass", True).verdict, merged("pass", False).verdict) == ("verified", "cpu-only")
    assert [check.detail for check in merged("pass", True).checks] == ["x", "n1: verified", "sums"]
    failed = merged("fail", False)
    assert (failed.verdict, failed.nodes, failed.failures[0].detail) == ("failed", ("n0", "n1"), "n1: x")
