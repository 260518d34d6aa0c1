"""A new tied package is one row of data."""

import shutil

import pytest

from provision.catalog import Source, load_catalog
from provision.catalog.data_files import DATA
from provision.core.versions import Version
from provision.plan.candidates import Request
from provision.plan.planner import rank_plans
from provision.project.contents import environment_text
from provision.recipe.model import Recipe
from provision.render.templates import Templates

ROW = """
fast-ops:
  framework: torch
  routes: {pypi: 2.6-, pytorch: 2.6-, conda-forge: 2.6-}
  versions: {2.7.1: 0.3.1}
  never_built: true
  conda: pytorch_fast_ops
  conda_device: build-string
"""
PAGE = f"{Source.PYTORCH.wheel_index.url}/cu126/fast-ops/"


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    folder = shutil.copytree(DATA, tmp_path_factory.mktemp("catalog") / "data")
    with (folder / "tied_packages.yml").open("a") as table:
        table.write(ROW)
    return load_catalog(folder)


def planned(catalog, source, torch, *pip):
    choices = {"cuda": Version.parse("12"), "torch": Version.parse(torch), "source": Source(source)}
    recipe = Recipe(pip=pip).with_choices(**choices)
    plans = rank_plans(Request(recipe, catalog))
    return recipe, next(plan for plan in plans if str(plan.build.cuda) in ("12.6", "12.1"))


@pytest.mark.parametrize(
    ("source", "torch", "asked", "pinned", "has_page"),
    [
        ("pytorch", "2.7.1", "fast-ops", ("pip", "fast-ops==0.3.1+cu126"), True),
        ("pypi", "2.7.1", "fast_ops", ("pip", "fast-ops==0.3.1"), False),
        ("conda-forge", "2.7.1", "fast-ops", ("conda", "pytorch_fast_ops=0.3.*=cuda*"), False),
        ("pytorch", "2.8.0", "fast-ops", ("pip", "fast-ops"), True),
        ("pytorch", "2.7.1", "fast-ops<0.3", ("pip", "fast-ops<0.3"), True),
        ("pytorch", "2.5.1", "fast-ops", ("pip", "fast-ops"), False),
    ],
)
def test_the_planner_pins_and_routes_it(catalog, source, torch, asked, pinned, has_page):
    recipe, plan = planned(catalog, source, torch, asked)
    assert [(pin.manager, pin.spec) for pin in plan.pins if pin.name == "fast-ops"] == [pinned]
    assert [page for page in plan.wheel_pages if "fast-ops" in page] == ([PAGE] if has_page else [])
    assert pinned[1] in environment_text(Templates(), recipe, plan)


def test_it_changes_no_plan_that_does_not_name_it(catalog):
    assert planned(catalog, "pytorch", "2.7.1") == planned(load_catalog(), "pytorch", "2.7.1")


def test_the_solver_the_smoke_test_and_doctor_find_it(catalog):
    assert "fast-ops" in catalog.never_built
    assert catalog.pypi_names["pytorch-fast-ops"] == "fast-ops"
    assert catalog.tied_by_module["fast_ops"].mismatch_code == "extension-abi-mismatch"
