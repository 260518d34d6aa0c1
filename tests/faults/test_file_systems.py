"""File systems without locks or without hard links."""

import subprocess
from pathlib import Path

import pytest

from tests.support.projects import STACK, create, pip, prefix_of, python_says, site_of

pytestmark = pytest.mark.slow
NO_LOCKS_IN_THE_ENVIRONMENT = """
import errno, fcntl, os

def flock(file, operation, real=fcntl.flock):
    if "/.provision/env" in os.readlink(f"/proc/self/fd/{file if isinstance(file, int) else file.fileno()}"):
        raise OSError(errno.ENOSYS, "Function not implemented")
    real(file, operation)

fcntl.flock = flock
"""


def refuse(user, calls, error):
    library, source = user.root / "refusing.so", Path(__file__).with_name("refusing.c")
    options = ["-shared", "-fPIC", f"-DCALLS={calls}", f"-DERROR={error}"]
    subprocess.run(["cc", *options, "-o", library, source], check=True)
    user.variables["LD_PRELOAD"] = str(library)


@pytest.mark.parametrize("error", ["ENOSYS", "ENOLCK"])
def test_a_cache_without_locks_is_refused_with_the_setting_to_change(user, world, error):
    user.provision("lock", *STACK)
    refuse(user, "SYS_flock", error)
    for ran in (create(user, expect=3), user.provision("lock", "--with-pyg", expect=3)):
        assert ("without locks" in ran.err, "PROVISION_CACHE_DIR" in ran.err) == (True, True)
    assert not prefix_of(user).exists()


def test_an_environment_without_locks_works_and_an_update_says_so(user, world):
    (user.root / "sitecustomize.py").write_text(NO_LOCKS_IN_THE_ENVIRONMENT)
    user.variables["PYTHONPATH"] = str(user.root)
    create(user, *STACK)
    assert "has no locks" in create(user, "--with-pyg").err
    assert python_says(user, "import torch, torch_geometric; print(1)") == "1"
    user.provision("remove")
    assert not prefix_of(user).exists()


def test_without_hard_links_a_failed_update_is_still_taken_back(user, world):
    refuse(user, "SYS_link,SYS_linkat", "EPERM")
    world.wheel("einops", "1.0")
    world.conda_module("numpy", "2.2.0", "numpy")
    for version in ("1.0", "2.0"):
        world.conda_module("tool", version, "tool")
    create(user, *STACK, "--add", "tool=1.0")
    assert {(site_of(user) / name / "__init__.py").stat().st_nlink for name in ("tool", "torch")} == {1}
    user.provision("lock", "--add", "tool=2.0", "--without", "torchaudio", *pip("einops"))
    world.refusals["/files/einops"] = 404
    failed = create(user, expect=3, PROVISION_CACHE_DIR=str(user.home / "empty"))
    assert "Removing torchaudio" in failed.err
    assert python_says(user, "import torchaudio, tool; print(tool.__version__)") == "1.0"
