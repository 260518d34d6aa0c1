"""One person commits the three files, and others use them."""

import re

import pytest

from tests.support.cli import User
from tests.support.projects import STACK, create, lock_document, locked, prefix_of, python_says, site_of
from tests.support.world import PYTHON, World

GIT = ("git", "-c", "user.name=someone", "-c", "user.email=someone@example.org")


@pytest.fixture
def teammate(user, world, tmp_path):
    """Call it to get someone else, with a clone, a home, and mirrors on another server. Ours is then gone."""
    elsewhere = World(tmp_path / "elsewhere")
    elsewhere.stock()

    def clone():
        for command in (["init"], ["add", "."], ["commit", "-m", "Add the environment"]):
            assert user.run(*GIT, *command).code == 0
        other = User(tmp_path / "teammate", elsewhere.variables)
        assert other.run("git", "clone", user.folder, ".").code == 0
        world.close()
        return other

    yield clone
    elsewhere.close()


def test_a_clone_behind_another_mirror_gets_the_same_packages_and_stays_clean(user, teammate, gpu_machine):
    create(user, *STACK, "--with-pyg", "-n", "mine")
    other = teammate()
    said = create(other, "--locked", **gpu_machine("580.65.06", "13.0", ("NVIDIA H100", "9.0"))).err
    assert "Solving" not in said
    assert (
        python_says(other, "import torch, sympy; print(torch.__version__, sympy.__version__)")
        == "2.10.0 1.14.0"
    )
    assert other.run("git", "status", "--porcelain").out == ""
    assert other.run("git", "ls-files").out.split() == ["conda-lock.yml", "environment.yml", "provision.yml"]
    assert not [path for path in other.folder.glob("*.yml") if str(user.root) in path.read_text()]


def test_a_secret_reaches_the_server_and_nothing_else(user, world, tmp_path):
    world.logins["private"] = "robot:s3cret/token"
    world.private_wheel("in-house", "1.0", "private")
    world.conda_module("numpy", "2.2.0", "numpy")
    world.conda("licensed", "1.0", channel="t/c0nda-token/lab")
    (user.folder / "provision.yml").write_text(
        f"indexes: ['{world.url.replace('//', '//robot:${WHEELS}@')}/private/simple']\npip: [in-house]\n"
        f"channels: ['{world.url}/conda/t/${{CHANNEL}}/lab']\nadd: [licensed]\n"
    )
    assert "${WHEELS}, which is not set" in user.provision("lock", *STACK, expect=2).err
    user.variables |= {"WHEELS": "s3cret/token", "CHANNEL": "c0nda-token"}
    said = [user.provision("lock", *STACK), create(user, PROVISION_CACHE_DIR=str(tmp_path / "empty"))]
    assert python_says(user, "import in_house; print(in_house.__version__)") == "1.0"
    assert (prefix_of(user) / "share/licensed.txt").exists()
    world.refusals["/conda/t/"] = 403
    said.append(
        user.provision("lock", "--update", expect=3, PROVISION_CACHE_DIR=str(tmp_path / "also empty"))
    )
    written = [
        path.read_text() for path in (*user.folder.glob("*.yml"), *prefix_of(user).glob("conda-meta/*.json"))
    ]
    assert not re.search("s3cret|c0nda-token", "".join([*written, *(ran.out + ran.err for ran in said)]))


def test_packages_installed_by_hand_are_reported_and_kept(user, world):
    create(user, *STACK)
    (site_of(user) / "by_hand-3.1.dist-info").mkdir()
    world.wheel("einops", "0.8.0")
    ran = create(user, "--pip", "einops")
    assert "Installed manually, and kept: by-hand 3.1." in ran.err
    assert "Installing 1 wheel (einops)" in ran.err
    assert re.search(r"einops +- +0.8.0", ran.out)
    assert (site_of(user) / "by_hand-3.1.dist-info").exists()


def test_a_hand_edit_of_the_environment_file_is_noticed_and_kept(user, world):
    user.provision("lock", *STACK)
    edited = (user.folder / "environment.yml").read_text() + "      - einops\n"
    (user.folder / "environment.yml").write_text(edited)
    assert "edited by hand" in user.provision("lock", "--check", expect=1).out
    assert "edited by hand" in create(user).err
    assert (user.folder / "environment.yml").read_text() == edited


def test_a_changed_template_makes_the_lock_stale(user, world):
    user.provision("lock", *STACK)
    (user.folder / "env-templates").mkdir()
    (user.folder / "env-templates" / "environment.yml").write_text(f"dependencies: [python={PYTHON}]")
    assert "env-templates/ has changed" in user.provision("lock", "--check", expect=1).out
    user.provision("lock")
    assert set(locked(user)) == {"python"}


def test_one_lock_serves_two_platforms_with_a_stack_for_each(user, world):
    for name, version in (("python", f"{PYTHON}.0"), ("pip", "25.0")):
        world.conda(name, version, subdir="linux-aarch64")
    world.wheel("torch", "2.14.1", tag="py3-none-manylinux_2_28_aarch64")
    (user.folder / "arm.json").write_text(
        '{"platform": "linux-aarch64", "gpus": ["GH200"], "driver": "580.65.06"}'
    )
    (user.folder / "x86.json").write_text('{"platform": "linux-64", "gpus": ["V100"]}')
    user.provision(
        "lock",
        "--python",
        PYTHON,
        "--without",
        "torchvision,torchaudio",
        "--target",
        "arm.json",
        "--target",
        "x86.json",
    )
    torches = {
        entry["platform"]: entry["version"]
        for entry in lock_document(user)["package"]
        if entry["name"] == "torch"
    }
    assert torches == {"linux-64": "2.10.0", "linux-aarch64": "2.14.1"}
    assert "torch==2.14.1" in (user.folder / "environment.linux-aarch64.yml").read_text()
    assert create(user, "--locked", "--json").json["torch"] == "2.10.0"
    user.provision("lock", "--check")
    user.provision("lock", "--platform", "linux-64")
    assert lock_document(user)["metadata"]["platforms"] == ["linux-64"]


def test_a_mac_locks_for_linux_and_refuses_to_install(user, world):
    (user.home / "sitecustomize.py").write_text(
        "import os, platform\nplatform.machine = lambda: 'arm64'\ndel os.confstr\n"
    )
    user.variables["PYTHONPATH"] = str(user.home)
    user.provision("lock", *STACK)
    assert lock_document(user)["metadata"]["platforms"] == ["linux-64"]
    assert "works on Linux with glibc" in create(user, expect=2).err


def test_bash_completes_a_command(user):
    asked = {"_PROVISION_COMPLETE": "complete_bash", "COMP_WORDS": "provision cre", "COMP_CWORD": "1"}
    assert user.provision(**asked).out.split() == ["create"]


def test_a_token_in_the_path_of_ones_own_mirror_stays_out_of_the_lock(user, world, tmp_path):
    for name in ("torch", "numpy"):
        world.private_wheel(name, "2.10.0", "SECRETTOKEN1234")
    user.variables["PIP_INDEX_URL"] = f"{world.url}/SECRETTOKEN1234/simple"
    user.provision("lock", *STACK, "--without", "torchvision,torchaudio")
    assert "SECRETTOKEN" not in (user.folder / "conda-lock.yml").read_text()
    create(user, PROVISION_CACHE_DIR=str(tmp_path / "empty"))
    assert python_says(user, "import torch; print(torch.__version__)") == "2.10.0"


def test_a_ready_recipe_replaces_the_stack_and_keeps_what_the_project_added(user):
    (user.folder / "provision.yml").write_text("cuda: 11.7\npip: [einops]\nvariables: {MINE: x}\n")
    user.provision("render", "--recipe", "cpu")
    assert all(
        part in (user.folder / "provision.yml").read_text() for part in ("cuda: cpu", "einops", "MINE")
    )


def test_the_command_that_widens_a_lock_works(user, world, gpu_machine):
    world.wheel("torch", "2.14.1")
    flags = ("--python", PYTHON, "--without", "torchvision,torchaudio", "--torch", "2.14", "--gpu", "A100")
    user.provision("lock", *flags)
    node = gpu_machine("570.26", "12.8", ("Tesla V100", "7.0"))
    command = create(user, "--json", expect=2, **node).json["error"]["command"]
    assert user.provision(*command.split()[1:], **node).json["torch"] == "2.10.0"


def test_export_refuses_a_stale_lock_and_the_projects_own_file(user, world):
    user.provision("lock", *STACK)
    assert "own files" in user.provision("export", "-o", "environment.yml", expect=2).err
    user.provision("render", "--pip", "einops")
    assert "not current" in user.provision("export", expect=2).err


def test_an_upgrade_goes_to_wheels_and_the_plan_shows_local_folders(user):
    (user.folder / "setup.py").touch()
    (user.folder / "old.txt").write_text("torch==2.0.1\nnvidia-cudnn-cu11==8.5.0.96\n-e .\n")
    plan = user.provision("plan", "--from", "old.txt", "--gpu", "H100", "--upgrade", "--json").json
    assert (plan["source"], plan["torch"][:3], plan["local"]) == ("pypi", "2.1", ["-e ."])
