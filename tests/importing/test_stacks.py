"""Which torch, CUDA and Python a file leads to."""

from datetime import date
from itertools import product

import pytest

from provision.core import pip_name
from provision.core.errors import BadInput
from provision.importing.dates import date_for_stack
from provision.importing.listing import Adjustments
from provision.smoke.standalone.archs import cubin_for
from tests.importing.samples import PAPER, environment

WHL = "https://wheels.example.org/whl"


def refusal(imported, *arguments, **options):
    with pytest.raises(BadInput) as raised:
        imported(*arguments, **options)
    return raised.value


def test_a_papers_stack_is_kept_and_comes_from_pypi(imported):
    found = imported(PAPER, indexes=False)
    assert found.stack == "1.13.1 11.7 pypi 3.10"
    recipe = found.recipe
    assert (recipe.features, recipe.without) == ({"pyg"}, {"torchvision", "torchaudio"})
    assert (recipe.channels, recipe.add, recipe.pip) == ((), ("tqdm",), ("einops==0.6.1",))
    for told in (
        "channel pytorch",
        "channel nvidia",
        "channel defaults",
        "Added numpy<2",
        "Added setuptools<70",
    ):
        assert told in found.told


def test_a_stack_that_cannot_run_is_refused_with_both_facts(imported):
    error = refusal(imported, PAPER, gpu="H100")
    assert error.summary == "torch 1.13.1 for CUDA 11.7 cannot run on H100 (sm_90)."
    assert "sm_86" in error.evidence[0]
    assert "needs CUDA 11.8" in error.evidence[1]
    assert "environment.yml, line 9: pytorch=1.13.1" in error.evidence
    assert error.remedy.retry == {"upgrade": True}


@pytest.mark.parametrize(
    ("text", "options", "stack"),
    [
        (PAPER, {"gpu": "H100"}, "2.0.1 11.8 pytorch 3.10"),
        (PAPER, {"gpu": "H100", "indexes": False}, "2.1.2 12.1 pypi 3.10"),
        (PAPER, {"gpu": "B200"}, "2.7.1 12.8 pytorch 3.10"),
        (PAPER, {"cuda": "12.1"}, "2.1.2 12.1 pypi 3.10"),
        (
            environment("python=3.7", "pytorch=1.11.0", "cudatoolkit=11.3"),
            {"gpu": "H100"},
            "2.0.1 11.8 pytorch 3.8",
        ),
        (
            environment("python=3.9", "pytorch=2.0.0", "pytorch-cuda=11.7"),
            {"gpu": "H100"},
            "2.0.0 11.8 pytorch 3.9",
        ),
        (environment("python=3.8", "pytorch", "cudatoolkit=11.3"), {"gpu": "H100"}, "2.0.1 11.8 pytorch 3.8"),
        (environment("python=3.6", "pytorch", "cudatoolkit=11.1"), {}, "1.10.2 11.1 pytorch 3.7"),
        (
            environment("python=3.7", "pytorch=1.4.0", "cudatoolkit=10.1"),
            {"gpu": "V100"},
            "1.9.1 10.2 pypi 3.7",
        ),
        (environment("python=3.7", "torchvision=0.5.0"), {"gpu": "V100"}, "1.9.1 10.2 pypi 3.7"),
        (
            environment("python=3.10", "pytorch=2.5.1", "pytorch-cuda=12.4"),
            {"driver": "470.82"},
            "2.5.1 11.8 pytorch 3.10",
        ),
    ],
)
def test_upgrade_makes_the_smallest_move(imported, text, options, stack):
    assert refusal(imported, text, **options).remedy.retry == {"upgrade": True}
    found = imported(text, upgrade=True, **options)
    assert found.stack == stack
    assert "closest working stack" in found.changes[0].why


def test_upgrade_changes_nothing_where_the_stack_runs(imported):
    assert imported(PAPER, upgrade=True).recipe == imported(PAPER).recipe


def test_every_upgrade_runs_on_its_gpu(imported):
    stacks = [("1.7.1", "10.2"), ("2.8.0", "12.8")]
    for (torch, cuda), gpu, indexes in product(stacks, ["P100", "H100", "RTX 5090"], [True, False]):
        text = environment(
            "python=3.9", f"pytorch={torch}", f"cudatoolkit={cuda}", "torchaudio", "pytorch-sparse"
        )
        found = imported(text, gpu=gpu, upgrade=True, indexes=indexes)
        assert cubin_for(found.plan.build.archs, found.recipe.target.gpus[0].numbers), (torch, gpu)


@pytest.mark.parametrize(
    "text",
    [
        environment("pytorch=1.12.1", "cudatoolkit=11.3.1"),
        environment("pytorch=1.12.1", "cuda-version 11.3"),
        environment("pytorch=1.12.1=py3.9_cuda11.3_cudnn8.3.2_0"),
        environment("pytorch[version='1.12.1',build='*cuda11.3*']"),
        environment("pytorch::pytorch=1.12.*=*cuda*", "cudatoolkit>=11.3,<11.4"),
        environment("pytorch=1.12.1", "cuda", channels=["pytorch", "nvidia/label/cuda-11.3.1"]),
        environment("pytorch=1.12.1", "dgl-cuda11.3", channels=["pytorch", "dglteam"]),
        environment("torchvision=0.13.1=py39_cu113"),
        environment("pytorch", "pytorch-scatter=2.0.9=py39_torch_1.12.0_cu113"),
        environment("pip", pip=["Torch==1.12.1+cu113"]),
        environment("cudatoolkit=11.3", pip=["torch==1.12.1"]),
        f"--extra-index-url {WHL}/cu113\ntorch==1.12.1",
        f"torch==1.12.1 --index-url={WHL}/cu113/",
        f"-f {WHL}/cu113/torch_stable.html\ntorch~=1.12.0",
        f"torch\ntorch_scatter -f {WHL}/torch-1.12.0%2Bcu113.html",
        f"{WHL}/cu113/torch-1.12.1%2Bcu113-cp39-cp39-linux_x86_64.whl",
        "torch\ntorch-sparse==0.6.15+pt112cu113",
        "torch==1.12.1\nspconv-cu113",
    ],
)
def test_the_stack_is_read_from_any_line_that_tells_it(imported, text):
    found = imported(text)
    assert found.stack.startswith("1.12.1 11.3 pytorch")
    assert "example.org" not in found.saved


def test_contradictions_are_named_and_a_flag_settles_them(imported):
    text = environment("pytorch-gpu=1.13.1=cuda112py38h0_1", "pytorch-cuda=11.6", "cuda-nvcc=11.8")
    error = refusal(imported, text)
    assert error.summary.endswith("contradicts itself about CUDA: 11.2, 11.6, 11.8.")
    assert error.evidence[1] == "environment.yml, line 4: pytorch-cuda=11.6"
    assert error.remedy.retry == {"cuda": "11.2"}
    assert imported(text, cuda="11.6").stack.startswith("1.13.1 11.6")
    error = refusal(imported, environment("pytorch", "cpuonly", "cudatoolkit=11.3"))
    assert ("cpu, 11.3" in error.summary, error.remedy.retry) == (True, {"cuda": "auto"})


def test_two_versions_of_the_framework_are_a_contradiction(imported):
    text = environment("tensorflow=2.12", pip=["tensorflow-gpu==2.10.0"])
    assert refusal(imported, text).remedy.retry == {"tensorflow": "2.10.0"}
    found = imported(text, tensorflow="2.10")
    assert (found.plan.build.framework, found.stack) == ("tensorflow", "2.10.1 11.2 pypi 3.10")
    assert found.recipe.pip == found.recipe.add == ()


def test_a_weaker_hint_is_overruled_and_told(imported):
    found = imported(environment("pytorch=2.2.2", "pytorch-cuda=12.1", "cuda-nvcc=12.4.99"))
    assert found.stack.startswith("2.2.2 12.1")
    assert "Overruled cuda-nvcc=12.4.99" in found.told
    text = environment("pytorch=1.13.1=py3.8_cuda11.6_cudnn8_0", "pytorch-cuda=11.6", "cudatoolkit=11.7.0")
    assert "Overruled cudatoolkit=11.7.0" in imported(text).told
    assert "13.3, 11.3" in refusal(imported, environment("cudatoolkit=13.3", "cuda=11.3")).summary


def test_a_variant_that_cannot_be_had_gives_way_to_its_kin(imported):
    found = imported(environment("pytorch=1.13.1", "pytorch-cuda=11.6"), indexes=False)
    assert found.stack.startswith("1.13.1 11.7 pypi")
    assert "is not available from PyPI or conda-forge" in found.changes[0].why
    assert imported(environment("cudatoolkit=11.3", pip=["torch==2.1.0"])).stack.startswith("2.1.0 12.1 pypi")
    assert imported("tensorflow==2.15.0").stack.startswith("2.15.1 12.2")


def test_conda_forge_stands_in_for_a_wheel_unless_an_upgrade_is_allowed(imported):
    text = environment("python=3.9", "pytorch=1.12.1", "cudatoolkit=11.3")
    found = imported(text, indexes=False)
    assert found.stack == "1.12.1 11.2 conda-forge 3.9"
    assert "--upgrade takes torch 1.13.1" in found.told
    assert imported(text, indexes=False, upgrade=True).stack == "1.13.1 11.7 pypi 3.9"


def test_the_forgotten_index_is_added(imported):
    found = imported("torch==1.9.1+cu111\ntorchaudio==0.9.1\ntorch-scatter==2.0.9\ntorch-geometric")
    assert (found.recipe.source.value, found.plan.extensions) == ("pytorch", "index")
    assert "Added PyTorch's index" in found.told


def test_a_file_for_conda_forge_alone_keeps_its_torch_there(imported):
    text = environment(
        "pytorch>=2.0.0=*cuda112*", "cudatoolkit=11.8", "timm", channels=["conda-forge", "nodefaults"]
    )
    found = imported(text)
    assert found.stack.startswith("2.0.0 11.2 conda-forge")
    assert found.recipe.add == ("timm",)


def test_the_cpu_is_kept_unless_a_mac_had_no_choice(imported):
    assert imported(environment("pytorch=2.1.0", "cpuonly")).recipe.cuda == "cpu"
    found = imported(environment("pytorch=2.1.0=cpu_py310", "appnope=0.1.2", "libcxx=14"))
    assert found.stack.startswith("2.1.0 12.1")
    assert found.recipe.add == ()


def test_without_a_gpu_in_sight_a_pin_takes_pypis_variant(imported):
    assert imported("torch==2.0.1", gpu=None).stack.startswith("2.0.1 11.7 pypi")
    assert imported("torch\nscipy", gpu=None).recipe.cuda == "auto"


def test_a_release_newer_than_the_catalog_is_kept(imported):
    assert imported("torch==2.40.0").stack.startswith("2.40.0")


def test_python_follows_ranges_and_old_pins(imported):
    assert imported(environment("python>=3.8, < 3.10", "pytorch=1.12.1")).stack.endswith(" 3.9")
    assert imported(environment("python==3.8", "pytorch")).stack == "2.4.1 12.1 pypi 3.8"
    assert imported("torch==2.0.0\nxformers==0.0.18").stack.endswith(" 3.10")
    found = imported("torch\nnumpy==1.19.5")
    assert found.stack.endswith(" 3.9")
    assert "numpy==1.19.5 has no wheel past Python 3.9" in found.told


def test_flags_that_fit_nothing_get_the_planners_refusal(imported):
    error = refusal(imported, PAPER, gpu="H100", cuda="11.7", upgrade=True)
    assert "cuda" in error.remedy.retry


@pytest.mark.parametrize(
    ("pip", "framework", "kept"),
    [
        (["jax[cuda12]==0.4.30", "jaxlib==0.4.30", "tensorflow-cpu"], "jax", ("tensorflow",)),
        (["flax", "jax", "tensorflow"], "jax", ("flax", "tensorflow")),
        (["tensorflow==2.15.1", "jax"], "tensorflow", ("jax",)),
        (["torch", "flash-attn", "apex==0.1"], "torch", ("flash-attn",)),
    ],
)
def test_jax_and_gpu_packages_are_recognised(imported, pip, framework, kept):
    found = imported(environment(pip=pip), gpu="A100")
    assert (found.plan.build.framework, found.recipe.pip) == (framework, kept)
    assert not found.plan.compiler_reason


@pytest.mark.parametrize("line", ["- dgl-cuda11.8=1.1", "- pip: [dgl-cu111]"])
def test_a_package_that_was_named_after_its_cuda_gets_its_plain_name(imported, line):
    found = imported(f"dependencies:\n- pytorch=2.1\n{line}\n")
    assert (found.recipe.add, [pip_name(spec) for spec in found.recipe.pip]) == ((), ["dgl"])


@pytest.mark.parametrize(("framework", "follows"), [("jax", True), ("torch", False)])
def test_the_date_follows_a_framework_whose_older_users_break(imported, framework, follows):
    build, day = imported(framework, "requirements.txt").plan.build, date(2021, 1, 1)
    assert (date_for_stack(day, build, Adjustments()) > build.released) == follows


def test_upgrade_takes_a_build_for_the_targets_gpu_in_place_of_the_files_cpu_build(imported):
    text = "torch==2.2.1+cpu"
    assert imported(text, gpu="H100", upgrade=True).stack.startswith("2.2.1 12.1")
    for flags in ({}, {"upgrade": True, "cuda": "cpu"}):
        assert imported(text, gpu="H100", **flags).stack.startswith("2.2.1 cpu")


def test_the_cuda_version_that_a_toolkits_part_brought_does_not_contradict_pytorch_cuda(imported):
    text = "dependencies:\n- pytorch=2.0.1\n- pytorch-cuda=11.7=h778d358_5\n- cuda-version=12.0=hffde075_2"
    assert imported(text).stack.startswith("2.0.1 11.7")
