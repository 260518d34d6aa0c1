"""Real packages from the real indexes: gigabytes. `make test-real` runs these."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from provision.catalog.shims import shims
from provision.install.shims import shim_files
from provision.render.templates import Templates
from tests.support.cli import User
from tests.support.projects import pip, prefix_of, python_says, snapshot

pytestmark = pytest.mark.real
CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The main job, typed exactly so, by a provision installed from a wheel, with an empty cache."""
    user = User(tmp_path_factory.mktemp("main-job"))
    install_outside_the_checkout(user, build_wheel(user))
    active = user.root / "active"
    (active / "conda-meta").mkdir(parents=True)
    (active / "conda-meta" / "history").touch()
    ran = user.run("provision", "create", "--cuda", "11.7", "--with-pyg", CONDA_PREFIX=str(active))
    assert ran.code == 0, ran.out + ran.err
    assert list(snapshot(active)) == [str(active / "conda-meta" / "history")]
    yield user
    shutil.rmtree(user.root)


def uv(user, *arguments):
    ran = user.run(find_uv_bin(), *arguments, UV_SYSTEM_CERTS="1", UV_CACHE_DIR=str(user.home / "uv"))
    assert ran.code == 0, ran.err


def build_wheel(user):
    uv(user, "build", "--wheel", "--python", sys.executable, "--out-dir", user.root / "dist", CHECKOUT)
    return next((user.root / "dist").glob("*.whl"))


def install_outside_the_checkout(user, requirement):
    tool = user.root / "tool"
    uv(user, "venv", "--python", sys.executable, tool)
    uv(user, "pip", "install", "--python", tool, requirement)
    user.variables["PATH"] = f"{tool}/bin:/usr/bin:/bin"


def statuses(report):
    return {check["name"]: check["status"] for check in report["checks"]}


def test_the_stack_works(made):
    code = """
import torch, torchaudio, torchvision, torch.utils.cpp_extension
from torch_geometric.nn import GCNConv
print(torch.version.cuda, torch.ones(1).numpy(), *GCNConv(2, 3)(torch.ones(2, 2), torch.tensor([[0],
[1]])).shape)
"""
    assert python_says(made, code) == "11.7 [1.] 2 3"


def test_the_shims_work_with_the_real_packages(made, tmp_path):
    for path, text in shim_files(tmp_path, list(shims()), Templates()).items():
        path.write_text(text)
    code = f"""
import site; site.addsitedir({str(tmp_path)!r})
import numpy, torch
from torch._six import container_abcs
from torch.nn.modules.linear import _LinearWithBias
from torchvision.models.utils import load_state_dict_from_url
from torchvision.ops import _new_empty_tensor, misc
x = torch.nn.functional._pad(torch.ones(1, 1, 2, 2), (1, 1))
print(numpy.float(2), _LinearWithBias(2, 3).bias.numel(), *_new_empty_tensor(x, [0, 4]).shape)
print(misc._output_size(2, x, None, 1.5))
from torch._overrides import has_torch_function
from torch.autograd.gradcheck import zero_gradients
from torch.optim.lr_scheduler import SAVE_STATE_WARNING
from torchvision.models import resnet, vgg
from torchvision.transforms import RandomSizedCrop, Scale
x.requires_grad_().sum().backward()
zero_gradients([x])
print(x.grad.sum().item(), *Scale(4)(x).shape[2:], *RandomSizedCrop(3)(x).shape[2:])
print(resnet.model_urls["resnet50"].rpartition("/")[2], vgg.model_urls["vgg16_bn"].rpartition("/")[2])
from torchvision.transforms.functional import _get_image_num_channels, _get_image_size
print(*_get_image_size(x), _get_image_num_channels(x))
"""
    said = ["2.0 3 0 4", "[3, 6]", "0.0 4 8 3 3", "resnet50-0676ba61.pth vgg16_bn-6c64b313.pth", "4 2 1"]
    assert python_says(made, code).splitlines() == said


def test_the_check_shows_compiled_beside_runtime(made):
    report = made.provision("check", "--json", CUDA_VISIBLE_DEVICES="").json
    versions = {check["name"]: (check["compiled"], check["runtime"]) for check in report["checks"]}
    assert report["verdict"] == "cpu-only"
    assert [versions[name] for name in ("cuda", "cudnn", "nccl")] == [
        ("11.7",) * 2,
        ("8.5.0",) * 2,
        ("2.14.3",) * 2,
    ]
    assert [statuses(report)[name] for name in ("matmul", "matmul-cpu", "all-reduce-cpu", "pyg")] == [
        "skip",
        *["pass"] * 3,
    ]


def test_it_fails_where_a_gpu_is_required_or_lacks_kernels(made):
    report = made.provision(
        "check", "--json", "--require-gpu", "--gpu", "H100", expect=1, CUDA_VISIBLE_DEVICES=""
    ).json
    assert [name for name, status in statuses(report).items() if status == "fail"] == ["devices", "arch-list"]


@pytest.mark.parametrize(("wrong", "name"), [("numpy>=2", "numpy"), ("torchaudio==2.1.2", "torchaudio")])
def test_a_really_broken_environment_fails_by_name_and_create_mends_it(made, wrong, name):
    uv(made, "pip", "install", "--no-deps", "--python", prefix_of(made), wrong)
    assert statuses(made.provision("check", "--json", expect=1).json)[name] == "fail"
    assert statuses(made.provision("create", "--json").json["check"])[name] == "pass"


def test_installed_from_a_git_url_it_runs_the_main_job(made, tmp_path):
    user = User(tmp_path, {"PROVISION_CACHE_DIR": str(made.home / ".cache" / "provision")})
    subprocess.run(["git", "clone", "--quiet", CHECKOUT, tmp_path / "clone"], check=True)
    install_outside_the_checkout(user, f"provision @ git+{(tmp_path / 'clone').as_uri()}")
    ran = user.run("provision", "create", "--recipe", "pyg-cuda11.7", "--json")
    shutil.rmtree(tmp_path)
    assert (ran.code, ran.json["torch"]) == (0, "2.0.1")


def test_a_crash_while_looking_for_gpus_leaves_the_other_checks_to_run(made, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\nif 'worker' in sys.orig_argv:\n"
        "    import torch\n    torch.cuda.device_count = torch.cuda.is_available = os.abort\n"
    )
    found = statuses(made.provision("check", "--json", expect=1, PYTHONPATH=str(tmp_path)).json)
    assert [found[name] for name in ("import", "devices", "arch-list", "numpy")] == [
        "pass",
        "fail",
        "skip",
        "pass",
    ]


def test_todays_libraries_are_locked_at_releases_that_work_with_it(made):
    names = ("transformers", "lightning", "diffusers", "accelerate", "peft", "timm", "datasets")
    names += ("opencv-python-headless", "pandas", "scikit-learn", "tensorboard")
    place = made.root / "libraries"
    result = made.provision(
        "create", "--cuda", "11.7", "--with-pyg", *pip(*names), "--dir", place, "--json"
    ).json
    assert {name: statuses(result["check"])[name] for name in names} == dict.fromkeys(names, "pass")
    assert result["held_back"] == {}
    # This release imports, but has switched torch off.
    uv(made, "pip", "install", "--python", result["prefix"], "transformers==5.27.1")
    report = made.provision("check", "--dir", place, "--json", expect=1).json
    assert statuses(report)["transformers"] == "fail"
