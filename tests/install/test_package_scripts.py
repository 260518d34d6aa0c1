"""conda packages whose activation scripts have the names of ours."""

import pytest

from tests.support.projects import STACK, create, prefix_of, python_says

SAYS = "import os; print(*(os.environ.get(name) for name in ('FOLDS', 'TURNS', 'PYTHONNOUSERSITE', 'MINE')))"


@pytest.fixture(autouse=True)
def packages(world):
    world.conda_module("numpy", "2.2.0", "numpy")
    for name in ("folds", "turns"):
        scripts = {"activate": f"export {name.upper()}=set\n", "deactivate": f"unset {name.upper()}\n"}
        world.conda(name, "1.0", {f"etc/conda/{one}.d/env_vars.sh": text for one, text in scripts.items()})


@pytest.mark.slow
def test_all_the_scripts_run_and_go_with_their_packages(user):
    create(user, *STACK, "--add", "folds", "--add", "turns")
    assert python_says(user, SAYS).strip() == "set set 1 None"
    assert not create(user, "--json").json["changed"]
    user.provision("remove", "folds", "--no-check")
    assert python_says(user, SAYS).strip() == "None set 1 None"


@pytest.mark.slow
def test_a_later_package_does_not_overwrite_an_edit(user):
    create(user, *STACK)
    script = prefix_of(user) / "etc/conda/activate.d/env_vars.sh"
    script.write_text(f"{script.read_text()}export MINE=kept\n")
    create(user, "--add", "folds")
    assert python_says(user, SAYS).strip() == "set None 1 kept"


@pytest.mark.slow
def test_a_failed_update_gives_our_script_back_though_the_package_was_copied(user, world):
    world.conda("broken", "1.0", {"bin/.broken-post-link.sh": "exit 1"})
    create(user, *STACK)
    create(user, "--add", "folds", "--add", "broken", expect=3, PROVISION_LINK_MODE="copy")
    assert python_says(user, SAYS).strip() == "None None 1 None"
    assert not list(prefix_of(user).glob("etc/conda/*/env_vars-*"))
