"""--from, as it is typed."""

import shutil

import pytest

from tests.importing.samples import PAPER
from tests.support.cli import User
from tests.support.projects import STACK, python_says, versions
from tests.support.sources import source_files
from tests.support.world import PYTHON


def test_a_refusal_offers_the_upgrade_that_runs(user):
    (user.folder / "environment.yml").write_text(PAPER)
    asked = ("plan", "--from", "environment.yml", "--gpu", "H100", "--json")
    offered = user.provision(*asked, expect=2).json["error"]["command"]
    assert "sm_90" in user.provision(*offered.split()[1:]).json["archs"]


@pytest.mark.real
def test_a_papers_file_gives_a_working_environment_from_pypi_and_conda_forge(tmp_path):
    user = User(tmp_path / "paper")
    try:
        (user.folder / "environment.yml").write_text(PAPER)
        ran = user.provision("create", "--from", "environment.yml")
        assert "numpy<2" in ran.out + ran.err
        assert (user.folder / "environment.yml").read_text() == PAPER
        code = (
            "import einops, torch, tqdm; from torch_geometric.nn import GCNConv;"
            "out = GCNConv(2, 3)(torch.ones(2, 2), torch.tensor([[0], [1]]));"
            "print(torch.__version__, torch.version.cuda, out.detach().numpy().shape)"
        )
        assert python_says(user, code) == "1.13.1+cu117 11.7 (2, 3)"
    finally:
        shutil.rmtree(user.root)


@pytest.mark.slow
def test_a_pin_with_no_usable_wheel_moves_to_the_nearest_that_has_one(user, dated_world):
    dated_world.wheel("solver", "1.0", tag="cp36-cp36m-manylinux1_x86_64")
    dated_world.sdist("solver", "1.0", source_files("solver", "1.0", ""))
    for version in ("1.1", "2.0"):
        dated_world.wheel("solver", version, tag="py3-none-manylinux1_x86_64")
    (user.folder / "requirements.txt").write_text("solver==1.0")
    ran = user.provision("lock", "--from", "requirements.txt", "--as-of", "none", *STACK)
    assert "Replaced solver==1.0 with solver==1.1" in ran.err
    assert "solver==1.1" in (user.folder / "provision.yml").read_text()


@pytest.mark.slow
def test_a_companion_that_only_a_dependency_asks_for_is_the_one_for_this_torch(user, dated_world):
    dated_world.wheel("torchaudio", "2.11.0")
    dated_world.wheel("voices", "1.0", ["torchaudio"])
    (user.folder / "requirements.txt").write_text("voices")
    user.provision("lock", "--from", "requirements.txt", "--as-of", "none", *STACK)
    assert versions(user, "torch", "torchaudio") == ["2.10.0", "2.10.0"]
    user.provision("lock", "--check")


@pytest.mark.slow
def test_a_pin_that_is_too_old_for_torch_itself_is_loosened(user, dated_world):
    dated_world.wheel("torch", "2.1.2", ["typing-extensions"])
    dated_world.wheel("numpy", "1.26.4")
    dated_world.conda("setuptools", "69.0")
    for version in ("3.7.4", "4.1.0"):
        dated_world.wheel("typing-extensions", version)
    (user.folder / "requirements.txt").write_text("torch==2.1.2\ntyping-extensions==3.7.4")
    user.provision(
        "lock", "--from", "requirements.txt", "--as-of", "none", "--python", PYTHON, "--gpu", "H100"
    )
    assert versions(user, "typing-extensions") == ["4.1.0"]
