"""Modules that no well-known package has: the README takes them from git, or the repository builds them."""

import shlex
import subprocess
import sys

import pytest

from provision.catalog.modules import git_requirement
from provision.check.missing import missing_library
from provision.check.probe import Prober
from provision.check.script_imports import script_row
from provision.core import Version
from provision.importing.repository import declared_project
from provision.sources.readme import Readme
from provision.sources.readme_git import ReadmeGit
from provision.sources.scripts import Scripts
from tests.support.cli import User
from tests.support.projects import STACK, commit, python_says, rows, write
from tests.support.sources import source_files

BLUR = "https://example.org/lab/motion-blur"


@pytest.mark.parametrize(
    ("line", "address"),
    [
        (
            "pip install git+https://example.org/lab/Motion-Blur.git",
            "git+https://example.org/lab/Motion-Blur.git",
        ),
        (
            "`pip3 install tqdm 'git+https://example.org/motion_blur@v1.2'`",
            "git+https://example.org/motion_blur@v1.2",
        ),
        ("pip install git+https://example.org/motion-blur/tools.git", None),
        ("pip install git+https://me:secret@example.org/lab/motion-blur", None),
        (
            "pip install git+https://example.org/motion-blur#egg=a&subdirectory=py  # optional",
            "git+https://example.org/motion-blur#egg=a&subdirectory=py",
        ),
        ("git clone https://example.org/lab/motion-blur", None),
        (
            f"git clone {BLUR}.git\ncd motion-blur\npip install -r req.txt\npython setup.py install",
            f"git+{BLUR}",
        ),
        (f"git clone --depth 1 -b v2 {BLUR} ext/mb && pip install -e ext/mb", f"git+{BLUR}@v2"),
        (f"git clone {BLUR} a/b\n\ncd a/b\npython -m pip install -e .  # ours\ncd ../..", f"git+{BLUR}"),
        (f"git clone {BLUR}\ncd motion-blur/\ngit checkout 1a2b3c4\npip install .", f"git+{BLUR}@1a2b3c4"),
        (f"git clone {BLUR}\ncd motion-blur/py; pip install .", f"git+{BLUR}#subdirectory=py"),
        ("git clone git@example.org:lab/motion-blur.git\npip install ./motion-blur", f"git+{BLUR}"),
        (f"git clone {BLUR}\npip install -e .", None),
        (f"git clone {BLUR}\ncd motion-blur\npip install -r ./requirements.txt", None),
        (f"git clone {BLUR}\ngit clone {BLUR}-data\ncd motion-blur-data\npip install .", None),
        ("git clone https://me:secret@example.org/lab/motion-blur\npip install ./motion-blur", None),
        ("git clone ssh://git@example.org:2222/lab/motion-blur\npip install ./motion-blur", None),
        (f"git clone {BLUR}\ncd motion-blur\ngit checkout -b mine v1\npip install .", None),
        (f"git clone {BLUR}\ncd motion-blur\ngit apply ../ours.patch\npip install .", None),
        (f"git clone {BLUR}\ncd motion-blur\npip install dist/a.whl", None),
        ("Install [this](https://gitlab.example.org/lab/motion-blur) first.", None),
    ],
)
def test_the_readmes_address_is_found_by_the_name_of_its_repository(tmp_path, line, address):
    write(tmp_path, {"README.md": line})
    assert ReadmeGit(Readme(tmp_path)).address("motion_blur") == address


def test_a_package_from_git_is_not_demanded_for_a_side_script(tmp_path):
    readme = "pip install git+https://example.org/metric\npython a.py\npython b.py\npython eval.py"
    write(tmp_path, {"README.md": readme, "a.py": "", "b.py": "", "eval.py": "import metric"})
    result = script_row(Scripts(tmp_path), lambda _: False).result
    assert result.status == "skip"
    assert result.detail.endswith("--pip git+https://example.org/metric")


@pytest.mark.slow
@pytest.mark.parametrize(("listed", "code"), [("", 1), ("blur==1.0", 2)])
def test_the_command_for_a_package_from_git_works(user, dated_world, tmp_path, listed, code):
    author = User(tmp_path / "author")
    files = source_files("blur", "1.0")
    files["pyproject.toml"] += '[project]\nname = "blur"\nversion = "1.0"\n'
    author.folder = author.root / "blur"
    write(author.folder, files)
    commit(author, "2026-01-22")
    readme = f"pip install git+{author.folder.as_uri()}\npython a.py"
    write(user.folder, {"README.md": readme, "a.py": "import blur", "requirements.txt": f"torch\n{listed}"})
    ran = user.provision("create", "--from", ".", *STACK, expect=code)
    offered = (ran.out if code == 1 else ran.err).splitlines()[-1]
    assert "Ready" in user.provision(*shlex.split(offered)[1:]).out
    assert python_says(user, "import blur; print('there')") == "there"


def test_cython_comes_before_the_build_that_needs_it(tmp_path):
    files = {"align/__init__.py": "from .align.core import path", "align/setup.py": "ext_modules=cythonize()"}
    write(tmp_path, files | {"README.md": "python a.py", "a.py": "import align"})
    assert script_row(Scripts(tmp_path), lambda _: False).result.hint.options == {"pip": ["cython"]}
    hint = script_row(Scripts(tmp_path), lambda one: one.module == "Cython").result.hint
    assert hint.arguments[-1].endswith("/align && mkdir -p align && python setup.py build_ext --inplace")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "written"), [("python ops/setup.py develop", "ops/fast.py"), ("", "fast.py")]
)
def test_the_command_that_builds_an_own_module_runs_where_the_readme_does(user, dated_world, step, written):
    files = {
        "ops/__init__.py": "from .fast import *",
        "ops/setup.py": f"ext_modules = open({written!r}, 'w')",
    }
    write(
        user.folder,
        files | {"README.md": f"{step}\npython a.py", "a.py": "import ops", "requirements.txt": "torch"},
    )
    offered = user.provision("create", "--from", ".", *STACK, expect=1).out.splitlines()[-1]
    user.provision(*shlex.split(offered)[1:])
    user.provision("create")
    assert python_says(user, "import ops.fast; print('there')") == "there"


@pytest.mark.slow
def test_phonemizer_is_given_the_wheel_with_espeak(user, dated_world):
    backend = """
import os, sys
sys.modules["phonemizer.backend"] = sys.modules[__name__]
class EspeakBackend(str):
    is_available = lambda: os.path.isdir(os.path.dirname(os.environ.get("PHONEMIZER_ESPEAK_LIBRARY", "")))
    phonemize = lambda self, words: words
"""
    dated_world.releases("phonemizer", {"2.2.1": "2026-01-01", "3.2": "2026-01-02"}, code=backend)
    dated_world.wheel("espeakng-loader", "0.2")
    offered = user.provision("create", *STACK, "--pip", "phonemizer==2.2.1", expect=1).out.splitlines()[-1]
    assert "Ready" in user.provision(*shlex.split(offered)[1:]).out


@pytest.mark.parametrize(("source", "status"), [("lib.rs", "skip"), ("notes.txt", "fail")])
def test_a_subproject_that_compiles_is_not_demanded_for_a_side_script(tmp_path, monkeypatch, source, status):
    monkeypatch.chdir(tmp_path)
    files = {
        "ext/setup.py": "",
        "ext/pyproject.toml": "[",
        "ext/draft/__init__.py": "",
        f"ext/{source}": "",
        "eval.py": "import draft",
    }
    write(tmp_path, files | {"README.md": "python a.py\npython b.py\npython eval.py", "a.py": "", "b.py": ""})
    assert script_row(Scripts(tmp_path), lambda _: False).result.status == status


def test_a_folder_of_settings_does_not_hide_the_package_of_its_name(tmp_path):
    files = {"README.md": "pip install mylib\npython a.py", "a.py": "from mylib.core import x"}
    write(tmp_path, files | {"mylib/config.yaml": ""})
    assert script_row(Scripts(tmp_path), lambda _: False).result.hint.options == {"pip": ["mylib"]}


def test_the_command_for_a_build_still_names_the_other_unknown_modules(tmp_path):
    files = {"README.md": "python a.py", "a.py": "import ops.fast, unheard_of", "ops/setup.py": "Extension"}
    write(tmp_path, files)
    hint = script_row(Scripts(tmp_path), lambda _: False).result.hint
    assert (hint.command, "how to get unheard_of" in hint.advice) == ("run", True)


def test_a_module_that_its_package_has_removed_gets_a_release_that_has_it(tmp_path):
    write(tmp_path, {"README.md": "python a.py", "a.py": "import pkg_resources"})
    assert script_row(Scripts(tmp_path), lambda _: False).result.hint.options == {"pip": ["setuptools<82"]}


@pytest.mark.parametrize(
    "importer",
    [
        {"a.py": "import mesh", "mesh/__init__.py": "from .cubes import run"},
        {"a.py": "from mesh.cubes import run", "mesh/__init__.py": ""},
        {"a.py": "import sys; sys.path.append('mesh')\nimport cubes"},
    ],
)
def test_an_extensions_source_and_its_build_for_another_python_cannot_be_imported(tmp_path, importer):
    files = {"README.md": "python a.py", "mesh/cubes.pyx": "", "mesh/setup.py": "ext_modules = []"}
    write(tmp_path, files | importer | {"mesh/cubes.cpython-36m-x86_64-linux-gnu.so": ""})

    def result():
        return script_row(Scripts(tmp_path, Version.parse("3.10")), lambda _: False).result

    assert result().hint.arguments[-1].endswith("/mesh && python setup.py build_ext --inplace")
    write(tmp_path, {"mesh/cubes.cpython-310-x86_64-linux-gnu.so": ""})
    assert result().status == "pass"


@pytest.mark.parametrize(
    ("line", "status"),
    [("from config import *", "pass"), ("from config import RATE", "fail"), ("import wandb", "fail")],
)
def test_a_folder_of_settings_can_be_imported_but_holds_no_name(tmp_path, line, status):
    write(tmp_path, {"README.md": "python a.py", "a.py": line, "config/base.yaml": "", "wandb/run.log": ""})
    assert script_row(Scripts(tmp_path), lambda _: False).result.status == status


def test_a_setup_py_that_only_lists_extensions_is_run_in_place_and_not_installed(tmp_path):
    files = {"README.md": "python a.py", "a.py": "from lib.cubes import run", "lib/cubes.pyx": ""}
    write(tmp_path, files | {"setup.py": "setup(ext_modules=[Extension('lib.cubes')])"})
    assert declared_project(tmp_path) is None
    hint = script_row(Scripts(tmp_path), lambda _: False).result.hint
    assert hint.arguments[-1] == f"cd {tmp_path} && python setup.py build_ext --inplace"


def test_a_link_to_the_modules_repository_is_quoted(tmp_path):
    readme = "Put [this](https://example.org/lab/Motion-Blur) here, then `python a.py`."
    write(tmp_path, {"README.md": readme, "a.py": "import motion_blur"})
    fix = script_row(Scripts(tmp_path), lambda _: False).result.fix
    assert "gets motion_blur from https://example.org/lab/Motion-Blur." in fix


def test_apex_is_nvidias_and_never_pypis(tmp_path):
    write(tmp_path, {"README.md": "pip install apex\npython a.py", "a.py": "from apex import amp"})
    (spec,) = script_row(Scripts(tmp_path), lambda _: False).result.hint.options["pip"]
    assert spec.startswith("apex @ git+")


def test_a_module_that_a_companion_removed_takes_the_framework_back(tmp_path):
    write(tmp_path, {"README.md": "python a.py", "a.py": "import torio"})
    assert script_row(Scripts(tmp_path), lambda _: False).result.hint.options == {"torch": ["2.8"]}


def test_the_readmes_own_address_for_apex_wins(tmp_path):
    address = "git+https://example.org/lab/apex.git@22.03"
    write(tmp_path, {"README.md": f"pip install {address}\npython a.py", "a.py": "import apex"})
    assert script_row(Scripts(tmp_path), lambda _: False).result.hint.options == {"pip": [address]}


@pytest.mark.parametrize(
    ("source", "ending"), [("ops/fast.c", "python ops/setup.py"), ("fast.c", "ops && python setup.py")]
)
def test_a_build_runs_in_the_folder_from_which_it_names_its_sources(tmp_path, source, ending):
    files = {
        "ops/__init__.py": "from .fast import *",
        "ops/fast.c": "",
        "ops/setup.py": f"Extension([{source!r}])",
    }
    write(tmp_path, files | {"README.md": "python a.py", "a.py": "import ops"})
    hint = script_row(Scripts(tmp_path), lambda _: False).result.hint
    assert hint.arguments[-1].endswith(f"{ending} build_ext --inplace")


@pytest.mark.parametrize(("module", "is_found"), [("thinplate", True), ("thin", False)])
def test_a_module_may_be_named_after_a_part_of_its_repository(tmp_path, module, is_found):
    address = "git+https://example.org/lab/py-thin-plate-spline"
    write(tmp_path, {"README.md": f"pip install {address}\npython a.py", "a.py": f"import {module}"})
    hint = script_row(Scripts(tmp_path), lambda _: False).result.hint
    assert (hint and hint.options) == ({"pip": [address]} if is_found else None)


def test_a_well_known_module_that_only_git_has_gets_its_makers_address(tmp_path):
    write(tmp_path, {"README.md": "python a.py", "a.py": "import clip"})
    (spec,) = script_row(Scripts(tmp_path), lambda _: False).result.hint.options["pip"]
    assert spec == "clip @ git+https://github.com/openai/CLIP"


@pytest.mark.slow
def test_the_command_for_an_empty_submodule_works(user, dated_world, tmp_path):
    author = User(tmp_path / "author")
    write(author.folder, {"layers.py": ""})
    commit(author, "2026-01-22")
    user.variables["GIT_ALLOW_PROTOCOL"] = "file"
    write(
        user.folder, {"README.md": "python a.py", "a.py": "import blocks.layers", "requirements.txt": "torch"}
    )
    commit(user, "2026-01-22")
    for words in (("add", author.folder.as_uri()), ("deinit", "--force")):
        assert user.run("git", "submodule", *words, "blocks").code == 0
    offered = user.provision("create", "--from", ".", *STACK, expect=1).out.splitlines()[-1]
    user.provision(*shlex.split(offered)[1:])
    assert rows(user.provision("check", "--json").json)["scripts"]["status"] == "pass"


@pytest.mark.parametrize(
    ("line", "module", "requirement"),
    [
        ("Install https://gitlab.example.org/a/Blur first.", "blur", "git+https://gitlab.example.org/a/Blur"),
        ("Thanks to https://gitlab.example.org/a/blur.", "blur", None),
        ("## Requirements\n- https://git.example.org/a/blur", "blur", "git+https://git.example.org/a/blur"),
        ("## Setup\n```\n# a\n```\n- https://git.example.org/a/b", "b", "git+https://git.example.org/a/b"),
        ("```\n# install\n```\n- https://git.example.org/a/blur", "blur", None),
        ("## Setup\nThanks\n------\n- https://git.example.org/a/blur", "blur", None),
        ("## Setup\n- numpy\n## Thanks\n- https://git.example.org/a/blur", "blur", None),
        ("Install https://gitlab.example.org/a/blur/releases/a.zip", "blur", None),
        ("Install help: https://gitter.example.org/a/blur", "blur", None),
        ("Install https://gitlab.example.org/a/image-models", "models", None),
        ("git clone https://example.org/a/cool-diffusion\npip install ./cool-diffusion", "diffusion", None),
        ("Install https://github.com/NVIDIAGameWorks/kaolin", "kaolin", git_requirement("kaolin")),
        ("pip install nvdiffrast", "nvdiffrast", git_requirement("nvdiffrast")),
    ],
)
def test_a_link_counts_only_for_a_module_of_that_very_name(tmp_path, line, module, requirement):
    remote = '[remote "origin"]\n\turl = https://example.org/a/cool-diffusion.git\n'
    write(tmp_path, {"README.md": f"{line}\npython a.py", "a.py": f"import {module}", ".git/config": remote})
    hint = script_row(Scripts(tmp_path), lambda _: False).result.hint
    assert (hint and hint.options["pip"][0]) == requirement


def test_a_stale_submodule_does_not_hide_the_command(tmp_path):
    files = {".gitmodules": "path = gone", ".git/config": "", "a.py": "import tqdm, mystery"}
    write(tmp_path, files | {"README.md": "python a.py"})
    assert script_row(Scripts(tmp_path), lambda _: False).result.hint.options == {"pip": ["tqdm"]}


@pytest.mark.parametrize(
    ("readme", "code", "status"),
    [
        (">>> from shapes.load import model", "import yaml", "fail"),
        ("See [this](demos/tour.ipynb).", "import yaml", "fail"),
        ("See https://example.org/a/b/blob/master/demos/tour.ipynb", "import yaml", "fail"),
        ("from shapes.load import model", "import mystery", "skip"),
        ("from shapes.load import model", "import wandb", "skip"),
        ("import shapes", "import yaml", "pass"),
    ],
)
def test_what_a_library_shows_its_users_must_import(tmp_path, readme, code, status):
    notebook = '{"source": [\n  "from shapes.load import model\\n"\n]}'
    files = {"shapes/__init__.py": "", "shapes/load.py": code, "demos/tour.ipynb": notebook}
    files["pyproject.toml"] = '[project]\nname = "shapes"\noptional-dependencies = {log = ["wandb"]}'
    write(tmp_path, files | {"README.md": readme})
    assert script_row(Scripts(tmp_path), lambda _: False).result.status == status


def test_a_spacy_model_comes_from_conda_forge(tmp_path):
    write(tmp_path, {"README.md": "python a.py", "a.py": "words = spacy.load('en_core_web_sm')"})
    hint = script_row(Scripts(tmp_path), lambda _: False).result.hint
    assert hint.options == {"add": ["spacy-model-en_core_web_sm"]}


def test_a_library_that_a_package_says_it_requires_is_named():
    assert missing_library("OSError: speech requires libsndfile. Install it first.") == "libsndfile.so"
    assert not missing_library("OSError: speech requires libcudnn.")


@pytest.mark.parametrize(("readme", "status"), [("Our paper.", "fail"), ("python a/main.py", "pass")])
def test_where_the_readme_runs_nothing_any_training_script_counts(tmp_path, readme, status):
    start = "if __name__ == '__main__': pass"
    files = {"a/main.py": start, "b/codec/train.py": f"import librosa\n{start}"}
    write(tmp_path, files | {"README.md": readme})
    assert script_row(Scripts(tmp_path), lambda _: False).result.status == status


@pytest.mark.parametrize(("first", "second", "status"), [("a", "b", "skip"), ("b", "a", "fail")])
def test_a_script_that_no_environment_can_start_fails_only_if_it_leads(tmp_path, first, second, status):
    files = {"a.py": "", "b.py": "from tools import gone", "tools.py": "", ".gitmodules": "path = stale"}
    write(tmp_path, files | {"README.md": f"python {first}.py\npython {second}.py"})
    assert script_row(Scripts(tmp_path), lambda _: False).result.status == status


@pytest.mark.slow
def test_a_freezes_extensions_from_git_are_not_taken_from_a_stranger_on_pypi(user, dated_world):
    dated_world.wheel("rotary-emb", "2.0", day="2020-01-01")
    dated_world.wheel("dropout-layer-norm", "3.0", day="2020-01-01")
    listed = "torch\nrotary-emb==0.1\ndropout-layer-norm==0.1"
    write(user.folder, {"README.md": "python a.py", "a.py": "import rotary_emb", "requirements.txt": listed})
    ran = user.provision("lock", "--from", ".", *STACK, expect=2)
    offered = shlex.split(ran.err.splitlines()[-1])
    assert [one for one in offered if "git+" in one] == [
        git_requirement("dropout_layer_norm"),
        git_requirement("rotary_emb"),
    ]


@pytest.mark.parametrize(("name", "is_own"), [("init_group", True), ("Client", False)])
def test_a_file_with_a_packages_name_is_meant_if_it_defines_what_is_imported(tmp_path, name, is_own):
    files = {"a.py": f"from evaluate import {name}", "tools/evaluate.py": "def init_group(): pass"}
    write(tmp_path, files | {"README.md": "python a.py"})
    result = script_row(Scripts(tmp_path), lambda _: False).result
    assert ("evaluate is in tools, which is not on Python's path" in result.fix) == is_own
    assert (result.hint and result.hint.options) == (None if is_own else {"pip": ["evaluate"]})


def test_a_repository_that_imports_its_own_folder_is_told_to_put_the_parent_on_the_path(tmp_path):
    write(tmp_path / "vidnet", {"README.md": "python a.py", "a.py": "import vidnet.util", "util.py": ""})
    assert f"PYTHONPATH={tmp_path}`" in script_row(Scripts(tmp_path / "vidnet"), lambda _: False).result.fix


def test_a_failure_by_half_of_the_scripts_has_a_command_too(tmp_path):
    readme = "\n".join(f"python {one}.py" for one in "abcd")
    files = {"a.py": "", "b.py": "", "c.py": "import clip", "d.py": "import clip"}
    write(tmp_path, files | {"README.md": readme})
    result = script_row(Scripts(tmp_path), lambda _: False).result
    assert (result.status, result.hint.options) == ("fail", {"pip": [git_requirement("clip")]})


@pytest.mark.parametrize(("submodule", "word"), [("vocoder", "build_ext"), ("align/glm", "submodule")])
def test_an_empty_submodule_comes_before_a_build_only_if_it_is_part_of_it(tmp_path, submodule, word):
    files = {"README.md": "python a.py", "a.py": "import align.core", "align/setup.py": "ext_modules"}
    write(tmp_path, files | {"align/__init__.py": "", ".git/HEAD": "", ".gitmodules": f"path = {submodule}"})
    (tmp_path / submodule).mkdir()
    assert word in " ".join(script_row(Scripts(tmp_path), lambda _: False).result.hint.arguments)


def offer(folder, readme, code, **files):
    write(folder, {"README.md": f"{readme}\npython a.py", "a.py": code, **files})
    return script_row(Scripts(folder), lambda _: False).result.hint


@pytest.mark.parametrize(
    "address",
    [
        "git+https://example.org/lab/Nets.git#egg=point_ops&subdirectory=lib",
        "git+https://example.org/lab/Nets.git#subdirectory=csrc/point_ops_lib",
        "https://example.org/lab/nets/releases/download/0.2/Point_Ops-0.2-py3-none-any.whl",
    ],
)
def test_a_module_may_be_named_in_the_rest_of_an_address(tmp_path, address):
    assert offer(tmp_path, f'pip install -U "{address}"', "import point_ops").options == {"pip": [address]}


def test_a_wheel_that_was_compiled_for_the_authors_stack_is_not_offered(tmp_path):
    wheel = "https://example.org/point_ops-0.2-cp37-cp37m-linux_x86_64.whl"
    assert not offer(tmp_path, f"pip install {wheel}", "import point_ops")


@pytest.mark.parametrize("named", ["'near_cuda'", 'name="near_cuda"'])
def test_an_extension_outside_any_package_is_installed_from_its_folder(tmp_path, monkeypatch, named):
    monkeypatch.chdir(tmp_path)
    files = {"ops/near/__init__.py": "import near_cuda", "ops/near/setup.py": f"CUDAExtension(\n{named}, [])"}
    assert offer(tmp_path, "", "import ops.near", **files).options == {"pip": ["./ops/near"]}


@pytest.mark.parametrize(
    ("readme", "code"),
    [
        ("git clone {} ./third/pycolmap", "sys.path.append('third/pycolmap')\nimport pycolmap"),
        (
            "cd paper\nmkdir a && cd a\ngit clone --recursive {} gans",
            "sys.path.append('a/gans')\nimport layers",
        ),
        ("git clone {} gans", "sys.path.append('gans')\nimport layers"),
        ("git clone {} blocks\ncd blocks && git checkout old", "from blocks.layers import x"),
    ],
)
def test_the_command_clones_what_the_readme_clones_into_the_checkout(tmp_path, readme, code):
    author, user = User(tmp_path / "author"), User(tmp_path / "user")
    write(author.folder, {"layers.py": "x = 1", "pycolmap.py": ""})
    commit(author, "2026-01-22")
    if "checkout" in readme:
        author.run("git", "tag", "old")
        write(author.folder, {"layers.py": ""})
        commit(author, "2026-01-23")
    user.folder.rename(checkout := tmp_path / "paper")
    hint = offer(checkout, readme.format(author.folder.as_uri()), f"import sys\n{code}")
    subprocess.run(hint.arguments[1:], check=True)
    subprocess.run([sys.executable, "a.py"], cwd=checkout, check=True)
    assert script_row(Scripts(checkout), lambda _: False).result.status == "pass"


@pytest.mark.parametrize("name", ["transformers", "apex"])
def test_a_well_known_package_is_installed_even_if_the_readme_only_clones_it(tmp_path, name):
    assert offer(tmp_path, f"git clone https://example.org/a/{name}\nsh build.sh", f"import {name}").options[
        "pip"
    ]


def test_a_clone_beside_the_checkout_is_not_made_inside_it(tmp_path):
    assert not offer(tmp_path, "cd ..\ngit clone https://example.org/lab/blocks", "import blocks")


def test_a_clone_that_no_code_puts_on_the_path_is_not_offered(tmp_path):
    assert not offer(tmp_path, "git clone https://example.org/lab/data-tools", "import layers")


def test_the_setup_py_that_names_the_whole_module_wins_over_a_nearer_one(tmp_path):
    files = {"lib/mesh/__init__.py": "from .cubes import f", "lib/mesh/setup.py": "Extension('cubes')"}
    hint = offer(tmp_path, "", "import lib.mesh", **files, **{"setup.py": "Extension('lib.mesh.cubes')"})
    assert hint.arguments[-1] == f"cd {tmp_path} && python setup.py build_ext --inplace"


def test_a_folder_that_compiles_against_torch_is_offered_with_the_compiler(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"ops/setup.py": "import torch\nCUDAExtension('near_cuda', ['near.cu'])", "ops/near.cu": ""}
    assert str(offer(tmp_path, "", "import near_cuda", **files)).endswith("create --pip ./ops --with-nvcc")


def test_an_empty_submodule_wins_over_the_catalogs_address(tmp_path):
    code = "from simple_knn._C import distCUDA2"
    assert str(offer(tmp_path, "", code)).endswith("bkerbl/simple-knn' --with-nvcc")
    (tmp_path / "forks/simple-knn-v2").mkdir(parents=True)
    files = {".gitmodules": "path = forks/simple-knn-v2", ".git/HEAD": ""}
    assert "submodule update" in str(offer(tmp_path, "", code, **files))


@pytest.mark.parametrize(
    ("folder", "status"),
    [
        ("os.path.join(RDConfig.RDContribDir, 'SA_Score')", "pass"),
        ("os.path.dirname(__file__)", "fail"),
    ],
)
def test_a_module_may_come_from_a_folder_of_an_installed_package(tmp_path, folder, status):
    write(tmp_path, {"README.md": "python a.py", "a.py": f"sys.path.append({folder})\n\nimport sascorer"})
    assert script_row(Scripts(tmp_path), lambda _: False).result.status == status


@pytest.mark.parametrize(
    ("fallback", "error"),
    [
        ("fast, faster = None", "ModuleNotFoundError: No module named 'fused_ops'"),
        ("raise RuntimeError('it needs a GPU')", "RuntimeError: it needs a GPU"),
    ],
)
def test_a_broken_fallback_shows_the_module_that_is_missing(tmp_path, fallback, error):
    write(tmp_path, {"scan.py": f"try:\n    import fused_ops\nexcept ImportError:\n    {fallback}"})
    (failure,) = Prober(sys.executable, {"PYTHONPATH": str(tmp_path)}, 60).run([("scan", [])])
    assert failure.error == error


@pytest.mark.parametrize(("module", "options"), [("folds", {"pip": ["lab-folds"]}), ("utils", None)])
def test_the_readmes_project_may_have_its_makers_name_first(tmp_path, module, options):
    hint = offer(tmp_path, "pip install lab-folds lab-utils", f"import {module}")
    assert (hint and hint.options) == options


@pytest.mark.parametrize(("source", "is_offered"), [("fast/sort.pyx", True), ("fast/other.pyx", False)])
def test_a_build_script_of_another_name_is_taken_from_the_readme(tmp_path, source, is_offered):
    readme = "python compile_all.py build_ext --inplace\npython main.py"
    files = {"main.py": "from fast.sort import top", "fast/__init__.py": "", "compile_all.py": "", source: ""}
    write(tmp_path, files | {"README.md": readme})
    hint = script_row(Scripts(tmp_path), lambda _: False).result.hint
    command = f"cd {tmp_path} && python compile_all.py build_ext --inplace"
    assert (hint and hint.arguments[-1]) == (command if is_offered else None)
