import json

import pytest

from provision.core.errors import BadInput
from provision.host.modules import cuda_modules
from provision.host.nvml import query_driver
from provision.host.target import parse_gpu
from provision.host.toolkits import find_toolkits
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


def test_a_sick_driver_is_explained(user, gpu_machine):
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
    with pytest.raises(BadInput, match="not a GPU"):
        parse_gpu(typed)


def test_a_toolkits_version_is_its_own_word_wherever_it_is_found(tmp_path):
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
