"""People pip install into an environment, keep files in it and run jobs from it."""

import fcntl
import json
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import pytest

from provision.environment.state import read_state
from tests.support.background import read_until, started, wait_until
from tests.support.projects import STACK, create, pip, pip_install, prefix_of, python_says, site_of

pytestmark = pytest.mark.slow
WORKS = "import torch, sympy; print(sympy.__version__)"


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize("conda_name", ["setuptools", "another-name"])
def test_what_pip_put_over_a_conda_package_is_replaced_cleanly_with_a_note(user, world, conda_name):
    world.conda_module(conda_name, "69.0", "setuptools")
    world.conda("pip", "26.0", depends=["python", conda_name])
    create(user, *STACK)
    pip_install(user, "setuptools", "84.0")
    assert "setuptools 84.0" in create(user).err
    assert not (prefix_of(user) / "edited").exists()
    assert [path.name for path in site_of(user).glob("setuptools-*")] == ["setuptools-69.0.dist-info"]
    assert os.listdir(site_of(user) / "setuptools") == ["__init__.py"]
    assert "Nothing to do" in create(user).out


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_rollback_keeps_what_came_during_and_after_the_update(user, world, number):
    create(user, *STACK)
    world.wheel("einops", "1.0")
    user.provision("lock", *pip("einops"), "--without", "torchaudio")
    world.faults["einops-1.0"] = repeat("stall")
    with started(user, "create", "--no-check", PROVISION_CACHE_DIR=str(user.home / "empty")) as update:
        wait_until(lambda: not (site_of(user) / "torchaudio").exists(), "the update to begin")
        mine = [put(prefix_of(user) / "share/data/model.pt")]
        update.send_signal(number)
        update.wait()
    mine.append(put(prefix_of(user) / "etc/conda/activate.d/mine.sh", "true"))
    pip_install(user, "tabulate", "0.9")
    create(user, "--offline", expect=3, PROVISION_CACHE_DIR=str(user.home / "empty"))
    assert python_says(user, "import torchaudio, tabulate; print(1)") == "1"
    assert all(path.exists() for path in mine)


def test_remove_keeps_the_users_files_and_the_place_can_be_used_again(user, world):
    create(user, *STACK)
    python_says(user, WORKS)
    mine = [put(prefix_of(user) / "checkpoints/a.pt"), put(site_of(user) / "torch/notes.txt")]
    assert user.provision("remove", "--json").json["kept"] == list(map(str, mine))
    left = {path for path in prefix_of(user).rglob("*") if path.is_file()}
    assert left == {*mine, prefix_of(user) / "etc/provision/removed"}
    create(user)
    assert (python_says(user, WORKS), [path.read_text() for path in mine]) == ("1.14.0", ["mine"] * 2)


def test_what_a_stopped_rattler_left_is_not_taken_for_the_users(user, world):
    create(user, *STACK)
    (prefix_of(user) / "symtest_713963f6-17cc-4104-9052-9eead32cef45").symlink_to("./")
    put(prefix_of(user) / "conda-meta/prefix_record_a1B2c3")
    mine = put(prefix_of(user) / "symtest_results.txt")
    assert user.provision("remove", "--json").json["kept"] == [str(mine)]


def test_a_failed_first_create_leaves_the_users_folder(user, world):
    (user.root / "group").mkdir(mode=0o750)
    user.provision("lock", *STACK)
    create(
        user, "--offline", "-p", user.root / "group", expect=3, PROVISION_CACHE_DIR=str(user.home / "none")
    )
    assert (os.listdir(user.root / "group"), (user.root / "group").stat().st_mode & 0o777) == ([], 0o750)


def test_a_running_job_is_named_and_stops_a_removal_but_not_an_addition(user, world):
    create(user, *STACK)
    with started(user, "run", "--", "sh", "-c", "echo up; exec sleep 300") as job:
        read_until(job.stdout, "up")
        create(user, "--with-pyg")
        recipe = (user.folder / "provision.yml").read_text()
        for ran in (user.provision("remove", expect=3), create(user, "--without", "pyg", expect=3)):
            assert (ran.error_code, f"process {job.pid}: sleep 300" in ran.err) == (
                "environment-in-use",
                True,
            )
        assert (user.folder / "provision.yml").read_text() == recipe
        create(user, "--without", "pyg", "--force")
        user.provision("remove", "--force")
    assert not prefix_of(user).exists()


def test_an_array_job_starts_at_once_and_waits_for_an_update(user, world):
    create(user, *STACK)
    with ThreadPoolExecutor(6) as pool:
        assert all(
            "Nothing to do" in ran.out for ran in pool.map(lambda _: create(user, "--locked"), range(6))
        )
    for command in (("create", "--locked", "--no-check"), ("run", "true")):
        with (prefix_of(user) / "etc/provision/busy").open() as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            with started(user, *command) as waiting:
                assert os.uname().nodename in read_until(waiting.stderr, "Waiting")
                held.close()
                assert waiting.wait() == 0


@pytest.mark.parametrize("module", ["sympy", "numpy"], ids=["a wheel", "a conda package"])
def test_an_edit_through_a_hard_link_is_found_and_never_spreads(user, world, module):
    world.conda_module("numpy", "2.2.0", "numpy")
    create(user, *STACK, "--add", "numpy")
    file = site_of(user) / module / "__init__.py"
    original = file.read_text()
    edited = original.replace("version", "VERSION")
    file.write_text(edited)
    findings = user.provision("doctor", "--json", expect=None).json["findings"]
    assert [one["severity"] for one in findings if one["code"] == "files-edited"] == ["warning"]
    assert "Copies are in" in create(user).err
    assert (file.read_text(), next(prefix_of(user).glob("edited/**/*.py")).read_text()) == (original, edited)
    file.write_text(edited)
    create(user, "-p", user.root / "new", PROVISION_LINK_MODE="copy", UV_LINK_MODE="symlink")
    fresh = user.root / "new" / file.relative_to(prefix_of(user))
    assert (fresh.read_text(), fresh.lstat().st_nlink, fresh.is_symlink()) == (original, 1, False)


@pytest.mark.parametrize("name", ["o'brien", "my $data", "a $(touch PWN)", "back\\slash", "a `b`"])
def test_a_prefix_that_the_installers_cannot_quote_is_refused_at_the_start(user, world, name):
    assert create(user, *STACK, "-p", user.root / name, expect=2).error_code == "prefix-unusable"
    assert world.requests == []


def test_a_manually_installed_command_follows_a_move_and_a_dead_one_is_not_passed_over(user, world):
    create(user, *STACK)
    put(prefix_of(user) / "bin/tool", f"#!{prefix_of(user)}/bin/python\n").chmod(0o755)
    put(prefix_of(user) / "bin/true", "#!/gone/python\n").chmod(0o755)
    user.folder = user.folder.rename(user.root / "moved")
    create(user)
    assert (prefix_of(user) / "bin/tool").read_text() == f"#!{prefix_of(user)}/bin/python\n"
    assert user.provision("run", "true", expect=126).error_code == "command-not-executable"


def test_any_order_of_events_keeps_the_users_files_and_a_way_back(user, world):
    seeded, mine, by_hand = random.Random(12), {}, set()
    world.conda_module("numpy", "2.2.0", "numpy")
    for version in ("1.0", "2.0"):
        world.conda("data", version, {f"share/data/{version}-{number}": "" for number in range(300)})
        world.wheel("tool", version)

    def update():
        version = seeded.choice(["1.0", "2.0"])
        (user.folder / "provision.yml").write_text(
            json.dumps({"add": [f"data={version}"], "pip": [f"tool=={version}"]})
        )
        return ("create", "--no-check", *STACK)

    def killed():
        with started(user, *update()) as process:
            while (line := process.stderr.readline()) and not line.startswith("Installing"):
                pass
            time.sleep(seeded.random() / 2)

    def failed():
        world.refusals["/files/tool"] = 404
        user.provision(
            *update(), expect=None, PROVISION_CACHE_DIR=str(user.home / f"cache{len(world.requests)}")
        )
        world.refusals.clear()

    def file():
        folder = seeded.choice([prefix_of(user), prefix_of(user) / "share/data", site_of(user) / "tool"])
        mine[put(folder / f"mine{len(mine)}.txt", str(len(mine)))] = str(len(mine))

    def installed():
        by_hand.add(name := f"extra{len(by_hand)}")
        if site_of(user).exists():
            pip_install(user, name, "1.0")
            pip_install(user, "numpy", "9.0")
            mine[site_of(user) / name / "only_in_pips.py"] = ""

    def assert_whole():
        version = python_says(user, "import torch, tool, numpy; print(tool.__version__)")
        assert {path.name[:3] for path in prefix_of(user).glob("share/data/?.0-*")} == {version}

    steps = [lambda: user.provision(*update()), killed, killed, failed, file, file, installed] * 3
    steps += [lambda: user.provision("remove", expect=None)] * 2
    seeded.shuffle(steps)
    for step in (lambda: user.provision(*update()), *steps, lambda: user.provision(*update())):
        step()
        assert {path: path.read_text() for path in mine} == mine
        if (state := read_state(prefix_of(user))) and state.ready:
            assert_whole()
        else:
            assert "provision create" in user.provision("run", "true", expect=2).err
    assert_whole()
    assert python_says(user, "import numpy; print(numpy.__version__)") == "2.2.0"


def test_the_backup_of_an_update_that_was_killed_at_its_very_end_is_deleted(user, world):
    create(user, *STACK)
    put(prefix_of(user) / "etc/provision/before/bin/python")
    assert "Nothing to do" in create(user).out
    assert not (prefix_of(user) / "etc/provision/before").exists()


def test_remove_and_repair_refuse_while_an_update_holds_the_environment(user, world):
    create(user, *STACK)
    world.wheel("einops", "1.0")
    user.provision("lock", *pip("einops"))
    world.faults["einops-1.0"] = repeat("stall")
    world.requests.clear()
    variables = {"PROVISION_CACHE_DIR": str(user.home / "empty"), "PROVISION_HTTP_TIMEOUT": "300"}
    with started(user, "create", "--no-check", **variables) as update:
        wait_until(lambda: any("einops-1.0" in path for path in world.requests), "the download to begin")
        for command in (("remove",), ("remove", "--force"), ("repair", "--yes")):
            ran = user.provision(*command, expect=3)
            assert (ran.error_code, f"process {update.pid}" in ran.err) == ("environment-busy", True)
    assert (site_of(user) / "torch").is_dir()
