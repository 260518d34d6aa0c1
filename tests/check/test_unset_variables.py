import pytest

from provision.check.unset_variables import unset_variables_row
from provision.sources.scripts import Scripts
from tests.support.projects import write


def row_for(folder, code):
    write(folder, {"README.md": "python train.py", "train.py": "import paths", "paths.py": code})
    return unset_variables_row(Scripts(folder), {"HOME"})


def test_a_variable_that_the_code_cannot_load_without_is_named(tmp_path):
    result = row_for(tmp_path, "import os\ndata = os.path.join(os.environ['workspace'], 'data')").result
    assert result.status == "skip"
    assert result.detail.startswith(
        "warning: the code stops unless these variables are set: workspace (paths.py:2)."
    )


@pytest.mark.parametrize(
    "code",
    [
        "os.environ['HOME']",
        "int(os.environ['LOCAL_RANK'])",
        "os.environ.get('DATA')",
        "os.environ['DATA'] = 'a'\nprint(os.environ['DATA'])",
        "os.environ.update(DATA='a')\nos.environ['DATA']",
        "os.environ.setdefault(\n    'DATA', 'a'\n)\nos.environ['DATA']",
        "for key in KEYS:\n    os.environ[key] = 'a'\nos.environ['DATA']",
        "load_dotenv()\nos.environ['DATA']",
        "if 'DATA' in os.environ:\n    data = os.environ['DATA']",
        "def data():\n    return os.environ['DATA']",
    ],
)
def test_a_variable_that_is_set_or_optional_is_not(tmp_path, code):
    assert row_for(tmp_path, code) is None


@pytest.mark.parametrize("template", [".env.template", ".env.example", "env.sample"])
def test_a_dotenv_file_that_was_never_copied_from_its_template_is_named(tmp_path, template):
    code = "dotenv.load_dotenv()\nroot, home = setting('ROOT'), setting('HOME')"
    write(tmp_path, {template: 'export ROOT="/data"\nHOME=/a\nUNUSED=1'})
    detail = row_for(tmp_path, code).result.detail
    assert "takes ROOT from a .env file" in detail
    assert detail.endswith(f"cp {template} .env")
    write(tmp_path, {".env": "ROOT=/mine"})
    assert row_for(tmp_path, code) is None


@pytest.mark.parametrize(
    ("line", "backend"),
    [
        ("matplotlib.use('TkAgg')", "TkAgg"),
        ('plt.switch_backend("qt5agg")', "qt5agg"),
        ("matplotlib.use('Agg')", None),
        ("# matplotlib.use('TkAgg')", None),
        ("if on_mac:\n    matplotlib.use('TkAgg')", None),
    ],
)
def test_a_backend_that_needs_a_display_is_named_beside_the_other_variables(tmp_path, line, backend):
    detail = row_for(tmp_path, f"os.environ['DATA']\n{line}").result.detail
    assert "DATA" in detail
    assert (f"Change {backend} to Agg" in detail) if backend else "DISPLAY" not in detail
