"""Signals at seeded moments of real work. Wherever one lands, the same things must hold."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import repeat
from pathlib import Path

import pytest

from provision.environment.state import read_state
from provision.lockfile.file import read_locks
from provision.recipe.reader import read_recipe
from tests.support import causes
from tests.support.background import hear_signals, wait_until
from tests.support.projects import STACK, create, prefix_of, python_says
from tests.support.scenes import NEW_VERSIONS, Scene, tree

pytestmark = pytest.mark.slow
POINTS = {"create": 20, "update": 20, "lock": 8, "pack": 8, "repair": 8}


def start(user, arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "provision", *arguments],
        cwd=user.folder,
        env=user.variables,
        stderr=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=hear_signals,
    )


def survivors(session):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, _, its_session = stat.read_text().rpartition(") ")[2].split()[:4]
            found += [stat] if int(its_session) == session and state != "Z" else []
    return found


def interrupt(user, arguments, seconds, number):
    """The time counts from its first line, which it prints as the work begins."""
    process = start(user, arguments)
    process.stderr.readline()
    time.sleep(seconds)
    # A terminal's Ctrl-C reaches the whole group; the OOM killer and a scheduler take one process.
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    complaints = process.communicate()[1].decode()
    assert "Traceback" not in complaints, complaints
    assert process.returncode in (0, -number, 128 + number), complaints
    wait_until(lambda: not survivors(process.pid), "its children to end")


def working_time(user, arguments):
    process = start(user, arguments)
    process.stderr.readline()
    began = time.monotonic()
    process.communicate()
    assert process.returncode == 0
    return time.monotonic() - began


def assert_project_files_whole(user):
    if (user.folder / "provision.yml").exists():
        assert str(read_recipe(user.folder / "provision.yml").cuda) == "12.8"
    if (user.folder / "conda-lock.yml").exists():
        assert read_locks(user.folder / "conda-lock.yml")


def stock_a_wide_stack(world, version):
    """Many files, so that linking lasts long enough to be hit."""
    world.conda_module("numpy", "2.2.0", "numpy")
    modules = {f"data/{number}.txt": version for number in range(600)}
    world.conda(
        "many-files",
        version,
        modules | {"bin/.many-files-post-link.sh": f'echo {version} > "$PREFIX/linked"'},
    )
    world.wheel("wide", version, code=f"# {version * 300_000}")


def assert_environment_is(user, version):
    assert python_says(user, "import torch, wide; print(wide.__version__)") == version
    assert (prefix_of(user) / "linked").read_text() == f"{version}\n"
    assert [path.read_text() for path in prefix_of(user).glob("data/*.txt")] == [version] * 600


def moments(name, span):
    """One in each equal part of the work, with each signal in turn."""
    seeded = random.Random(name)
    signals = [signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM]
    return [
        (span * (part + seeded.random()) / POINTS[name], signals[part % 4]) for part in range(POINTS[name])
    ]


def asking_for(version):
    return (*STACK, "--add", f"many-files={version}", "--pip", f"wide=={version}")


def test_a_creation(user, world, tmp_path):
    stock_a_wide_stack(world, "1.0")
    arguments = ["create", "--no-check", *asking_for("1.0")]
    for attempt, (seconds, number) in enumerate(moments("create", working_time(user, arguments))):
        user.folder = tmp_path / f"project {attempt}"
        user.folder.mkdir()
        user.variables["PROVISION_CACHE_DIR"] = str(user.folder / "cache")
        interrupt(user, arguments, seconds, number)
        assert_project_files_whole(user)
        if (state := read_state(prefix_of(user))) and state.ready:
            assert_environment_is(user, "1.0")
        user.provision(*arguments)
        assert_environment_is(user, "1.0")


def test_an_update(user, world):
    versions = ["1.0", "2.0"]
    for version in versions:
        stock_a_wide_stack(world, version)
    create(user, *asking_for("2.0"))
    span = working_time(user, ["create", "--no-check", *asking_for("1.0")])
    for seconds, number in moments("update", span):
        versions.reverse()
        interrupt(user, ["create", "--no-check", *asking_for(versions[0])], seconds, number)
        assert_project_files_whole(user)
        if read_state(prefix_of(user)).ready:
            assert_environment_is(user, (prefix_of(user) / "linked").read_text().strip())
        create(user, *asking_for(versions[0]))
        assert_environment_is(user, versions[0])
        assert not list(prefix_of(user).glob("etc/provision/before*"))


def test_locking(user, world):
    for version in ("1.0", "2.0"):
        stock_a_wide_stack(world, version)
    for attempt, (seconds, number) in enumerate(
        moments("lock", working_time(user, ["lock", *asking_for("2.0")]))
    ):
        arguments = ["lock", *asking_for(f"{attempt % 2 + 1}.0")]
        interrupt(user, arguments, seconds, number)
        assert_project_files_whole(user)
        user.provision(*arguments)
        user.provision("lock", "--check")


def test_packing(user, world):
    stock_a_wide_stack(world, "1.0")
    user.provision("lock", *asking_for("1.0"))
    span, whole = working_time(user, ["pack"]), (user.folder / "provision-pack.tar").read_bytes()
    for seconds, number in moments("pack", span):
        interrupt(user, ["pack"], seconds, number)
        assert (user.folder / "provision-pack.tar").read_bytes() == whole
    user.provision("pack")
    assert [path.name for path in user.folder.glob("*pack*")] == ["provision-pack.tar"]


def test_repairing(user, world):
    scene = Scene(user)
    causes.offer_libstdcxx(world, scene, "20.1", NEW_VERSIONS)
    modules, _ = causes.too_old(scene)
    arguments, before = ["repair", "--yes", "-p", scene.prefix], tree(scene.lib)
    for seconds, number in moments("repair", working_time(user, arguments)):
        scene.undo()
        assert tree(scene.lib) == before
        interrupt(user, arguments, seconds, number)
        user.provision(*arguments)
        assert scene.imports(modules) == ""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("busy", ["pip-25.0-0.tar.bz2", "sympy-1.14.0-py3", "a link script's child"])
def test_a_helper_that_would_go_on_for_long_ends_with_us(user, world, tmp_path, busy, number):
    mark = tmp_path / "started"
    script = f"(touch '{mark}'; sleep 300); true" if "script" in busy else "true"
    world.conda_module("numpy", "2.2.0", "numpy")
    world.conda("hooked", "1.0", {"bin/.hooked-post-link.sh": script})
    user.provision("lock", *STACK, "--add", "hooked", PROVISION_CACHE_DIR=str(tmp_path / "another cache"))
    world.requests.clear()
    world.faults[busy] = repeat("stall")
    user.variables["PROVISION_HTTP_TIMEOUT"] = "300"
    process = start(user, ["create", "--no-check"])
    wait_until(lambda: mark.exists() or any(busy in path for path in world.requests), "the helper to begin")
    process.send_signal(number)
    process.communicate()
    wait_until(lambda: not survivors(process.pid), "its children to end")
