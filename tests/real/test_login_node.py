"""The CUDA 11.7 stack where users really build it: under a cap, and then with no network."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import User

pytestmark = pytest.mark.real
PROVISION = (sys.executable, "-m", "provision")


@pytest.fixture
def cleaned(tmp_path):
    yield
    shutil.rmtree(tmp_path)


def test_under_a_gigabyte_of_address_space_on_128_cores(user, tmp_path, cleaned):
    library = tmp_path / "many_cores.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-o", library, Path(__file__).parents[1] / "support/many_cores.c"],
        check=True,
    )
    capped = ["sh", "-c", 'ulimit -v 1000000; exec "$@"', "sh", *PROVISION]
    ran = user.run(
        *capped, "create", "--cuda", "11.7", "--with-pyg", "--gpu", "8.6", "--json", LD_PRELOAD=str(library)
    )
    assert ran.code == 0, ran.out + ran.err
    report = json.loads(ran.out)["check"]
    assert "ulimit -v" in report["limited_by"]
    assert [(check["name"], check["status"]) for check in report["checks"]] == [
        ("import", "skip"),
        ("binaries", "pass"),
        ("cuda", "pass"),
        ("arch-list", "pass"),
    ]
    assert "provision check --via slurm" in user.run(*capped, "check").out
    assert "limited_by" not in user.provision("check", "--json").json


def test_a_pack_passes_the_check_with_no_route_out(user, tmp_path, cleaned):
    user.provision("lock", "--cuda", "cpu", "--with-pyg", "--without", "torchvision,torchaudio")
    packed = user.provision("pack", "--json").json["pack"]
    # Loopback is brought up for the all-reduce; nothing else is there.
    up = (
        "import fcntl, socket, struct; fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 1))"
    )
    isolated = [
        "unshare",
        "--user",
        "--map-root-user",
        "--net",
        "sh",
        "-c",
        f'"$1" -c "{up}" && exec "$@"',
        "sh",
    ]
    ran = User(tmp_path / "other").run(*isolated, *PROVISION, "create", "--from", packed, "--json")
    assert ran.code == 0, ran.out + ran.err
    assert ran.json["check"]["verdict"] == "cpu-only"
