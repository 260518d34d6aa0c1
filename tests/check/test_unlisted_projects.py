"""A module that no list names is looked up on the index, and offered only with evidence."""

import shlex
from dataclasses import replace
from datetime import date

import pytest

from provision.api.unlisted_projects import with_unlisted_projects
from provision.backends.mirrors import wheel_mirrors
from provision.backends.package_index import PackageIndex
from provision.check.script_imports import script_row
from provision.core.check_report import CheckReport
from provision.recipe.model import Recipe
from provision.sources.scripts import Scripts
from tests.support.projects import STACK, python_says, write

YEARS = {f"1.{number}": f"202{number}-03-01" for number in range(5)}
FIT = "import tuner, tqdm\ndef fit():\n    tuner.report(1)"


@pytest.mark.slow
def test_the_command_adds_it(user, dated_world):
    dated_world.releases("tuner", YEARS, code="report = print")
    dated_world.releases("tqdm", {"4.0": "2020-01-01"})
    write(user.folder, {"requirements.txt": "torch", "README.md": "python fit.py", "fit.py": FIT})
    said = user.provision("create", "--from", ".", "--as-of", "none", *STACK, expect=1).out
    assert "tuner had 5 releases on PyPI" in said
    user.provision(*shlex.split(said.splitlines()[-1])[1:])
    assert python_says(user, "import fit; fit.fit()") == "1"


@pytest.mark.parametrize(
    ("days", "code", "cutoff", "is_offered"),
    [
        (YEARS, "report = print", None, True),
        (YEARS, "from .trial import *", None, True),
        (YEARS, "other = 1", None, False),
        (YEARS, "report = print", date(2023, 6, 1), False),
        (dict.fromkeys(YEARS, "2020-01-01"), "report = print", None, False),
    ],
)
def test_it_must_have_a_history_and_the_names(world, monkeypatch, tmp_path, days, code, cutoff, is_offered):
    world.releases("tuner", days, code=code)
    monkeypatch.setenv("UV_DEFAULT_INDEX", world.variables["PIP_INDEX_URL"])
    write(tmp_path, {"README.md": "python fit.py", "fit.py": FIT})
    row = script_row(Scripts(tmp_path), lambda _: False)
    report = replace(CheckReport.of([row.result]), unknown_modules=row.unknown_modules)
    hint = with_unlisted_projects(report, Recipe(as_of=cutoff), tmp_path).checks[0].hint
    assert hint.options["pip"] == ["tqdm", "tuner"][: 1 + is_offered]


@pytest.mark.parametrize(
    ("said", "releases", "is_offered"),
    [("We use [Tuner](https://example.org/paper).", 2, True), ("A tuner.", 2, False), ("`tuner`", 1, False)],
)
def test_a_young_project_counts_if_the_readme_names_it(
    world, monkeypatch, tmp_path, said, releases, is_offered
):
    world.releases("tuner", {f"0.{one}": "2024-03-01" for one in range(releases)}, code="report = print")
    monkeypatch.setenv("UV_DEFAULT_INDEX", world.variables["PIP_INDEX_URL"])
    write(tmp_path, {"README.md": f"{said}\npython fit.py", "fit.py": FIT})
    row = script_row(Scripts(tmp_path), lambda _: False)
    report = replace(CheckReport.of([row.result]), unknown_modules=row.unknown_modules)
    hint = with_unlisted_projects(report, Recipe(check_imports=(".",)), tmp_path).checks[0].hint
    assert ("tuner" in hint.options["pip"]) == is_offered


@pytest.mark.parametrize(
    ("readme", "code", "other"),
    [
        ("", "import config", "b.py"),
        ("", "import tuner", "far/tuner.py"),
        ("See https://example.org/a/tuner", "import tuner", "b.py"),
    ],
)
def test_what_the_repository_may_mean_otherwise_is_not_looked_up(tmp_path, readme, code, other):
    write(tmp_path, {"README.md": f"{readme}\npython fit.py", "fit.py": code, other: ""})
    row = script_row(Scripts(tmp_path), lambda _: False)
    assert (row.result.status, row.unknown_modules) == ("fail", {})


def test_a_module_is_read_from_a_wheel_or_a_source_archive(world, monkeypatch):
    files = {"src/tuner.py": "shadowed", "src/tuner/__init__.py": "report = 1", "src/tuner/trial.py": ""}
    world.sdist("tuner", "1.0", files)
    world.wheel("tuner", "2.0", code="report = 2")
    monkeypatch.setenv("UV_DEFAULT_INDEX", world.variables["PIP_INDEX_URL"])
    index = PackageIndex(wheel_mirrors(()))
    old, new = (index.module_source(one, "tuner") for one in index.releases("tuner"))
    assert (old.text, "trial" in old.parts, "report = 2" in new.text) == ("report = 1", True, True)
    assert index.module_source(index.releases("tuner")[0], "other") is None
