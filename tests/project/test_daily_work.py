"""A project's life by commands: its pyproject.toml, add, remove, packages and named environments."""

import json
import shutil
import sys

import pytest
import yaml

from provision import api
from provision.api.workspaces import open_workspace
from provision.core import SILENT, BadInput
from provision.host import machine
from provision.host.target import Target
from provision.project.folder import Project
from provision.project.removal import Removal
from tests.support.projects import (
    STACK,
    create,
    lock_document,
    locked,
    prefix_of,
    python_says,
    site_of,
    write,
)
from tests.support.sources import source_files

slow = pytest.mark.slow


def committed(user):
    return {path.name: path.read_bytes() for path in user.folder.glob("*.yml")}


def listed(user, *where):
    return {
        one["name"]: one["version"] for one in user.provision("packages", "--json", *where).json["packages"]
    }


def declare(user, *dependencies, more=""):
    files = source_files("mine", "1", preamble="build_editable = lambda *a, **k: build_wheel(*a, **k)")
    files["pyproject.toml"] += (
        f'[project]\nname = "mine"\nversion = "1"\ndependencies = {list(dependencies)}\n{more}'
    )
    for name, text in files.items():
        (user.folder / name).write_text(text)


@slow
def test_a_project_under_no_deps_is_sound_for_doctor_and_after_a_pack(user, world):
    preamble = "build_editable = lambda *a, **k: build_wheel(*a, **k)"
    files = source_files("mine", "1", preamble=preamble, depends=["torch==1.8.1"])
    files["pyproject.toml"] += '[project]\nname = "mine"\nversion = "1"\ndependencies = ["torch==1.8.1"]\n'
    write(user.folder, files | {"provision.yml": "version: 1\nlocal: [-e .]\nno_deps: [.]\n"})
    create(user, *STACK)
    assert python_says(user, "import mine, torch; print(torch.__version__)") == "2.10.0"
    assert "1.8.1" not in user.provision("doctor", "--json", expect=None).out

    user.provision("pack", "-o", user.root / "pack.tar")
    write(user.root / "copy", files)
    create(user, "--from", user.root / "pack.tar", "--dir", user.root / "copy")
    assert python_says(user, "import mine; print('there')", "--dir", user.root / "copy") == "there"
    assert "1.8.1" not in user.provision("doctor", "--json", "--dir", user.root / "copy", expect=None).out

    (prefix_of(user) / "etc" / "provision" / "no-deps.json").unlink()
    assert "1.8.1" in user.provision("doctor", "--json", expect=None).out


@slow
def test_the_lock_follows_pyproject_with_the_least_movement(user, world):
    for name, version in (
        ("einops", "0.7"),
        ("einops", "0.8"),
        ("rich", "1"),
        ("rich", "2"),
        ("pytest", "8"),
    ):
        world.wheel(name, version)
    declare(user, "torch>=2", "einops", more='optional-dependencies.dev = ["pytest"]')
    (user.folder / "pylock.toml").write_text('[[packages]]\nname = "einops"\nversion = "0.7"\n')
    create(user, "--from", ".", *STACK, "--pip", "-e .[dev]")
    assert python_says(user, "import mine, pytest, einops; print(einops.__version__)") == "0.7"

    (user.folder / "pylock.toml").unlink()
    before = locked(user)
    declare(user, "einops", "torch >= 2", "rich<2", more='optional-dependencies.dev = ["pytest"]')
    assert user.provision("lock", "--check", "--json", expect=1).json["reasons"] == [
        "The project's own files (such as pyproject.toml) now ask for rich<2."
    ]
    assert "pyproject.toml, line 8" in user.provision("remove", "rich", expect=2).err
    create(user)
    assert locked(user) == before | {"rich": "1"}

    user.provision("remove", "mine", "--no-check")
    assert not [*site_of(user).glob("mine*"), *site_of(user).glob("einops*")]


@slow
def test_a_lock_without_the_requirements_is_current_until_one_is_missing(user, world):
    world.wheel("einops", "0.8")
    declare(user, "einops")
    user.provision("lock", *STACK, "--pip", ".")
    document = lock_document(user)
    custom = document["metadata"]["custom_metadata"]
    key = next(key for key in custom if key.endswith(".inputs"))
    inputs = json.loads(custom[key])
    custom[key] = json.dumps(
        {k: v for k, v in inputs.items() if not k.startswith(("requires", "constraints"))}
    )
    (user.folder / "conda-lock.yml").write_text(yaml.safe_dump(document))
    user.provision("lock", "--check")
    declare(user, "einops", "rich")
    assert "rich" in user.provision("lock", "--check", expect=1).out


@slow
def test_add_and_remove_change_all_or_nothing(user, dated_world):
    world = dated_world
    world.day = None
    world.wheel("plots", "1", ["colours<2"])
    world.wheel("colours", "1")
    world.wheel("colours", "2")
    world.wheel("broken", "1", code="raise RuntimeError('no')")
    world.sdist("unbuildable", "1", source_files("unbuildable", "1", preamble="raise SystemExit(1)"))
    world.conda("tool", "1")
    world.conda_module("numpy", "2.2.0", "numpy")
    user.provision("lock", *STACK)
    start = committed(user)
    user.provision("add", "unbuildable", expect=3)
    assert committed(user) == start

    user.provision("add", "plots")
    why = user.provision("packages", "--why", "colours", "--json").json
    assert why["chain"] == ["provision.yml", "plots", "colours"]
    assert (why["newest"], why["held_by"]) == ("2", ["plots 1 asks for colours<2"])

    before = committed(user)
    assert user.provision("add", "broken", "--json", expect=1).json["undone"]
    for names in (["colours"], ["plots", "nothing"], [""]):
        assert user.provision("remove", *names, "--yes", expect=2).error_code == "not-in-recipe"
    assert committed(user) == before
    assert not (site_of(user) / "broken").exists()

    user.provision("add", "--conda", "tool", "--no-install")
    assert locked(user)["tool"] == "1"
    user.provision("remove", "plots", "tool", "--no-check")
    assert committed(user)["provision.yml"] == start["provision.yml"]
    assert python_says(user, "import torch; print('kept')") == "kept"
    assert not (site_of(user) / "colours").exists()


@slow
def test_a_named_environment_follows_the_defaults_versions(user, world):
    world.wheel("einops", "0.7")
    world.wheel("pytest", "8")
    user.provision("lock", *STACK, "--pip", "einops")
    default = committed(user)["conda-lock.yml"]
    world.wheel("einops", "0.8")
    create(user, "--env", "dev", "--pip", "pytest")
    assert listed(user, "--env", "dev") == locked(user) | {"pytest": "8"}
    assert committed(user)["conda-lock.yml"] == default
    assert not prefix_of(user).exists()
    assert python_says(user, "import pytest, sys; print(sys.prefix)", "--env", "dev").endswith("envs/dev")
    taken = create(user, "-p", ".provision/envs/dev", expect=2)
    assert taken.error_code == "environment-of-another-project"

    before = committed(user)
    preview = user.provision("lock", "--update", "--dry-run", "--json").json
    assert [(one["old"], one["new"]) for one in preview["changes"]] == [("0.7", "0.8")]
    assert committed(user) == before

    user.provision("lock", "--update", "einops", "--env", "default")
    assert "In the environment dev" in user.provision("lock", "--check", expect=1).out
    assert user.provision("lock", "--json").json["environments"]["dev"]["changes"] == preview["changes"]
    user.provision("remove", "--env", "dev")
    assert not (user.folder / ".provision/envs/dev").exists()


@slow
def test_conda_follows_the_defaults_wheels_as_far_as_the_channel_can(user, world):
    for name, versions in (("numpy", ("2.2.0", "2.3.0")), ("six", ("1", "2")), ("idna", ("2",))):
        for version in versions:
            world.conda_module(name, version, name)
    world.wheel("six", "1")
    world.wheel("idna", "1")
    world.wheel("web", "1", ["six", "idna"])
    world.conda("tool", "1", depends=["six", "idna"])
    user.provision("lock", *STACK, "--pip", "web")
    with (user.folder / "provision.yml").open("a") as recipe:
        recipe.write("environments:\n  other: {add: [tool], without: [web]}\n")
    assert "default environment: idna 2 (not 1)." in user.provision("lock").err
    assert listed(user, "--env", "other").items() > {("six", "1"), ("numpy", "2.2.0")}


def test_the_versions_are_printed_for_any_system(user, world):
    user.provision("lock", *STACK)
    pins = user.provision("packages", "--freeze").out.splitlines()
    assert {"torch==2.10.0", 'nvidia-nccl-cu12==2.27.5 ; sys_platform == "linux"'} < set(pins)


def test_a_mac_is_told_what_it_can_do(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(machine, "own_glibc", lambda: None)
    assert api.plan(dir=tmp_path, cuda="12.8").build.platform == "linux-64"
    with pytest.raises(BadInput) as error:
        api.create(dir=tmp_path, cuda="12.8")
    assert [step.command for step in error.value.remedy.steps] == ["plan", "lock", "packages"]


def test_windows_is_told_before_anything_fails_to_import(user):
    program = "import signal, sys; del signal.SIGHUP; sys.modules['fcntl'] = None; import provision.__main__"
    ran = user.run(sys.executable, "-c", program, "plan")
    assert (ran.code, ran.error_code, "WSL" in ran.err) == (2, "unsupported-platform", True)


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ({"without": "tqdm"}, "provision remove tqdm"),
        ({"platform": "linux-64,osx-arm64"}, "packages --freeze"),
    ],
)
def test_a_flag_that_is_for_something_else_names_the_command(tmp_path, options, fix):
    with pytest.raises(BadInput) as error:
        api.plan(dir=tmp_path, cuda="cpu", **options)
    assert fix in error.value.fix


@pytest.mark.parametrize(("feature", "wheels"), [("pyg-ext", ()), ("pyg", ("torch-cluster",))])
def test_an_extension_that_was_left_out_comes_back_when_it_is_named(tmp_path, feature, wheels):
    (tmp_path / "provision.yml").write_text(f"cuda: '12.6'\nwith: [{feature}]\nwithout: [torch-cluster]")
    recipe = open_workspace({"dir": tmp_path, "pip": ["torch-cluster"]}, Target(), SILENT).recipe
    assert (recipe.pip, recipe.without) == (wheels, frozenset())


def test_removing_an_extension_of_pyg_leaves_it_out(tmp_path):
    (tmp_path / "provision.yml").write_text("with: [pyg-ext]")
    assert Removal.of(Project.around(tmp_path), ["torch_cluster"]).omissions == ("torch-cluster",)


@pytest.mark.slow
def test_your_own_folder_is_not_called_manually_installed_when_python_changes(user, world):
    write(user.folder / "ops", source_files("mine", "1"))
    create(user, *STACK, "--pip", "./ops")
    old = prefix_of(user) / "lib/python3.7/site-packages"
    shutil.copytree(site_of(user) / "mine-1.dist-info", old / "mine-1.dist-info")
    write(old, {"by_hand-3.1.dist-info/METADATA": "Name: by-hand\nVersion: 3.1"})
    (prefix_of(user) / "bin/python3.7").touch()
    world.wheel("einops", "0.8.0")
    assert "with the locked versions: by-hand 3.1." in create(user, "--pip", "einops").err
