import shutil

import pytest

from tests.support.projects import STACK, lock_document, locked, snapshot
from tests.support.world import PYTHON, SUBDIR


def test_every_entry_has_a_url_and_a_hash_and_conda_lock_accepts_the_file(user, world):
    from conda_lock.lockfile import parse_conda_lock_file

    user.provision("lock", *STACK, "--with-pyg")
    parsed = parse_conda_lock_file(user.folder / "conda-lock.yml")
    assert {package.name for package in parsed.package} == {
        *("python", "pip", "torch", "torchvision", "torchaudio", "torch-geometric"),
        *("numpy", "sympy", "nvidia-nccl-cu12"),
    }
    assert all(package.url and len(package.hash.sha256) == 64 for package in parsed.package)
    assert all(package.hash.md5 for package in parsed.package if package.manager == "conda")


def test_the_same_inputs_give_the_same_bytes_in_another_folder_with_another_cache(user, world, tmp_path):
    user.provision("lock", *STACK)
    user.provision("lock", *STACK, "--dir", tmp_path / "other", PROVISION_CACHE_DIR=str(tmp_path / "cache"))
    for name in ("provision.yml", "environment.yml", "conda-lock.yml"):
        assert (user.folder / name).read_bytes() == (tmp_path / "other" / name).read_bytes()


def test_a_conda_mirror_stays_out_of_the_lock(user, world):
    user.provision("lock", *STACK)
    urls = [package["url"] for package in lock_document(user)["package"] if package["manager"] == "conda"]
    assert urls
    assert not [url for url in urls if "127.0.0.1" in url]


def test_what_conda_provides_is_not_locked_again_as_a_wheel(user, world):
    world.conda_module("numpy", "2.1.0", "numpy")
    world.conda_module("scipy", "1.14.0", "scipy", depends=["numpy"])
    user.provision("lock", *STACK, "--add", "scipy")
    assert locked(user)["numpy"] == "2.1.0"


def test_conda_steps_back_to_the_version_that_a_wheel_needs(user, world):
    world.conda_module("numpy", "2.2.0", "numpy")
    world.conda_module("numpy", "1.26.4", "numpy")
    world.wheel("numpy", "1.26.4")
    world.wheel("old-tool", "1.0", ["numpy<2"])
    user.provision("lock", *STACK, "--add", "numpy", "--pip", "old-tool")
    assert locked(user)["numpy"] == "1.26.4"


def stock_conda_torch(world):
    world.conda("cuda-version", "12.9")
    world.conda_module("numpy", "2.2.0", "numpy")
    world.conda_module("pytorch", "2.10.0", "torch", build="cpu_mkl_9")
    world.conda_module("pytorch", "2.10.0", "torch", build="cuda129_mkl_1", depends=["__cuda"])


def test_a_wheel_over_condas_torch_brings_no_second_torch_and_no_nvidia_wheels(user, world):
    stock_conda_torch(world)
    world.wheel("needs-torch", "1.0", ["torch>=2"])
    flags = ("--cuda", "12.9", "--python", PYTHON, "--without", "torchvision,torchaudio")
    user.provision("lock", *flags, "--pip", "needs-torch")
    assert set(locked(user)) == {"python", "pip", "pytorch", "cuda-version", "numpy", "needs-torch"}
    assert "cuda129_mkl_1" in (user.folder / "conda-lock.yml").read_text()


def test_a_conda_package_that_needs_condas_torch_is_refused_beside_the_wheel(user, world):
    stock_conda_torch(world)
    world.conda_module("timm", "1.0", "timm", depends=["pytorch"])
    ran = user.provision("lock", *STACK, "--add", "timm", expect=2)
    assert ran.error_code == "needs-conda-framework"
    assert "--pip timm" in ran.err


def test_a_package_that_excludes_another_is_not_said_to_need_condas_torch(user, world):
    world.conda_module("numpy", "2.2.0", "numpy")
    world.conda("legacy", "1.0")
    world.conda("oldtool", "1.0", depends=["legacy <0a0"])
    ran = user.provision("lock", *STACK, "--add", "oldtool", expect=2)
    assert ran.error_code == "requirement-conflict"
    assert "legacy <0a0" in ran.err


def test_a_name_inside_a_disputed_name_is_not_disputed(user, world):
    for version in ("2.2.0", "1.26.4"):
        world.conda_module("numpy", version, "numpy")
    world.conda_module("py", "1.11", "py")
    world.wheel("numpy", "1.26.4")
    world.wheel("old-tool", "1.0", ["numpy<2", "py"])
    user.provision("lock", *STACK, "--add", "numpy", "--add", "py", "--pip", "old-tool")
    assert (locked(user)["numpy"], locked(user)["py"]) == ("1.26.4", "1.11")


def test_asking_for_cuda_never_locks_a_cpu_build(user, world):
    world.conda("cuda-version", "12.9")
    world.conda_module("numpy", "2.2.0", "numpy")
    world.conda_module("pytorch", "2.10.0", "torch", build="cpu_mkl_9")
    flags = ("--cuda", "12.9", "--torch", "2.10", "--python", PYTHON, "--without", "torchvision,torchaudio")
    ran = user.provision("lock", *flags, expect=2)
    assert (ran.error_code, "torch 2.10.0 for CUDA 12.9" in ran.err) == ("stack-unavailable", True)
    assert list(user.folder.iterdir()) == []


def test_a_missing_companion_is_met_with_the_command_that_leaves_it_out(user, world):
    stock_conda_torch(world)
    world.conda_module("torchvision", "0.25.0", "torchvision", build="cuda129_0")
    said = user.provision("lock", "--cuda", "12.9", "--torch", "2.10", "--python", PYTHON, expect=2).err
    assert "provision lock --without torchaudio --cuda 12.9" in said


@pytest.mark.parametrize(("torch", "changed"), [("2.10", ""), ("2.8", " --torch 2.10.0")])
def test_a_build_that_the_channel_lacks_is_met_with_one_that_it_has(user, world, torch, changed):
    stock_conda_torch(world)
    flags = ("--cuda", "12.9", "--source", "conda-forge", "--without", "torchvision,torchaudio")
    other = "3.13" if PYTHON != "3.13" else "3.12"
    said = user.provision("lock", *flags, "--torch", torch, "--python", other, expect=2).err
    assert f"provision lock --python {PYTHON}{changed} --cuda 12.9" in said


def test_condas_extensions_are_cuda_builds_though_their_names_do_not_say(user, world):
    stock_conda_torch(world)
    world.wheel("torch-geometric", "2.7.0")
    for name in ("pytorch_scatter", "pytorch_sparse", "pytorch_cluster", "pytorch_spline_conv"):
        world.conda(name, "1.0", depends=["python", "cuda-version"], build="h1_0")
        world.conda(name, "1.1", depends=["python"], build="h2_0")
    flags = ("--cuda", "12.9", "--torch", "2.10", "--python", PYTHON, "--without", "torchvision,torchaudio")
    user.provision("lock", *flags, "--with-pyg-ext")
    assert {version for name, version in locked(user).items() if name.startswith("pytorch_")} == {"1.0"}


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["--add", "--pip"])
def test_a_failed_solve_names_the_request_and_leaves_the_project_as_it_was(user, world, flag):
    world.conda_module("numpy", "2.2.0", "numpy")
    user.provision("lock", *STACK)
    before = snapshot(user.folder)
    said = user.provision("lock", "--pip", "sympy", flag, "no-such-thing", expect=2).err
    assert said.count("error: 'no-such-thing' cannot be installed with torch 2.10.0") == 1
    assert snapshot(user.folder) == before


def test_a_failed_solve_names_a_python_that_would_solve(user, world):
    other = "3.13" if PYTHON != "3.13" else "3.14"
    world.conda("python", f"{other}.0")
    world.wheel("picky", "1.0", tag=f"py{other.replace('.', '')}-none-any".replace("py", "cp", 1))
    said = user.provision("lock", *STACK, "--pip", "picky", expect=2).err
    assert f"provision lock --python {other} --cuda 12.8 --pip picky" in said


def test_a_failed_solve_names_the_torch_that_the_culprit_pins(user, world):
    world.wheel("torch", "2.7.1")
    world.wheel("attention", "1.0", ["torch==2.7.1"])
    said = user.provision(
        "lock", *STACK, "--without", "torchvision,torchaudio", "--pip", "attention", expect=2
    ).err
    assert "provision lock --torch 2.7.1 --cuda 12.6 --python 3.11 " in said


@pytest.mark.slow
def test_relocking_moves_only_what_was_asked(user, world):
    user.provision("lock", *STACK)
    world.wheel("numpy", "2.3.0")
    world.wheel("sympy", "1.15.0")
    world.conda("pip", "26.0", depends=["python"])
    world.wheel("einops", "0.8.0")
    assert user.provision("lock", "--pip", "einops", "--json").json["changes"] == [
        {"name": "einops", "old": None, "new": "0.8.0", "platform": "linux-64"}
    ]
    assert [row["name"] for row in user.provision("lock", "--update", "numpy", "--json").json["changes"]] == [
        "numpy"
    ]
    assert [row["name"] for row in user.provision("lock", "--update", "--json").json["changes"]] == [
        "pip",
        "sympy",
    ]


def test_check_is_offline_and_blind_to_comments_but_not_to_a_changed_request(user, world):
    user.provision("lock", *STACK)
    world.requests.clear()
    recipe = user.folder / "provision.yml"
    recipe.write_bytes(b"# ours\r\n" + recipe.read_bytes().replace(b"\n", b"\r\n"))
    assert user.provision("lock", "--check", "--json").json["current"]
    recipe.write_text(recipe.read_text() + "pip: [einops]\n")
    assert "einops" in user.provision("lock", "--check", expect=1).out
    assert world.requests == []


def test_the_glibc_floor_rises_only_when_a_package_needs_it(user, world):
    world.wheel("torch", "2.5.1", tag="py3-none-manylinux_2_17_x86_64")
    world.wheel("modern", "1.0", tag="py3-none-manylinux_2_28_x86_64")
    world.conda("python", "3.9.20")
    flags = ("--cuda", "12.4", "--torch", "2.5.1", "--python", "3.9", "--without", "torchvision,torchaudio")
    user.provision("lock", *flags)
    assert lock_document(user)["metadata"]["custom_metadata"]["linux-64.glibc"] == "2.17"
    user.provision("lock", "--pip", "modern")
    assert lock_document(user)["metadata"]["custom_metadata"]["linux-64.glibc"] == "2.28"


def test_an_unreachable_channel_is_the_networks_fault(user, world):
    world.close()
    ran = user.provision("lock", *STACK, expect=3)
    assert (ran.error_code, "conda-forge" in ran.err) == ("server-unreachable", True)
    assert list(user.folder.iterdir()) == []


def test_a_refused_index_names_the_credentials_and_never_shows_them(user, world):
    world.refusals["/pypi"] = 401
    secret = world.url.replace("//", "//someone:hunter2@") + "/pypi"
    ran = user.provision("lock", *STACK, PIP_INDEX_URL=secret, expect=3)
    assert ran.error_code == "access-denied"
    assert "hunter2" not in ran.err


def test_a_lock_cut_short_is_refused(user, world):
    user.provision("lock", *STACK)
    lock = user.folder / "conda-lock.yml"
    lock.write_text(lock.read_text().rpartition("- name:")[0])
    assert "was written with 8 packages, and now lists 7" in user.provision("create", expect=2).err


def test_a_missing_environment_file_comes_back_without_a_solve(user, world):
    user.provision("lock", *STACK)
    before = snapshot(user.folder)
    (user.folder / "environment.yml").unlink()
    shutil.rmtree(world.root)
    user.provision("lock")
    assert snapshot(user.folder) == before


def test_a_spec_may_name_its_channels_platform(user, world):
    world.conda("tool", "1.0", channel="lab")
    world.conda("tool", "2.0")
    world.conda_module("numpy", "2.2.0", "numpy")
    user.provision("lock", *STACK, "--add", f"lab/{SUBDIR}::tool")
    assert locked(user)["tool"] == "1.0"


def test_the_extras_of_a_local_package_are_locked(user, world):
    for name in ("einops", "wandb", "sphinx"):
        world.wheel(name, "1.0")
    (user.folder / "pyproject.toml").write_text(
        '[project]\nname = "mine"\ndependencies = ["einops"]\n'
        '[project.optional-dependencies]\ntrain = ["wandb"]\ndocs = ["sphinx"]\n'
    )
    (user.folder / "provision.yml").write_text('local: ["-e .[trian]"]\n')
    assert user.provision("lock", *STACK, expect=2).error_code == "unknown-extra"
    (user.folder / "provision.yml").write_text('local: ["-e .[train]"]\n')
    user.provision("lock", *STACK)
    assert locked(user).keys() & {"einops", "wandb", "sphinx"} == {"einops", "wandb"}


def test_a_dependency_on_sklearn_gets_the_release_that_installs(user, world):
    world.wheel("cells", "1.0", ["sklearn"])
    for version in ("0.0", "0.0.post12"):
        world.wheel("sklearn", version)
    user.provision("lock", *STACK, "--pip", "cells")
    assert locked(user)["sklearn"] == "0.0"


@pytest.mark.slow
def test_a_conflict_that_only_the_date_causes_blames_no_bystander(user, dated_world):
    dated_world.wheel("tok", "1.0", tag="cp36-cp36m-manylinux2014_x86_64", day="2024-01-01")
    dated_world.wheel("tok", "2.0", day="2026-06-01")
    dated_world.wheel("nmt", "1.0", ["tok>=1.0"], day="2024-01-01")
    dated_world.wheel("other", "1.0", day="2024-01-01")
    asked = ("--as-of", "2026-02-01", "--pip", "nmt==1.0", "--pip", "other==1.0", "--json")
    summary = user.provision("lock", *STACK, *asked, expect=2).json["error"]["summary"]
    assert summary.startswith("'nmt==1.0' cannot be installed")
