"""Edits of provision.yml: its comments, and the entries of `environments`."""

from dataclasses import replace

import pytest

from provision import api
from provision.core import BadInput, documents
from provision.project.folder import Project
from provision.recipe.editor import edit_recipe
from provision.recipe.reader import parse_recipe

COMMENTED = """\
# Our stack.
version: 1
pip:
- einops  # reshapes
# Old, for the paper.
- timm==0.9  # keep
- tqdm

# Run by the check.
checks:
- |
  # not a comment

  true
local: [ops]
# The end.
"""


def parse(text):
    return parse_recipe(documents.parse(text, "provision.yml"))


@pytest.mark.parametrize(
    ("changes", "old", "new"),
    [
        ({"pip": ("einops", "timm==0.9", "tqdm", "rich")}, "- tqdm\n", "- tqdm\n- rich\n"),
        ({"pip": ("einops", "timm==0.9")}, "- tqdm\n", ""),
        ({"pip": ("timm==0.9", "tqdm")}, "- einops  # reshapes\n", ""),
        ({"pip": ("einops", "timm==1.0", "tqdm")}, "0.9", "1.0"),
        ({"local": ("./ops", "-e .")}, "[ops]", '[ops, "-e ."]'),
    ],
)
def test_an_edit_changes_only_its_own_line(changes, old, new):
    assert edit_recipe(COMMENTED, replace(parse(COMMENTED), **changes)) == COMMENTED.replace(old, new)


def test_the_next_keys_comment_outlives_a_list():
    edited = edit_recipe(COMMENTED, replace(parse(COMMENTED), pip=()))
    assert "\n\n# Run by the check.\nchecks:\n" in edited
    assert parse(edited).checks == parse(COMMENTED).checks


DEFAULT = """\
version: 1
cuda: "12.8"
torch: "2.10"
with: [pyg]
without: [torchaudio]
pip: [einops, wandb]
variables: {A: one}
target: {platform: linux-64, gpus: ["8.0"], driver: "570"}
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PROVISION_TORCH_INDEX", raising=False)
    (tmp_path / "provision.yml").write_text(DEFAULT)
    return tmp_path


def test_an_environment_inherits_what_it_does_not_override(project):
    entry = "environments:\n  ci:\n    cuda: cpu\n    torch: auto\n    without: [wandb, pyg]\n"
    entry += "    pip: [einops==0.7, pytest]\n    variables: {B: two}\n  same:\n"
    (project / "provision.yml").write_text(DEFAULT + entry)
    ci = Project(project, "ci").recipe()
    assert (ci.cuda, ci.versions, ci.features, ci.without) == ("cpu", {}, set(), {"torchaudio"})
    assert (ci.pip, ci.variables, ci.target.gpus) == (("einops==0.7", "pytest"), {"A": "one", "B": "two"}, ())
    same = Project(project, "same").recipe()
    assert same == replace(parse(DEFAULT), environment_file="environment.same.yml")


@pytest.mark.parametrize(
    ("flags", "entry"),
    [
        ({"cuda": "cpu"}, {"cuda": "cpu"}),
        ({"torch": "auto", "pip": ["pytest", "einops"]}, {"torch": "auto", "pip": ["pytest"]}),
        ({"without": "pyg,torchvision"}, {"without": ["pyg", "torchvision"]}),
        ({"pip": "torchaudio"}, {"with": ["torchaudio"]}),
        ({"gpu": "H100"}, {"target": {"gpus": ["9.0"]}}),
    ],
)
def test_flags_write_only_the_difference(project, flags, entry):
    api.render(env="other", **flags)
    text = (project / "provision.yml").read_text()
    assert text.startswith(DEFAULT)
    assert parse(text).as_document()["environments"] == {"other": entry}
    api.render(env="other")
    assert (project / "provision.yml").read_text() == text
    assert not (project / "environment.yml").exists()


def test_someone_elses_file_for_that_name_stays(project):
    (project / "environment.dev.yml").write_text("name: theirs")
    assert project / "environment.provision.dev.yml" in api.render(env="dev", pip="pytest").files
    assert (project / "environment.dev.yml").read_text() == "name: theirs"


@pytest.mark.parametrize(("name", "code"), [("cj", "unknown-environment"), ("../x", "invalid-value")])
@pytest.mark.parametrize("function", [api.plan, api.check, api.packages])
def test_a_wrong_name_makes_no_environment(project, function, name, code):
    with pytest.raises(BadInput) as error:
        function(env=name)
    assert error.value.code == code
