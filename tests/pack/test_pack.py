import io
import shutil
import subprocess
import sys
import tarfile

import pytest

from tests.support.cli import User
from tests.support.projects import STACK, create, prefix_of, python_says, snapshot


@pytest.fixture
def packed(user, world):
    user.provision("lock", *STACK, "--with-pyg")
    return user.provision("pack", "--json").json["pack"]


@pytest.fixture
def other(tmp_path):
    return User(tmp_path / "other")


def rewritten(path, changes):
    with tarfile.open(path) as archive:
        contents = {member.name: archive.extractfile(member).read() for member in archive} | changes
    with tarfile.open(path, "w") as archive:
        for name, data in contents.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def test_it_installs_at_any_prefix_with_no_server_and_no_cache(user, world, packed, other):
    world.close()
    create(other, "--from", packed, "-p", other.root / "any where")
    assert python_says(other, "import torch_geometric as g; print(g.__version__)") == "2.8.0"
    assert (other.folder / "conda-lock.yml").read_bytes() == (user.folder / "conda-lock.yml").read_bytes()
    assert not create(other, "--offline", "--json").json["changed"]
    assert not list((other.home / ".cache/provision").glob("pack-*"))


def test_it_installs_in_a_network_namespace_with_no_route_out(packed, other):
    isolated = ["unshare", "--user", "--map-root-user", "--net"]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("this kernel gives no network namespace")
    ran = other.run(*isolated, sys.executable, "-m", "provision", "create", "--no-check", "--from", packed)
    assert ran.code == 0, ran.err
    assert python_says(other, "import torch; print(torch.__version__)") == "2.10.0"


@pytest.mark.parametrize("name", ["sympy-1.14.0-py3-none-any.whl", "pip-25.0-0.tar.bz2"])
def test_a_changed_file_is_refused(packed, other, name):
    ran = create(other, "--from", rewritten(packed, {f"packages/{name}": b"other"}), expect=3)
    assert (ran.error_code, name in ran.err) == ("hash-mismatch", True)
    assert not prefix_of(other).exists()


@pytest.mark.parametrize(
    "name", ["project/../escaped.yml", "project/env-templates/../../escaped", "project/.bashrc"]
)
def test_a_member_that_leads_elsewhere_is_refused(packed, other, name):
    ran = create(other, "--from", rewritten(packed, {name: b""}), expect=2)
    assert (ran.error_code, name in ran.err) == ("file-damaged", True)
    assert snapshot(other.root) == {}


def test_a_truncated_pack_is_refused(packed, other):
    with open(packed, "r+b") as file:
        file.truncate(9000)
    assert create(other, "--from", packed, expect=2).error_code == "file-damaged"


def test_a_damaged_or_newer_manifest_is_refused(packed, other):
    for text, code in [
        (b'{"version": 1, "platform": "linux-64", "built": {"fused": {}}}', "file-damaged"),
        (b'{"version": 2}', "format-too-new"),
    ]:
        assert create(other, "--from", rewritten(packed, {"pack.json": text}), expect=2).error_code == code


def test_neither_packing_nor_unpacking_overwrites_the_users_file(user, packed, other):
    (other.folder / "provision.yml").write_text("cuda: cpu\n")
    assert create(other, "--from", packed, expect=2).error_code == "file-not-ours"
    assert (
        user.provision("pack", "--output", other.folder / "provision.yml", expect=2).error_code
        == "file-not-ours"
    )
    assert snapshot(other.folder) == {str(other.folder / "provision.yml"): b"cuda: cpu\n"}


def test_a_stale_lock_is_not_packed(user, packed):
    with (user.folder / "provision.yml").open("a") as recipe:
        recipe.write("pip: [einops]\n")
    assert "provision lock" in user.provision("pack", expect=2).err
