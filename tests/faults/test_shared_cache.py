"""Nothing is downloaded twice, and pruning takes only what nobody uses."""

import fcntl
import os
import shutil
import sys
from itertools import chain, repeat

import pytest

from provision.catalog import wheel_indexes
from tests.support.background import read_until, started, wait_until
from tests.support.projects import STACK, create, downloads, pip, python_says

pytestmark = pytest.mark.slow
WORKS = "import torch, sympy; print(sympy.__version__)"


@pytest.mark.parametrize("header", ["max-age=0", "no-store"])
def test_a_second_environment_downloads_only_its_further_package(user, world, header):
    world.cache_control = header
    world.wheel("einops", "1.0")
    create(user, *STACK)
    user.provision("lock", *STACK, *pip("einops"), "--dir", "second")
    world.requests.clear()
    create(user, "--dir", "second")
    assert downloads(world) == ["einops-1.0-py3-none-any.whl"]
    assert len(list(user.home.glob(".cache/provision/wheels/archive-*/*/torch"))) == 1


def test_a_file_of_the_same_name_with_another_hash_is_not_taken_from_the_cache(user, world):
    create(user, *STACK)
    shutil.rmtree(world.root / "pypi/sympy")
    world.wheel("sympy", "1.14.0", code="rebuilt = True")
    create(user, *STACK, "--dir", "second")
    assert python_says(user, "import sympy; print(sympy.rebuilt)", "--dir", "second") == "True"


def test_pruning_frees_what_no_environment_uses_and_waits_for_installs(user, world):
    cache = user.home / ".cache/provision"
    world.conda_module("numpy", "2.2.0", "numpy")
    create(user, *STACK, PROVISION_LINK_MODE="copy")
    (cache / "fetch-killed").mkdir()
    create(user, *STACK, "--with-pyg", "--add", "numpy", "--dir", "second")
    assert not (cache / "fetch-killed").exists()
    user.provision("cache", "prune")
    user.provision("remove", "--dir", "second")
    before, preview = (
        user.provision("cache", *words, "--json").json for words in ((), ("prune", "--dry-run"))
    )
    assert (before["path"], preview["entries"]) == (str(cache), ["numpy-2.2.0-0", "torch_geometric-2.8.0"])
    with (cache / ".in-use").open() as install:
        fcntl.flock(install, fcntl.LOCK_SH)
        with started(user, "cache", "prune", "--yes") as pruning:
            read_until(pruning.stderr, "Waiting")
            assert user.provision("cache", "--json").json == before
            install.close()
            assert pruning.wait() == 0
    assert user.provision("cache", "--json").json["files"] == before["files"] - preview["files"]
    create(user, "--offline", "-p", "again")
    create(user, "--dir", "second")


@pytest.mark.parametrize("file", ["pip-25.0-0.tar.bz2", "sympy-1.14.0-py3"])
def test_a_corrupt_file_is_fetched_once_more_and_a_busy_server_is_waited_for(user, world, file):
    user.provision("lock", *STACK, PROVISION_CACHE_DIR=str(user.home / "other"))
    world.faults[file] = repeat("login page")
    ran = create(user, expect=3)
    assert (ran.error_code in ("download-corrupt", "hash-mismatch"), "space" in ran.err) == (True, False), (
        ran.err
    )
    world.faults[file] = chain(["login page"], repeat("busy", 5))
    assert "asks us to wait" in create(user, PROVISION_CACHE_DIR=str(user.home / "empty")).err
    assert python_says(user, WORKS) == "1.14.0"


def test_a_conda_download_that_always_breaks_off_is_resumed_and_then_cached(user, world):
    world.conda("pip", "26.0", {"share/filler": os.urandom(350_000).hex()}, ["python"])
    world.faults["pip-26.0-0"] = repeat("limit")
    create(user, *STACK)
    world.requests.clear()
    create(user, "-p", "second")
    assert downloads(world) == []


def test_a_mirror_of_pytorchs_index_covers_its_file_host_and_403_is_a_missing_page(user, world):
    for name, version in (("torch", "2.10.0"), ("torchvision", "0.25.0"), ("torchaudio", "2.10.0")):
        world.torch_wheel(name, version, "cu126")
        page = world.root / f"torch/cu126/{name}/index.html"
        page.write_text(page.read_text().replace('"/torch/', f'"{wheel_indexes()["pytorch"].file_hosts[0]}/'))
    world.refusals |= dict.fromkeys(("/torch/cu128", "/torch/cu129"), 403)
    # If the mirror were bypassed, the request would end at this proxy.
    user.variables |= {"PROVISION_TORCH_INDEX": f"{world.url}/torch", "HTTPS_PROXY": world.url}
    create(user, "--cuda", "12", "--torch", "2.10", "--source", "pytorch", *STACK[2:])
    assert python_says(user, "import torch; print(torch.__version__)") == "2.10.0+cu126"
    assert f"{wheel_indexes()['pytorch'].url}/cu126/torch-" in (user.folder / "conda-lock.yml").read_text()
    user.provision("pack")


def test_wheels_that_the_first_release_cached_by_their_address_are_not_fetched_again(user, world):
    world.wheel("einops", "1.0")
    by_address = "from provision.backends import uv; uv.CACHE_INDEX = ''; uv.cache_by_hash = lambda _: None"
    script = f"{by_address}; from provision.cli import main; main()"
    assert user.run(sys.executable, "-c", script, "create", "--no-check", *STACK).code == 0
    assert len(list(user.home.glob(".cache/provision/wheels/wheels-*/index/*"))) > 1
    user.provision("lock", *STACK, *pip("einops"), "--dir", "second")
    world.requests.clear()
    create(user, "--dir", "second")
    assert downloads(world) == ["einops-1.0-py3-none-any.whl"]


def test_what_a_killed_install_had_half_unpacked_is_swept(user, world):
    world.conda_module("numpy", "2.2.0", "numpy")
    world.conda("large", "1.0", {"share/filler": os.urandom(3_000_000).hex()})
    user.provision("lock", *STACK, "--add", "large")
    cache = user.home / ".cache/provision"
    world.faults["large-1.0"] = iter(["stall"])
    with started(user, "create", "--no-check"):
        wait_until(lambda: list(cache.glob("conda/.large-*")), "the download to begin")
    create(user)
    assert [*cache.glob("fetch-*"), *cache.glob("conda/.*-*")] == []
