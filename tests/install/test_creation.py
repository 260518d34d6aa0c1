import json
import os
import shutil
from pathlib import Path

import pytest

from tests.support.projects import STACK, create, prefix_of, python_says, site_of, snapshot
from tests.support.world import PYTHON


def test_it_makes_an_environment_that_runs_and_a_second_run_does_nothing(user, world):
    first = create(user, *STACK, "--with-pyg", "--json")
    assert first.json | {"prefix": ""} == {
        **{"prefix": "", "changed": True, "python": PYTHON, "cuda": "12.8"},
        **{"torch": "2.10.0", "source": "pypi", "check": None, "installed_by_hand": [], "kernel": None},
        **{"requested": [], "held_back": {}},
    }
    assert python_says(user, "import torch_geometric as g; print(g.__file__)").startswith(
        str(prefix_of(user))
    )
    world.requests.clear()
    before = snapshot(user.folder)
    assert "Nothing to do" in create(user, *STACK, "--with-pyg").out
    assert (world.requests, snapshot(user.folder)) == ([], before)


def test_the_active_conda_environment_is_never_the_one_meant(user, world, tmp_path):
    active = tmp_path / "active"
    (active / "conda-meta").mkdir(parents=True)
    (active / "conda-meta" / "history").write_text("mine")
    user.variables |= {"CONDA_PREFIX": str(active), "VIRTUAL_ENV": str(active), "UV_PYTHON": str(active)}
    user.provision("remove", expect=2)
    create(user, *STACK)
    assert snapshot(active) == {str(active / "conda-meta" / "history"): b"mine"}


def test_deleted_files_and_replaced_packages_are_restored(user, world):
    create(user, *STACK)
    (site_of(user) / "torch" / "__init__.py").unlink()
    (prefix_of(user) / "share" / "pip.txt").unlink()
    (site_of(user) / "numpy-2.2.0.dist-info").rename(site_of(user) / "numpy-9.0.dist-info")
    said = create(user).err
    assert "1 conda package (pip)" in said
    assert "locked versions: numpy 9.0" in said
    assert "2 wheels (numpy, torch)" in said
    assert python_says(user, "import torch; print(torch.__version__)") == "2.10.0"
    assert (prefix_of(user) / "share" / "pip.txt").exists()


def test_what_leaves_the_recipe_leaves_the_environment(user, world):
    create(user, *STACK, "--with-pyg")
    said = create(user, "--without", "pyg,torchaudio").err
    assert ("Removing torch-geometric, torchaudio" in said, "Installing" in said) == (True, False)
    assert not {"torch_geometric", "torchaudio"} & set(os.listdir(site_of(user)))
    assert (site_of(user) / "torchvision").exists()


@pytest.mark.parametrize("content", ["thesis.tex", "conda-meta/history"])
def test_a_folder_that_is_not_ours_is_neither_used_nor_removed(user, world, tmp_path, content):
    theirs = tmp_path / "theirs" / content
    theirs.parent.mkdir(parents=True)
    theirs.write_text("mine")
    assert create(user, *STACK, "-p", tmp_path / "theirs", expect=2).error_code == "environment-not-ours"
    assert user.provision("remove", "-p", tmp_path / "theirs", expect=2).error_code == "environment-not-ours"
    assert snapshot(tmp_path / "theirs") == {str(theirs): b"mine"}
    assert world.requests == []


def test_another_projects_environment_is_refused(user, world, tmp_path):
    create(user, *STACK, "-n", "shared")
    refused = create(user, *STACK, "-n", "shared", "--dir", tmp_path / "other", expect=2)
    assert refused.error_code == "environment-of-another-project"


def test_a_project_in_the_home_folder_does_not_take_over_a_named_environment(user, world):
    create(user, *STACK, "--with-pyg", "-n", "thesis")
    before = snapshot(user.home / ".conda")
    user.folder = user.home
    assert create(user, *STACK, "-n", "thesis", expect=2).error_code == "environment-of-another-project"
    assert snapshot(user.home / ".conda") == before


def test_a_named_environment_is_listed_remembered_and_removed(user, world):
    create(user, *STACK, "-n", "gnn")
    prefix = user.home / ".conda" / "envs" / "gnn"
    assert python_says(user, "import sys; print(sys.prefix)") == str(prefix)
    assert [row["prefix"] for row in user.provision("list", "--json").json["environments"]] == [str(prefix)]
    user.provision("remove", "-n", "gnn")
    assert not prefix.exists()
    assert user.provision("list", "--json").json["environments"] == []
    assert (user.folder / "conda-lock.yml").exists()


@pytest.mark.skipif(not shutil.which("micromamba"), reason="micromamba is not installed")
def test_micromamba_lists_and_activates_it_by_name(user, world):
    user.variables["MAMBA_ROOT_PREFIX"] = str(user.home / "mamba")
    create(user, *STACK, "-n", "gnn", "--gpu", "A100")
    micromamba = shutil.which("micromamba")
    assert str(user.home / "mamba/envs/gnn") in user.run(micromamba, "env", "list", "--json").json["envs"]
    script = 'eval "$("$0" shell hook -s bash)"; micromamba activate gnn; echo "$TORCH_CUDA_ARCH_LIST"'
    assert user.run("bash", "-c", script, micromamba).out == "8.0\n"


def test_post_link_scripts_run_with_condas_variables(user, world):
    world.conda_module("numpy", "2.2.0", "numpy")
    world.conda(
        "hooked", "1.0", {"bin/.hooked-post-link.sh": 'echo "$PKG_NAME $PKG_VERSION" > "$PREFIX/ran"'}
    )
    create(user, *STACK, "--add", "hooked")
    assert (prefix_of(user) / "ran").read_text() == "hooked 1.0\n"


def test_a_failed_post_link_script_is_an_error_and_nothing_looks_ready(user, world):
    world.conda_module("numpy", "2.2.0", "numpy")
    world.conda("hooked", "1.0", {"bin/.hooked-post-link.sh": "echo no licence server; exit 7"})
    ran = create(user, *STACK, "--add", "hooked", expect=3)
    assert ran.error_code == "link-script-failed"
    assert all(fact in ran.err for fact in ("hooked 1.0", "exit code 7", "no licence server"))
    assert not prefix_of(user).exists()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sympy", "pip"])
def test_a_file_with_another_hash_is_never_installed(user, world, name, tmp_path):
    user.provision("lock", *STACK)
    world.wheel("sympy", "1.14.0", code="print('not what was locked')")
    if name == "pip":
        world.conda("pip", "25.0", {"share/other": ""})
    said = create(user, expect=3, PROVISION_CACHE_DIR=str(tmp_path / "empty")).err
    assert "does not have the hash that the lock records" in said
    assert name in said
    assert not prefix_of(user).exists()


@pytest.mark.slow
def test_offline_works_from_a_warm_cache_and_names_what_a_cold_one_lacks(user, world, tmp_path):
    create(user, *STACK)
    user.provision("remove")
    world.close()
    assert "python-3" in create(user, "--offline", expect=3, PROVISION_CACHE_DIR=str(tmp_path / "empty")).err
    create(user, "--offline")
    assert python_says(user, "import torch; print(torch.__version__)") == "2.10.0"


def test_locked_refuses_to_solve(user, world):
    assert "--locked forbids" in create(user, *STACK, "--locked", expect=2).err
    assert world.requests == []


@pytest.mark.slow
@pytest.mark.parametrize("where", [(), ("-p", "env")])
def test_a_project_that_was_moved_is_installed_again(user, world, where):
    create(user, *STACK, *where)
    user.folder = user.folder.rename(user.folder.with_name("moved here"))
    assert user.provision("run", "true", expect=2).error_code == "environment-moved"
    create(user)
    assert python_says(user, "import sys; print(sys.prefix)").startswith(str(user.folder))


@pytest.mark.slow
@pytest.mark.parametrize("linked", [False, True], ids=["named", "behind a link"])
def test_a_copy_of_a_project_never_touches_the_originals_environment(user, world, linked):
    if linked:
        (user.root / "scratch").mkdir()
        prefix_of(user).parent.mkdir()
        prefix_of(user).symlink_to(user.root / "scratch")
    create(user, *STACK, *(() if linked else ("-n", "two")))
    user.folder = shutil.copytree(user.folder, user.root / "copy", symlinks=True)
    assert create(user, "--with-pyg", expect=2).error_code == "environment-of-another-project"
    assert "another project" in user.provision("remove", expect=2).err
    user.folder = (user.root / "project").rename(user.root / "moved")
    assert "Nothing to do" in create(user).out


def test_a_library_of_the_wrong_size_is_restored_and_an_edited_module_is_not(user, world):
    world.conda("pip", "26.0", {"lib/libthing.so.1": "code", "lib/thing.py": "text"}, ["python"])
    create(user, *STACK)
    (prefix_of(user) / "lib/thing.py").unlink()
    (prefix_of(user) / "lib/thing.py").write_text("my own edit")
    assert "Nothing to do" in create(user).out
    (prefix_of(user) / "lib/libthing.so.1").write_text("")
    create(user)
    assert (prefix_of(user) / "lib/libthing.so.1").read_text() == "code"


def test_a_lock_that_cannot_run_here_is_refused_before_any_download(user, world, gpu_machine):
    user.provision("lock", *STACK, "--gpu", "A100")
    world.requests.clear()
    said = create(user, expect=2, **gpu_machine("470.57.02", "11.4", ("Tesla K80", "3.7"))).err
    assert "does not run on this machine" in said
    assert world.requests == []


def test_a_check_that_fails_makes_create_exit_1(user, world):
    report = user.provision("create", *STACK, "--json", expect=1).json["check"]
    assert report["verdict"] == "failed"


def test_an_environment_of_a_newer_format_is_left_alone(user, world):
    create(user, *STACK)
    state = prefix_of(user) / "etc/provision/state.json"
    state.write_text(json.dumps(json.loads(state.read_text()) | {"version": 2}))
    assert create(user, expect=2).error_code == "format-too-new"


def test_run_passes_arguments_input_and_the_exit_code_through(user, world):
    create(user, *STACK)
    ran = user.provision(
        "run", "--", "sh", "-c", 'cat; echo "$1"; exit 42', "sh", "--json $HOME", stdin="in\n", expect=42
    )
    assert ran.out == "in\n--json $HOME\n"
    assert "not on the PATH" in user.provision("run", "no-such-program", expect=127).err


def test_bytecode_is_written_only_when_asked(user, world):
    create(user, *STACK)
    assert not list(site_of(user).rglob("*.pyc"))
    create(user, "--compile")
    assert list(site_of(user).glob("torch/__pycache__/*.pyc"))


def test_condas_records_are_completed_with_each_key_once(user, world):
    def once(pairs):
        assert len(dict(pairs)) == len(pairs)
        return dict(pairs)

    create(user, *STACK)
    path = next(prefix_of(user).glob("conda-meta/pip-*.json"))
    record = json.loads(path.read_text(), object_pairs_hook=once)
    index = json.loads(Path(record["extracted_package_dir"], "info/index.json").read_text())
    assert {key: record[key] for key in index} == index
    assert record["files"] == [entry["_path"] for entry in record["paths_data"]["paths"]] == ["share/pip.txt"]
    assert not record["url"].startswith(world.url)
