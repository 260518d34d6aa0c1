"""Each route of a package with GPU code, and the packages' say in the stack, on loopback."""

import hashlib
import json
import sys

import pytest

from provision.catalog import load_catalog
from provision.environment.state import TOOLKIT_FOLDER
from tests.support import natives
from tests.support.cli import User
from tests.support.projects import STACK, create, lock_document, locked, pip, prefix_of, python_says
from tests.support.sources import source_files
from tests.support.world import MACHINE, PYTHON, _tar

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(MACHINE != "x86_64", reason="the makers' wheels are for x86_64"),
]
TARGET = ("--gpu", "RTX 3090", "--driver", "570", "--python", PYTHON, "--without", "torchvision,torchaudio")
RELEASES = "https://github.com/Dao-AILab/flash-attention/releases/download"
ASTRAL = "https://wheels.astral.sh/simple/cu128/flash-attn/"
TAG = "cp{0}{1}-cp{0}{1}-linux_x86_64".format(*sys.version_info)


@pytest.fixture
def vendors(user, world):
    user.variables["PROVISION_VENDOR_WHEELS"] = f"{world.url}/vendor"
    world.wheel("torch", "2.8.0")
    return world


def entry(user, name):
    return next(one for one in lock_document(user)["package"] if one["name"] == name)


def flash_source(world, preamble):
    files = source_files("flash_attn", "2.8.3", preamble=preamble, requires=["torch"])
    world.sdist("flash-attn", "2.8.3", files | {"kernel.cu": ""})
    world.compilers()
    for name in ("psutil", "packaging"):
        world.wheel(name, "1.0")


def test_a_release_asset_is_locked_by_hash_under_its_public_address(user, vendors):
    local = "+cu12torch2.8cxx11abiTRUE"
    vendors.vendor_wheel(f"{RELEASES}/v2.8.3", "flash-attn", "2.8.3", ["torch"], local, TAG)
    ran = create(user, *TARGET, *pip("flash-attn"), "--glibc", "2.35")
    assert "wheels.astral.sh has no flash-attn" in ran.err
    wheel = entry(user, "flash-attn")
    data = next(vendors.root.rglob("flash_attn*.whl")).read_bytes()
    assert (wheel["url"].startswith(RELEASES), wheel["hash"]["sha256"]) == (
        True,
        hashlib.sha256(data).hexdigest(),
    )
    assert python_says(user, "import flash_attn, torch; print(torch.__version__)") == "2.8.0"
    assert "Nothing to do" in create(user).out
    vendors.refusals["/vendor/github.com/Dao-AILab/flash-attention/releases/download/v2.8.3.post1"] = 500
    user.provision("lock", *pip("sympy"))
    assert entry(user, "flash-attn") == wheel
    teammate = {"PROVISION_CACHE_DIR": str(user.home / "other"), "PROVISION_VENDOR_WHEELS": "none"}
    assert create(user, "-p", "second", expect=2, **teammate).error_code == "vendor-turned-off"


@pytest.mark.parametrize("form", ["+cu.12.8.torch.{}", "+cu12.8torch{}.0cxx11abitrue"])
def test_astrals_index_serves_when_the_maker_cannot_be_reached(user, vendors, form):
    for torch in ("2.8", "2.9"):
        vendors.vendor_wheel(ASTRAL, "flash-attn", "2.8.3" + form.format(torch), [f"torch=={torch}.*"])
    vendors.refusals["/vendor/github.com"] = 503
    ran = user.provision("lock", *TARGET, *pip("flash-attn"), "--torch", "2.8", "--glibc", "2.35")
    assert "Could not get flash-attn from github.com" in ran.err
    assert (locked(user)["flash-attn"], entry(user, "flash-attn")["url"][: len(ASTRAL)]) == (
        "2.8.3" + form.format("2.8"),
        ASTRAL,
    )


def test_conda_forge_serves_its_own_torch_when_the_vendors_are_off(user, world):
    world.conda("cuda-version", "12.9")
    world.conda_module("pytorch", "2.10.0", "torch", build="cuda129_0")
    world.conda_module("numpy", "2.2.0", "numpy")
    world.conda_module("flash-attn", "2.8.3", "flash_attn", depends=["pytorch"])
    user.provision("lock", *TARGET, *pip("flash-attn"))
    assert entry(user, "flash-attn")["manager"] == "conda"
    (user.folder / "environment.yml").unlink()
    user.provision("lock")
    user.provision("lock", "--check")


def test_source_is_the_last_route_and_is_built_for_the_target_with_no_network(user, world):
    kernels = natives.library(user.root / "k.so", code=natives.fat_binary(["sm_80"])).read_bytes()
    flash_source(
        world,
        f"""
import json, os, urllib.request
try:
    urllib.request.urlopen("{world.url}/pypi/torch/")
    raise SystemExit("the build reached the network")
except OSError:
    MORE_FILES = {{"k.so": {kernels!r}, "seen.json": json.dumps(dict(os.environ))}}
""",
    )
    ran = create(user, *TARGET, *pip("flash-attn"))
    assert "conda-forge" in ran.err
    assert "gets nvcc 12.8" in ran.err
    seen = json.loads(next(prefix_of(user).rglob("seen.json")).read_text())
    wanted = {
        "FLASH_ATTENTION_FORCE_BUILD": "TRUE",
        "FLASH_ATTN_CUDA_ARCHS": "80",
        "TORCH_CUDA_ARCH_LIST": "8.6",
    }
    assert wanted.items() <= seen.items()


@pytest.mark.parametrize(
    ("preamble", "said"),
    [
        ("", "built for the CPU only"),
        ("import urllib.request as u; u.urlopen('http://127.0.0.1/a')", "download"),
    ],
)
def test_a_build_without_kernels_or_with_a_download_fails(user, world, preamble, said):
    flash_source(world, preamble)
    assert (
        said in create(user, *STACK, "--gpu", "A100", *pip("flash-attn"), expect=3).err.partition("error:")[2]
    )


def test_a_package_that_compiles_at_run_time_brings_nvcc_unless_told_not_to(user, world):
    world.compilers()
    world.wheel("gsplat", "1.5.3", ["torch"])
    world.wheel("splatter", "1.0", ["gsplat"])
    assert "gsplat compiles" in user.provision("lock", *STACK, *pip("splatter")).err
    assert "cuda-nvcc-impl" in locked(user)
    assert "has no compiler" in user.provision("lock", "--without", "nvcc").err
    assert "cuda-nvcc-impl" not in locked(user)


@pytest.mark.parametrize("asked", ["pinner", "wrapper"])
def test_any_package_that_pins_torch_chooses_it_until_the_stack_is_locked(user, dated_world, asked):
    dated_world.wheel("pinner", "1.0", ["torch==2.4.1", "torchvision==0.19.1"])
    dated_world.wheel("wrapper", "1.0", ["pinner"])
    flags = ("--gpu", "A100", "--driver", "570", "--python", PYTHON)
    user.provision("lock", *flags, *pip(asked))
    assert locked(user)["torch"] == "2.4.1"
    user.provision("lock", *flags, "--dir", "locked")
    ran = user.provision("lock", *pip(asked), "--dir", "locked", expect=2)
    assert "--torch 2.4.1 --cuda 12.1" in ran.err
    assert "--torch 2.8.0" in user.provision("lock", *pip("vllm==0.10.2"), "--dir", "locked", expect=2).err


def test_an_unlisted_package_gets_its_newest_release_for_the_environments_cuda(user, world):
    world.wheel("nvidia-cublas", "13.0")
    world.wheel("nvidia-cublas-cu12", "12.8")
    world.wheel("engine", "1.0", ["nvidia-cublas-cu12"])
    world.wheel("engine", "2.0", ["nvidia-cublas"])
    assert "for another CUDA" in user.provision("lock", *STACK, *pip("engine")).err
    assert (locked(user)["engine"], "nvidia-cublas" in locked(user)) == ("1.0", False)
    assert "one major CUDA version" in user.provision("lock", *pip("engine>=2"), expect=2).err


def test_nvcc_for_cuda_11_is_locked_installed_and_packed(user, vendors, tmp_path):
    vendors.compilers()
    vendors.wheel("torch", "2.0.1", ["nvidia-cublas-cu11"])
    vendors.wheel("nvidia-cublas-cu11", "11.10")
    vendors.wheel("numpy", "1.26.4")
    vendors.conda("setuptools", "69.0")
    compiler, listed = load_catalog().compiler, {}
    folder = "vendor/" + compiler.archives.removeprefix("https://")
    for name in (*compiler.archive_parts, *compiler.archive_libraries):
        files = {"top/bin/nvcc": "#!/bin/sh\necho release 11.7,"} if name == "cuda_nvcc" else {}
        data = _tar({f"top/include/{name}.h": "", **files}, "w:xz")
        vendors._put(f"{folder}/{name}.tar.xz", data)
        file = {"relative_path": f"{name}.tar.xz", "sha256": hashlib.sha256(data).hexdigest()}
        listed[name] = {"version": "11.7.99", "linux-x86_64": file}
    vendors._put(f"{folder}/redistrib_11.7.1.json", json.dumps(listed).encode())
    create(user, "--cuda", "11.7", "--with-nvcc", *TARGET)
    home = prefix_of(user) / TOOLKIT_FOLDER
    assert user.provision("run", "sh", "-c", "echo $CUDA_HOME; nvcc").out.split("\n")[:2] == [
        str(home),
        "release 11.7,",
    ]
    assert {path.stem for path in home.glob("include/*")} == listed.keys() - {"libcublas"}
    user.provision("pack")
    offline = User(tmp_path / "offline")
    create(offline, "--from", user.folder / "provision-pack.tar")
    assert (prefix_of(offline) / TOOLKIT_FOLDER / "bin/nvcc").exists()
    create(user, "--without", "nvcc")
    assert not home.exists()


def test_the_compiler_is_announced_once_however_many_pins_are_loosened(user, world):
    world.compilers()
    world.wheel("gsplat", "1.5.3", ["torch"])
    world.wheel("words", "1.0.5")
    (user.folder / "requirements.txt").write_text("gsplat\nwords==1.0.1")
    said = user.provision("lock", "--from", ".", "--as-of", "none", *STACK).err
    assert ("Replaced words" in said, said.count("so the environment gets")) == (True, 1)
