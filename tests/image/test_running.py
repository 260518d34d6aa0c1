"""One real image, made from the loopback world and run through squashfuse and Apptainer."""

import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest

from tests.cluster.conftest import cluster, slurm  # noqa: F401
from tests.support.background import read_until, started, wait_until
from tests.support.cli import User
from tests.support.images import AS_USER, PASSWORD, PROGRAMS, require_mounts, serve_programs, varied_project
from tests.support.nvml import busy_machine
from tests.support.world import World

pytestmark = pytest.mark.slow
STATE = ("--", "python", "-c", "import mine, tool, internal; print(mine.STATE)")


@pytest.fixture(scope="module")
def author(tmp_path_factory):
    """Their cache is on another file system than the temporary folder. The servers are gone afterwards."""
    require_mounts()
    root = tmp_path_factory.mktemp("image")
    author, world = User(root), World(root / "served")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as cache:
        author.variables["PROVISION_CACHE_DIR"] = cache
        serve_programs(world)
        varied_project(author, world, "variables: {GREETING: a b}\nchecks: [tool]\n")
        world.logins["conda"] = f"lab:{PASSWORD[:6]}"
        author.variables["CONDA_CHANNEL_ALIAS"] = world.url.replace("//", f"//lab:{PASSWORD[:6]}@") + "/conda"
        author.packed = author.provision("pack", "--format", "squashfs", "--json").json
        author.cached = {str(path.relative_to(cache)) for path in Path(cache).rglob("*")}
        world.close()
        yield author


@pytest.fixture(scope="module")
def image(author):
    (folder := author.root / 'moved, to: "here"').mkdir()
    return Path(author.packed["pack"]).rename(folder / "my env.sqsh")


@pytest.fixture(params=["squashfuse", "apptainer"])
def runner(request, user):
    user.variables["PROVISION_IMAGE_RUNNER"] = request.param
    user.variables["PATH"] += f":{PROGRAMS / 'bin'}"


def servers_of(image):
    def command(pid):
        try:
            return Path("/proc", pid, "cmdline").read_bytes()
        except OSError:
            return b""

    return [int(pid) for pid in os.listdir("/proc") if bytes(image) + b"\0/dev/fd/" in command(pid)]


def test_packing_leaves_no_environment_and_no_unpacked_package_behind(author):
    assert not (author.folder / ".provision/env").exists()
    assert not (author.home / ".conda/environments.txt").read_text()
    assert not [
        name for name in author.cached if name.startswith("conda/") or name.endswith("sympy/__init__.py")
    ]
    assert [name for name in author.cached if name.startswith("built/") and name.endswith(".whl")]


def test_a_command_gets_the_environment_its_input_and_its_exit_code(user, image, runner):
    script = 'tool; echo "$CONDA_PREFIX|$GREETING|$ODD|$PWD|$(cat)|$TRITON_CACHE_DIR"; touch made; exit 7'
    odd = "$(id) `id`\n'"
    ran = user.provision("run", "--image", image, "--", "sh", "-c", script, stdin="typed", expect=7, ODD=odd)
    prefix, rest = ran.out.split("\n", 1)
    assert rest.startswith(f"{prefix}|a b|{odd}|{user.folder}|typed|{user.home}/.cache/provision/images/")
    assert ((user.folder / "made").exists(), Path(prefix).exists()) == (True, False)


def test_a_command_can_still_read_the_image_after_a_signal(user, image, runner):
    script = "trap \"python -c 'import sympy'; exit 9\" TERM; echo up; while :; do sleep 0.1; done"
    with started(user, "run", "--image", image, "--", "sh", "-c", script) as process:
        read_until(process.stdout, "up")
        if user.variables["PROVISION_IMAGE_RUNNER"] == "squashfuse":
            # As a scheduler does, at the time limit.
            os.kill(servers_of(image)[0], signal.SIGTERM)
        process.terminate()
        assert (process.wait(), process.stderr.read()) == (9, "")


def test_squashfuse_ends_with_a_command_that_is_killed(user, image):
    with started(user, "run", "--image", image, "--", "sh", "-c", "echo $$; exec cat") as process:
        assert (int(process.stdout.readline()), len(servers_of(image))) == (process.pid, 1)
    wait_until(lambda: not servers_of(image), "squashfuse to end")


def test_the_check_passes_without_root_network_cache_or_project(user, author, image):
    isolated = ("unshare", "--user", "--map-root-user", "--net", *AS_USER, sys.executable, "-m", "provision")
    assert user.provision("run", "--image", image, *STATE).out == "live\n"
    away = author.folder.rename(author.root / "away")
    try:
        ran, copy = (user.run(*isolated, *words) for words in (
            ("check", "--image", image, "--json"), ("run", "--image", image, *STATE)
        ))  # fmt: skip
    finally:
        away.rename(author.folder)
    statuses = {check["name"]: check["status"] for check in ran.json["checks"]}
    assert (ran.code, statuses["internal"], statuses["checks-1"]) == (0, "pass", "skip")
    assert (copy.out, "from the copy in the image" in copy.err) == ("packed\n", True)


def test_it_holds_current_bytecode_but_no_password_and_no_temporary_path(user, image):
    script = 'python -v -c "import sympy" 2>&1 | grep "sympy.* matches"; grep -rlE "$0" "$CONDA_PREFIX"'
    pattern = f"{PASSWORD[:6]}|provision-image-[^/]*/env"
    ran = user.provision("run", "--image", image, "--", "sh", "-c", script, pattern, expect=1)
    assert [".pyc matches /opt/provision-" in line for line in ran.out.splitlines()] == [True]


def test_gpus_are_chosen_for_it(user, image, gpu_machine):
    node = busy_machine(
        gpu_machine, "A100:8.0:40960:9000", "A100:8.0:40960:0", driver="570.86.15", cuda="12.8"
    )
    ran = user.provision(
        "run", "--image", image, "--gpus", "1", "--", "printenv", "CUDA_VISIBLE_DEVICES", **node
    )
    assert ran.out == "1\n"


def test_a_job_mounts_it_on_the_node(user, image, slurm):  # noqa: F811
    job = ("--image", os.path.relpath(image, user.folder), "--via", "slurm", "--gpu-type", "a100")
    ran = user.provision("run", *job, "--", "sh", "-c", 'echo "$SLURMD_NODENAME $GREETING"; exit 4', expect=4)
    assert ran.out == "node1 a b\n"
    checks = user.provision("check", *job, "--json").json["checks"]
    assert {"name": "checks-1", "status": "pass"}.items() <= next(
        c for c in checks if "tool`" in c["detail"]
    ).items()


def test_mistakes_are_refused_before_anything_runs(user, author, image):
    shutil.copy(image, damaged := user.folder / "damaged.sqsh")
    with damaged.open("r+b") as file:
        file.seek(200)
        file.write(b"other")
    assert user.provision("run", "--image", damaged, "--", "true", expect=2).error_code == "file-damaged"
    assert user.provision("check", "--image", image, "-n", "x", expect=2).error_code == "conflicting-options"
    overwrite = ("pack", "--format", "squashfs", "--output", "provision.yml")
    assert author.provision(*overwrite, expect=2).error_code == "file-not-ours"
