"""The extras of a `local` entry, in each of the forms that a project declares them."""

import pytest
from packaging.requirements import Requirement

from provision.core.errors import BadInput
from provision.sources.local import local_packages

FORMS = {
    "pyproject.toml": """
[project]
name = "mine"
dependencies = ["einops"]
[project.optional-dependencies]
Train = ["wandb", "tomli; python_version < '3.11'"]
docs = ["sphinx"]
all = ["mine[train,docs,all]"]
""",
    "setup.py": """
EXTRAS = {"train": ["wandb"], "train:python_version < '3.11'": "tomli", "docs": ["sphinx"]}
setup(name="mine", install_requires=["einops"], extras_require=EXTRAS)
""",
    "PKG-INFO": """\
Name: mine
Requires-Dist: einops
Requires-Dist: wandb; extra == "train" or extra == 'other'
Requires-Dist: tomli; python_version < '3.11' and extra == 'train'
Requires-Dist: sphinx; extra == "docs"
""",
    "mine.egg-info/requires.txt": "einops\n[train]\nwandb\n[train:python_version < '3.11']\ntomli\n"
    "[docs]\nsphinx",
}


def required(folder, file, entry, python="3.10"):
    (folder / "setup.py").touch()
    (folder / file).parent.mkdir(exist_ok=True)
    (folder / file).write_text(FORMS[file])
    found = map(Requirement, local_packages(folder, [entry])[0].requires())
    return {one.name for one in found if not one.marker or one.marker.evaluate({"python_version": python})}


@pytest.mark.parametrize("file", FORMS)
def test_an_extra_adds_its_requirements_and_keeps_their_other_conditions(tmp_path, file):
    assert required(tmp_path, file, "-e .") == {"einops"}
    assert required(tmp_path, file, "-e .[train]") == {"einops", "wandb", "tomli"}
    assert required(tmp_path, file, "-e .[train,docs]", python="3.12") == {"einops", "wandb", "sphinx"}
    with pytest.raises(BadInput) as refusal:
        required(tmp_path, file, "-e .[trian]")
    assert refusal.value.code == "unknown-extra"


def test_an_extra_may_include_others(tmp_path):
    assert required(tmp_path, "pyproject.toml", ".[all]") == {"einops", "wandb", "tomli", "sphinx"}
