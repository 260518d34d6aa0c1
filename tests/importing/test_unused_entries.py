"""An export holds all that its author had, and some of that can no longer be installed."""

import json
import re
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from provision.api.workspaces import _overruled
from provision.backends.mirrors import wheel_mirrors
from provision.backends.package_index import PackageIndex
from provision.catalog.modules import meant_by
from provision.core import Progress
from provision.project.folder import Project
from provision.recipe.model import Recipe
from provision.sources.usage import RepositoryUse
from tests.support.projects import STACK, versions, write

LOCK = ("lock", "--from", ".", "--as-of", "2026-06-01", *STACK)


def notebook(*lines):
    return json.dumps({"cells": [{"source": list(lines)}]}, indent=1)


@pytest.mark.parametrize(
    ("recipe", "files", "is_spare"),
    [
        (Recipe(pip=("slides==3.0",)), {}, True),
        (Recipe(pip=("slides==3.0",)), {"tools/b.py": "def f():\n    import slides"}, False),
        (Recipe(pip=("pyyaml==3.13",)), {"b.ipynb": notebook("x = 1\n", "from yaml import load")}, False),
        (Recipe(pip=("pyyaml==3.13",)), {"b.ipynb": notebook("import re\n", "taken from yaml files")}, True),
        (Recipe(pip=("en-core-web-sm==2.3",)), {"b.py": "def f(): load('en_core_web_sm')"}, False),
        (Recipe(pip=("slides @ git+https://git.example.org/slides",)), {}, False),
        (Recipe(add=("ucsc-liftover",)), {}, True),
        (Recipe(add=("ucsc-liftover",)), {"b.py": "run(['liftOver', file])"}, False),
        (Recipe(add=("hmmer",)), {"README.md": "bash go.sh", "go.sh": "# needs HMMER"}, False),
        (Recipe(add=("hmmer",)), {"jobs/align.slurm": "# needs HMMER"}, False),
        (Recipe(pip=("slides",)), {"conf/a.yaml": "_target_: slides.Deck"}, False),
        (Recipe(pip=("slides",)), {"env.yaml": "dependencies: [slides]"}, True),
        (Recipe(pip=("tables==3.4",)), {"b.py": "import pandas\npandas.read_hdf(file)"}, False),
        (Recipe(add=("gdal=2.1",)), {"b.py": "import osgeo"}, False),
        (Recipe(pip=("slides",)), {".provision/env/b.ipynb": notebook("import slides")}, True),
        (Recipe(pip=("slides",)), {"b.ipynb": json.dumps({"cells": [{"outputs": ["slides 3.0"]}]})}, True),
    ],
)
def test_what_counts_as_a_use(tmp_path, recipe, files, is_spare):
    write(tmp_path, {"a.py": "import torch"} | files)
    assert RepositoryUse([tmp_path]).is_spare(*recipe.projects, recipe) is is_spare


def test_without_code_nothing_is_known_to_be_unused(tmp_path):
    assert not RepositoryUse([tmp_path]).is_spare("slides", Recipe(pip=("slides",)))


@pytest.fixture
def export(user, dated_world):
    others = [f"other{number}" for number in range(40)]
    for name in others:
        dated_world.releases(name, {"0.5": "2020-01-01", "1.0": "2021-01-01", "2.0": "2021-06-01"})
    dated_world.conda_module("numpy", "2.2.0", "numpy")
    # Its only release needs what no release of torch can stand beside.
    dated_world.wheel("slides", "3.0", ["other1<2", "other2<2", "sympy<0.1"], day="2021-01-01")

    def written(code, conda=(), pip=()):
        pins = ", ".join([*(f"{one}==1.0" for one in others), *pip])
        text = f"channels: [conda-forge]\ndependencies: [{', '.join([*conda, f'pip: [{pins}]'])}]"
        write(user.folder, {"environment.yml": text, "README.md": "python a.py", "a.py": code})

    return written


@pytest.mark.slow
def test_they_are_left_out_and_no_pin_moves_for_them(user, export):
    export("import other7", conda=["spams=2.6"], pip=["slides==3.0", "in-house==0.1"])
    ran = user.provision(*LOCK)
    assert sorted(re.findall(r"Left out ([\w-]+)", ran.err)) == ["in-house", "slides", "spams"]
    assert set(Project(user.folder).recipe().pip) >= {f"other{number}==1.0" for number in range(40)}
    user.provision("lock", "--check")


@pytest.mark.slow
def test_one_that_the_code_imports_is_an_error(user, export):
    export("import other7, slides", pip=["slides==3.0"])
    assert "'slides' cannot be installed" in user.provision(*LOCK, expect=2).err


@pytest.mark.slow
def test_one_that_is_typed_is_an_error(user, export):
    export("import other7")
    assert "'slides' cannot be installed" in user.provision(*LOCK, "--pip", "slides", expect=2).err


@pytest.mark.slow
def test_a_typed_version_of_a_wheel_replaces_the_files_conda_entry(user, dated_world):
    dated_world.wheel("leiden", "0.8.0", day="2021-01-01")
    write(user.folder, {"environment.yml": "channels: [conda-forge]\ndependencies: [leiden=0.7.0]"})
    user.provision(*LOCK, "--pip", "leiden==0.8.0")
    assert versions(user, "leiden") == ["0.8.0"]


def test_a_typed_wheel_does_not_replace_the_program_of_its_name():
    imported = Recipe(add=("graphviz=2.40", "scipy=1.5", "h5py"))
    typed = ["graphviz==0.20", "scipy==1.9", "h5py; python_version >= '3'"]
    assert _overruled(imported, typed, Progress()).add == ("graphviz=2.40", "h5py")


def test_a_well_known_name_is_never_respelled():
    assert [meant_by(one) for one in ("kaldi-io", "kaldiio", "g2pen")] == [None, None, "g2p-en"]


@pytest.mark.parametrize(("status", "is_lacking"), [(404, True), (503, False)])
def test_an_index_that_is_down_does_not_say_that_a_project_is_gone(monkeypatch, status, is_lacking):
    class Answer(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(status)

    with HTTPServer(("127.0.0.1", 0), Answer) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{server.server_port}/simple")
        lacks = PackageIndex(wheel_mirrors()).lacks("slides")
        server.shutdown()
    assert lacks is is_lacking
