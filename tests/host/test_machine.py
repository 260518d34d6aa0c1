import json

import pytest

from provision.core.errors import BadInput
from provision.core.remedies import next_step
from provision.core.versions import Version
from provision.host.nvml import query_driver
from provision.host.target import parse_gpu
from provision.host.toolkits import (
    Toolkit,
    choose_toolkit,
    cuda_modules,
    find_toolkits,
    how_to_get_a_toolkit,
    named_toolkit,
)
from tests.support.toolkits import make_toolkit


@pytest.mark.skipif(bool(query_driver().version), reason="this machine has a driver")
def test_no_driver_is_a_normal_state(user):
    probed = user.provision("probe", "--json").json
    assert (probed["gpus"], probed["driver_problem"]) == ([], None)


def test_the_driver_and_gpus_reach_the_plan_directly_and_through_a_target_file(user, gpu_machine):
    node = gpu_machine("515.43.04", "11.7", ("NVIDIA GeForce RTX 3090", "8.6"), ("Tesla V100", "7.0"))
    probed = user.provision("probe", "--json", **node).json
    assert (probed["driver"], probed["driver_cuda"]) == ("515.43.04", "11.7")
    assert [gpu["capability"] for gpu in probed["gpus"]] == ["8.6", "7.0"]
    (user.folder / "node.json").write_text(json.dumps(probed), encoding="utf-16")
    there = user.provision("plan", "--json", **node).json
    assert there["cuda"] == "11.8"
    assert user.provision("plan", "--json", "--target", "node.json").json == there
    assert (
        user.provision("plan", "--json", "--driver", "580.65.06", "--gpu", "H100", **node).json["cuda"]
        == "13.2"
    )


def test_a_broken_driver_is_explained(user, gpu_machine):
    node = gpu_machine("535.104.05", "12.2", ("A100", "8.0")) | {"FAKE_NVML_INIT_RC": "18"}
    assert "has not been restarted" in user.provision("probe", **node).out


@pytest.mark.parametrize(
    ("typed", "capability"),
    [
        *(
            ("8.6", "8.6"),
            ("sm_86", "8.6"),
            ("120", "12.0"),
            ("sm_90a", "9.0"),
            ("a100", "8.0"),
            ("A10", "8.6"),
        ),
        *(
            ("RTX 3090", "8.6"),
            ("rtx3090ti", "8.6"),
            ("NVIDIA A100-SXM4-80GB", "8.0"),
            ("Tesla V100-PCIE-32GB", "7.0"),
        ),
        *(
            ("RTX A5000", "8.6"),
            ("NVIDIA RTX 6000 Ada Generation", "8.9"),
            ("Quadro RTX 6000", "7.5"),
            ("L40S", "8.9"),
        ),
        ("NVIDIA RTX PRO 6000 Blackwell Server Edition", "12.0"),
    ],
)
def test_gpus_as_people_type_them(typed, capability):
    assert str(parse_gpu(typed).capability) == capability


@pytest.mark.parametrize("typed", ["", "A1000000", "Radeon", "8"])
def test_an_unknown_gpu_is_never_guessed(typed):
    with pytest.raises(BadInput) as refusal:
        parse_gpu(typed)
    assert refusal.value.code == "invalid-value"


def test_a_toolkits_version_comes_from_nvcc_wherever_it_is_found(tmp_path):
    lying = make_toolkit(tmp_path / "opt" / "cuda-12.1", "11.7")
    named, on_path = make_toolkit(tmp_path / "named", "12.4"), make_toolkit(tmp_path / "on path", "13.0")
    (tmp_path / "opt" / "cuda").symlink_to(lying)
    (tmp_path / "opt" / "cuda-empty").mkdir()
    found = find_toolkits({"CUDA_PATH": str(named), "PATH": f"{on_path}/bin"}, [f"{tmp_path}/opt/cuda*"])
    assert [(kit.home, str(kit.version)) for kit in found] == [
        (named, "12.4"),
        (on_path, "13.0"),
        (lying, "11.7"),
    ]


def test_no_program_of_an_excluded_prefix_is_run(tmp_path):
    prefix, other = make_toolkit(tmp_path / "env", "12.4"), make_toolkit(tmp_path / "other", "12.1")
    (prefix / "bin/nvcc").write_text(f"#!/bin/sh\n: > {tmp_path}/ran\n")
    (tmp_path / "links").mkdir()
    (tmp_path / "links/nvcc").symlink_to(prefix / "bin/nvcc")
    environ = {"CUDA_HOME": str(prefix), "PATH": f"{prefix}/bin:{tmp_path}/links:{other}/bin"}
    assert [kit.home for kit in find_toolkits(environ, [str(prefix)], outside=prefix)] == [other]
    assert not (tmp_path / "ran").exists()


def test_a_toolkit_that_cannot_compile_for_a_gpu_is_never_chosen(tmp_path):
    old, new = (Toolkit(tmp_path, Version.parse(version)) for version in ("11.7", "11.8"))
    cuda, archs = new.version, ["sm_86", "sm_90"]
    assert choose_toolkit([old], cuda, archs, [parse_gpu("8.6")]) == old
    assert choose_toolkit([old], cuda, archs, [parse_gpu("9.0")]) is None
    assert choose_toolkit([old, new], cuda, archs, [parse_gpu("8.6")]) == new


@pytest.mark.parametrize(
    ("name", "version", "code"), [("a:b", "12.4", "toolkit-unusable"), ("a", "11.8", "toolkit-mismatch")]
)
def test_a_named_toolkit_is_validated(tmp_path, name, version, code):
    with pytest.raises(BadInput) as refusal:
        named_toolkit(make_toolkit(tmp_path / name, version), Version.parse("12.1"), "torch 2.4.0")
    assert refusal.value.code == code


def test_the_way_to_get_a_toolkit_is_a_next_step(tmp_path, monkeypatch):
    (tmp_path / "cuda").mkdir()
    (tmp_path / "cuda/11.8").touch()
    monkeypatch.setenv("MODULEPATH", str(tmp_path))
    create = next_step("create", with_nvcc=True)
    assert how_to_get_a_toolkit(Version.parse("12.6")).steps == (create,)
    assert how_to_get_a_toolkit(Version.parse("11.7")).steps == ("module load cuda/11.8", create)


def test_modules_as_sites_name_them(tmp_path):
    names = ["cuda/11.7", "CUDA/11.8.0.lua", "devel/cuda/12.1", "cuda11.3/toolkit/11.3.1", "cudatoolkit/11.2"]
    for name in [
        *names,
        "cudnn/8.6-cuda11.7",
        "openmpi/4.1-cuda11.7",
        "cuda11.3/blas/11.3.1",
        "cuda/.version",
    ]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = cuda_modules({"MODULEPATH": f"/nowhere:{tmp_path}"})
    assert {name: str(version) for name, version in found.items()} == {
        **{"cuda/11.7": "11.7", "CUDA/11.8.0": "11.8", "devel/cuda/12.1": "12.1"},
        **{"cuda11.3/toolkit/11.3.1": "11.3", "cudatoolkit/11.2": "11.2"},
    }
