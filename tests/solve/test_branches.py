"""Which commit a git package gets, and what its wheel holds."""

import zipfile
from pathlib import Path

import pytest

from provision.core.specs import GitAddress
from provision.install.build_settings import cmake_variables
from provision.install.omitted_files import add_files, omitted_files
from provision.sources.layout import relies_on_develop
from provision.sources.metadata import read_facts
from tests.support.cli import User
from tests.support.projects import STACK, commit, create, locked, python_says, write
from tests.support.sources import source_files


@pytest.fixture
def author(tmp_path):
    return User(tmp_path / "author")


def publish(author, version, day, code="", depends=(), files=None, name="blur"):
    """Returns the requirement, for the branch `work`."""
    write(author.folder, source_files(name, version, code, depends=depends) | (files or {}))
    commit(author, day)
    assert author.run("git", "branch", "-M", "work").code == 0
    return f"{name} @ git+{author.folder.as_uri()}@work"


@pytest.mark.parametrize(
    ("spec", "parts"),
    [
        ("a @ git+ssh://git@example.org/lab/a.git", ("ssh://git@example.org/lab/a.git", "", "")),
        ("git+https://example.org/a@fix/it#egg=a ; os_name", ("https://example.org/a", "fix/it", "#egg=a")),
        ("https://example.org/a.zip", None),
    ],
)
def test_an_address_is_split_and_joined(spec, parts):
    address = GitAddress.of(spec)
    assert address == parts
    assert not address or str(address) in spec


@pytest.mark.slow
@pytest.mark.parametrize(
    ("released", "ending", "version"),
    [
        ("2026-03-01", "", "1"),
        ("2026-03-01", "@work", "1"),
        ("2026-01-01", "", "2"),
        ("2026-03-01", "@v2", "2"),
    ],
)
def test_a_date_holds_the_branch_of_a_project_that_has_made_releases_since(
    user, dated_world, author, released, ending, version
):
    dated_world.releases("blur", {"0.5": released})
    publish(author, "1", "2026-01-25")
    spec = publish(author, "2", "2026-04-01").removesuffix("@work")
    author.run("git", "tag", "v2")
    said = user.provision("lock", *STACK, "--as-of", "2026-02-01", "--pip", spec + ending).err
    assert locked(user)["blur"] == version
    assert ("Took blur as it was on 2026-02-01" in said) == (version == "1")


@pytest.mark.slow
def test_the_date_gives_way_if_its_commit_cannot_be_installed(user, dated_world, author):
    dated_world.releases("blur", {"0.5": "2026-03-01"})
    publish(author, "1", "2026-01-25", depends=["torch<1"])
    user.provision("lock", *STACK, "--as-of", "2026-02-01", "--pip", publish(author, "2", "2026-04-01"))
    assert locked(user)["blur"] == "2"


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["named", "bare", "needs torch"])
def test_the_newest_commit_gives_way_if_it_cannot_be_installed(user, dated_world, author, kind):
    for version, day, depends in (("1", "2026-01-25", []), ("2", "2026-04-01", ["torch<1"])):
        files = source_files("blur", version, depends=depends)
        if kind == "needs torch":
            files["backend.py"] = "import torch\n" + files["backend.py"]
            files["setup.py"] = f"import torch\nsetup(name='blur', install_requires={depends})"
        spec = publish(author, version, day, files=files)
    user.provision(
        "lock", *STACK, "--as-of", "2026-02-01", "--pip", spec.split()[-1] if kind == "bare" else spec
    )
    assert author.run("git", "rev-parse", "HEAD~").out.strip() in (user.folder / "conda-lock.yml").read_text()


@pytest.mark.slow
def test_two_git_packages_move_to_commits_that_fit_each_other(user, dated_world, author, tmp_path):
    dated_world.releases("blur", {"0.5": "2026-03-01"})
    dated_world.releases("other", {"1.0": "2026-01-01", "2.0": "2026-01-02"})
    flags = []
    for name, owner in (("blur", author), ("sharp", User(tmp_path / "second"))):
        publish(owner, "1", "2026-01-25", depends=["other<2"], name=name)
        flags += ["--pip", publish(owner, "2", "2026-04-01", depends=["other>=2"], name=name)]
    user.provision("lock", *STACK, "--as-of", "2026-02-01", *flags)
    assert locked(user)["blur"] == locked(user)["sharp"]


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["", "@work"])
def test_a_locked_commit_stays_until_it_is_updated(user, dated_world, author, ending):
    dated_world.wheel("other", "1.0")
    spec = publish(author, "1", "2026-01-25").removesuffix("@work")
    user.provision("lock", *STACK, "--pip", spec + ending)
    publish(author, "2", "2026-04-01")
    user.provision("lock", "--pip", "other")
    assert locked(user)["blur"] == "1"
    user.provision("lock", "--update", "blur")
    assert locked(user)["blur"] == "2"


@pytest.mark.slow
def test_a_branch_whose_newest_commit_fails_the_check_is_held_back(user, dated_world, author):
    publish(author, "1", "2020-01-25", "def soften(): pass")
    spec = publish(author, "2", "2026-04-01")
    write(user.folder, {"README.md": "python a.py", "a.py": "from blur import soften"})
    commit(user, "2026-02-01")
    write(user.folder, {"requirements.txt": f"torch\n{spec}"})
    assert "Ready" in user.provision("create", "--from", ".", "--as-of", "none", *STACK).out
    assert locked(user)["blur"] == "1"


@pytest.mark.slow
def test_a_git_package_gets_the_folder_that_its_setup_py_omits(user, dated_world, author):
    files = source_files("blur", "1")
    files["backend.py"] = files["backend.py"].replace('"blur.py"', '"blur-1.dist-info/top_level.txt"')
    files["backend.py"] = files["backend.py"].replace("blur.py,,", "")
    files |= {"setup.py": "", "blur/models/net.py": "SIZE = 3"}
    create(user, *STACK, "--pip", publish(author, "1", "2026-01-25", files=files))
    assert python_says(user, "from blur.models.net import SIZE; print(SIZE)") == "3"


@pytest.mark.parametrize(
    ("name", "inside", "added"),
    [
        ("wild_nets-1-py3-none-any.whl", [], ["wild/a.py", "wild/deep/b.py", "wild/words.gz"]),
        ("other-1-py3-none-any.whl", ["wild/a.py"], ["wild/deep/b.py", "wild/words.gz"]),
        ("other-1-py3-none-any.whl", [], []),
        ("other-1-py3-none-any.whl", ["wild/deep/b.py"], []),
        ("wild-1-py3-none-any.whl", ["tests/a.py"], ["wild/a.py", "wild/deep/b.py", "wild/words.gz"]),
        ("torch_meta-1-py3-none-any.whl", [], []),
        ("harp-1-py3-none-any.whl", [], ["harp.py"]),
        ("wild-1-cp312-cp312-linux_x86_64.whl", ["wild/a.py"], []),
    ],
)
def test_only_the_packages_own_files_are_added_and_recorded(tmp_path, name, inside, added):
    paths = (
        "setup.py",
        "harp.py",
        "tests/c.py",
        "torch/c.py",
        "wild/a.py",
        "wild/deep/b.py",
        "wild/words.gz",
        "wild/.env",
    )
    write(tmp_path, dict.fromkeys(paths, ""))
    with zipfile.ZipFile(wheel := tmp_path / name, "w") as archive:
        for path in (*inside, "x.dist-info/RECORD"):
            archive.writestr(path, "")
    add_files(wheel, omitted_files(wheel, tmp_path))
    with zipfile.ZipFile(wheel) as archive:
        assert sorted(archive.namelist()) == sorted([*inside, *added, "x.dist-info/RECORD"])
        empty = "sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0"
        assert archive.read("x.dist-info/RECORD").decode().split() == [f"{one},{empty}" for one in added]


@pytest.mark.parametrize(
    ("more", "relies"),
    [
        ({}, True),
        ({"nets/__init__.py": ""}, False),
        ({"scripts/run.py": "import numpy.linalg"}, False),
        ({"setup.py": "setup(packages=find_packages('src'), package_dir={'': 'src'})"}, False),
    ],
)
def test_a_folder_that_find_packages_misses_needs_the_checkout_on_the_path(tmp_path, more, relies):
    files = {"setup.py": "setup(packages=find_packages())", "scripts/run.py": "from nets.unet import UNet"}
    write(tmp_path, files | {"nets/unet.py": ""} | more)
    assert relies_on_develop(tmp_path) == relies


@pytest.mark.parametrize(("line", "needs"), [("Torch CONFIG REQUIRED", True), ("Python REQUIRED", False)])
def test_a_cmake_build_that_looks_for_torch_must_see_it(tmp_path, line, needs):
    system = '[build-system]\nrequires = ["scikit-build-core"]'
    write(tmp_path, {"pyproject.toml": system, "CMakeLists.txt": f"find_package({line})"})
    assert read_facts(tmp_path).needs_torch == needs


@pytest.mark.slow
def test_a_locked_commit_stays_when_another_package_gives_way(user, dated_world, author, tmp_path):
    dated_world.releases("sharp", {"0.5": "2026-03-01"})
    blur, other = publish(author, "1", "2026-01-25"), User(tmp_path / "other")
    user.provision("lock", *STACK, "--as-of", "2026-02-01", "--pip", blur)
    publish(author, "2", "2026-04-01")
    publish(other, "1", "2026-01-25", depends=["torch<1"], name="sharp")
    said = user.provision(
        "lock", "--pip", publish(other, "2", "2026-04-01", depends=[blur], name="sharp")
    ).err
    assert (locked(user)["blur"], locked(user)["sharp"]) == ("1", "2")
    assert "Took sharp" not in said


@pytest.mark.slow
def test_a_bare_address_gets_its_packages_name_though_its_build_needs_a_tool(user, dated_world, author):
    dated_world.wheel("cython", "3.0")
    files = source_files("blur", "1")
    files["backend.py"] = "import cython\n" + files["backend.py"]
    user.provision("lock", *STACK, "--pip", publish(author, "1", "2026-01-25", files=files).split()[-1])
    assert locked(user)["blur"] == "1"


def test_requirements_are_read_from_the_list_that_setup_py_opens(tmp_path):
    script = (
        "def read(name='requirements.txt'):\n return open(name).readlines()\nsetup(install_requires=read())"
    )
    write(
        tmp_path,
        {
            "setup.py": script,
            "requirements.txt": "# ours\nyacs  # settings\n-e .\n"
            "git+https://example.org/a\ntqdm>=4 \\\n --hash=sha256:1\n",
        },
    )
    assert read_facts(tmp_path).requires == ("yacs", "tqdm>=4")


def test_cmake_is_shown_condas_headers_and_the_nvtx_wheel(tmp_path):
    library = "lib/python3.12/site-packages/nvidia/nvtx/lib/libnvToolsExt.so.1"
    write(tmp_path, {"targets/x86_64-linux/include/cuda.h": "", library: "code", "scratch/a": ""})
    found = cmake_variables(tmp_path, tmp_path / "scratch")
    assert found == cmake_variables(tmp_path, tmp_path / "scratch")
    assert Path(found["CUDA_INC_PATH"], "include/cuda.h").exists()
    assert Path(found["CMAKE_LIBRARY_PATH"], "libnvToolsExt.so").read_text() == "code"
