"""What becomes of the packages, channels, indexes and variables beside the stack."""

import pytest

from tests.importing.samples import EXPORT, environment

STACK = ("python=3.10", "pytorch=2.1.0", "pytorch-cuda=12.1")
GIT = "git+https://git.example.org/lab"


def test_an_export_loses_its_plumbing_and_build_strings(imported):
    found = imported(environment(*EXPORT, more="prefix: /home/ann/envs/x\n"))
    assert found.stack == "1.11.0 11.3 pytorch 3.8"
    assert (found.recipe.add, found.recipe.pip) == (("ffmpeg=4.3", "numpy=1.22.3"), ("librosa==0.9.1",))
    assert "librosa=0.9.1" in imported(environment(*EXPORT, channels=["conda-forge"])).recipe.add
    on_each_line = environment(*(f"defaults/linux-64::{one}" for one in EXPORT), channels=["conda-forge"])
    assert imported(on_each_line).recipe.pip == found.recipe.pip
    assert "/home/ann" not in found.saved
    for line in EXPORT:
        name = line.partition("=")[0]
        assert name in found.told or name in found.saved or name in ("pytorch", "torchvision")


def test_libraries_that_were_asked_for_by_hand_stay(imported):
    found = imported(
        environment(*STACK, "libpng", "mkl==2024.0", "PyYAML", "pyyaml", "h5py ~= 3.8", "libgcc=7.2")
    )
    assert found.recipe.add == ("libpng", "mkl==2024.0", "pyyaml", "h5py~=3.8")


def test_conda_packages_that_need_torch_come_from_pypi(imported):
    found = imported(
        environment(*STACK, "pytorch-lightning=2.1", "xformers::xformers=0.0.22", "pytorch::ignite")
    )
    assert found.recipe.pip == ("pytorch-lightning==2.1.*", "xformers==0.0.22.*", "pytorch-ignite")


def test_a_freeze_loses_what_torch_brings_and_the_authors_folders(imported):
    found = imported(
        """
        torch==2.2.2
        triton==2.2.0
        nvidia-cublas-cu12==12.1.3.1
        nvidia-ml-py==12.535.77
        certifi @ file:///croot/certifi_1671487769961/work/certifi
        pkg_resources==0.0.0
        my-ops==0.0.0
        pywin32==306
        python-apt==1.6.5+ubuntu0.7
        unattended-upgrades==0.1
        sklearn==0.0
        /home/ann/code/thing
        """
    )
    assert found.recipe.pip == ("nvidia-ml-py==12.535.77", "certifi", "scikit-learn")
    assert found.recipe.local == ()


def test_pips_copy_wins_over_condas(imported):
    found = imported(environment(*STACK, "scipy=1.10", "pandas=2.1", pip=["SciPy==1.11.1", "pandas"]))
    assert (found.recipe.add, found.recipe.pip) == (("pandas=2.1",), ("scipy==1.11.1",))


def test_a_pin_that_breaks_this_torch_gives_way(imported):
    found = imported(environment(*STACK, "setuptools>=75", pip=["numpy==2.0.1"]))
    assert found.recipe.add == found.recipe.pip == ()
    assert "Replaced numpy==2.0.1 with numpy<2" in found.told


def test_a_pip_pin_goes_to_conda_where_conda_installs_the_package_anyway(imported):
    pins = ("numpy==1.26.4", "setuptools==59.5.0")
    assert imported(environment(*STACK, pip=pins)).recipe.add == pins
    assert imported(environment(*STACK, pip=pins[:1])).recipe.pip == pins[:1]


def test_a_companion_follows_torch(imported):
    found = imported(environment("pytorch=2.0.0", "pytorch-cuda=11.7.0", "torchvision=0.15.0"))
    assert found.recipe.without == {"torchaudio"}
    assert "Replaced torchvision=0.15.0 with torchvision 0.15.1" in found.told


def test_an_upgrade_carries_other_packages_along(imported):
    pip = ["cupy-cuda113==10.6.0", "cuml-cu11", "spconv-cu113", "einops==0.3.0"]
    text = environment("python=3.8", "pytorch=1.11.0", "cudatoolkit=11.3", "numpy=1.19.2", pip=pip)
    found = imported(text, gpu="B200", upgrade=True, python="3.10")
    assert found.recipe.add == ("numpy=1.21",)
    assert found.recipe.pip == ("cupy-cuda12x", "cuml-cu12", "spconv", "einops==0.3.0")
    assert "spconv-cu113 with spconv" in found.told
    assert "cudatoolkit=11.3" in imported(text).recipe.add


def test_an_old_pyg_gets_the_extensions_that_it_imports(imported):
    text = environment("python=3.9", "pytorch=1.13.1", "pytorch-cuda=11.7", "pyg=2.2.0")
    assert imported(text).plan.extensions == "index"
    compiled = imported(text, indexes=False, source="pypi").recipe
    assert compiled.features == {"nvcc"}
    assert compiled.pip == ("torch-geometric==2.2.0.*", "torch-scatter", "torch-sparse")


def test_a_pinned_pyg_is_asked_for_once(imported):
    for extra in ([], ["torch-sparse"]):
        pins = imported(environment(*STACK, pip=["torch_geometric==2.4.0", *extra])).plan.pins
        specs = [pin.spec for pin in pins if pin.name == "torch-geometric"]
        assert len(specs) == 1
        assert extra or specs == ["torch-geometric==2.4.0"]


def test_tensorflow_beside_torch_is_a_plain_package(imported):
    found = imported("torch==2.1.0\ntensorflow-gpu==2.11.0")
    assert (found.plan.build.framework, found.recipe.pip) == ("torch", ("tensorflow==2.11.0",))


def test_other_channels_stay_in_their_order(imported):
    channels = [
        "https://mirror.example.org/anaconda/cloud/pytorch/linux-64/",
        "https://mirror.example.org/anaconda/pkgs/main/",
        "dglteam/label/cu121",
        "https://conda.example.org/lab",
        "nvidia",
    ]
    recipe = imported(environment(*STACK, "bioconda::hmmer", "pytorch::ffmpeg", channels=channels)).recipe
    assert recipe.channels == (
        "conda-forge",
        "dglteam/label/cu121",
        "https://conda.example.org/lab",
        "bioconda",
    )
    assert recipe.add == ("bioconda::hmmer", "ffmpeg")


@pytest.mark.parametrize(
    ("torch", "cuda", "channels"), [("2.0.1", "11.8", ("nvidia",)), ("2.5.0", "12.4", ())]
)
def test_nvidias_channel_stays_only_for_an_old_nvcc(imported, torch, cuda, channels):
    text = environment(
        f"pytorch={torch}", f"pytorch-cuda={cuda}", "cuda", "gxx=13.2", channels=["pytorch", "nvidia"]
    )
    recipe = imported(text).recipe
    assert (recipe.features, recipe.channels, recipe.add) == ({"nvcc"}, channels, ())


def test_other_indexes_stay(imported):
    recipe = imported(
        """
        -i https://pypi.example.org/simple
        --extra-index-url https://extra.example.org/simple
        torch==2.1.0
        mmcv -f https://mm.example.org/dist/cu121/torch2.1/index.html
        """
    ).recipe
    assert recipe.indexes == ("https://extra.example.org/simple",)
    assert recipe.find_links == ("https://mm.example.org/dist/cu121/torch2.1/index.html",)


def test_git_entries_stay(imported):
    pip = [
        f"-e {GIT}/a.git@main#egg=a",
        f"{GIT}/b",
        f"c @ {GIT}/c.git@4b41059#subdirectory=py",
        "-e git://git.example.org/lab/d",
    ]
    found = imported(environment(*STACK, pip=[*pip, "git+git://git.example.org/lab/e"]))
    assert found.recipe.pip == (pip[0][3:], *pip[1:3], f"{GIT}/d", f"{GIT}/e")
    assert "-e of a, -e of d" in found.told


def test_folders_are_found_from_the_project_and_may_need_nvcc(imported, tmp_path):
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "sub/knn").mkdir(parents=True)
    (tmp_path / "sub/knn/setup.py").write_text("from torch.utils.cpp_extension import CUDAExtension\n")
    (tmp_path / "sub/knn/knn.cu").touch()
    plain = imported(environment(*STACK, pip=["-e ."]), "envs/linux.yml").recipe
    assert (plain.local, plain.features) == (("-e .",), set())
    found = imported(environment(*STACK, pip=["sub/knn[fast]", "../sub/absent"]), "envs/linux.yml")
    assert (found.recipe.local, found.recipe.features) == (("./sub/knn[fast]", "./sub/absent"), {"nvcc"})
    assert "git submodule update" in found.told


def test_variables_stay_but_for_secrets_and_the_authors_machine(imported):
    more = """variables:
      THREADS: 1
      RATE: 0.10
      TOKENIZERS_PARALLELISM: false
      ODD: "{{ 7 * 7 }} $(date)"
      HF_TOKEN: hunter2
      CUDA_HOME: /opt/cuda
      LD_LIBRARY_PATH: /opt/lib
    """
    found = imported(environment(*STACK, more=more))
    kept = {"THREADS": "1", "RATE": "0.10", "TOKENIZERS_PARALLELISM": "false", "ODD": "{{ 7 * 7 }} $(date)"}
    assert found.recipe.variables == kept
    assert "HF_TOKEN" in found.told
    assert "hunter2" not in found.told


def test_no_secret_reaches_the_recipe_or_a_change(imported):
    text = environment(
        *STACK,
        "https://ann:hunter2@conda.example.org/lab::tool",
        channels=["pytorch", "https://conda.example.org/t/hunter2/private"],
        pip=[
            "--extra-index-url https://ann:hunter2@a.example.org/simple",
            "--extra-index-url https://ann:${LAB_TOKEN}@b.example.org/simple",
            "git+https://hunter2@git.example.org/lab/a.git",
            "git+ssh://git@git.example.org/lab/b.git",
            "https://files.example.org/c.zip?private_token=hunter2",
        ],
    )
    found = imported(text)
    assert "hunter2" not in found.saved + found.told
    assert found.recipe.indexes == (
        "https://a.example.org/simple",
        "https://ann:${LAB_TOKEN}@b.example.org/simple",
    )
    assert "git+ssh://git@git.example.org/lab/b.git" in found.recipe.pip


def test_an_export_of_tensorflow_keeps_none_of_its_parts(imported):
    parts = ["tensorflow=2.10.0=gpu_py39_0", "tensorflow-base=2.10.0=gpu_py39_0", "cudnn=8.2.1=cuda11.3_0"]
    found = imported(environment(*parts, "cudatoolkit=11.3.1", "_tflow_select=2.1.0=gpu", "numpy=1.23.5"))
    assert (found.stack, found.recipe.add) == ("2.10.1 11.2 pypi 3.9", ("numpy=1.23.5",))


@pytest.mark.parametrize(
    ("listed", "installed"),
    [("torch-scatter", {"torch-scatter"}), ("torch-sparse", {"torch-scatter", "torch-sparse"})],
)
def test_without_pygs_index_only_the_listed_extensions_are_needed(imported, listed, installed):
    found = imported(f"torch==2.6.0\ntorch-geometric\n{listed}", indexes=False, source="conda-forge")
    assert found.plan.extensions == "conda-forge"
    assert {pin.name for pin in found.plan.pins if "torch-" in pin.name} == {"torch-geometric", *installed}


def test_a_conda_package_with_gpu_code_chooses_its_torch(imported, monkeypatch):
    monkeypatch.setenv("PROVISION_VENDOR_WHEELS", "http://127.0.0.1:9")
    found = imported(environment("python=3.10", "pytorch>=2", "cudatoolkit=11.8", "dgl"), gpu="H100")
    assert (found.recipe.add, found.recipe.pip) == ((), ("dgl",))
    assert str(found.plan.build.version.series) == "2.4"


def test_a_build_that_only_its_makers_channel_has_stays_in_conda(imported):
    found = imported(environment("pytorch=1.12.1", "dgl-cuda11.3", channels=["pytorch", "dglteam"]))
    assert (found.recipe.add[0], found.recipe.pip) == ("dgl-cuda11.3", ())


@pytest.mark.parametrize(("gpu", "spec"), [("H100", "torchtext==0.6.0"), ("V100", "torchtext==0.8.1")])
def test_a_release_for_one_torch_gives_way_to_a_portable_one_only_if_torch_moves(imported, gpu, spec):
    found = imported("torch==1.9.0\ntorchtext==0.8.1", "requirements.txt", gpu=gpu, upgrade=True)
    assert found.recipe.pip == (spec,)


@pytest.mark.parametrize(
    ("code", "more", "expected"),
    [
        ("from mmcv.cnn import ConvModule", "", "mmcv==1.2.7"),
        ("import mmcv", "mmcv==1.4.0", "mmcv==1.4.0"),
        ("from mmcv import ops", "", "mmcv-full"),
        ("from mmcv.utils import ext_loader", "", "mmcv-full"),
        ("def f():\n from mmcv.ops.nms import nms", "", "mmcv-full"),
        ("import mmcv, mmseg", "", "mmcv-full"),
        ("import mmcv", "mmdet", "mmcv-full"),
    ],
)
def test_the_edition_without_operators_serves_code_that_uses_none(
    imported, tmp_path, monkeypatch, code, more, expected
):
    monkeypatch.setenv("PROVISION_VENDOR_WHEELS", "none")
    (tmp_path / "net.py").write_text(code)
    assert imported(f"torch==2.1.0\nmmcv-full==1.2.7\n{more}").recipe.pip[0] == expected
