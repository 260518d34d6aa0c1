import shutil
import sys
from dataclasses import replace

import pytest

from provision.lockfile.export import requirements_text
from provision.lockfile.model import Package
from provision.project.folder import Project
from tests.support.projects import STACK
from tests.support.world import SUBDIR

BACKEND = """
import os, shutil
def build_wheel(folder, *_, **__):
    return os.path.basename(shutil.copy("tool-1.0-py3-none-any.whl", folder))
"""


@pytest.fixture
def lock(user, world):
    world.conda("aardvark", "1.0", depends=["zebra"])
    world.conda("zebra", "1.0", depends=["python"])
    world.conda_module("numpy", "2.2.0", "numpy")
    user.provision("lock", *STACK, "--add", "aardvark", "--without", "torchvision,torchaudio")
    return Project(user.folder).lock()


def pip_install(user):
    options = ["--no-deps", "--no-cache-dir", "--no-compile", "--disable-pip-version-check"]
    command = [sys.executable, "-m", "pip", "install", *options, "--no-build-isolation"]
    return user.run(*command, "--target", "site", "--requirement", "wheels.txt")


def test_micromamba_installs_the_explicit_list(user, world, lock):
    if not (micromamba := shutil.which("micromamba")):
        pytest.skip("micromamba is not installed")
    ran = user.provision("export")
    assert "--format requirements" in ran.err
    assert ran.out.index("/python-") < ran.out.index("/zebra-") < ran.out.index("/aardvark-")
    # The lock has a channel's public address, and only the mirror is to be reached.
    public = lock.find("python").url.partition("/conda-forge/")[0]
    (user.folder / "list.txt").write_text(ran.out.replace(public, f"{world.url}/conda"))
    prefix = user.root / "env"
    made = user.run(micromamba, "create", "-y", "--no-rc", "-r", user.home, "-p", prefix, "-f", "list.txt")
    assert made.code == 0, made.err
    installed = {path.name.rsplit("-", 2)[0] for path in prefix.glob("conda-meta/*.json")}
    assert installed == {"python", "pip", "numpy", "aardvark", "zebra"}


def test_pip_installs_the_requirements_and_checks_their_hashes(user, world, lock):
    file = user.folder / "wheels.txt"
    arguments = ("export", "--format", "requirements", "--output", file.name, "--platform", SUBDIR)
    file.write_text("mine\n")
    assert "not written by provision" in user.provision(*arguments, expect=2).err
    assert file.read_text() == "mine\n"
    file.unlink()
    user.provision(*arguments)
    ran = pip_install(user)
    assert ran.code == 0, ran.err
    installed = {path.stem.replace("_", "-") for path in user.folder.glob("site/*.dist-info")}
    assert installed == {f"{wheel.name}-{wheel.version}" for wheel in lock.managed_by("pip")}
    world.wheel("nvidia-nccl-cu12", "2.27.5", code="changed = True")
    assert "DO NOT MATCH THE HASHES" in pip_install(user).err


def test_pip_takes_a_git_commit_beside_hashed_wheels(user, world, lock):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    world.wheel("tool", "1.0")
    shutil.copy(world.root / "files/tool-1.0-py3-none-any.whl", user.folder)
    (user.folder / "backend.py").write_text(BACKEND)
    (user.folder / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
    )
    git = ("git", "-c", "user.name=a", "-c", "user.email=a@example.org")
    for step in ("init", "add .", "commit -m first", "rev-parse HEAD"):
        commit = user.run(*git, *step.split()).out.strip()
    tool = Package("tool", "1.0", "pip", f"git+file://localhost{user.folder}@{commit}", commit)
    text = requirements_text(replace(lock, packages=(lock.find("python"), lock.find("sympy"), tool)))
    assert f"#sha256={lock.find('sympy').sha256}" in text
    (user.folder / "wheels.txt").write_text(text)
    ran = pip_install(user)
    assert ran.code == 0, ran.err
    assert (user.folder / "site/tool").is_dir()


def test_without_a_lock_it_says_how_to_make_one(user):
    assert "provision lock" in user.provision("export", expect=2).err
