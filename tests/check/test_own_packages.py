"""The rows for what the user asked for. tests/real runs the catalog's exercises on the real packages."""

import json
import shutil
from types import SimpleNamespace

import pytest

from provision.check.missing import missing_library, missing_program
from provision.check.modules import InstalledModules
from provision.check.script_imports import script_row
from provision.check.syntax import syntax_row
from provision.sources.repository import third_party_imports
from provision.sources.scripts import Scripts
from tests.support.projects import STACK, pip, rows, site_of, write
from tests.support.sources import source_files
from tests.support.world import PYTHON

VENDORED = {"README.md": "python a.py", "timm-0.4/setup.py": "", "timm-0.4/src/timm/__init__.py": ""}
UNPLACED = {"README.md": "python a.py", "a.py": "import mine", "lib/mine.py": ""}
NEEDS_TQDM = {"x/a.py": "import tqdm"}
REGISTRY = "for _, name, _ in iter_modules(__path__):\n    import_module(name)"
EXTRAS = '[project]\nname = "p"\n[project.optional-dependencies]\nall = ["lab", "x"]\ndemo = ["lab>=1"]\n'


def statuses(report):
    return {name: row["status"] for name, row in rows(report).items() if name not in ("import", "binaries")}


@pytest.mark.slow
def test_each_package_is_tried_alone_by_its_real_module(user, dated_world):
    codes = {
        "fine": "import sys; assert 'crashing' not in sys.modules",
        "deleted": "",
        "broken": "import missing_module",
        "crashing": "import os; os.abort()",
        "leaving": "raise SystemExit(0)",
        "for-gpus": "raise OSError('libcuda.so.1: cannot open shared object file')",
        "for-hubs": "raise ConnectionError('Offline mode is enabled.')",
        "for-screens": "raise KeyError('DISPLAY')",
        # It imports, as a library does that has switched its backend off.
        "timm": "",
    }
    for name, code in codes.items():
        dated_world.wheel(name, "1.0", code=code)
    dated_world.conda_module("pyyaml", "6.0", "yaml")
    dated_world.conda_module("numpy", "2.2.0", "numpy")
    dated_world.conda("tool", "1.0")
    write(user.folder / "own", source_files("mine", "1.0", "raise ValueError('my mistake')"))
    write(user.folder, {"provision.yml": json.dumps({"local": ["./own"], "add": ["pyyaml", "tool"]})})
    user.provision("create", "--no-check", *STACK, *pip(*codes))
    shutil.rmtree(site_of(user) / "deleted-1.0.dist-info")
    report = user.provision("check", "--json", expect=1).json
    assert statuses(report) == {
        **dict.fromkeys(("fine", "pyyaml"), "pass"),
        **dict.fromkeys(("broken", "crashing", "leaving", "timm", "mine", "deleted"), "fail"),
        **dict.fromkeys(("for-gpus", "for-hubs", "for-screens", "tool"), "skip"),
    }
    evidence = {
        "pyyaml": "import yaml",
        "broken": "missing_module",
        "crashing": "SIGABRT",
        "mine": "my mistake",
    }
    assert [name for name, text in evidence.items() if text not in rows(report)[name]["detail"]] == []


@pytest.mark.slow
def test_a_users_commands_count_and_a_pass_is_remembered_until_they_change(user, dated_world):
    def create(*commands, expect=0):
        (user.folder / "provision.yml").write_text(json.dumps({"checks": commands}))
        return statuses(user.provision("create", *STACK, "--json", expect=expect).json["check"])

    counting = "python -c 'import torch' && echo >> runs"
    assert create(counting) == create(counting) == {"checks-1": "pass"}
    assert (user.folder / "runs").read_text() == "\n"
    lock = (user.folder / "conda-lock.yml").read_bytes()
    assert create(counting, "echo no GPU found; exit 7", expect=1) == {"checks-1": "pass", "checks-2": "fail"}
    assert (user.folder / "conda-lock.yml").read_bytes() == lock


@pytest.mark.slow
def test_a_repositorys_imports_are_tried_and_its_code_is_never_run(user, dated_world):
    dated_world.wheel("models", "1.0", code="Bert = 1")
    dated_world.wheel("extras", "1.0")
    script = "from models import Bert\nimport forgotten, utils\ntry:\n from extras import x\nexcept: pass\n"
    files = {"requirements.txt": "models\nextras\n", "train.py": script, "utils.py": "open('ran', 'w')"}
    write(user.folder, files)
    report = user.provision("create", "--from", "requirements.txt", *STACK, "--json").json["check"]
    assert statuses(report) == {
        **dict.fromkeys(("models", "extras", "imports-models"), "pass"),
        **dict.fromkeys(("imports-extras", "unlisted-imports", "scripts"), "skip"),
    }
    assert "forgotten (train.py:2)" in rows(report)["unlisted-imports"]["detail"]
    write(user.folder, {"test.py": "from models import Gone"})
    failed = rows(user.provision("check", "--json", expect=1).json)["imports-models"]
    assert (failed["status"], "test.py:1" in failed["detail"]) == ("fail", True)
    assert not (user.folder / "ran").exists()


@pytest.mark.slow
def test_packages_that_are_tried_together_share_no_numba_cache(user, dated_world):
    claim = "import os; os.makedirs(os.path.join(os.environ['NUMBA_CACHE_DIR'], 'kernel'))"
    for name in ("first", "second"):
        dated_world.wheel(name, "1.0", code=claim)
    ran = user.provision("create", *STACK, *pip("first", "second"), NUMBA_CACHE_DIR=str(user.root / "numba"))
    assert "Ready" in ran.out


@pytest.mark.slow
def test_there_is_no_ready_while_the_readmes_script_lacks_a_package(user, dated_world):
    dated_world.wheel("models", "1.0")
    dated_world.wheel("tqdm", "1.0")
    files = {
        "requirements.txt": "models",
        "README.md": "Run `python fit.py`.",
        "fit.py": "import models, lib.data",
    }
    write(user.folder, files | {"lib/data.py": "from . import bar", "lib/bar.py": "import tqdm"})
    ran = user.provision("create", "--from", ".", *STACK, expect=1)
    assert "fit.py cannot start without tqdm (lib/bar.py:1)" in ran.out
    assert "Ready" not in ran.out
    assert "Ready" in user.provision(*ran.out.splitlines()[-1].split()[1:]).out


@pytest.mark.parametrize(
    ("files", "status", "command"),
    [
        ({"README.md": "python a.py", "a.py": "import os\ntry:\n import cv2\nexcept: pass"}, "pass", ""),
        ({"README": "torchrun -n 2 \\\n  a.py", "src/a.py": "import cv2"}, "fail", "--pip opencv-python"),
        (
            {"README.md": "python -m p.a", "p/a.py": "from p import b", "p/b.py": "import yaml"},
            "fail",
            "pyyaml",
        ),
        ({"setup.cfg": "x = 'p.cli:main'", "p/cli.py": "import einops"}, "fail", "--pip einops"),
        (
            {"README": "pip install lab-ops\npython a.py", "a.py": "import lab_ops"},
            "fail",
            "--pip lab-ops",
        ),
        # PyPI's project of that name may be a stranger's.
        (
            {"README": "pip install -i http://example.org ops\npython a.py", "a.py": "import ops"},
            "fail",
            "",
        ),
        ({"README.md": "python a.py", "a.py": "import apex, lab_ops"}, "fail", "NVIDIA/apex'"),
        (
            {
                "README.md": "python a.py; python b.py; python c.py",
                "a.py": "",
                "b.py": "",
                "c.py": "import x",
            },
            "skip",
            "",
        ),
        ({"README.md": "python a.py", "a.py": "import wandb", "utils/wandb.py": ""}, "fail", "--pip wandb"),
        ({"README.md": "python a.py", "a.py": "import wandb", "wandb.py": ""}, "pass", ""),
        ({"README.md": "python a.py", "a.py": "from lib import Gone", "lib.py": "Here = 1"}, "fail", ""),
        (
            {"README.md": "python a.py", "a.py": "from lib import Far", "lib.py": "from os import *"},
            "pass",
            "",
        ),
        (
            {"README": "See CONTRIBUTING.md", "CONTRIBUTING.md": "python x/a.py", "main.py": ""} | NEEDS_TQDM,
            "pass",
            "",
        ),
        ({"README": "python b.py\nSee GO.md", "GO.md": "python x/a.py", "b.py": ""} | NEEDS_TQDM, "skip", ""),
        ({"README.md": "python a.py", "a.py": "from lib import __name__", "lib.py": ""}, "pass", ""),
        (UNPLACED | {"run.sh": "export PYTHONPATH=$PWD/$LIB"}, "pass", ""),
        ({"README.md": "See [it](docs/GO.md).", "docs/GO.md": "python x/a.py"} | NEEDS_TQDM, "fail", "tqdm"),
        (
            {"README.md": "See x/README.md.", "x/README.md": "python a.py", "main.py": ""} | NEEDS_TQDM,
            "pass",
            "",
        ),
        (
            {"README": "./go.sh", "go.sh": "source base.sh", "base.sh": "torchrun -n 1 -m x.a"} | NEEDS_TQDM,
            "fail",
            "tqdm",
        ),
        ({"README.md": "python -m torch.distributed.launch --n 2 -m x.a"} | NEEDS_TQDM, "fail", "tqdm"),
        ({"README.md": "Ours.", "x/y/main_a.py": "import tqdm\nif __name__ == 1: 0"}, "fail", "tqdm"),
        ({"README.md": "python prepare.py", "prepare.py": "", "run.py": "import tqdm"}, "fail", "tqdm"),
        ({"README.md": "python demo.py", "demo.py": "", "train.py": "import tqdm"}, "fail", "tqdm"),
        ({"README.md": "python demo.py", "demo.py": "", "train.py": "import apex"}, "skip", ""),
        (
            {"README.md": "python b.py", "b.py": "import x", "x/__init__.py": REGISTRY} | NEEDS_TQDM,
            "fail",
            "tqdm",
        ),
        ({"README.md": "python a.py", "a.py": "import imp"}, "fail", "--python 3.11"),
        (
            {"README": "python a.py", "a.py": "sys.path += ['x']\nimport datasets", "x/datasets.py": ""},
            "pass",
            "",
        ),
        (VENDORED | {"a.py": "import timm"}, "fail", "/timm-0.4"),
        (VENDORED | {"a.py": "sys.path += ['timm-0.4/src']\nimport timm"}, "pass", ""),
        ({"train.py": "import einops"}, "skip", ""),
        ({"README.md": "Our paper.", "train.py": "import einops"}, "fail", "--pip einops"),
        ({"README.md": "bash go.sh", "go.sh": "python a.py", "a.py": "import tqdm"}, "fail", "--pip tqdm"),
        ({"README.md": "python a.py", "a.py": "import graph_tool"}, "fail", "--add graph-tool"),
        (
            {"README.md": "python a.py", "a.py": "import lab", "pyproject.toml": EXTRAS},
            "fail",
            "--extra demo",
        ),
        # PyPI's timm would not supply the file that this copy lacks.
        (
            {"README.md": "python a.py", "a.py": "import timm", "timm/__init__.py": "from .built import x"},
            "fail",
            "",
        ),
        ({"README.md": "python p/a.py", "p/a.py": "from .built import x", "p/built.so": ""}, "pass", ""),
    ],
)
def test_what_a_repositorys_scripts_need(tmp_path, files, status, command):
    write(tmp_path, files)
    result = script_row(Scripts(tmp_path), lambda statement: False).result
    assert (result.status, bool(result.hint)) == (status, bool(command))
    assert result.fix.endswith(command)


def test_a_package_that_is_tied_to_the_stack_is_not_added_for_a_side_script(tmp_path):
    files = {"a.py": "import tqdm", "run_server.py": "import vllm", "eval.py": "import tensorflow"}
    write(tmp_path, files | {"README.md": "\n".join(f"python {name}" for name in files)})
    assert script_row(Scripts(tmp_path), lambda _: False).result.hint.options == {"pip": ["tqdm"]}


def test_a_module_of_its_own_that_nothing_puts_on_the_path_is_located(tmp_path):
    write(tmp_path, UNPLACED)
    result = script_row(Scripts(tmp_path), lambda statement: False).result
    assert (result.status, result.hint) == ("fail", None)
    assert f"export PYTHONPATH={tmp_path / 'lib'}`" in result.fix


@pytest.mark.parametrize("start", ["", "import sys; sys.path.append('.')\n"])
def test_an_extension_that_is_not_built_yet_gets_its_command(tmp_path, start):
    files = {
        "README.md": "python a.py",
        "a.py": f"{start}import cpp.grid.sample",
        "cpp/grid/setup.py": "Extension",
    }
    write(tmp_path, files)
    result = script_row(Scripts(tmp_path), lambda statement: False).result
    assert f"sh -c 'cd {tmp_path / 'cpp/grid'} && python setup.py build_ext --inplace'" in result.fix
    write(tmp_path, {"cpp/grid/sample.cpython-311-x86_64-linux-gnu.so": ""})
    assert script_row(Scripts(tmp_path), lambda statement: False).result.status == "pass"


@pytest.mark.slow
def test_a_file_that_python_cannot_read_stops_only_the_scripts_that_load_it(user, dated_world):
    dated_world.wheel("models", "1.0")
    files = {"requirements.txt": "models", "README.md": "python a.py\npython b.py\npython c.py", "a.py": ""}
    write(user.folder, files | {"b.py": "", "c.py": "import lib", "lib.py": "\\\nx = 1\nif not x y: pass"})
    row = rows(user.provision("create", "--from", ".", *STACK, "--json").json["check"])["syntax"]
    assert row["detail"].startswith(f"warning: c.py cannot start: Python {PYTHON} cannot read lib.py:3")
    write(user.folder, {"a.py": "import lib"})
    row = rows(user.provision("check", "--json", expect=1).json)["syntax"]
    assert (row["status"], row["fix"][:17], row.get("hint")) == ("fail", "Correct that line", None)


def test_syntax_that_is_only_newer_names_its_python(tmp_path):
    write(tmp_path, {"README.md": "python a.py", "a.py": "match 1:\n    case 1: pass"})
    older = SimpleNamespace(python="", command=lambda *_: ("", '[8, {"a.py": [1, "invalid syntax"]}]'))
    assert syntax_row(Scripts(tmp_path), older).result.hint.options == {"python": "3.10"}


@pytest.mark.slow
def test_an_extension_that_needs_torchs_libraries_is_imported_after_torch(user, dated_world):
    code = (
        "import sys\nif 'torch' not in sys.modules: raise ImportError('libc10.so: cannot open shared object')"
    )
    dated_world.wheel("kernels", "1.0", code=code)
    assert statuses(user.provision("create", *STACK, *pip("kernels"), "--json").json["check"]) == {
        "kernels": "pass"
    }


def test_an_empty_submodule_is_named_as_the_cause(tmp_path):
    write(tmp_path, {"README.md": "python a.py", "a.py": "import blocks", ".gitmodules": "\tpath = vendor\n"})
    (tmp_path / "vendor").mkdir()
    assert "git clone --recursive" in script_row(Scripts(tmp_path), lambda statement: False).result.fix


@pytest.mark.slow
def test_one_command_adds_every_missing_module_and_library(user, dated_world):
    dated_world.wheel("boards", "1.0", code="import tqdm")
    dated_world.wheel("sound", "1.0", code="raise OSError('sndfile library not found')")
    dated_world.wheel("music", "1.0", code="raise ImportError('too new')")
    ran = user.provision("create", *STACK, *pip("boards", "music", "sound"), expect=1)
    assert ran.out.splitlines()[-1].strip() == "provision create --add libsndfile --pip tqdm"
    assert "Searching for versions" not in ran.err


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"a.py": "import os, einops\nfrom . import b\nfrom x.y import *"}, {"einops": False, "x.y": False}),
        ({"a.py": "def f():\n import lazy\nif x:\n import maybe"}, {"lazy": True, "maybe": True}),
        ({"tests/a.py": "import pytest, einops", "z.py": "import einops"}, {"pytest": True, "einops": False}),
        ({"src/mine/a.py": "import mine", "tools/a.py": "import b", "tools/b.py": ""}, {}),
        ({"pkg/__init__.py": "", "pkg/timm.py": "import timm"}, {"timm": False}),
        ({"pkg/__init__.py": "", "pkg/data.py": "", "pkg/train.py": "import data"}, {"data": True}),
        ({"old.py": "print 'two'\nimport gone", "env/pyvenv.cfg": "", "env/a.py": "import inner"}, {}),
        (
            {"a.py": "with hook():\n import x\nwith suppress(ImportError):\n import y"},
            {"x": False, "y": True},
        ),
        ({"a.py": "x = spacy.load('en_core_web_sm')\ny = spacy.load('mine')"}, {"en_core_web_sm": False}),
        ({"a.py": "with try_import():\n import plotly"}, {"plotly": True}),
        ({"a.py": "\ufeffimport einops\r\n"}, {"einops": False}),
    ],
)
def test_which_statements_are_third_party_and_which_are_optional(tmp_path, files, found):
    write(tmp_path, files)
    assert {one.module: one.is_optional for one in third_party_imports(tmp_path)} == found


@pytest.mark.slow
def test_a_dependency_that_the_project_never_imports_does_not_hold_back_one_that_it_does(user, dated_world):
    dated_world.wheel("models", "2.0")
    dated_world.wheel("streams", "1.0", ["models"], code="from models import Gone")
    files = source_files("mine", "1.0", depends=["models", "streams"])
    files["pyproject.toml"] += (
        '[project]\nname = "mine"\nversion = "1.0"\ndependencies = ["models", "streams"]\n'
    )
    files["backend.py"] += "build_editable = build_wheel"
    write(user.folder, files | {"train.py": "import models"})
    ran = user.provision("create", "--from", ".", *STACK)
    assert "the project never imports it" in " ".join(ran.out.split())
    write(user.folder, {"serve.py": "import streams"})
    assert statuses(user.provision("check", "--json", expect=1).json)["streams"] == "fail"


@pytest.mark.slow
def test_a_spare_part_of_an_export_fails_only_if_the_repository_needs_it(user, dated_world):
    others = [f"other{number}" for number in range(40)]
    for name in others:
        dated_world.wheel(name, "1.0")
    dated_world.wheel("bindings", "1.0", code="raise RuntimeError('no Qt')")
    dated_world.wheel("console", "1.0", ["bindings"])
    listed = "\n".join(f"{name}==1.0" for name in (*others, "bindings", "console"))
    write(user.folder, {"requirements.txt": listed, "train.py": "import other0"})
    made = user.provision("create", "--from", ".", *STACK, "--as-of", "none", "--json").json
    assert rows(made["check"])["bindings"]["detail"].startswith("warning: ")
    write(user.folder, {"train.py": "import console"})
    assert statuses(user.provision("check", "--json", expect=1).json)["bindings"] == "fail"


@pytest.mark.parametrize(("name", "is_system"), [("curl", True), ("curand", False), ("nppc", False)])
def test_which_missing_libraries_are_the_systems(name, is_system):
    assert bool(missing_library(f"lib{name}.so.4: cannot open shared object file")) == is_system


@pytest.mark.slow
def test_a_stale_script_that_the_readme_does_not_name_is_only_a_note(user, dated_world):
    dated_world.wheel("models", "1.0")
    stale = "from models import Gone\nif __name__ == '__main__': pass"
    files = {"requirements.txt": "models", "README.md": "python fit.py", "fit.py": "", "tools/old.py": stale}
    write(user.folder, files)
    report = user.provision("create", "--from", ".", *STACK, "--json").json["check"]
    assert "note: tools/old.py:1" in rows(report)["imports-models"]["detail"]
    for change in ({"fit.py": "def main():\n import tools.old"}, {"README.md": "python fit.py, then old.py"}):
        write(user.folder, files | change)
        assert statuses(user.provision("check", "--json", expect=1).json)["imports-models"] == "fail"


@pytest.mark.slow
def test_a_release_from_before_its_exercise_is_only_imported(user, dated_world):
    dated_world.wheel("datasets", "1.0")
    report = user.provision("create", *STACK, *pip("datasets"), "--json").json["check"]
    assert rows(report)["datasets"]["detail"] == "1.0: import datasets"


def test_a_side_script_that_cannot_be_served_adds_nothing_to_the_command(tmp_path):
    readme = "python fit.py\npython tools/fast.py\npython tools/plot.py"
    scripts = {
        "fit.py": "import tqdm",
        "tools/fast.py": "import pycuda, lab",
        "tools/plot.py": "import scipy",
    }
    write(tmp_path, {"README.md": readme, **scripts})
    assert script_row(Scripts(tmp_path), lambda _: False).result.hint.options == {"pip": ["scipy", "tqdm"]}


def test_a_package_that_another_list_of_the_repository_names_is_safe_to_add(tmp_path):
    listed = "rooms>=0.2\n# lab\nops @ git+https://git.example.org/ops"
    files = {"README.md": "python demo/app.py", "demo/app.py": "import rooms, lab, ops"}
    write(tmp_path, files | {"demo/requirements.txt": listed})
    assert script_row(Scripts(tmp_path), lambda _: False).result.hint.options == {"pip": ["rooms"]}


@pytest.mark.parametrize(
    ("code", "status", "added"), [("", "skip", "rooms"), ("import tqdm", "fail", "tqdm")]
)
def test_a_demo_with_its_own_list_does_not_hold_up_the_main_script(tmp_path, code, status, added):
    files = {"README.md": "python demo/app.py\npython fit.py", "demo/app.py": "import rooms", "fit.py": code}
    write(tmp_path, files | {"demo/requirements.txt": "rooms"})
    result = script_row(Scripts(tmp_path), lambda _: False).result
    assert (result.status, (result.fix or result.detail).split("--pip ")[1:]) == (status, [added])


@pytest.mark.parametrize(
    ("files", "added"),
    [
        ({"README.md": "A toolbox.", "src/main.py": "import data", "src/data.py": "import tqdm"}, "tqdm"),
        (
            {"README.md": "python a.py", "a.py": "import farm"}
            | {"eval/farm/pyproject.toml": "[project]", "eval/farm/farm/__init__.py": ""},
            "./eval/farm",
        ),
    ],
)
def test_a_script_in_src_and_a_project_in_a_subfolder_are_found(tmp_path, monkeypatch, files, added):
    write(tmp_path, files)
    monkeypatch.chdir(tmp_path)
    result = script_row(Scripts(tmp_path), lambda _: False).result
    assert (result.status, result.hint.options) == ("fail", {"pip": [added]})


@pytest.mark.slow
def test_dead_code_that_the_framework_has_left_behind_is_a_warning(user, dated_world):
    files = {"requirements.txt": "torch", "README.md": "python fit.py", "fit.py": ""}
    write(user.folder, files | {"lib/a.py": "import torch._six", "lib/b.py": "import torch._six"})
    assert "warning: lib/a.py:1" in user.provision("create", "--from", ".", *STACK).out
    write(user.folder, {"fit.py": "import lib.b"})
    assert statuses(user.provision("check", "--json", expect=1).json)["imports-torch"] == "fail"


def test_what_an_installed_subproject_imports_for_the_script_counts_too(tmp_path):
    farm = {"farm/setup.py": "", "farm/src/fish/__init__.py": "", "farm/src/fish/tasks.py": "import tqdm"}
    write(tmp_path, {"README.md": "python a.py", "a.py": "from fish.tasks import load", **farm})
    result = script_row(Scripts(tmp_path), lambda one: one.module.startswith("fish")).result
    assert (result.status, result.hint.options) == ("fail", {"pip": ["tqdm"]})


@pytest.mark.parametrize(
    ("start", "is_on_path"),
    [
        ("sys.path.append('..')", False),
        ("sys.path.append('..')\nlog = logging.getLogger('fish')", False),
        ("sys.path.append('fish/src')", True),
        ("FORK = os.path.join(HERE, 'fish', 'src')\nsys.path.append(FORK)", True),
    ],
)
def test_a_copied_library_is_installed_unless_a_script_puts_it_on_the_path(
    tmp_path, monkeypatch, start, is_on_path
):
    fork = {"fish/setup.py": "", "fish/src/fish/__init__.py": "# PYTHONPATH='src:docs' python build.py"}
    script = f"import logging, os, sys\n{start}\nimport fish"
    write(tmp_path, {"README.md": "python a.py", "a.py": script, **fork})
    monkeypatch.chdir(tmp_path)
    result = script_row(Scripts(tmp_path), lambda _: False).result
    assert (result.hint and result.hint.options) == (None if is_on_path else {"pip": ["./fish"]})


def test_a_subproject_is_installed_though_the_readme_sets_pythonpath(tmp_path, monkeypatch):
    readme = "cd sorter && pip install .\nexport PYTHONPATH=/path/to/repo\npython a.py"
    sorter = {"sorter/setup.py": "", "sorter/src/sorter/__init__.py": ""}
    write(tmp_path, {"README.md": readme, "a.py": "from sorter import sort", **sorter})
    monkeypatch.chdir(tmp_path)
    assert script_row(Scripts(tmp_path), lambda _: False).result.hint.options == {"pip": ["./sorter"]}


@pytest.mark.parametrize(
    ("readme", "imports", "status"),
    [
        ("[these](https://example.org/lab/Graphs/tree/main/examples/links)", ["", "tqdm"], "fail"),
        ("[theirs](https://example.org/lab/other/examples/)", ["tqdm"], None),
        ("See `examples/`.", ["tqdm", "", ""], "skip"),
        ("See `examples/`.", ["unheard_of", "unheard_of"], "skip"),
        ("It has examples.", ["tqdm"], None),
    ],
)
def test_a_librarys_examples_fail_only_if_a_command_would_cure_half(tmp_path, readme, imports, status):
    examples = {f"examples/links/e{place}.py": f"import {one or 'os'}" for place, one in enumerate(imports)}
    write(tmp_path / "graphs", {"README.md": readme, **examples})
    row = script_row(Scripts(tmp_path / "graphs"), lambda _: False)
    assert (row and row.result.status) == status


@pytest.mark.slow
def test_a_hole_in_an_export_is_a_warning_unless_the_repository_imports_that_package(user, dated_world):
    others = [f"other{number}" for number in range(40)]
    for name in others:
        dated_world.wheel(name, "1.0", ["front"] if name == "other0" else [])
    dated_world.wheel("front", "1.0", code="import its_backend")
    write(
        user.folder, {"requirements.txt": "".join(f"{one}==1.0\n" for one in (*others, "front")), "a.py": ""}
    )
    assert (
        "warning: 1.0: import front" in user.provision("create", "--from", ".", "--as-of", "none", *STACK).out
    )
    write(user.folder, {"a.py": "import front"})
    assert statuses(user.provision("check", "--json", expect=1).json)["front"] == "fail"


def test_a_module_of_the_exact_name_wins_over_a_stub_of_a_shorter_one(tmp_path):
    site = tmp_path / "lib/python3.11/site-packages"
    record = "dicom.py,,\npydicom/__init__.py,,\n"
    metadata = "Name: pydicom\nVersion: 2.0"
    write(site, {"pydicom-2.0.dist-info/RECORD": record, "pydicom-2.0.dist-info/METADATA": metadata})
    assert InstalledModules(SimpleNamespace(site=site, conda={})).modules("pydicom") == (
        ["pydicom"],
        ["dicom"],
    )


FARM = {"ext/farm/setup.py": "", "ext/farm/fish/__init__.py": ""}


@pytest.mark.parametrize(
    ("files", "missing"),
    [
        (
            {"a.py": "import sys; sys.path.insert(0, './lib')\nimport nets", "lib/nets.py": "import tqdm"},
            "tqdm",
        ),
        (
            {"a.py": "import fish.scores", "ext/farm/fish/scores/__init__.py": "import scores", **FARM},
            "scores",
        ),
        ({"a.py": "import fish", "fish.py": "", **FARM, "ext/farm/fish/__init__.py": "import tqdm"}, None),
    ],
)
def test_an_import_is_followed_to_the_file_that_python_would_load(tmp_path, files, missing):
    write(tmp_path, {"README.md": "python a.py", **files})
    result = script_row(Scripts(tmp_path), lambda one: one.module.startswith("fish")).result
    assert f"without {missing} " in result.detail if missing else result.status == "pass"


def test_a_file_on_a_computed_path_is_not_dead_code(tmp_path):
    files = {"a.py": "import sys; sys.path.append(HERE)\nimport nets", "lib/nets.py": "", "lib/old.py": ""}
    write(tmp_path, {"README.md": "python a.py", **files})
    assert [str(path) for path in Scripts(tmp_path).unreached()] == ["lib/old.py"]


def test_a_developers_tool_is_no_main_script(tmp_path):
    write(tmp_path, {"README.md": "A library.", "tools/run_lint.py": "import pylint"})
    assert script_row(Scripts(tmp_path), lambda _: False) is None


@pytest.mark.parametrize(
    ("error", "program"),
    [
        ("RuntimeError: ffmpeg or ffprobe could not be found! Please install them.", "ffprobe"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'ffmpeg'", "ffmpeg"),
        ("ImportError: Bad git executable: git was not found", "git"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'weights'", None),
        ("OSError: data/make not found", None),
    ],
)
def test_a_missing_program_is_recognized(error, program):
    assert missing_program(error) == program


def test_the_readmes_command_for_a_package_from_git_is_quoted(tmp_path):
    clone = "git clone https://example.org/lab/Motion-Blur"
    write(tmp_path, {"README.md": f"`{clone}`\npython a.py", "a.py": "import motion_blur, unheard_of"})
    fix = script_row(Scripts(tmp_path), lambda _: False).result.fix
    assert fix.startswith(
        f"The README gets motion_blur with `{clone}`. See the README for how to get unheard_of."
    )


@pytest.mark.parametrize(("command", "runs"), [("-m lab.score", True), ("lab/score.py", False)])
def test_a_module_runs_from_its_folder_and_a_script_in_a_package_does_not(tmp_path, command, runs):
    write(tmp_path, {"README.md": f"python {command}", "lab/score.py": ""})
    assert Scripts(tmp_path).run_uninstalled() == runs


@pytest.mark.parametrize(
    "files", [{"README.md": "A library."}, {"train.py": "", "lab/__init__.py": "import importlib.metadata"}]
)
def test_a_library_and_a_package_that_reads_its_version_must_be_installed(tmp_path, files):
    write(tmp_path, {"lab/__init__.py": ""} | files)
    assert not Scripts(tmp_path).run_uninstalled()


def test_of_scripts_with_one_name_the_readme_means_the_one_where_it_went(tmp_path):
    files = {f"tasks/{task}/{name}.py": "" for task in ("blur", "rain") for name in ("train", "test")}
    readme = "cd repository\ncd tasks/rain\npython train.py\npython test.py"
    write(tmp_path, files | {"README.md": readme, "tasks/rain/test.py": "import IPython"})
    assert list(map(str, Scripts(tmp_path).main)) == ["tasks/rain/train.py", "tasks/rain/test.py"]
    assert script_row(Scripts(tmp_path), lambda _: False).result.hint.options == {"pip": ["ipython"]}


@pytest.mark.slow
@pytest.mark.parametrize("local", [False, True])
def test_a_missing_part_of_the_repositorys_own_package_fails_the_script(user, dated_world, local):
    files = {"README.md": "python fit.py", "fit.py": "from lab.fetched import Net", "lab/__init__.py": ""}
    write(user.folder, {"requirements.txt": "torch", **files})
    user.provision("create", "--from", ".", "--no-check", *STACK)
    if local:
        (site_of(user) / "lab.pth").write_text(str(user.folder))
    assert (
        "without lab.fetched" in rows(user.provision("check", "--json", expect=1).json)["scripts"]["detail"]
    )
    write(user.folder, {"lab/fetched.py": "Net = 1"})
    user.provision("check")


def test_a_file_that_parses_arguments_at_its_top_is_a_side_script(tmp_path):
    files = {"fit.py": "", "utils/init.py": "args = parser.parse_args()", "utils/layers.py": ""}
    write(tmp_path, {"README.md": "python fit.py", **files})
    assert [str(path) for path in Scripts(tmp_path).side_scripts()] == ["utils/init.py"]


@pytest.mark.parametrize(
    ("script", "module", "status"),
    [
        ("extract_captions.py", "unheard_of", "skip"),
        ("convert.py", "unheard_of", "fail"),
        ("train.py", "unheard_of", "fail"),
        ("train_large.py", "unheard_of", "skip"),
        ("predict.py", "unheard_of", "skip"),
        ("predict.py", "tqdm", "fail"),
        ("app.py", "tqdm", "skip"),
    ],
)
def test_which_of_the_readmes_scripts_must_start(tmp_path, script, module, status):
    names = ["extract_captions.py", "convert.py", "train.py", "train_large.py", "predict.py", "app.py"]
    readme = "".join(f"python {name}\n" for name in names)
    write(tmp_path, {"README.md": readme, **dict.fromkeys(names, ""), script: f"import {module}"})
    assert script_row(Scripts(tmp_path), lambda _: False).result.status == status


@pytest.mark.slow
def test_dead_code_is_a_warning_unless_files_may_be_loaded_by_name(user, dated_world):
    dated_world.wheel("models", "1.0")
    files = {"requirements.txt": "models", "README.md": "python fit.py", "fit.py": ""}
    write(user.folder, files | {"lib/old.py": "import models.gone"})
    assert "warning: lib/old.py:1" in user.provision("create", "--from", ".", *STACK).out
    write(user.folder, {"fit.py": "import importlib\nimportlib.import_module(input())"})
    assert statuses(user.provision("check", "--json", expect=1).json)["imports-models"] == "fail"


def test_a_script_that_prepares_data_is_not_half_of_the_work(tmp_path):
    files = {
        "README.md": "python extract.py\npython main.py",
        "extract.py": "import unheard_of",
        "main.py": "",
    }
    write(tmp_path, files)
    assert script_row(Scripts(tmp_path), lambda _: False).result.status == "skip"


@pytest.mark.parametrize(
    ("conda", "advised"), [("- tqdm", True), ("- pip:\n  - share==1.0.4", False), ("", False)]
)
def test_an_unknown_name_that_was_left_out_of_the_main_list_is_not_advised_again(tmp_path, conda, advised):
    files = {"README.md": "python a.py", "a.py": "import share", "requirements.txt": "share==1.0.4"}
    write(tmp_path, files | ({"environment.yml": f"dependencies:\n{conda}"} if conda else {}))
    assert bool(script_row(Scripts(tmp_path), lambda _: False).result.hint) == advised


@pytest.mark.slow
def test_a_star_makes_a_lazy_package_load_what_it_lacks(user, dated_world):
    code = "__all__ = ['Tokenizer']\ndef __getattr__(name):\n    if name in __all__: import sentencepiece\n"
    dated_world.wheel("models", "1.0", code=f"{code}    raise AttributeError(name)")
    files = {"requirements.txt": "models", "README.md": "python a.py", "a.py": "from models import *"}
    write(user.folder, files)
    ran = user.provision("create", "--from", ".", *STACK, expect=1)
    assert "provision create --pip sentencepiece" in ran.out


@pytest.mark.slow
@pytest.mark.parametrize("statement", ["import models.gone", "from models import Gone"])
def test_a_file_that_fails_under_the_authors_own_pin_is_stale(user, dated_world, statement):
    dated_world.wheel("models", "1.0")
    files = {"requirements.txt": "models==1.0", "README.md": "python fit.py", "lib/old.py": statement}
    write(user.folder, files | {"fit.py": "import importlib\nimportlib.import_module(input())"})
    assert "warning: lib/old.py:1" in user.provision("create", "--from", ".", "--as-of", "none", *STACK).out
    write(user.folder, {"fit.py": "import lib.old"})
    assert statuses(user.provision("check", "--json", expect=1).json)["imports-models"] == "fail"


@pytest.mark.parametrize(
    "declared",
    [
        {"requirements.txt": "models==1.0"},
        {"requirements.txt": "models", "setup.cfg": "[options]\ninstall_requires =\n    models==1.0"},
        {"requirements.txt": "models", "pyproject.toml": "[project]\ndependencies = ['six', 'models==1.0']"},
    ],
)
def test_a_pin_counts_in_any_file_that_declares_it(tmp_path, declared):
    write(tmp_path, declared)
    assert Scripts(tmp_path).pins("models", "1.0")
    assert not Scripts(tmp_path).pins("models", "1.1")


@pytest.mark.slow
def test_a_second_training_script_that_fails_under_the_authors_own_pin_is_stale(user, dated_world):
    dated_world.wheel("models", "1.0")
    files = {"requirements.txt": "models==1.0", "README.md": "python fit.py", "fit.py": "import models"}
    write(user.folder, files | {"train_old.py": "import models.gone"})
    assert "warning: train_old.py:1" in user.provision("create", "--from", ".", "--as-of", "none", *STACK).out
    write(user.folder, {"README.md": "python train_old.py"})
    assert statuses(user.provision("check", "--json", expect=1).json)["imports-models"] == "fail"


@pytest.mark.slow
def test_a_dependency_that_is_an_empty_placeholder_is_not_called_missing(user, dated_world):
    dated_world.wheel("airports", "0.1", module="sample")
    dated_world.wheel("guide", "1.0", ["airports"], "import airports")
    ran = user.provision("create", *STACK, "--pip", "guide", "--json", expect=1)
    assert "airports 0.1 is installed, but has no such module" in rows(ran.json["check"])["guide"]["detail"]


@pytest.mark.parametrize(
    ("code", "python"),
    [
        ("class Net:\n def reset(self, std: float | None = None): pass", "3.10"),
        ("def shape() -> tuple[int, int]: pass", "3.9"),
        ("from typing import Self\nsizes: list[int] = []", "3.11"),
        ("import functools\n@functools.cache\ndef load(): pass", "3.9"),
        ("@dataclass(kw_only=True)\nclass Config: pass", "3.10"),
        ("from __future__ import annotations\ndef reset(std: float | None) -> list[int]: pass", None),
        ("def reset():\n std: float | None = None", None),
        ("try: from typing import Self\nexcept ImportError: pass", None),
        ("flags = 1 | 2\nlist = [3]\nlist[0]", None),
    ],
)
def test_code_that_a_later_python_must_load_names_that_python(tmp_path, code, python):
    write(tmp_path, {"README.md": "python a.py", "a.py": "import nets", "nets.py": code})
    row = syntax_row(Scripts(tmp_path), SimpleNamespace(python="", command=lambda *_: ("", "[8, {}]")))
    assert (row and row.result.hint.options["python"]) == python


@pytest.mark.slow
@pytest.mark.parametrize(
    ("copied", "status", "said"),
    [
        ("Net = 1", "skip", "export PYTHONPATH="),
        ("import psutil", "fail", "it needs psutil"),
        ("", "fail", "it needs ultralytics"),
    ],
)
def test_a_library_that_is_copied_beside_an_own_package_is_not_taken_from_the_index(
    user, dated_world, copied, status, said
):
    files = source_files("lab", "1.0", code="from ultralytics import Net")
    write(user.folder / "lab", files | {"ultralytics/__init__.py": copied})
    user.provision("create", "--pip", "./lab", "--no-check", *STACK)
    row = rows(user.provision("check", "--json", expect=int(status == "fail")).json)["lab"]
    assert (row["status"], said in row["detail"]) == (status, True)


@pytest.mark.parametrize(
    ("command", "code", "is_stranded"),
    [
        ("python tools/train.py", "import lab", True),
        ("python tools/train.py", "import torch", False),
        ("python tools/train.py", "sys.path.append('.')\nimport lab", False),
        ("python -m tools.train", "import lab", False),
        ("python train.py", "import lab", False),
    ],
)
def test_only_a_script_beside_an_uninstalled_module_finds_it(tmp_path, command, code, is_stranded):
    script = "tools/train.py" if "tools" in command else "train.py"
    write(tmp_path, {"README.md": command, script: code, "lab/__init__.py": "import nets", "nets.py": ""})
    assert bool(Scripts(tmp_path).cannot_find(tmp_path / "nets")) is is_stranded
