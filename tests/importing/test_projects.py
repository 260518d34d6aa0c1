"""pyproject.toml, setup.cfg and setup.py, and the files that --from finds in a repository."""

import subprocess
from datetime import date
from textwrap import dedent

import pytest

from provision import api
from provision.core import BadInput, Version
from provision.project.folder import Project
from provision.sources.declared import read_declared
from provision.sources.local import OwnRequirements
from provision.sources.lock_files import lock_beside, locked_versions
from provision.sources.poetry import specifier
from tests.support.projects import write

BUILT = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
NAMED = '[project]\nname = "mine"\nversion = "1"\n'
PACKAGE = BUILT + NAMED


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """repository(files, **options) renders it, and returns the recipe, the requirements and the plan."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PROVISION_TORCH_INDEX", raising=False)

    def render(files, **options):
        write(tmp_path, files)
        plan = api.render(**{"from_": ".", "gpu": "A100", "driver": "570", **options}).plan
        recipe = Project(tmp_path).recipe()
        return recipe, OwnRequirements.of(tmp_path, recipe).specs, plan

    return render


def refusal(repository, files, **options):
    with pytest.raises(BadInput) as error:
        repository(files, **options)
    return error.value


READ_BY_SCRIPT = """
with open("README.txt") as f:
    readme = f.read()
with open(os.path.join(HERE, "requirements.txt")) as f:
    needs = f.read().splitlines()
setup(name="mine", long_description=readme, install_requires=needs, python_requires=">=3.9.*",
      extras_require=dict(dev=["pytest"]))
"""
LISTS = {
    "requirements.txt": "# core\neinops>=0.7  # why\n-r more.txt\n",
    "more.txt": "tqdm",
    "README.txt": "a b",
}
FORMS = {
    "standard": {
        "pyproject.toml": NAMED + 'requires-python = ">=3.9"\ndependencies = ["einops>=0.7", "tqdm"]\n'
        'optional-dependencies.Dev = ["pytest"]',
        "mine.egg-info/requires.txt": "left-by-an-earlier-build",
    },
    "dynamic": {
        "pyproject.toml": NAMED + 'requires-python = ">=3.9"\ndynamic = ["dependencies"]\n'
        '[tool.setuptools.dynamic]\ndependencies.file = ["requirements.txt"]\n'
        'optional-dependencies.dev.file = "dev.txt"',
        "dev.txt": "pytest",
        **LISTS,
    },
    "poetry": {
        "pyproject.toml": '[tool.poetry]\nname = "mine"\nextras.dev = ["pytest"]\n'
        "[tool.poetry.dependencies]\n"
        'python = ">=3.9"\neinops = ">= 0.7"\ntqdm = "*"\npytest = {version = "*", optional = true}'
    },
    "setup.cfg": {
        "pyproject.toml": "[tool.ruff]",
        "setup.py": "setup()",
        "setup.cfg": "[metadata]\nname = mine\n[options]\npython_requires = >=3.9\ninstall_requires =\n"
        "  einops>=0.7  # 100%\n  tqdm\n[options.extras_require]\ndev = pytest",
    },
    "setup.py": {
        "setup.py": 'LOW = "0.7"\nCORE = [f"einops>={LOW}"]\nextras = {}\nextras["test"] = ["pytest"]\n'
        'extras["dev"] = extras["test"] + []\nextras["gpu"] = found()\nsetup(name="mine", '
        'python_requires=">=3.9", install_requires=CORE + ["tqdm"], extras_require=extras)'
    },
    "setup.py reads a file": {"setup.py": READ_BY_SCRIPT, **LISTS},
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_every_form_declares_the_same(tmp_path, form, saved):
    for name, text in FORMS[form].items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(saved(text).encode())
    found = read_declared(tmp_path)
    assert (found.name, found.requires, found.python) == ("mine", ["einops>=0.7", "tqdm"], ">=3.9")
    assert found.extras["dev"] == ["pytest"]


@pytest.mark.parametrize(
    ("poetry", "pip"),
    {
        "^1.2.3": ">=1.2.3,<2",
        "^0.2.3": ">=0.2.3,<0.3",
        "^0.0.3": ">=0.0.3,<0.0.4",
        "^0": ">=0,<1",
        "~1.2.3": ">=1.2.3,<1.3",
        "~1": ">=1,<2",
        "1.2.*": "==1.2.*",
        "2.1.0+cu118": "==2.1.0+cu118",
        ">=1.2 <2": ">=1.2,<2",
        "~3.9 || ~3.11": ">=3.9,<3.10||>=3.11,<3.12",
    }.items(),
)
def test_poetrys_ranges(poetry, pip):
    assert specifier(poetry) == pip


def test_the_file_chooses_the_stack_and_nothing_is_copied(repository, tmp_path):
    text = (
        PACKAGE + 'requires-python = ">=3.9,<3.11"\ndependencies = ["torch==2.4.1", "torchvision", "einops"]'
    )
    recipe, _, plan = repository({"pyproject.toml": text})
    assert (recipe.local, recipe.pip, recipe.versions, recipe.python) == (("-e .",), (), {}, None)
    assert (str(plan.build.version), str(plan.python), recipe.without) == ("2.4.1", "3.10", {"torchaudio"})

    write(tmp_path, {"pyproject.toml": text.replace("2.4.1", "2.5.1").replace("einops", "torchaudio")})
    plan = api.plan()
    assert str(plan.build.version) == "2.5.1"
    assert "torchaudio" in [pin.name for pin in plan.pins]


@pytest.mark.parametrize(
    ("allowed", "python"), [("==3.10.12", "3.10.12"), ("<=3.11", "3.10"), ("~=3.11.0", "3.11")]
)
def test_a_range_of_pythons_counts_down_to_the_patch(repository, allowed, python):
    assert str(repository({"pyproject.toml": PACKAGE + f'requires-python = "{allowed}"'})[2].python) == python


@pytest.mark.parametrize("flag", [{"python": "3.12"}, {"torch": "2.4"}])
def test_a_flag_against_the_file_is_refused(repository, flag):
    text = PACKAGE + 'requires-python = "<3.12"\ndependencies = ["torch>=2.5"]'
    error = refusal(repository, {"pyproject.toml": text}, **flag)
    assert (error.code, error.remedy.retry) == ("no-stack-fits", dict.fromkeys(flag, "auto"))
    assert "line 8: torch>=2.5" in error.evidence[0]


PARTS = (
    PACKAGE
    + """
[project.optional-dependencies]
plots = ["matplotlib"]
test = ["pytest"]
all = ["mine[plots,all]; python_version >= '3.10'"]
[dependency-groups]
lint = ["ruff"]
dev = [{include-group = "Lint"}, "ipython"]
docs = ["sphinx", "mine[plots]"]
loop = [{include-group = "loop"}]
"""
)


def test_the_default_group_and_what_the_tests_need_are_taken(repository):
    assert repository({"pyproject.toml": PARTS})[1] == ["ruff", "ipython"]
    recipe, specs, _ = repository({"tests/test_a.py": ""})
    assert (recipe.local, recipe.groups, specs) == (("-e .[test]",), ("dev",), ["pytest", "ruff", "ipython"])


@pytest.mark.parametrize(("day", "entry"), [("2022-01-01", "-e ."), (str(date.today()), "-e .[dev]")])
def test_a_finished_projects_development_tools_are_left_out(repository, tmp_path, monkeypatch, day, entry):
    project = PACKAGE + '[project.optional-dependencies]\ndev = ["pytest", "onnx"]\n'
    write(tmp_path, {"pyproject.toml": project, "tests/test_a.py": ""})
    monkeypatch.setenv("GIT_AUTHOR_DATE", f"{day}T12:00:00")
    for words in ("init", "add .", "-c user.name=a -c user.email=a@example.org commit -m first"):
        subprocess.run(["git", *words.split()], check=True, capture_output=True)
    assert repository({})[0].local == (entry,)


def test_extras_and_groups_may_include_others(repository):
    assert repository({"pyproject.toml": PARTS}, extra="all")[1][0] == "matplotlib ; python_version >= '3.10'"
    recipe, specs, _ = repository({}, group="docs")
    assert recipe.local == ("-e .[all]",)
    assert {"sphinx", "matplotlib"} < set(specs)
    assert "mine" not in " ".join(specs)


@pytest.mark.parametrize(
    ("option", "code", "hint"),
    [
        ({"group": "loop"}, "file-invalid", "include-group"),
        ({"group": "plots"}, "unknown-group", "--extra plots"),
        ({"extra": "docs"}, "unknown-extra", "--group docs"),
    ],
)
def test_a_wrong_extra_or_group(repository, option, code, hint):
    error = refusal(repository, {"pyproject.toml": PARTS}, **option)
    assert (error.code, hint in error.fix) == (code, True)


def test_uvs_sources(repository):
    text = """
    dependencies = ["torch", "tools[fast]", "ops[gpu]", "core"]
    [tool.uv]
    workspace.members = ["libs/*"]
    index = [
      {name = "cpu", url = "https://example.org/whl/cpu", explicit = true},
      {name = "gpu", url = "https://example.org/whl/cu124", explicit = true},
      {name = "lab", url = "https://example.org/lab/simple"},
    ]
    [tool.uv.sources]
    torch = [{index = "cpu", marker = "os_name == 'nt'"}, {index = "gpu", marker = "os_name == 'posix'"}]
    tools = {git = "https://example.org/tools.git", tag = "v1", subdirectory = "py"}
    ops = {path = "ops", editable = true}
    core = {workspace = true}
    """
    recipe, specs, _ = repository(
        {
            "pyproject.toml": PACKAGE + dedent(text),
            "src/mine/__init__.py": "",
            "ops/setup.py": "setup(name='ops', extras_require={'gpu': ['ninja']})",
            "libs/a/pyproject.toml": PACKAGE.replace("mine", "core") + 'dependencies = ["rich"]',
        }
    )
    assert (str(recipe.cuda), recipe.indexes) == ("12.4", ("https://example.org/lab/simple",))
    assert recipe.local == ("-e .", "-e ./ops", "-e ./libs/a")
    assert specs == [
        "torch",
        "tools[fast] @ git+https://example.org/tools.git@v1#subdirectory=py",
        "ninja",
        "rich",
    ]


def test_poetrys_groups_and_conditions(repository):
    text = """
    [tool.poetry]
    package-mode = false
    [tool.poetry.dependencies]
    python = "^3.10"
    numpy = [{version = "^1.24", python = "<3.11"}, {version = "^2", python = ">=3.11", extras = ["x"]}]
    tools = {git = "git@example.org:lab/tools.git", rev = "abc"}
    [tool.poetry.group.test.dependencies]
    pytest = "^8"
    [tool.poetry.group.docs]
    optional = true
    dependencies.sphinx = "*"
    """
    recipe, specs, _ = repository({"pyproject.toml": text})
    assert (recipe.local, recipe.dependencies_of, recipe.groups) == ((), (".",), ("test",))
    assert specs == [
        'numpy>=1.24,<2 ; (python_version < "3.11")',
        'numpy[x]>=2,<3 ; (python_version >= "3.11")',
        "tools @ git+ssh://git@example.org/lab/tools.git@abc",
        "pytest>=8,<9",
    ]


HATCH = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n' + NAMED
POETRY_CORE = '[build-system]\nbuild-backend = "poetry.core.masonry.api"\n' + NAMED


@pytest.mark.parametrize(
    ("text", "others", "is_installable"),
    [
        (NAMED, ["main.py"], False),
        (NAMED, ["src/mine/__init__.py"], True),
        (NAMED, ["mine/__init__.py", "tests/test_a.py"], True),
        (PACKAGE, ["models/a.py", "data/b.py"], False),
        (PACKAGE + "[tool.uv]\npackage = false", ["mine/__init__.py"], False),
        (HATCH, ["train.py"], False),
        (HATCH, ["src/mine/__init__.py", "data/b.py"], True),
        (HATCH, ["Mine/__init__.py"], True),
        (HATCH, ["other/__init__.py", "hatch.toml"], True),
        (POETRY_CORE, ["mine/__init__.py"], True),
        (POETRY_CORE, ["Mine/__init__.py", "setup.py"], False),
    ],
)
def test_a_folder_of_scripts_is_no_package(tmp_path, text, others, is_installable):
    write(tmp_path, {"pyproject.toml": text, **dict.fromkeys(others, "")})
    assert read_declared(tmp_path).is_installable == is_installable


@pytest.mark.parametrize(
    ("more", "folders", "is_installable"),
    [
        ("", "mine conf", False),
        ("", "mine tests", True),
        ("**more", "mine conf", True),
        ("packages=['mine']", "mine conf", True),
        ("packages=['mine']", "data", False),
        ("packages=['mine'], package_dir={'mine': '.'}", "data", True),
    ],
)
def test_a_setup_py_that_names_no_code_among_several_folders(tmp_path, more, folders, is_installable):
    script = f"from setuptools import setup\nsetup(name='mine', install_requires=['tqdm'], {more})"
    write(tmp_path, {"setup.py": script, **{f"{one}/a.py": "" for one in folders.split()}})
    assert read_declared(tmp_path).is_installable == is_installable


def test_the_settings_of_tools_are_no_project(repository):
    files = {"pyproject.toml": "[tool.ruff]", "setup.cfg": "[flake8]", "requirements.txt": "einops"}
    assert refusal(repository, files, from_="pyproject.toml").remedy.retry.keys() == {"from_"}
    more = {"requirements-dev.txt": "pytest", "requirements-docs.txt": "sphinx", "tests/test_a.py": ""}
    recipe = repository(more)[0]
    assert (recipe.local, recipe.pip) == ((), ("einops", "pytest"))


def test_a_list_that_the_project_reads_is_not_copied(repository):
    more = {"requirements-dev.txt": "-r requirements.txt\n-e .\npytest-cov", "tests/test_a.py": ""}
    recipe, specs, _ = repository({**FORMS["dynamic"], **more})
    assert (recipe.pip, specs) == ((), ["einops>=0.7", "tqdm", "pytest"])


def test_lists_that_are_alternatives_are_not_guessed_at(repository):
    error = refusal(repository, {"requirements-a.txt": "torch", "requirements-b.txt": "torch"})
    assert (error.code, error.evidence) == (
        "file-ambiguous",
        ("requirements-a.txt", "requirements-b.txt"),
    )


@pytest.mark.parametrize(
    "files",
    [
        {"requirements-cpu.txt": "torch\nsix", "requirements-gpu.txt": "torch\neinops"},
        {"paper_env.yml": "dependencies:\n  - pip:\n    - einops", "config.yaml": "dependencies: none"},
        {"requirements.yaml": "name: x\ndependencies:\n  # ours\n  - pip: [einops]"},
    ],
)
def test_a_list_is_found_by_its_content_and_the_one_for_the_gpu_wins(repository, files):
    assert repository(files)[0].pip == ("einops",)


@pytest.mark.parametrize(
    "text", ["[project", NAMED + 'dependencies = "einops"', NAMED + 'dependencies = ["a=1"]', "project = 1"]
)
def test_a_mistake_in_the_file_names_it(repository, tmp_path, text):
    assert "pyproject.toml" in refusal(repository, {"pyproject.toml": text}).summary
    assert not (tmp_path / "provision.yml").exists()


COMMIT = "a" * 40
UV_LOCK = f"""
[[package]]
name = "numpy"
version = "2.0.2"
resolution-markers = ["python_full_version < '3.11'"]
[[package]]
name = "numpy"
version = "2.3.0"
resolution-markers = ["python_full_version >= '3.11'"]
[[package]]
name = "torch"
version = "2.5.1+cu124"
[[package]]
name = "tools"
version = "1"
source.git = "https://example.org/tools.git?branch=main#{COMMIT}"
"""


def test_another_tools_lock_gives_the_versions_for_the_target(repository, tmp_path):
    files = {
        "pyproject.toml": PACKAGE + 'dependencies = ["torch"]',
        "uv.lock": UV_LOCK,
        ".python-version": "3.10",
    }
    plan = repository(files)[2]
    assert (str(plan.build.version), str(plan.python)) == ("2.5.1", "3.10")
    found = locked_versions(tmp_path / "uv.lock", "linux-64", Version.parse("3.10"))
    assert [(one.version, one.url) for one in found] == [
        ("2.0.2", ""),
        ("2.5.1", ""),
        ("1", f"git+https://example.org/tools.git@{COMMIT}"),
    ]


OLD_SETUP = "setup(name='old', packages=['old'], install_requires=['torch==1.8.1', 'einops'])"
OLD_PROJECT = {"setup.py": OLD_SETUP, "old/__init__.py": "", "README.md": "python a.py", "a.py": ""}


@pytest.mark.parametrize("more", [{}, {"requirements.txt": "torch==1.8.1\neinops"}])
def test_upgrade_copies_a_project_whose_own_torch_cannot_run(repository, more):
    assert "upgrade" in repr(refusal(repository, OLD_PROJECT | more, gpu="H100").remedy)
    recipe, followed, plan = repository({}, gpu="H100", upgrade=True)
    assert (recipe.pip, recipe.local, followed) == (("einops",), (), [])
    assert plan.build.version.major == 2


@pytest.mark.parametrize(
    "more", [{"src/old/__init__.py": ""}, {"README.md": "python tools/a.py", "tools/a.py": "import old"}]
)
def test_a_project_that_must_be_installed_is_installed_without_its_own_pins(repository, more, tmp_path):
    recipe, followed, plan = repository(OLD_PROJECT | more, gpu="H100", upgrade=True)
    assert (recipe.pip, recipe.local, recipe.no_deps, followed) == (("einops",), ("-e .",), (".",), [])
    assert api.plan().build == plan.build
    assert "-e ." not in (tmp_path / "environment.yml").read_text()
    with pytest.raises(BadInput, match="no_deps"):
        api.plan(extra="train")
    recipe, followed, _ = repository({"setup.py": OLD_SETUP.replace("==", ">=")}, gpu="H100")
    assert (recipe.no_deps, "einops" in followed) == ((), True)


def test_a_folder_that_such_a_project_needs_is_installed_too(repository):
    text = PACKAGE + 'dependencies = ["torch==1.8.1", "ops"]\n[tool.uv.sources]\nops = {path = "ops"}'
    files = {"pyproject.toml": text, "ops/setup.py": "setup(name='ops', packages=['ops'])"}
    recipe = repository(files, gpu="H100", upgrade=True)[0]
    assert "./ops" in recipe.local
    assert "./ops" in recipe.no_deps


@pytest.mark.parametrize(
    ("main", "source", "needs_nvcc"),
    [("import op", "act.cu", True), ("import op", "act.cpp", False), ("", "act.cu", False)],
)
def test_code_that_compiles_cuda_as_it_runs_gets_nvcc(repository, main, source, needs_nvcc):
    code = f"from torch.utils.cpp_extension import load\nload('act', sources=['{source}'])"
    files = {"requirements.txt": "torch==2.5.1", "train.py": main, "op/__init__.py": code}
    assert ("nvcc" in repository(files)[0].features) == needs_nvcc


def test_a_list_that_pins_another_torch_wins_over_the_projects_file(repository):
    setup = OLD_SETUP.replace("'einops'", "'einops==0.3', 'tqdm'")
    files = {"setup.py": setup, "requirements.txt": "torch==2.5.1\neinops==0.8"}
    recipe, followed, plan = repository(OLD_PROJECT | files)
    assert (str(plan.build.version), recipe.pip, followed) == ("2.5.1", ("einops==0.8", "tqdm"), [])


@pytest.mark.parametrize(
    ("needed", "is_kept"),
    [
        ("torch>=2.6", False),
        ("torchvision>=0.21", False),
        ("torch>=2.2", True),
        ("torch<2", True),
        ('torch>=2.6; sys_platform=="darwin"', True),
    ],
)
def test_a_list_is_left_out_if_the_project_has_moved_past_its_stack(repository, needed, is_kept):
    conda = "dependencies:\n- python=3.10\n- pip:\n  - torch==2.2.2\n  - tqdm==4.60.0"
    setup = f"from setuptools import setup\nsetup(name='reef', install_requires=['{needed}'])"
    recipe, _, plan = repository({"setup.py": setup, "environment.yml": conda}, gpu="H100")
    assert (str(plan.build.version) == "2.2.2", "tqdm==4.60.0" in recipe.pip) == (is_kept, is_kept)


@pytest.mark.parametrize(
    ("sign", "file", "without", "unused"),
    [
        ("anaconda", "a.txt", [], []),
        ("anaconda", "a.txt", ["spyder"], []),
        ("anaconda", "a.ipynb", [], ["spyder"]),
        ("pip=23", "a.txt", [], ["spyder"]),
    ],
)
def test_the_parts_of_anaconda_that_the_code_does_not_import_go(repository, sign, file, without, unused):
    listed = f"{sign}, nltk=3.8, spyder=5.4.3, openpyxl=3.1, pip: [trimesh]"
    files = {"environment.yml": f"dependencies: [{listed}]", "train.py": "import nltk", file: ""}
    recipe = repository(files, upgrade=True, without=without)[0]
    assert set(recipe.projects.values()) == {"nltk", "openpyxl", "trimesh", *unused}


def test_a_range_is_not_outdated_and_a_list_that_is_not_needed_is_not_read(repository):
    files = {
        "setup.py": "from setuptools import setup\nsetup(name='reef', install_requires=['torch>=2.1'])",
        "environment.yml": "dependencies: [pytorch=2, einops=0.8]",
        "requirements.txt": "-r gone.txt",
    }
    assert "einops" in repository(files)[0].projects.values()


@pytest.mark.parametrize("torch", ["torch", "torch==1.4.0"])
def test_without_its_own_name_a_project_gets_only_its_dependencies(repository, torch):
    setup = f"from setuptools import setup\nsetup(name='My_Reef', install_requires=['{torch}', 'einops'])"
    files = {"setup.py": setup, "src/my_reef/__init__.py": ""}
    recipe, followed, _ = repository(files, upgrade=True, without=["My_Reef"])
    assert (recipe.local, recipe.no_deps, "einops" in (*followed, *recipe.pip)) == ((), (), True)


def test_a_project_that_allows_the_upgrade_stays_installed(repository):
    files = {"setup.py": OLD_SETUP.replace("==", ">="), "requirements.txt": "torch==1.8.1"}
    assert repository(OLD_PROJECT | files, gpu="H100", upgrade=True)[0].local == ("-e .",)


def test_a_pin_for_the_build_limits_the_python(repository):
    text = PACKAGE.replace('"setuptools"]', '"setuptools", "numpy==1.24.3"]') + 'dependencies = ["torch"]'
    assert str(repository({"pyproject.toml": text})[2].python) == "3.11"


def test_a_range_for_another_platform_is_not_overruled_by_the_list(repository):
    ranges = ["torch>=2.4; sys_platform=='linux'", "torch<2.3; sys_platform=='darwin'"]
    files = {
        "pyproject.toml": f"{PACKAGE}dependencies = {ranges}",
        "environment.yml": "dependencies:\n- pytorch=2.5.1",
    }
    recipe = repository(files, gpu="H100")[0]
    assert (recipe.local, recipe.no_deps) == (("-e .",), ())


def test_a_channel_that_may_have_an_old_pin_does_not_move_torch_by_years(repository):
    files = {"requirements.txt": "torch\nflash-attn==1.0.5"}
    assert repository(files, gpu="H100", as_of="2024-01-04")[2].build.version.series == Version.parse("2.1")


def test_a_missing_key_is_named(repository):
    error = refusal(repository, {"pyproject.toml": PACKAGE + '[[tool.uv.index]]\nname = "lab"'})
    assert error.evidence == ("'url' is missing.",)


def test_a_range_of_pythons_leaves_the_choice_open_where_no_choice_can_leave_it(imported):
    assert "python" in imported(PACKAGE + 'requires-python = ">=3.7"', "pyproject.toml").guesses
    assert "python" not in imported("dependencies: [python=3.10]", "other/environment.yml").guesses
    assert "python" in imported("dependencies: [python>=3.7]", "other/environment.yml").guesses


@pytest.mark.parametrize(("moved", "is_followed"), [("ab", True), ("abc", False)])
def test_a_lock_that_the_project_has_left_behind_is_not_followed(repository, moved, is_followed):
    entries = [("torch", "2.5.1"), *((name, "1") for name in "abc")]
    lock = "".join(f'[[package]]\nname = "{name}"\nversion = "{version}"\n' for name, version in entries)
    needs = ["torch", *(f"{name}>=2" for name in moved)]
    plan = repository({"pyproject.toml": PACKAGE + f"dependencies = {needs}", "poetry.lock": lock})[2]
    assert (str(plan.build.version) == "2.5.1") == is_followed


def test_a_lock_with_local_versions_for_several_extras_is_current(tmp_path):
    builds = {"old": "1+cpu", "new": "2+cu124"}
    extras = "".join(f"{extra} = {[f'{name}=={one}' for name in 'abc']}\n" for extra, one in builds.items())
    lock = (f'[[package]]\nname = "{name}"\nversion = "{one}"\n' for name in "abc" for one in builds.values())
    (tmp_path / "pyproject.toml").write_text(f"{PACKAGE}[project.optional-dependencies]\n{extras}")
    (tmp_path / "uv.lock").write_text("".join(lock))
    assert lock_beside(tmp_path)


def test_a_repository_with_no_list_gets_the_well_known_packages_that_its_scripts_import(repository):
    readme = "pip install torch==2.5.1 'einops>=0.7' unused==1\npython train.py"
    code = {
        "train.py": "import os, torch, nets, unheard_of, yaml",
        "nets.py": "import einops",
        "old.py": "import h5py",
    }
    recipe, _, plan = repository(code | {"README.md": readme})
    assert (recipe.pip, recipe.check_imports, str(plan.build.version)) == (
        ("einops>=0.7", "pyyaml"),
        (".",),
        "2.5.1",
    )


def test_with_no_list_the_edition_that_the_readme_pins_is_taken(repository):
    readme = "pip install opencv-contrib-python==4.8.0.76\npython train.py"
    assert repository({"README.md": readme, "train.py": "import cv2"})[0].pip == (
        "opencv-contrib-python==4.8.0.76",
    )


def test_a_repository_that_imports_nothing_known_is_still_refused(repository):
    with pytest.raises(BadInput, match=r"has no pyproject\.toml"):
        repository({"README.md": "python train.py", "train.py": "import unheard_of"})


def test_with_no_list_the_readmes_other_packages_come_too_unless_they_are_tied_to_torch(repository):
    readme = "pip install accelerate==0.30.1 sentencepiece flash-attn unheard-of torchaudio\npython train.py"
    recipe, _, _ = repository({"README.md": readme, "train.py": "import torch, einops"})
    assert recipe.pip == ("einops", "accelerate==0.30.1", "sentencepiece")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("* timm 0.4.9", "timm==0.4.9"),
        ("- **Timm**: 0.4.9\r", "timm==0.4.9"),
        ("* [timm](https://example.org/timm) (tested on 0.4.9)", "timm==0.4.9"),
        ("| timm | 0.4.9 |", "timm==0.4.9"),
        ("* timm 0.4", "timm==0.4.*"),
        ("| timm | 0.82 |", "timm"),
        ("timm: 0.82", "timm"),
        ("timm==0.4.9", "timm==0.4.9"),
        ("- `timm` v0.4.9", "timm==0.4.9"),
        ("* timm 0.4.9\npip install timm==0.5.4", "timm==0.5.4"),
        ("* timm >= 0.4.9", "timm"),
        ("* timm 0.4.9 or later", "timm"),
        ("* timm 0.4+", "timm"),
        ("| timm | 81.2 | 95.1 |", "timm"),
    ],
)
def test_with_no_list_the_versions_that_the_readme_states_are_taken(repository, line, expected):
    readme = f"* Ubuntu 18.04\n* torch 1.4.0\n{line}\npython train.py"
    recipe, _, _ = repository({"README.md": readme, "train.py": "import torch, timm"})
    assert recipe.pip == (expected,)


@pytest.mark.parametrize(
    ("told", "added"),
    [
        ("Run `pip install evaluate` first.", ["evaluate"]),
        ("1. sudo pip install evaluate", ["evaluate"]),
        ("cd a && python -m pip install -U evaluate", ["evaluate"]),
        ("You can pip install einops to evaluate it.", []),
        ("pip install einops (we evaluate with 0.6)", ["einops"]),
        ("pip install -e evaluate", []),
        ("pip install mpi4py opencv-python-headless", []),
    ],
)
def test_the_readmes_prose_and_what_is_for_side_scripts_add_nothing(repository, told, added):
    files = {
        "README.md": f"{told}\npython train.py",
        "train.py": "import cv2",
        "far/ring.py": "import mpi4py",
    }
    assert [one for one in repository(files)[0].pip if one != "opencv-python"] == added


@pytest.mark.parametrize(
    ("code", "as_of", "added"),
    [
        ("import pandas\npandas.read_excel('a')", "none", ["openpyxl"]),
        ("import pandas\n# pandas.read_excel('a')", "none", []),
        ("import pandas\ndef read_excel(): pass", "none", []),
        ('import pandas\n"""\n>>> pandas.read_excel("a")\n"""', "none", []),
        ("import pandas\npandas.read_parquet('a')", "none", []),
        ("from torch.utils.tensorboard import SummaryWriter", "none", ["tensorboard"]),
        ("if log:\n from torch.utils.tensorboard import SummaryWriter", "none", []),
        ("Model.from_pretrained('a', device_map='auto')", "none", ["accelerate"]),
        ("from transformers import TrainingArguments", "2024-01-01", ["accelerate"]),
        ("from transformers import TrainingArguments", "2023-01-01", []),
    ],
)
def test_a_package_that_a_call_needs_is_added(repository, code, as_of, added):
    files = {"README.md": "python train.py", "train.py": "import work", "work.py": code}
    files |= {"requirements.txt": "torch\npyarrow<20", "old.py": "import pandas\npandas.read_hdf('a')"}
    recipe, _, _ = repository(files, as_of=as_of)
    assert sorted(recipe.pip) == sorted(["pyarrow<20", *added])


@pytest.mark.parametrize(
    ("listed", "code", "as_of", "expected"),
    [
        ("mmcv==2.1.0", "import mmcv, mmengine", "none", "mmcv-lite==2.1.0"),
        ("mmcv", "from mmcv.cnn import ConvModule", "2024-03-01", "mmcv-lite"),
        ("mmcv", "from mmcv.cnn import ConvModule", "2022-03-01", "mmcv<2.0.0"),
        ("mmcv>=1.1", "import mmcv", "2022-03-01", "mmcv>=1.1,<2.0.0"),
        ("mmcv", "from mmcv.ops import nms", "2022-03-01", "mmcv-full"),
        ("mmcv", "import mmengine, mmdet, mmcv\nmmcv.load('a')", "2023-02-01", "mmcv"),
        ("mmcv>=2", "import mmcv", "2023-03-01", "mmcv-lite>=2"),
        ("mmcv", "import mmcv\nmmcv.load('a')", "2024-03-01", "mmcv<2.0.0"),
        ("mmcv", "from mmcv.ops import nms", "2024-03-01", "mmcv"),
        ("mmcv", "import mmdet", "2024-03-01", "mmcv"),
        ("mmcv", "import mmcv\ndef report():\n import mmseg", "2024-03-01", "mmcv-lite"),
        ("mmcv<2", "import mmcv", "2024-03-01", "mmcv<2"),
        ("mmcv==1.7.1", "import mmcv", "2024-03-01", "mmcv==1.7.1"),
    ],
)
def test_mmcv_2_is_not_compiled_for_code_that_uses_no_operator(
    repository, monkeypatch, listed, code, as_of, expected
):
    monkeypatch.setenv("PROVISION_VENDOR_WHEELS", "none")
    files = {"README.md": "python train.py", "train.py": code, "requirements.txt": f"torch==2.1.0\n{listed}"}
    assert repository(files, as_of=as_of)[0].pip[0] == expected


def test_a_package_whose_build_downloads_gives_way_to_its_fork_with_wheels(repository):
    recipe, _, _ = repository({"requirements.txt": "torch\npytrec_eval==0.5"}, as_of="none")
    assert recipe.pip == ("pytrec-eval-terrier",)


def test_a_companion_that_the_first_script_imports_need_not_be_listed(repository):
    files = {"README.md": "python train.py", "train.py": "import torchvision", "old.py": "import torchaudio"}
    recipe, _, _ = repository(files | {"requirements.txt": "torch==2.1.0"}, as_of="none")
    assert recipe.without == {"torchaudio"}


@pytest.mark.parametrize(("index", "torch", "no_deps"), [("", "2.0", ()), ("none", "2.1", (".",))])
def test_a_projects_range_for_a_companion_is_kept_if_any_stack_can(
    repository, monkeypatch, index, torch, no_deps
):
    if index:
        monkeypatch.setenv("PROVISION_TORCH_INDEX", index)
    setup = "setup(name='split', packages=['split'], install_requires=['torch>=1.8', 'torchaudio<2.1'])"
    files = {"setup.py": setup, "split/__init__.py": "", "requirements.txt": "torch>=1.8\ntorchaudio<2.1"}
    recipe, _, plan = repository(files, gpu="H100", upgrade=True, as_of="2023-11-17")
    assert (str(plan.build.version.series), recipe.no_deps) == (torch, no_deps)
