import re
from dataclasses import replace

import pytest

from provision.catalog import Source, load_catalog
from provision.core.errors import BadInput
from provision.core.versions import Version
from provision.host.target import Target, distinct, parse_gpu
from provision.plan.candidates import Request
from provision.plan.planner import rank_plans
from provision.recipe.model import Recipe
from provision.recipe.reader import read_recipe, ready_recipes
from provision.recipe.values import parse_cuda

WITHOUT_PYTORCH = (Source.PYPI, Source.CONDA_FORGE)


def request(
    cuda="auto",
    gpus=(),
    driver=None,
    glibc=None,
    features="",
    sources=tuple(Source),
    platform="linux-64",
    **versions,
):
    target = Target(
        platform,
        driver and Version.parse(driver),
        distinct(map(parse_gpu, gpus)),
        glibc and Version.parse(glibc),
    )
    chosen = {key: Version.parse(text) for key, text in versions.items()}
    recipe = Recipe(cuda=parse_cuda(cuda), target=target, features=frozenset(features.split())).with_choices(
        **chosen
    )
    return Request(recipe, load_catalog(), sources)


def best(*arguments, **options):
    return next(rank_plans(request(*arguments, **options)))


def refusal(*arguments, **options):
    with pytest.raises(BadInput) as raised:
        best(*arguments, **options)
    return raised.value


def test_the_main_job():
    plan = best("11.7", features="pyg")
    assert (str(plan.python), plan.build.source) == ("3.11", Source.PYPI)
    assert {pin.spec for pin in plan.pins} == {
        *("python=3.11", "pip", "torch==2.0.1", "torchvision==0.15.2", "torchaudio==2.0.2"),
        *("torch-geometric==2.6.*", "numpy<2", "setuptools<70"),
    }


@pytest.mark.parametrize(
    ("machine", "with_every_source", "without_pytorchs_index"),
    [
        ({"driver": "515.43.04", "gpus": ["RTX 3090"]}, "2.7.1 cu118 pytorch", "2.5.1 cu118 conda-forge"),
        ({"driver": "470", "gpus": ["K80"]}, "2.3.1 cu118 pytorch", "2.0.1 cu117 pypi"),
        ({"driver": "580", "gpus": ["V100"]}, "2.14.1 cu126 pytorch", "2.10.0 cu128 pypi"),
        ({"gpus": ["RTX 5090"]}, "2.16.0 cu132 pypi", "2.16.0 cu132 pypi"),
        ({"gpus": ["RTX 5090"], "driver": "570.124.06"}, "2.13.0 cu129 pytorch", "2.10.0 cu128 pypi"),
        ({"gpus": ["V100", "H100"]}, "2.14.1 cu126 pytorch", "2.10.0 cu128 pypi"),
        ({"gpus": ["A100"], "glibc": "2.17"}, "2.10.0 cu129 conda-forge", "2.10.0 cu129 conda-forge"),
        ({"gpus": ["GH200"], "platform": "linux-aarch64"}, "2.16.0 cu132 pypi", "2.16.0 cu132 pypi"),
    ],
)
def test_each_machine_gets_the_newest_stack_that_runs_there(
    machine, with_every_source, without_pytorchs_index
):
    assert f"torch {with_every_source} " in best(**machine).build.key
    assert f"torch {without_pytorchs_index} " in best(**machine, sources=WITHOUT_PYTORCH).build.key


@pytest.mark.parametrize(
    ("asked", "facts", "retry"),
    [
        ({"cuda": "11.7", "gpus": ["9.0"]}, "sm_86.*needs CUDA 11.8", {"cuda": "12.1"}),
        ({"cuda": "10.2", "gpus": ["RTX A5000"]}, r"A5000 \(sm_86\) needs CUDA 11.1", {"cuda": "11.7"}),
        ({"cuda": "13.0", "driver": "535.104.05"}, "needs driver 580.*535.104.05", {"cuda": "12.8"}),
        ({"cuda": "11.9"}, "Builds exist for CUDA 10.2", {"cuda": "11.7"}),
        ({"cuda": "11.7", "python": "3.12"}, "Python 3.8 to 3.11", {"python": "3.11"}),
        ({"cuda": "11.7", "torch": "2.4"}, "exists for CUDA 11.8", {"torch": "2.0.1"}),
        (
            {"cuda": "13.2", "features": "pyg-ext", "torch": "2.15"},
            "needs --with-nvcc",
            {"torch": "2.12.1"},
        ),
        ({"cuda": "12.6", "features": "tensorflow"}, "11.2, 11.8, 12.2, 12.3, 12.5", {"cuda": "12.5"}),
    ],
)
def test_a_refusal_names_the_facts_and_the_nearest_command(asked, facts, retry):
    error = refusal(**asked)
    assert re.search(facts, " ".join(error.evidence))
    assert (error.code, error.remedy.retry) == ("no-stack-fits", retry)


def test_with_no_gpu_in_sight_it_asks():
    assert refusal().code == "target-unknown"
    assert all(flag in refusal().fix for flag in ("--gpu", "--cuda 12", "--cuda cpu"))


def test_gpus_that_no_build_serves_together():
    error = refusal(gpus=["K80", "RTX 5090"])
    assert (error.code, error.remedy.retry) == ("no-stack-fits", {"gpu": "12.0"})
    assert "K80" in error.summary


@pytest.mark.parametrize(
    "unknown",
    [
        {"torch": "2.19", "cuda": "13.2"},
        {"cuda": "13.6"},
        {"gpus": ["14.0"]},
        {"tensorflow": "2.25", "cuda": "cpu"},
    ],
)
def test_what_is_newer_than_the_catalog_goes_on_with_a_note(unknown):
    assert re.search("newer than the catalog|No build has kernels", " ".join(best(**unknown).warnings))


def test_a_driver_newer_than_the_catalog_is_fine():
    assert best(gpus=["H100"], driver="700.1").warnings == ()


def test_ptx_counts_only_where_no_build_has_kernels_and_the_driver_can_compile_it():
    assert "compile compute_90" in best(gpus=["RTX 5090"], driver="570.26", features="tensorflow").warnings[0]
    assert refusal("11.2", gpus=["H100"]).remedy.retry == {"cuda": "12.1"}


def test_the_planner_prefers_a_torch_with_prebuilt_extensions_and_compiles_only_when_allowed():
    prebuilt = best(gpus=["H100"], features="pyg-ext nvcc")
    assert (str(prebuilt.build.version), prebuilt.extensions) == ("2.12.1", "index")
    assert [pin.name for pin in prebuilt.pins if pin.prebuilt] == ["pyg-lib", "torch-scatter", "torch-sparse"]
    compiled = best(gpus=["H100"], features="pyg-ext nvcc", torch="2.15")
    assert compiled.extensions == "source"
    assert {"torch-geometric==2.7.*", "torch-cluster"} <= {pin.spec for pin in compiled.pins}


def test_pyg_holds_torch_back_at_the_last_release_that_it_imports_under():
    assert str(best(gpus=["H100"], features="pyg").build.version) == "2.15.0"
    assert "torch-geometric>=2.8" in {pin.spec for pin in best("13.2", torch="2.19", features="pyg").pins}


def test_a_conda_torch_takes_conda_forges_extensions():
    plan = best("11.8", features="pyg-ext", sources=WITHOUT_PYTORCH)
    assert "pytorch_scatter" in {pin.spec for pin in plan.pins}


def test_a_pyg_that_cannot_import_without_extensions_gets_them_unasked():
    assert [pin.name for pin in best("11.1", features="pyg").pins if pin.prebuilt] == [
        "torch-scatter",
        "torch-sparse",
    ]


@pytest.mark.parametrize(
    ("cuda", "channels", "wanted"),
    [
        ("12.6", (), {"cuda-nvcc-impl=12.6", "gxx<14", "ninja", "libcusparse-dev"}),
        ("12.1", (), {"cuda-nvcc-impl=12.1", "gxx<12"}),
        ("13.0", (), {"cuda-nvcc-impl=13.0", "gxx<16"}),
        ("11.7", (), {"gxx<12", "ninja"}),
        ("11.7", ("nvidia/label/cuda-11.7.1",), {"cuda-nvcc=11.7", "gxx<12"}),
    ],
)
def test_the_compiler_matches_torchs_cuda(cuda, channels, wanted):
    asked = request(cuda, features="nvcc")
    specs = {
        pin.spec
        for pin in next(rank_plans(replace(asked, recipe=replace(asked.recipe, channels=channels)))).pins
    }
    assert wanted <= specs
    assert any("nvcc" in spec for spec in specs) == any("nvcc" in spec for spec in wanted)


def test_tensorflow_gets_the_cuda_and_cudnn_of_its_release():
    assert {pin.spec for pin in best("11.2", features="tensorflow").pins} == {
        *("python=3.10", "pip", "tensorflow==2.11.1", "numpy<2"),
        *("cudatoolkit=11.2", "cudnn=8.1", "nvidia-cuda-nvcc-cu11"),
    }
    assert "tensorflow[and-cuda]==2.15.1" in {pin.spec for pin in best("12", tensorflow="2.15").pins}


@pytest.mark.parametrize(
    ("asked", "other"),
    [
        ({"features": "tensorflow pyg"}, "PyG"),
        ({"features": "tensorflow", "torch": "2.4"}, "torch"),
        ({"tensorflow": "2.15", "torch": "2.4"}, "torch"),
    ],
)
def test_two_frameworks_are_refused(asked, other):
    error = refusal("12", **asked)
    assert error.code == "conflicting-options"
    assert "tensorflow" in error.summary
    assert other in error.summary


@pytest.mark.parametrize("stack", [{"cuda": "12.9", "sources": WITHOUT_PYTORCH}, {"features": "tensorflow"}])
def test_cudnn_is_held_back_only_for_a_gpu_that_the_newest_has_dropped(stack):
    assert any(pin.spec.endswith("<9.11") for pin in best(gpus=["V100", "A100"], **stack).pins)
    assert not any("cudnn" in pin.name for pin in best(gpus=["A100"], **stack).pins)


def test_an_executable_stack_is_worked_around_only_on_a_glibc_that_refuses_it():
    assert "GLIBC_TUNABLES" in " ".join(best("10.2", glibc="2.41").warnings)
    assert "GLIBC_TUNABLES" not in " ".join(
        best("10.2", glibc="2.39").warnings + best("11.7", glibc="2.41").warnings
    )


@pytest.mark.parametrize("name", ready_recipes())
def test_each_ready_recipe_is_planned(name):
    recipe = replace(read_recipe(ready_recipes()[name]), target=request(gpus=["A100"]).recipe.target)
    build = next(rank_plans(Request(recipe, load_catalog()))).build
    assert build.framework == recipe.framework
    assert str(build.cuda or "cpu").startswith(str(recipe.cuda).replace("auto", "1"))
    assert str(build.version).startswith(str(recipe.framework_version or ""))


def test_a_pyg_that_the_recipe_names_takes_the_place_of_the_planners():
    asked = request("11.1", features="pyg-ext")
    plan = next(rank_plans(replace(asked, recipe=replace(asked.recipe, pip=("torch-geometric==1.7.1",)))))
    assert [pin.spec for pin in plan.pins if pin.name == "torch-geometric"] == ["torch-geometric==1.7.1"]
