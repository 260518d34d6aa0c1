"""`provision gpus`, through the real pynvml."""

import os
import re
from pathlib import Path

import pynvml
import pytest

from provision.host.nvml import DriverFailure
from tests.support import nvml
from tests.support.nvml import build_library, busy_machine
from tests.support.prefixes import bare_prefix

FOUR = [f"RTX 3090:8.6:24576:{used}" for used in (0, 4096, 1024, 12288)]


def test_the_table_puts_the_freest_first_and_the_physical_index_beside_torchs(user, gpu_machine):
    node = busy_machine(gpu_machine, *FOUR[:3], f"{FOUR[3]}:97|pid={os.getpid()},12000")
    rows = user.provision("gpus", CUDA_VISIBLE_DEVICES="3,1", **node).out.splitlines()[1:]
    assert [row.split()[:2] for row in rows] == [
        ["0", "hidden"],
        ["2", "hidden"],
        ["1", "cuda:1"],
        ["3", "cuda:0"],
    ]
    for part in ("RTX 3090", "8.6", "[#####.....]", "12.0/24.0", "97%", f"{os.getpid()} (11.7 GiB)"):
        assert part in rows[3]


def test_odd_devices_are_shown_for_what_they_are(user, gpu_machine):
    node = busy_machine(
        gpu_machine, "GB10:12.1:1:0|bare", "A100:8.0:1:0|error=15", "A100:8.0:40960:0|mig=5120,0|mig=10240,24"
    )
    shown = user.provision("gpus", "--json", CUDA_VISIBLE_DEVICES="MIG-0001", **node).json
    keys = ("index", "mig", "visible_index", "capability", "free_mib", "load_percent", "processes")
    assert [tuple(gpu[key] for key in keys) for gpu in shown["gpus"]] == [
        (2, "2/0", 0, "8.0", 10216, None, []),
        (2, "1/0", None, "8.0", 5120, None, []),
        (0, None, None, "12.1", None, None, None),
        (1, None, None, None, None, None, None),
    ]
    assert "fallen off the bus" in shown["warnings"][0]
    assert user.provision("gpus", **node).out.splitlines()[3].split()[-4:] == ["unknown"] * 4


def test_processes_are_right_under_a_driver_that_changed_their_records(user, gpu_machine):
    node = busy_machine(gpu_machine, f"{FOUR[0]}|pid=11,100|pid=12,200", driver="535.54.03")
    (gpu,) = user.provision("gpus", "--json", **node).json["gpus"]
    assert [(one["pid"], one["used_mib"]) for one in gpu["processes"]] == [(11, 100), (12, 200)]


def test_a_name_that_is_no_text_leaves_the_capability(user, gpu_machine):
    node = gpu_machine("555.85", "12.5", (os.fsdecode(b"\xf8\x95"), "8.6"))
    assert [gpu["capability"] for gpu in user.provision("probe", "--json", **node).json["gpus"]] == ["8.6"]


def test_a_broken_driver_fails_with_its_cause_and_a_fix(user, gpu_machine):
    shown = user.provision(
        "gpus", "--json", expect=3, FAKE_NVML_INIT_RC="18", **busy_machine(gpu_machine)
    ).json
    assert shown["gpus"] == []
    assert "driver was updated" in shown["problem"]
    assert "restart" in shown["fix"]


def test_only_a_version_mismatch_says_so():
    assert DriverFailure(pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH).version_mismatch
    assert not DriverFailure(pynvml.NVML_ERROR_DRIVER_NOT_LOADED).version_mismatch


@pytest.mark.parametrize(
    ("missing", "usable"),
    [
        ("Running|Mig|Mode|Utilization|MemoryInfo|GetName|Shutdown", True),
        ("UUID", False),
        ("Capability", True),
    ],
)
def test_a_library_that_has_only_some_functions(user, gpu_machine, tmp_path, missing, usable):
    source = Path(nvml.__file__).with_name("fake_nvml.c").read_text()
    library = build_library(tmp_path, set(re.findall(rf"\bnvml\w*(?:{missing})\w*", source)))
    node = busy_machine(gpu_machine, FOUR[0]) | {"LD_LIBRARY_PATH": str(library)}
    assert len(user.provision("gpus", "--json", **node).json["gpus"]) == 1
    user.provision("run", "-p", bare_prefix(user), "--gpus", "1", "true", expect=0 if usable else 2, **node)


def test_the_hint_names_the_scheduler_of_the_site(tmp_path, monkeypatch):
    (tmp_path / "condor_submit").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    (step,) = DriverFailure(pynvml.NVML_ERROR_LIBRARY_NOT_FOUND).remedy.steps
    assert step.options == {"via": "condor"}


def test_each_failure_has_its_own_explanation():
    names = "LIBRARY_NOT_FOUND DRIVER_NOT_LOADED NO_PERMISSION GPU_IS_LOST OPERATING_SYSTEM TIMEOUT UNKNOWN"
    names += " NOT_READY GPU_NOT_FOUND"
    problems = [DriverFailure(getattr(pynvml, f"NVML_ERROR_{name}")).problem for name in names.split()]
    assert len(set(problems)) == len(problems)
    assert not any("NVML answers" in problem for problem in problems)
    assert "error 77" in DriverFailure(77).problem


@pytest.mark.parametrize("first", ["pass", "import sys; sys.modules['torch'] = sys"])
def test_a_script_picks_its_gpus_only_before_torch(user, gpu_machine, first):
    code = f"""{first}
import os
from provision.gpus import list_gpus, use_gpus
print([gpu.index for gpu in use_gpus(2, min_free="15G")], os.environ["CUDA_VISIBLE_DEVICES"])
print([gpu.visible_index for gpu in list_gpus()], use_gpus()[0].index)
"""
    ran = user.run("python", "-c", code, CUDA_VISIBLE_DEVICES="1,2,3", **busy_machine(gpu_machine, *FOUR))
    if first == "pass":
        assert ran.out == "[2, 1] 2,1\n[None, 0, 1, None] 2\n", ran.err
    else:
        assert "torch is already imported" in ran.err
