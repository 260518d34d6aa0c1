"""Updates that fail, full disks, crowds, and places that are hard to name."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.projects import STACK, create, prefix_of, python_says, site_of, snapshot

pytestmark = pytest.mark.slow
WORKS = "import torch; print(torch.__version__)"


@pytest.mark.parametrize("failing", ["a download", "a post-link script"])
def test_an_update_that_fails_leaves_the_earlier_environment_byte_for_byte(user, world, failing):
    create(user, *STACK)
    (site_of(user) / "mine.py").write_text("kept")
    (prefix_of(user) / "settings").write_text("old")
    before = snapshot(prefix_of(user))
    world.conda_module("numpy", "2.2.0", "numpy")
    world.conda(
        "hooked",
        "1.0",
        {"bin/.hooked-post-link.sh": 'echo new > "$PREFIX/settings"; exit 1' if "script" in failing else ""},
    )
    user.provision("lock", "--add", "hooked", "--with-pyg", "--without", "torchaudio")
    if "download" in failing:
        world.refusals["/files/torch_geometric"] = 404
    create(user, expect=3, PROVISION_CACHE_DIR=str(user.home / "empty"))
    assert snapshot(prefix_of(user)) == before
    assert python_says(user, "import torchaudio; print(1)") == "1"


def test_eight_runs_on_one_cache_all_come_out_whole(user, world):
    user.provision("lock", *STACK)
    prefixes = [user.root / f"env {number}" for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda prefix: create(user, "-p", prefix, PROVISION_CACHE_DIR=str(user.root / "cache")),
                prefixes,
            )
        )
    assert [user.run(prefix / "bin/python", "-c", WORKS).out for prefix in prefixes] == ["2.10.0\n"] * 8
    assert len(user.provision("list", "--json").json["environments"]) == 8


@pytest.mark.parametrize("name", ["with  spaces", "größe-環境", ""], ids=["spaces", "letters", "long"])
def test_an_awkward_prefix_works(user, world, name):
    prefix = user.root / (name or "x" * (199 - len(str(user.root))))
    create(user, *STACK, "-p", prefix)
    assert python_says(user, "import sys, torch; print(sys.prefix)") == str(prefix)


def test_a_prefix_too_long_for_condas_binaries_is_refused_at_the_start(user, world):
    ran = create(user, *STACK, "-p", user.root / ("x" * 240), expect=2)
    assert (ran.error_code, "240 bytes" in ran.err) == ("prefix-unusable", True)
    assert world.requests == []


def test_a_package_cannot_write_outside_the_prefix(user, world):
    world.conda_module("numpy", "2.2.0", "numpy")
    world.conda("climber", "1.0", {"../../../escaped": "x"})
    create(user, *STACK, "--add", "climber", expect=3)
    assert not list(user.root.rglob("escaped"))


def test_a_lock_entry_cannot_name_a_place_outside_the_cache(user, world):
    user.provision("lock", *STACK)
    lock = user.folder / "conda-lock.yml"
    lock.write_text(lock.read_text().replace("/pip-25.0-0.tar", "/..%2F..%2Fpip-25.0-0.tar"))
    ran = create(user, expect=2)
    assert (ran.error_code, "conda-lock.yml, line" in ran.err) == ("file-invalid", True)


def test_a_version_that_rattler_could_not_read_is_refused_by_name(user, world):
    user.provision("lock", *STACK)
    lock = user.folder / "conda-lock.yml"
    lock.write_text(lock.read_text().replace("version: '25.0'", "version: '25.0+a+b'"))
    assert "entry for pip is damaged" in create(user, expect=2).err


@pytest.fixture
def with_mount(user):
    """Runs provision with a small or read-only file system of its own at `user.root / "mount"`."""
    isolated = ["unshare", "--user", "--map-root-user", "--mount"]
    (user.root / "mount").mkdir()
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("this kernel gives no mount namespace")

    def run(options, *arguments, **variables):
        script = f'mount -t tmpfs -o {options} none "$0" && exec "$@"'
        return user.run(
            *isolated,
            "sh",
            "-c",
            script,
            user.root / "mount",
            sys.executable,
            "-m",
            "provision",
            *arguments,
            **variables,
        )

    return run


@pytest.mark.parametrize("options", ["size=1m", "nr_inodes=30", "ro"])
@pytest.mark.parametrize("place", ["prefix", "cache"])
def test_a_full_or_read_only_disk_is_named_and_nothing_is_lost(user, world, with_mount, options, place):
    world.wheel("large", "1.0", code=f"# {'x' * 3_000_000}")
    user.provision("lock", *STACK, "--pip", "large")
    before = {path: path.read_bytes() for path in user.folder.glob("*.yml")}
    small = user.root / "mount" / place
    flags, variables = (["-p", small], {}) if place == "prefix" else ([], {"PROVISION_CACHE_DIR": str(small)})
    ran = with_mount(options, "create", "--no-check", *flags, **variables)
    assert (ran.code, "Traceback" in ran.err) == (3, False), ran.err
    assert ("Read-only" if options == "ro" else "space") in ran.err.partition("error:")[2].partition("fix:")[
        0
    ]
    assert {path: path.read_bytes() for path in user.folder.glob("*.yml")} == before
    assert not prefix_of(user).exists()


def test_a_small_temporary_folder_is_enough(user, world, with_mount):
    filler = os.urandom(3_000_000).hex()
    world.wheel("large", "1.0", code=f"# {filler}")
    world.conda("pip", "26.0", {"share/filler": filler}, ["python"])
    ran = with_mount(
        "size=1m", "create", "--no-check", *STACK, "--pip", "large", TMPDIR=str(user.root / "mount")
    )
    assert ran.code == 0, ran.err


def test_it_works_without_a_home_variable(user, world):
    """The account's own home is then meant, which here is swapped for one that cannot be written."""
    (user.root / "sitecustomize.py").write_text(
        "import pwd\nreal = pwd.getpwuid\npwd.getpwuid = lambda uid: "
        "pwd.struct_passwd((*real(uid)[:5], '/proc/home', ''))\n"
    )
    del user.variables["HOME"]
    user.variables["PYTHONPATH"] = str(user.root)
    assert "PROVISION_CACHE_DIR" in create(user, *STACK, expect=3).err
    create(user, *STACK, PROVISION_CACHE_DIR=str(user.root / "cache"))
    assert python_says(user, WORKS) == "2.10.0"


@pytest.fixture
def in_namespace(user, with_mount):
    """Runs a shell script that may mount, with $C for `create` and $M for an empty folder."""

    def run(script):
        variables = {"C": "provision create --no-check", "M": str(user.root / "mount")}
        ran = user.run("unshare", "--user", "--map-root-user", "--mount", "sh", "-exc", script, **variables)
        assert ran.code == 0, ran.err
        return ran

    return run


@pytest.mark.parametrize(
    "limit",
    [
        "size=$(( $(df -k --output=used $M | tail -1) + 400 ))k",
        "nr_inodes=$(( $(df --output=iused $M | tail -1) + 20 ))",
    ],
    ids=["space", "inodes"],
)
def test_a_disk_that_fills_during_an_update_leaves_what_worked(user, world, in_namespace, limit):
    # Its size is unknown beforehand, as with a quota.
    world.conda("large-data", "1.0", {"share/filler": "x" * 3_000_000})
    world.conda_module("numpy", "2.2.0", "numpy")
    ran = in_namespace(f"""
        mount -t tmpfs none $M; $C {" ".join(STACK)} -p $M/env; cat *.yml > ../before
        mount -o remount,{limit} $M
        if $C --add large-data --without torchaudio; then exit 1; fi
        cat *.yml | cmp - ../before
        provision run -- python -B -c 'import torchaudio, numpy'
        $C | grep 'Nothing to do'
    """)
    assert "[disk-full]" in ran.err


def test_a_read_only_cache_and_a_read_only_environment_serve(user, world, in_namespace):
    create(user, *STACK, PROVISION_CACHE_DIR=str(user.root / "mount"))
    world.requests.clear()
    in_namespace("""
        export PROVISION_CACHE_DIR=$M
        mount --bind $M $M; mount -o remount,bind,ro $M
        $C --offline -p second; provision run -- python -c 'import torch'
        test -z "$(find second -type l -lname '/*')"
        mount --bind "$PWD" "$PWD"; mount -o remount,bind,ro "$PWD"; cd "$PWD"
        $C --locked; provision run -- python -c 'import torch'
    """)
    assert world.requests == []
