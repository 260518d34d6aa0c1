"""PyTorch's and PyG's indexes, as loopback servers with the same layout."""

import hashlib

import pytest

from provision.catalog.model import wheel_indexes
from tests.support.projects import STACK, create, lock_document, locked, python_says
from tests.support.world import PYTHON

EXTENSIONS = {"pyg-lib": "0.6.0", "torch-scatter": "2.1.2", "torch-sparse": "0.6.18"}


@pytest.fixture
def indexes(user, world):
    user.variables |= {
        "PROVISION_TORCH_INDEX": f"{world.url}/torch",
        "PROVISION_PYG_INDEX": f"{world.url}/pyg",
    }
    world.torch_wheel("torch", "2.11.0", "cu128", ["sympy"])
    world.torch_wheel("torchvision", "0.26.0", "cu128", ["torch==2.11.0"])
    world.torch_wheel("torchaudio", "2.11.0", "cu128")
    return world


def stock_extensions(world, torch="2.10.0", cuda="cu128"):
    for name, version in EXTENSIONS.items():
        world.pyg_wheel(name, f"{version}+pt{torch.replace('.', '')[:-1]}{cuda}", f"torch-{torch}+{cuda}")


def entry(user, name):
    return next(package for package in lock_document(user)["package"] if package["name"] == name)


def test_a_local_version_is_locked_under_its_public_address_and_installed_from_the_mirror(user, indexes):
    create(user, *STACK)
    assert entry(user, "torch")["url"].endswith("/cu128/torch-2.11.0%2Bcu128-py3-none-any.whl")
    assert "127.0.0.1" not in entry(user, "torch")["url"] + (user.folder / "environment.yml").read_text()
    assert python_says(user, "import torch; print(torch.__version__)") == "2.11.0+cu128"


@pytest.mark.parametrize("status", [403, 404, 503])
def test_a_source_that_fails_gives_way_to_the_next_plan_with_the_same_cuda(user, indexes, status):
    indexes.refusals["/torch"] = status
    said = user.provision("lock", *STACK).err
    assert "Could not read PyTorch's index" in said
    assert "Using torch 2.10.0 for CUDA 12.8 from PyPI" in said
    assert locked(user)["torch"] == "2.10.0"


def test_a_source_that_was_named_is_never_left(user, indexes):
    indexes.refusals["/torch"] = 503
    assert "PyTorch's index" in user.provision("lock", *STACK, "--source", "pytorch", expect=3).err


def test_extensions_are_those_for_exactly_this_torch_and_get_the_hash_that_the_page_lacks(user, indexes):
    stock_extensions(indexes)
    stock_extensions(indexes, cuda="cu126")
    indexes.wheel("pyg-lib", "9.0")
    create(user, *STACK, "--torch", "2.10", "--with-pyg-ext")
    assert {name: locked(user)[name] for name in EXTENSIONS} == {
        name: f"{version}+pt210cu128" for name, version in EXTENSIONS.items()
    }
    served = next((indexes.root / "pyg/torch-2.10.0+cu128").glob("torch_scatter*"))
    assert entry(user, "torch-scatter")["hash"]["sha256"] == hashlib.sha256(served.read_bytes()).hexdigest()
    assert entry(user, "torch-scatter")["url"].startswith(wheel_indexes()["pyg"].url)
    assert python_says(user, "import torch_sparse; print(torch_sparse.__version__)") == "0.6.18+pt210cu128"


def test_a_teammate_with_an_empty_cache_installs_the_extensions_from_a_mirror(user, indexes, tmp_path):
    stock_extensions(indexes)
    user.provision("lock", *STACK, "--torch", "2.10", "--with-pyg-ext")
    create(user, "--locked", PROVISION_CACHE_DIR=str(tmp_path / "empty"))
    assert python_says(user, "import pyg_lib; print(pyg_lib.__version__)") == "0.6.0+pt210cu128"


def test_a_torch_whose_page_is_missing_gives_way_to_one_that_has_it(user, indexes):
    stock_extensions(indexes)
    assert "Could not read PyG's index" in user.provision("lock", *STACK, "--with-pyg-ext").err
    assert locked(user)["torch"] == "2.10.0"


def test_a_missing_wheel_is_never_replaced_by_the_source(user, indexes):
    for name in ("pyg-lib", "torch-sparse"):
        indexes.pyg_wheel(name, f"{EXTENSIONS[name]}+pt210cu128", "torch-2.10.0+cu128")
    indexes.sdist("torch-scatter", "2.1.2", {"setup.py": "import torch"})
    flags = ("--cuda", "12.8", "--python", PYTHON, "--torch", "2.10", "--source", "pypi", "--with-pyg-ext")
    said = user.provision("lock", *flags, expect=2).err
    assert "torch-scatter" in said
    assert not [path for path in indexes.requests if path.endswith(".tar.gz")]


def test_a_wrong_hash_is_an_error_and_no_reason_for_another_plan(user, indexes):
    indexes.sdist("tampered", "1.0", {"setup.py": ""})
    (indexes.root / "files/tampered-1.0.tar.gz").rename(indexes.root / "original")
    page = (indexes.root / "pypi/tampered/index.html").read_text()
    indexes.sdist("tampered", "1.0", {"setup.py": "changed = True"})
    (indexes.root / "pypi/tampered/index.html").write_text(page)
    assert user.provision("lock", *STACK, "--pip", "tampered", expect=3).error_code == "hash-mismatch"
    assert not [path for path in indexes.requests if path.startswith("/files/torch-2.10")]


def test_rendering_names_the_indexes_without_uv_or_a_cache(user, indexes):
    user.provision("render", *STACK, "--with-pyg-ext", UV_CONFIG_FILE="missing.toml")
    text = (user.folder / "environment.yml").read_text()
    assert all(index.url in text for index in wheel_indexes().values())
    assert indexes.requests == []
