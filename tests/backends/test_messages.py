"""The adapter, on real messages of uv and rattler. Many name a package or a path that reads like a cause."""

from pathlib import Path

import pytest
import yaml

from provision.backends.failures import network_failure
from provision.backends.messages import SolverReport, UvResult

MESSAGES = yaml.safe_load(Path(__file__).with_name("messages.yml").read_text())
CODES = {
    "hash-mismatch": ["uv wheel hash", "rattler package hash"],
    "certificate-not-trusted": ["uv index untrusted", "rattler channel untrusted"],
    "access-denied": ["uv index 401", "uv index 403", "rattler channel 401", "rattler package 403"],
    "not-on-server": ["uv page 404", "uv wheel 404", "rattler channel 404", "rattler package 404"],
    "not-cached": ["uv index offline", "uv verbose", "uv wheel offline", "rattler channel offline"],
    "download-interrupted": ["uv wheel cut", "rattler package cut"],
    "server-unreachable": [
        *("uv index refused", "uv index 503", "uv wheel 503", "uv wheel stall", "uv wheel reset"),
        *("rattler channel refused", "rattler channel 503"),
    ],
}


def uv(name):
    return UvResult(False, MESSAGES[f"uv {name}"])


@pytest.mark.parametrize("name", MESSAGES)
def test_each_message_has_its_network_cause_or_none(name):
    failure = network_failure("download", MESSAGES[name])
    assert (failure and failure.code) == next((code for code in CODES if name in CODES[code]), None)


def test_a_failure_names_its_url():
    assert (
        network_failure("read", uv("page 404").report).problem.url
        == "http://127.0.0.1:8000/offline/torch.html"
    )


def test_an_index_that_could_not_be_read_is_not_a_conflict():
    conflicts = {name for name, text in MESSAGES.items() if UvResult(False, text).conflict}
    assert conflicts == {
        "uv conflict",
        "uv pinned framework",
        "uv missing pin",
        "uv no wheel",
        "uv pin after the date",
        "uv range after the date",
    }


def test_a_conflict_names_whole_packages_and_their_versions():
    assert uv("conflict").conflict.names & {"numpy", "old-tool", "py", "tool"} == {"numpy", "old-tool"}
    reports = {
        name: SolverReport.from_rattler(MESSAGES[f"rattler {name}"]) for name in ("barred", "excluded")
    }
    assert (reports["barred"].excluded, reports["excluded"].excluded) == ({"pytorch"}, {"legacy"})
    assert SolverReport.from_rattler(MESSAGES["rattler missing"]).lines[0].startswith("No candidates")


def test_what_uv_needs_for_another_attempt():
    assert uv("no wheel").without_wheels == {"fused"}
    assert uv("unknown extra").without_extra == {"sympy"}
    assert uv("missing pin").unmet_pins == {"sympy"}
    assert uv("wheel cut").failed_downloads == {"ca-certificates"}
    assert uv("verbose").index_searched_for("torch") == "http://127.0.0.1:8000/pypi"
    assert uv("build imports torch").failed_build == ("fused", "1.0")
    assert uv("build imports pkg_resources").missing_module == "pkg_resources"
    assert uv("pin after the date").conflict.filtered_by_date == {"nvidia-nccl-cu12"}
    assert uv("range after the date").conflict.filtered_by_date == {"nvidia-cuda-nvrtc-cu12"}
    assert uv("no wheel").failed_build is uv("wheel cut").failed_build is None
