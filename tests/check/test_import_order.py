"""Packages that each import alone, and not in the order of the repository's script."""

import pytest

from provision.sources.scripts import Scripts
from tests.support.projects import STACK, locked, rows, write

CLASH = """import os, sys
if 'plots' in sys.modules and 'BACKEND' not in os.environ: raise ValueError('plots came first')"""


def test_imports_are_in_the_order_in_which_python_comes_to_them(tmp_path):
    files = {
        "a.py": "import one, inner, four, two",
        "inner.py": "with quiet():\n import os, two, a\nimport three",
    }
    write(tmp_path, files)
    scripts = Scripts(tmp_path)
    order = scripts.graph.load_order(scripts.graph.files[0])
    assert [one.module for one in order] == ["one", "two", "three", "four"]


def paper(user, world, script, listed):
    world.releases("viewer", {"1.0": "2026-01-25"}, code="raise RuntimeError('No CUDA GPUs')")
    world.releases("plots", {"1.0": "2026-01-25"})
    world.releases("trainer", {"1.0": "2025-06-01"})
    world.releases("trainer", {"2.0": "2026-01-25"}, code=CLASH)
    write(
        user.folder,
        {"README.md": "python a.py", "a.py": script, "requirements.txt": f"torch\nviewer\nplots\n{listed}"},
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("import plots, trainer", 1),
        ("import viewer, plots, trainer", 1),
        ("import trainer, plots", 0),
        ("try: import trainer\nexcept ImportError: pass\nimport plots, trainer", 0),
        ("import os\nos.environ.setdefault('BACKEND', '0,1')\nimport plots, trainer", 0),
    ],
)
def test_only_the_order_that_fails_is_a_failure(user, dated_world, script, code):
    paper(user, dated_world, script, "trainer==2.0")
    report = user.provision("create", "--from", ".", *STACK, "--json", expect=code).json["check"]
    said = "plots (it works if that line comes first)"
    assert (said in rows(report)["imports-in-order"]["detail"]) == bool(code)


@pytest.mark.slow
def test_the_search_finds_a_release_that_works_in_that_order(user, dated_world):
    paper(user, dated_world, "import plots, trainer", "trainer")
    assert "Ready" in user.provision("create", "--from", ".", *STACK).out
    assert locked(user)["trainer"] == "1.0"
