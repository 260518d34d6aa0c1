"""The real conda, micromamba and conda-lock, on our files and environments, and we on theirs."""

import json
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.cli import User
from tests.support.projects import locked, python_says

MICROMAMBA = shutil.which("micromamba")
CONDA_LOCK = Path(sys.executable).with_name("conda-lock")
VERSIONS = "import torch, torch_geometric as g; print(torch.__version__, g.__version__)"
pytestmark = [pytest.mark.real, pytest.mark.skipif(not MICROMAMBA, reason="micromamba is not installed")]


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("ecosystem"))
    user.variables |= {
        "MAMBA_ROOT_PREFIX": str(user.home / "mamba"),
        "PIP_CERT": user.variables.get("SSL_CERT_FILE", ""),
    }
    user.provision("lock", "--cuda", "cpu", "--with-pyg", "--without", "torchvision,torchaudio")
    shutil.copytree(user.folder, user.root / "pinned")
    # In this lock, a wheel takes the place of conda's copy.
    user.provision("lock", "--pip", "packaging==23.2", "--dir", user.root / "pinned")
    # The peers would otherwise fetch their map of names.
    names = {"torch": "pytorch"}
    mapping = {
        pypi: {"conda_name": conda, "import_name": pypi, "mapping_source": "local", "pypi_name": pypi}
        for pypi, conda in names.items()
    }
    (user.home / "names.json").write_text(json.dumps(mapping))
    yield user
    shutil.rmtree(user.root)


def succeeds(user, *command):
    ran = user.run(*command)
    assert ran.code == 0, ran.out + ran.err
    return ran.out


def conda_lock(user, *arguments):
    names = ("--pypi_to_conda_lookup_file", (user.home / "names.json").as_uri())
    succeeds(user, CONDA_LOCK, "lock", "--conda", MICROMAMBA, "--platform", "linux-64", *names, *arguments)


@pytest.mark.parametrize(
    "command",
    [
        (CONDA_LOCK, "install", "--conda", MICROMAMBA, "../pinned/conda-lock.yml"),
        (MICROMAMBA, "create", "--yes", "--file", "../pinned/conda-lock.yml"),
        (MICROMAMBA, "create", "--yes", "--file", "environment.yml"),
    ],
    ids=[
        "conda-lock installs our lock",
        "micromamba installs our lock",
        "micromamba takes our environment.yml",
    ],
)
def test_a_peer_makes_the_same_stack(ours, tmp_path, command):
    succeeds(ours, *command, "--prefix", tmp_path / "env")
    versions = succeeds(ours, tmp_path / "env/bin/python", "-c", VERSIONS).split()
    packaging = succeeds(
        ours, tmp_path / "env/bin/python", "-c", "import packaging as p; print(p.__version__)"
    )
    shutil.rmtree(tmp_path)
    assert (packaging.strip() == "23.2") == ("pinned" in command[-1])
    assert versions == [locked(ours)["pytorch"], locked(ours)["torch-geometric"]]


def test_conda_lock_locks_our_environment_file_and_we_install_its_lock(ours):
    theirs = ours.root / "theirs"
    theirs.mkdir()
    conda_lock(ours, "--file", "environment.yml", "--lockfile", theirs / "conda-lock.yml")
    before = (theirs / "conda-lock.yml").read_bytes()
    made = ours.provision("create", "--from", theirs / "conda-lock.yml", "--dir", theirs, "--json").json
    wanted = {entry["name"]: entry["version"] for entry in yaml.safe_load(before)["package"]}
    assert (made["torch"], made["cuda"], made["check"]["verdict"]) == (wanted["pytorch"], "cpu", "cpu-only")
    assert python_says(ours, VERSIONS, "--dir", theirs).split() == [
        wanted["pytorch"],
        wanted["torch-geometric"],
    ]
    assert (theirs / "conda-lock.yml").read_bytes() == before


def test_conda_lists_and_activates_our_environment_by_name(ours):
    base = ours.home / "mamba"
    succeeds(ours, MICROMAMBA, "install", "--yes", "--name", "base", "--channel", "conda-forge", "conda")
    conda = base / "bin" / "conda"
    ours.provision("create", "--no-check", "-n", "ours")
    assert str(base / "envs/ours") in json.loads(succeeds(ours, conda, "env", "list", "--json"))["envs"]
    listed = {row["name"]: row for row in json.loads(succeeds(ours, conda, "list", "-n", "ours", "--json"))}
    assert {name: listed[name]["version"] for name in ("pytorch", "torch-geometric")}.items() <= locked(
        ours
    ).items()
    assert listed["pytorch"]["channel"] == "conda-forge"
    script = (
        'eval "$("$0" shell.bash hook)"; conda activate ours; echo $PYTHONNOUSERSITE; conda deactivate; '
        'echo "[$PYTHONNOUSERSITE]"'
    )
    assert succeeds(ours, "bash", "-c", script, conda).split() == ["1", "[]"]
