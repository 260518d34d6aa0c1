"""--from, as it is typed."""

import re
import shlex
import shutil

import pytest
import yaml

from provision.cli.steps import Invocation
from provision.core import BadInput, retry_with
from provision.importing.importer import _source_folders
from provision.importing.listing import Adjustments
from provision.importing.readers import read_listing
from provision.importing.repository import NoList, _lists_below, find_files
from provision.project.folder import Project
from tests.importing.samples import PAPER
from tests.support.cli import User
from tests.support.projects import STACK, python_says, versions, write
from tests.support.sources import source_files
from tests.support.world import MACHINE, PYTHON


def test_a_refusal_offers_the_upgrade_that_runs(user):
    (user.folder / "environment.yml").write_text(PAPER)
    asked = ("plan", "--from", "environment.yml", "--gpu", "H100", "--json")
    offered = user.provision(*asked, expect=2).json["error"]["command"]
    assert "sm_90" in user.provision(*offered.split()[1:]).json["archs"]


@pytest.mark.real
def test_a_papers_file_gives_a_working_environment_from_pypi_and_conda_forge(tmp_path):
    user = User(tmp_path / "paper")
    try:
        (user.folder / "environment.yml").write_text(PAPER)
        ran = user.provision("create", "--from", "environment.yml")
        assert "numpy<2" in ran.out + ran.err
        assert (user.folder / "environment.yml").read_text() == PAPER
        code = (
            "import einops, torch, tqdm; from torch_geometric.nn import GCNConv;"
            "out = GCNConv(2, 3)(torch.ones(2, 2), torch.tensor([[0], [1]]));"
            "print(torch.__version__, torch.version.cuda, out.detach().numpy().shape)"
        )
        assert python_says(user, code) == "1.13.1+cu117 11.7 (2, 3)"
    finally:
        shutil.rmtree(user.root)


@pytest.mark.slow
def test_a_pin_with_no_usable_wheel_moves_to_the_nearest_that_has_one(user, dated_world):
    dated_world.wheel("solver", "1.0", tag="cp36-cp36m-manylinux1_x86_64")
    dated_world.sdist("solver", "1.0", source_files("solver", "1.0", ""))
    for version in ("1.1", "2.0"):
        dated_world.wheel("solver", version, tag="py3-none-manylinux1_x86_64")
    (user.folder / "requirements.txt").write_text("solver==1.0")
    ran = user.provision("lock", "--from", "requirements.txt", "--as-of", "none", *STACK)
    assert "Replaced solver==1.0 with solver==1.1" in ran.err
    assert "solver==1.1" in (user.folder / "provision.yml").read_text()


@pytest.mark.slow
def test_a_companion_that_only_a_dependency_asks_for_is_the_one_for_this_torch(user, dated_world):
    dated_world.wheel("torchaudio", "2.11.0")
    dated_world.wheel("voices", "1.0", ["torchaudio"])
    (user.folder / "requirements.txt").write_text("voices")
    user.provision("lock", "--from", "requirements.txt", "--as-of", "none", *STACK)
    assert versions(user, "torch", "torchaudio") == ["2.10.0", "2.10.0"]
    user.provision("lock", "--check")


@pytest.mark.slow
def test_a_pin_that_is_too_old_for_torch_itself_is_loosened(user, dated_world):
    dated_world.wheel("torch", "2.1.2", ["typing-extensions"])
    dated_world.wheel("numpy", "1.26.4")
    dated_world.conda("setuptools", "69.0")
    for version in ("3.7.4", "4.1.0"):
        dated_world.wheel("typing-extensions", version)
    (user.folder / "requirements.txt").write_text("torch==2.1.2\ntyping-extensions==3.7.4")
    ran = user.provision(
        "lock", "--from", "requirements.txt", "--as-of", "none", "--python", PYTHON, "--gpu", "H100"
    )
    assert versions(user, "typing-extensions") == ["4.1.0"]
    assert ran.err.count("The packages conflict") == 1


@pytest.mark.slow
def test_a_pin_is_loosened_at_once_to_what_another_package_needs(user, dated_world):
    for version in ("1.2.3", "1.2.4", "1.5.0", "2.0.0"):
        dated_world.wheel("patterns", version)
    dated_world.wheel("words", "1.0", ["patterns>=1.4"])
    (user.folder / "requirements.txt").write_text("words==1.0\npatterns==1.2.3")
    ran = user.provision("lock", "--from", "requirements.txt", "--as-of", "none", *STACK)
    assert (versions(user, "patterns"), ran.err.count("The packages conflict")) == (["1.5.0"], 1)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["private", "unbuildable"])
def test_a_package_that_cannot_be_installed_may_be_left_out_unless_the_script_needs_it(
    user, dated_world, name
):
    dated_world.wheel("models", "1.0")
    failing = "def broken(*_, **__): raise OSError('no header')"
    files = source_files("unbuildable", "1.0", preamble=failing)
    files["backend.py"] += "build_wheel = broken\n"
    files["PKG-INFO"] = "Metadata-Version: 2.2\nName: unbuildable\nVersion: 1.0\n"
    dated_world.sdist("unbuildable", "1.0", files)
    (user.folder / "requirements.txt").write_text(f"models\n{name}==1.0")
    (user.folder / "README.md").write_text("python fit.py")
    asked, code = (
        ("create", "--from", ".", "--as-of", "none", *STACK, "--json"),
        2 if name == "private" else 3,
    )
    (user.folder / "fit.py").write_text(f"import models, {name[:-1]}")
    assert "To go on without" not in user.provision(*asked, expect=code).json["error"]["fix"]
    (user.folder / "fit.py").write_text("import models")
    error = user.provision(*asked, expect=code).json["error"]
    offered = error["command"] or error["fix"].splitlines()[-1]
    assert f"--without {name}" in offered
    user.provision(*offered.split()[1:])
    assert name not in (user.folder / "provision.yml").read_text()
    assert python_says(user, "import fit; print(fit.models.__version__)") == "1.0"


def test_a_mistyped_name_is_not_silently_left_out(user):
    (user.folder / "requirements.txt").write_text("einops")
    ran = user.provision("plan", "--from", ".", "--gpu", "A100", "--without", "einop", expect=2)
    assert "Did you mean 'einops'?" in ran.err


@pytest.mark.slow
def test_all_pins_that_the_index_lacks_are_loosened_after_one_solve(user, dated_world):
    for name in ("first", "second", "third"):
        dated_world.wheel(name, "1.0.5")
    (user.folder / "requirements.txt").write_text("first==1.0.1\nsecond==1.0.2\nthird==1.0.3")
    ran = user.provision("lock", "--from", "requirements.txt", "--as-of", "none", *STACK)
    assert versions(user, "first", "second", "third") == ["1.0.5"] * 3
    assert ran.err.count("The packages conflict") == 1


@pytest.mark.slow
def test_of_two_pins_that_conflict_the_dependency_gives_way(user, dated_world):
    for version in ("1.0", "2.0"):
        dated_world.wheel("auth", version)
        dated_world.wheel("board", version, [f"auth=={version}"])
    (user.folder / "requirements.txt").write_text("auth==2.0\nboard==1.0")
    user.provision("lock", "--from", "requirements.txt", "--as-of", "none", *STACK)
    assert versions(user, "auth", "board") == ["1.0", "1.0"]


def test_an_extension_that_would_be_compiled_can_be_left_out(user):
    (user.folder / "requirements.txt").write_text("torch==2.1.2\ntorch-scatter\neinops")
    asked = ("render", "--from", ".", "--gpu", "A100", "--without", "torch-scatter")
    user.provision(*asked, PROVISION_PYG_INDEX="none")
    assert "scatter" not in (user.folder / "environment.yml").read_text()


@pytest.mark.parametrize("file", ["requirement.txt", "reqs.txt", "code/requirements.txt"])
def test_a_list_under_another_name_or_in_a_subfolder_is_found(user, file):
    (user.folder / "code").mkdir()
    (user.folder / file).write_text("einops")
    ran = user.provision("plan", "--from", ".", "--gpu", "A100", expect=2 if "/" in file else 0)
    ran = user.provision(*ran.err.splitlines()[-1].split()[1:]) if ran.code else ran
    assert "einops" in ran.out


def test_a_conda_file_with_a_framework_is_found_in_any_subfolder(user):
    write(user.folder, {"docs/requirements.txt": "sphinx", "docs/paper.yaml": "dependencies: [pytorch]"})
    assert "--from docs/paper.yaml" in user.provision("plan", "--from", ".", expect=2).err


@pytest.mark.slow
def test_every_pin_of_an_export_that_must_move_is_found_in_one_solve(user, dated_world):
    parts, others = ["part-a", "part-b", "part-c"], [f"other{number}" for number in range(40)]
    for name in parts:
        dated_world.releases(name, {"1.0": "2021-01-01", "2.0": "2021-06-01"})
    for name in others:
        dated_world.releases(name, {"1.0": "2021-01-01", "1.1": "2021-06-01"})
    dated_world.wheel("whole", "0.9", day="2021-01-01")
    dated_world.wheel("whole", "1.0", [f"{name}>=2" for name in parts], day="2021-06-01")
    (user.folder / "requirements.txt").write_text(
        "".join(f"{one}==1.0\n" for one in (*others, *parts, "whole"))
    )
    ran = user.provision("lock", "--from", "requirements.txt", "--as-of", "2026-06-01", *STACK)
    assert versions(user, "whole", "other7", *parts) == ["1.0", "1.0", "2.0", "2.0", "2.0"]
    assert ran.err.count("The packages conflict") == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("version", "day", "manager"),
    [("0.3.18", "2021-01-01", "pip"), ("0.3.17", "2021-01-01", "conda"), ("0.3.18", "2026-09-01", "conda")],
)
def test_a_conda_pin_moves_to_pypi_if_that_had_the_same_release(user, dated_world, version, day, manager):
    dated_world.conda("reader", "1.3.0")
    dated_world.conda_module("numpy", "2.2.0", "numpy")
    dated_world.wheel("reader", version, day=day)
    (user.folder / "theirs.yml").write_text("dependencies: [reader=0.3.18]")
    user.provision("lock", "--from", "theirs.yml", "--as-of", "2026-06-01", *STACK)
    listed = user.provision("packages", "--json").json["packages"]
    assert [one["manager"] for one in listed if one["name"] == "reader"] == [manager]


@pytest.mark.slow
def test_a_pin_whose_dependency_has_no_wheel_and_does_not_build_is_loosened(user, dated_world):
    for name, requires in {"parser": ["core"], "core": []}.items():
        dated_world.wheel(name, "2.1", requires, tag=f"cp36-cp36m-manylinux2014_{MACHINE}")
        dated_world.sdist(name, "2.1", source_files(name, "2.1", depends=requires))
    broken = "[build-system]\nrequires = ['wheel>0.32.0.<0.33.0']"
    old = "Metadata-Version: 1.1\nName: parser\nVersion: 2.0\n"
    dated_world.sdist("parser", "2.0", {"pyproject.toml": broken, "PKG-INFO": old})
    dated_world.wheel("toolkit", "0.9.0", ["parser<2.2"])
    dated_world.wheel("toolkit", "1.0.0")
    (user.folder / "requirements.txt").write_text("toolkit==0.9.0")
    ran = user.provision("lock", "--from", "requirements.txt", "--as-of", "none", *STACK)
    assert versions(user, "toolkit") == ["1.0.0"], ran.err


def test_later_solves_do_not_read_a_wheel_again_from_a_mirror_without_caching_headers(user, dated_world):
    dated_world.wheel("models", "1.0")
    user.provision("lock", "--pip", "models", *STACK)
    dated_world.wheel("models", "1.1")
    dated_world.requests.clear()
    user.provision("lock", "--update")
    assert versions(user, "models") == ["1.1"]
    assert [path for path in dated_world.requests if path.startswith("/files/torch")] == []


def test_a_repository_that_git_cannot_fetch_is_named(user, dated_world):
    asked = ("lock", "--pip", f"tool @ git+file://localhost{user.folder}/gone", *STACK, "--json")
    error = user.provision(*asked, expect=3).json["error"]
    assert (error["summary"], "/gone" in error["evidence"][0]) == ("git could not fetch a package.", True)


def test_a_retry_does_not_repeat_a_switch():
    typed = Invocation(arguments=["create", "--upgrade", "--from", "."])
    assert typed.words(retry_with(source="pypi", upgrade=True)).count("--upgrade") == 1


def test_the_usual_name_of_a_list_wins_over_the_singular(user):
    (user.folder / "requirements.txt").write_text("einops")
    (user.folder / "requirement.txt").write_text("tqdm")
    assert "einops" in user.provision("plan", "--from", ".", "--gpu", "A100").out


@pytest.mark.parametrize(("script", "checked"), [("code/main.py", "."), ("other.py", "code")])
def test_a_list_in_a_subfolder_is_checked_by_the_readme_that_names_its_script(user, script, checked):
    for folder in (".git", "code"):
        (user.folder / folder).mkdir()
    files = {
        "README.md": f"python {script}",
        "code/requirements.txt": "einops",
        "code/main.py": "",
        "other.py": "",
    }
    for name, text in files.items():
        (user.folder / name).write_text(text)
    user.provision("render", "--from", "code/requirements.txt", "--gpu", "A100")
    assert yaml.safe_load((user.folder / "provision.yml").read_text())["check_imports"] == [checked]


def test_an_unpinned_torch_stays_near_its_date_when_python_must_move(user):
    (user.folder / "theirs.yml").write_text("dependencies: [python=3.6, pytorch]")
    asked = ("plan", "--from", "theirs.yml", "--upgrade", "--as-of", "2021-06-21", "--gpu", "H100")
    ran = user.provision(*asked)
    assert ran.out.startswith("torch 2.1.2 for CUDA 12.1")


@pytest.mark.slow
def test_a_name_that_has_passed_to_a_newer_project_is_left_out_and_not_loosened(user, dated_world):
    dated_world.wheel("share", "0.1", day="2026-09-01")
    files = {"requirements.txt": "share==1.0.4", "fit.py": "", "eval.py": "", "tool.py": "import share"}
    for name, text in {**files, "README.md": "python fit.py\npython eval.py\npython tool.py"}.items():
        (user.folder / name).write_text(text)
    ran = user.provision("lock", "--from", ".", "--as-of", "2026-06-01", *STACK, "--json", expect=2)
    assert "--without share" in ran.json["error"]["command"]


@pytest.mark.slow
def test_a_conflict_among_wheels_is_not_blamed_on_what_conda_brought(user, dated_world):
    dated_world.conda_module("numpy", "2.2.0", "numpy")
    for version in ("1.0", "2.0"):
        dated_world.conda_module("web", version, "web")
        dated_world.wheel("web", version)
    dated_world.conda_module("reporter", "1.0", "reporter", depends=["web"])
    dated_world.wheel("tables", "1.0", ["web<2"])
    dated_world.wheel("steps", "1.0", ["kernels"])
    dated_world.wheel("kernels", "1.0", tag=f"cp36-cp36m-manylinux2014_{MACHINE}")
    (user.folder / "theirs.yml").write_text("dependencies: [reporter, pip: [tables==1.0, steps]]")
    ran = user.provision("lock", "--from", "theirs.yml", "--as-of", "none", *STACK, expect=2)
    assert ("error: 'steps' cannot" in ran.err, "Replaced tables" in ran.err) == (True, False)


@pytest.mark.slow
def test_a_date_gives_way_twice_for_a_dependency_whose_usable_release_was_uploaded_late(user, dated_world):
    dated_world.wheel("steps", "1.0", ["kernels>=0.1"], day="2026-01-01")
    dated_world.wheel("kernels", "0.18", tag=f"cp36-cp36m-manylinux2014_{MACHINE}", day="2026-07-01")
    dated_world.wheel("kernels", "0.13", day="2026-11-01")
    user.provision("lock", "--pip", "steps", "--as-of", "2026-06-01", *STACK)
    assert versions(user, "kernels") == ["0.13"]


@pytest.mark.slow
def test_a_pin_that_the_user_typed_stays_and_the_files_gives_way(user, dated_world):
    for version in ("1.0", "2.0"):
        dated_world.wheel("pieces", version)
        dated_world.wheel("models", version, [f"pieces=={version}"])
    write(user.folder, {"requirements.txt": "models==1.0"})
    user.provision("lock", "--from", ".", "--as-of", "none", *STACK, "--pip", "pieces==2.0")
    assert versions(user, "pieces", "models") == ["2.0", "2.0"]


@pytest.mark.slow
def test_a_well_known_name_is_no_strangers_though_all_its_releases_are_later(user, dated_world):
    dated_world.wheel("torchsde", "0.2.5", day="2026-03-01")
    write(user.folder, {"requirements.txt": "torchsde==0.2.4"})
    user.provision("lock", "--from", ".", "--as-of", "2026-02-01", *STACK)
    assert versions(user, "torchsde") == ["0.2.5"]


def project_with(*dependencies):
    text = f'[project]\nname = "mine"\nversion = "1"\ndependencies = {list(dependencies)}'
    return {"pyproject.toml": text, "README.md": "python fit.py", "fit.py": "import models"}


@pytest.mark.slow
def test_upgrade_loosens_a_projects_own_pins_that_do_not_solve(user, dated_world):
    dated_world.wheel("models", "1.0.5")
    files = project_with("models==1.0.1")
    write(user.folder, files)
    asked = ("lock", "--from", ".", "--as-of", "none", *STACK)
    assert user.provision(*asked, expect=2).error_code == "requirement-conflict"
    user.provision(*asked, "--upgrade")
    assert versions(user, "models") == ["1.0.5"]
    assert (user.folder / "pyproject.toml").read_text() == files["pyproject.toml"]
    user.provision("lock", "--check")


@pytest.mark.slow
def test_a_projects_dependency_that_no_index_has_can_be_left_out(user, dated_world):
    dated_world.wheel("models", "1.0")
    write(user.folder, project_with("models", "private"))
    asked = ("lock", "--from", ".", "--as-of", "none", *STACK, "--upgrade", "--json")
    offered = user.provision(*asked, expect=2).json["error"]["command"]
    assert "--without private" in offered
    user.provision(*shlex.split(offered)[1:])
    assert versions(user, "models") == ["1.0"]


@pytest.mark.slow
@pytest.mark.parametrize(("code", "status"), [("import fused_norm", 0), ("", 2)])
def test_a_name_that_conda_lacks_comes_from_pypi_only_if_the_code_imports_it(user, dated_world, code, status):
    dated_world.conda_module("numpy", "2.2.0", "numpy")
    dated_world.wheel("fused-norm", "1.0", day="2026-01-01")
    write(user.folder, {"environment.yml": "dependencies: [fused-norm]", "net.py": code})
    ran = user.provision("lock", "--from", ".", *STACK, expect=status)
    assert ("with PyPI's fused-norm" in ran.err) == (not status)


@pytest.mark.slow
@pytest.mark.parametrize(("user_of_it", "is_offered"), [("tools/a.py", True), ("mine/a.py", False)])
def test_a_library_can_do_without_what_only_its_tools_import(user, dated_world, user_of_it, is_offered):
    write(user.folder, {"requirements.txt": "private", "mine/__init__.py": "", user_of_it: "import private"})
    ran = user.provision("lock", "--from", ".", *STACK, expect=2)
    assert ("--without private" in ran.err) == is_offered


@pytest.mark.slow
def test_a_project_that_was_followed_can_be_copied_later_and_keeps_its_python(user, dated_world):
    dated_world.wheel("models", "1.0.5")
    asked = ("lock", "--from", ".", "--as-of", "none", "--cuda", "12.8", "--upgrade")
    for dependency in ("models", "models==1.0.1"):
        files = project_with(dependency)
        files["pyproject.toml"] += f'\nrequires-python = "=={PYTHON}.*"'
        write(user.folder, files)
        user.provision(*asked)
    recipe = yaml.safe_load((user.folder / "provision.yml").read_text())
    assert (recipe["pip"], str(recipe["python"])) == (["models==1.0.*"], PYTHON)


@pytest.mark.slow
def test_the_pin_of_an_earlier_file_gives_way_to_a_later_one(user, dated_world):
    dated_world.releases("pieces", {"1.0": "2026-01-01", "2.0": "2026-01-02"})
    dated_world.wheel("models", "1.0", ["pieces==2.0"])
    write(user.folder, {"a.txt": "pieces==1.0", "b.txt": "models"})
    for file in ("a.txt", "b.txt"):
        user.provision("lock", "--from", file, "--as-of", "none", *STACK)
    assert versions(user, "pieces") == ["2.0"]


@pytest.mark.slow
def test_the_pins_of_an_export_move_in_one_solve_though_one_must_go_back(user, dated_world):
    parts, others = ["part-a", "part-b", "part-c"], [f"other{number}" for number in range(40)]
    for name in (*parts, "late"):
        dated_world.releases(name, {"1.0": "2021-01-01", "2.0": "2021-06-01"})
    for name in others:
        dated_world.wheel(name, "1.0", day="2021-01-01")
    dated_world.wheel("whole", "1.0", ["late<2", *(f"{name}>=2" for name in parts)], day="2021-06-01")
    pins = "".join(f"{one}==1.0\n" for one in (*others, *parts, "whole"))
    (user.folder / "requirements.txt").write_text(f"{pins}late==2.0")
    ran = user.provision("lock", "--from", "requirements.txt", "--as-of", "2026-06-01", *STACK)
    assert versions(user, "late", *parts) == ["1.0", "2.0", "2.0", "2.0"]
    assert ran.err.count("The packages conflict") == 1


@pytest.mark.slow
def test_the_pins_that_conda_cannot_follow_move_together(user, dated_world):
    parts, others = ["parta", "partb", "partc"], [f"other{number}" for number in range(40)]
    for name in (*parts, *others):
        dated_world.releases(name, {"1.0": "2021-01-01", "2.0": "2021-06-01"})
    for name in parts:
        dated_world.conda_module(name, "2.0", name)
    dated_world.conda("whole", "1.0", depends=parts)
    dated_world.conda_module("numpy", "2.2.0", "numpy")
    pins = ", ".join([*(f"{one}==1.0" for one in others), *(f"{one}<2" for one in parts)])
    write(user.folder, {"environment.yml": f"channels: [conda-forge]\ndependencies: [whole, pip: [{pins}]]"})
    ran = user.provision("lock", "--from", ".", "--as-of", "2026-06-01", *STACK)
    assert versions(user, "other7", *parts) == ["1.0", "2.0", "2.0", "2.0"]
    assert ran.err.count("The packages conflict") == 1


def test_the_subfolder_that_the_readme_enters_first_is_offered(user):
    files = {"a/requirements.txt": "torch", "b/requirements.txt": "torch", "README.md": "cd b\n\ncd a"}
    write(user.folder, files)
    assert "--from b/requirements.txt" in user.provision("plan", "--from", ".", expect=2).err


@pytest.mark.slow
def test_a_pin_that_was_loosened_in_vain_comes_back(user, dated_world):
    for version in ("8.3", "9.0"):
        dated_world.conda_module("images", version, "images")
        dated_world.wheel("images", version)
    dated_world.conda_module("numpy", "2.2.0", "numpy")
    dated_world.wheel("vision", "1.0", ["images!=8.3"])
    for version in ("0.4", "0.5"):
        dated_world.wheel("nets", version, ["vision"])
    (user.folder / "theirs.yml").write_text("dependencies: [images=8.3, pip: [nets==0.4]]")
    ran = user.provision("lock", "--from", "theirs.yml", "--as-of", "none", *STACK)
    assert "Took nets==0.4 after all" in ran.err
    assert Project(user.folder).recipe().pip == ("nets==0.4",)


@pytest.mark.parametrize(
    ("readme", "is_read"),
    [
        ("cd examples\npython3 -m pip install -r requirements.txt\npython run.py", True),
        ("pip install -r examples/requirements.txt\npython examples/run.py", True),
        ("pip install -r requirements.txt\ncd examples\npython run.py", False),
        ("python fit.py\ncd examples\npip install -r requirements.txt\npython run.py", False),
        ("cd examples\npip install -r requirements.txt\npython app.py", False),
    ],
)
def test_the_list_beside_the_first_script_is_read_if_the_readme_installs_it(tmp_path, readme, is_read):
    lists = {"requirements.txt": "tqdm", "examples/requirements.txt": "einops"}
    write(tmp_path, lists | {"README.md": readme, "fit.py": "", "examples/run.py": "", "examples/app.py": ""})
    assert bool(read_listing(tmp_path, "linux-64", Adjustments()).named("einops")) == is_read


@pytest.mark.slow
def test_one_command_leaves_out_every_conda_package_that_nothing_serves(user, dated_world):
    dated_world.conda_module("numpy", "2.0.0", "numpy")
    listed = f"dependencies: [python={PYTHON}, pytorch, aligner, folder]"
    write(user.folder, {"environment.yml": listed, "README.md": "python fit.py", "fit.py": "import torch"})
    command = user.provision("lock", "--from", ".", "--source", "pypi", *STACK, expect=2).err
    assert sorted(re.findall(r"--without (\w+)", command)) == ["aligner", "folder"], command


@pytest.mark.slow
@pytest.mark.parametrize("user_of_dgl", ["fit.py", "plot.py"])
def test_a_stack_that_the_mirror_lacks_does_not_lead_back_to_one_that_was_refused(user, world, user_of_dgl):
    user.variables["PROVISION_VENDOR_WHEELS"] = "none"
    scripts = dict.fromkeys(["fit.py", "score.py", "plot.py"], "import torch")
    readme = "\n".join(f"python {name}" for name in scripts)
    write(user.folder, scripts | {user_of_dgl: "import dgl", "README.md": readme, "requirements.txt": "dgl"})
    stack = ("--torch", "2.3.1", "--cuda", "12.0", "--source", "conda-forge", "--gpu", "H100")
    error = user.provision("lock", "--from", ".", *stack, "--json", expect=2).json["error"]
    assert "dgl has no build for PyPI's torch" in error["fix"]
    if user_of_dgl == "fit.py":
        assert error["command"] is None
    else:
        assert user.provision("plan", *shlex.split(error["command"])[2:]).json["source"] == "pypi"


@pytest.mark.parametrize(
    ("second", "taken"),
    [("torch==1.9.0\neinops==0.6.1\nscipy==1.2\nopencv-python\nrich", ["einops==0.6.1"]), ("--nonsense", [])],
)
def test_a_stale_conda_file_is_completed_from_the_other_list(tmp_path, second, taken):
    conda = "dependencies: [pytorch, scipy, pip: [opencv-python-headless]]"
    code = {"README.md": "python fit.py", "fit.py": "import torch, einops, scipy, cv2"}
    write(tmp_path, code | {"environment.yml": conda, "requirements.txt": second})
    specs = [one.spec for one in read_listing(tmp_path, "linux-64", Adjustments()).entries]
    assert specs == ["pytorch", "scipy", "opencv-python-headless", *taken]


def test_the_other_list_brings_no_second_copy_of_a_fork_and_no_old_numpy(tmp_path):
    conda = "dependencies: [pytorch, pip: [-e ./third/tf, pillow-simd]]"
    fork = {"third/tf/setup.py": "", "third/tf/transformers/__init__.py": ""}
    code = {"README.md": "python fit.py", "fit.py": "import transformers, PIL, numpy"}
    second = "transformers==4.20.0\npillow==6.0\nnumpy==1.14.0"
    write(tmp_path, fork | code | {"environment.yml": conda, "requirements.txt": second})
    specs = [one.spec for one in read_listing(tmp_path, "linux-64", Adjustments()).entries]
    assert specs == ["pytorch", "pillow-simd", "numpy"]


@pytest.mark.parametrize(("listed", "is_kept"), [("3.10", False), ("3.11", True), ("3", True)])
def test_a_python_that_the_project_rules_out_gives_way(tmp_path, listed, is_kept):
    setup = "from setuptools import setup\nsetup(name='a', py_modules=['a'], python_requires='>=3.11.7')"
    write(tmp_path, {"setup.py": setup, "a.py": "", "environment.yml": f"dependencies: [python={listed}]"})
    pythons = read_listing(tmp_path, "linux-64", Adjustments()).named("python")
    assert list(map(str, pythons)) == [*([f"python={listed}"] if is_kept else []), "Python >=3.11.7"]


@pytest.mark.parametrize(("loader", "expected"), [("import_module(name)", ["scipy", "tqdm"]), ("", ["tqdm"])])
def test_without_a_list_the_files_that_are_loaded_by_name_count_too(tmp_path, loader, expected):
    files = {"README.md": "python fit.py", "fit.py": f"import tqdm\n{loader}"}
    write(tmp_path, files | {"nets/a.py": "import scipy, dgl, unheard_of", "tests/b.py": "import einops"})
    assert (
        sorted(one.project for one in read_listing(tmp_path, "linux-64", Adjustments()).entries) == expected
    )


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"README.md": "conda create -n a --file lab.yml", "lab.yml": "scipy=1.10.1=pypi_0"}, "scipy"),
        ({"README.md": "pip install -U -r ./deps.txt", "deps.txt": "scipy", "labels.txt": "cat"}, "scipy"),
        ({"spec.txt": "# This file may be used to create an environment using:\nscipy=1.10.1=py_0"}, "scipy"),
        ({"README.md": "pip install -r deps.txt", "deps.txt": "scipy", "requirements.txt": "h5py"}, "h5py"),
        ({"README.md": "pip install -r a.pip -r b.pip", "a.pip": "scipy", "b.pip": "h5py"}, "scipy"),
        ({"winclip.yml": "dependencies: [scipy]"}, "scipy"),
        ({"README.md": "conda env create -f style_env.yml", "style_env.yml": "dependencies: [h5py]"}, "h5py"),
        (
            {"README.md": "pip install -r dev.txt\npython a.py", "dev.txt": "black", "a.py": "import tqdm"},
            "tqdm",
        ),
    ],
)
def test_a_list_may_have_any_name_and_one_for_another_os_does_not_count(tmp_path, files, expected):
    write(tmp_path, files | {"requirements-macos.txt": "appnope"})
    assert [one.project for one in read_listing(tmp_path, "linux-64", Adjustments()).entries] == [expected]


@pytest.mark.parametrize(("code", "is_borrowed"), [("import tqdm", True), ("import tqdm, pre.main", False)])
def test_the_list_of_a_side_project_is_not_the_repositorys(tmp_path, code, is_borrowed):
    write(
        tmp_path,
        {"README.md": "python fit.py", "fit.py": code, "pre/main.py": "", "pre/requirements.txt": "timm"},
    )
    with pytest.raises(BadInput) as raised:
        find_files(tmp_path)
    assert isinstance(raised.value, NoList) == is_borrowed


def test_the_list_of_a_project_that_was_copied_in_is_not_the_repositorys(tmp_path):
    borrowed = {"hands/setup.py": "", "hands/environment.yml": "dependencies: [pytorch]"}
    borrowed |= {"EVAL.md": "python hands/run.py", "hands/run.py": ""}
    write(tmp_path, borrowed | {"README.md": "python fit.py\nSee EVAL.md", "fit.py": "import tqdm"})
    assert [one.project for one in read_listing(tmp_path, "linux-64", Adjustments()).entries] == ["tqdm"]


def test_the_list_beside_the_first_script_may_have_a_longer_name(tmp_path):
    files = {"README.md": "pip install -r net/net_requirements.txt\npython net/main.py", "net/main.py": ""}
    write(tmp_path, files | {"net/net_requirements.txt": "einops"})
    with pytest.raises(BadInput) as raised:
        read_listing(tmp_path, "linux-64", Adjustments())
    assert raised.value.remedy.retry == {"from_": tmp_path / "net/net_requirements.txt"}
    write(tmp_path, {"requirements.txt": "tqdm"})
    assert read_listing(tmp_path, "linux-64", Adjustments()).named("einops")


@pytest.mark.slow
def test_names_that_lost_their_dashes_are_mended_after_one_solve(user, dated_world):
    for name, version in (("g2p-en", "2.1.0"), ("g2p-en", "2.2.0"), ("python-dotenv", "1.0")):
        dated_world.wheel(name, version)
    (user.folder / "requirements.txt").write_text("g2pen== 2.1.0\ndotenv")
    ran = user.provision("lock", "--from", "requirements.txt", "--as-of", "none", *STACK)
    assert versions(user, "g2p-en", "python-dotenv") == ["2.1.0", "1.0"]
    assert ran.err.count("The packages conflict") == 1


@pytest.mark.slow
def test_one_command_leaves_out_every_project_that_no_index_has(user, dated_world):
    files = {"requirements.txt": "lab-a==1.2.3\nlab-b==2.0", "README.md": "python fit.py", "fit.py": ""}
    write(user.folder, files)
    ran = user.provision("lock", "--from", ".", "--as-of", "none", *STACK, expect=2)
    assert sorted(re.findall(r"--without (\S+)", ran.err)) == ["lab-a", "lab-b"]
    assert "Replaced lab" not in ran.err


@pytest.mark.parametrize(("code", "flag"), [("import pytorch3d", "--pip 'pytorch3d @"), ("", "--without")])
def test_a_package_with_no_build_for_the_stack_is_compiled_only_if_the_script_needs_it(user, code, flag):
    files = {"requirements.txt": "torch==2.1.0\npytorch3d", "README.md": "python fit.py", "fit.py": code}
    write(user.folder, files)
    ran = user.provision("lock", "--from", ".", "--gpu", "H100", "--driver", "570", expect=2)
    assert f"provision lock {flag}" in ran.err


@pytest.mark.slow
def test_a_package_that_a_repository_forgot_is_compiled_for_the_stack_that_it_has(user, dated_world):
    write(user.folder, {"requirements.txt": "torch", "README.md": "python fit.py", "fit.py": "import torch"})
    user.provision("lock", "--from", ".", *STACK)
    write(user.folder / "ops", {"pyproject.toml": '[project]\nname = "ops"\nversion = "1"'})
    address = "detectron2 @ git+https://github.com/facebookresearch/detectron2"
    for typed, offered in (
        ("lock --pip detectron2 --pip tqdm --with-nvcc", f"lock --pip tqdm --pip '{address}' --with-nvcc"),
        ("lock --pip ./ops --pip detectron2", f"lock --pip ./ops --pip '{address}'"),
        ("add detectron2", f"add '{address}'"),
    ):
        assert user.provision(*typed.split(), expect=2).err.endswith(f"provision {offered}\n")


@pytest.mark.slow
def test_a_package_whose_prebuilt_stack_the_mirror_lacks_is_compiled(user, world):
    code = {"README.md": "python fit.py", "fit.py": "import detectron2", "requirements.txt": "detectron2"}
    write(user.folder, code)
    stack = ("--torch", "2.5.1", "--cuda", "12.6", "--source", "conda-forge", "--gpu", "H100")
    command = user.provision("lock", "--from", ".", *stack, "--json", expect=2).json["error"]["command"]
    assert user.provision("plan", *shlex.split(command)[2:]).json["source"] == "pypi"


@pytest.mark.slow
def test_upgrade_takes_the_fork_with_wheels_for_a_projects_own_dependency(user, dated_world):
    dated_world.releases("pytrec-eval-terrier", {"0.5.6": "2026-01-01"})
    dated_world.releases("pytrec-eval", {"0.5": "2026-01-01"})
    project = '[project]\nname = "ranker"\nversion = "1"\ndependencies = ["pytrec_eval"]'
    write(user.folder, {"pyproject.toml": project, "README.md": "python fit.py", "fit.py": ""})
    user.provision("lock", "--from", ".", "--upgrade", *STACK)
    assert "pytrec-eval-terrier" in yaml.safe_load((user.folder / "provision.yml").read_text())["pip"]


@pytest.mark.parametrize(("flags", "python"), [((), "3.10"), (("--python", "3.9"), "3.9")])
def test_upgrade_takes_the_python_that_the_code_has_grown_to_need(user, flags, python):
    files = {"README.md": "python fit.py", "fit.py": "def fit(rate: float | None): pass"}
    write(user.folder, files | {"environment.yml": "dependencies: [python=3.9, pytorch=2.0.0]"})
    ran = user.provision("plan", "--from", ".", "--upgrade", "--gpu", "H100", "--driver", "570", *flags)
    assert f"Python {python}" in ran.out
    assert ("fit.py:1 has `float | None`" in ran.err) == (not flags)


@pytest.mark.slow
def test_a_project_with_no_editable_mode_is_copied_and_is_still_checked_once_it_is_removed(user, dated_world):
    files = source_files("lab", "1.0", "NAME = 'lab'")
    files["pyproject.toml"] += '[project]\nname = "lab"\nversion = "1.0"\n'
    write(user.folder, files | {"lab.py": "", "README.md": "python fit.py", "fit.py": ""})
    assert "has no editable mode" in user.provision("create", "--from", ".", *STACK).err
    write(user.folder, {"fit.py": "import einops"})
    assert "fit.py cannot start without einops" in user.provision("remove", ".", expect=1).out


@pytest.mark.parametrize("place", [".github", "docs"])
def test_a_readme_may_be_in_a_folder_where_github_finds_it(tmp_path, place):
    write(tmp_path, {f"{place}/README.md": "python fit.py", "fit.py": "import tqdm", "readme_art/a.svg": ""})
    listing = read_listing(tmp_path, "linux-64", Adjustments())
    assert ([one.project for one in listing.entries], listing.code_folder) == (["tqdm"], tmp_path)


def test_the_list_of_an_exporter_is_not_the_repositorys_and_unnamed_scripts_all_count(tmp_path):
    files = {"README.md": "A model.", "src/trainer.py": "import torch", "onnx/requirements.txt": "onnx"}
    write(tmp_path, files | {"demo/still/show.py": "import PIL, torchvision, dgl"})
    entries = read_listing(tmp_path, "linux-64", Adjustments()).entries
    assert sorted(one.project for one in entries) == ["pillow", "torch", "torchvision"]


def test_a_converter_does_not_bring_torch_into_a_jax_repository(tmp_path):
    files = {"README.md": "A model.", "src/train.py": "import jax", "tools/port.py": "import torchvision"}
    write(tmp_path, files)
    assert [one.project for one in read_listing(tmp_path, "linux-64", Adjustments()).entries] == ["jax"]


@pytest.mark.parametrize(
    ("readme", "is_offered"),
    [
        ("pip install -r deploy/requirements.txt\npython train.py", True),
        ("python train.py\npip install -r deploy/requirements.txt", False),
        ("python tools/download.py\npython deploy/main.py", True),
    ],
)
def test_an_add_ons_list_counts_where_the_work_needs_it(tmp_path, readme, is_offered):
    scripts = dict.fromkeys(["train.py", "deploy/main.py", "tools/download.py"], "import tqdm")
    write(tmp_path, scripts | {"README.md": readme, "deploy/requirements.txt": "lmdb"})
    assert bool(_lists_below(tmp_path)) == is_offered


def test_the_docs_of_a_subproject_do_not_hide_the_readme_at_the_top(tmp_path):
    files = {".git/HEAD": "", "README.md": "python part/fit.py", "part/docs/README.md": "make html"}
    write(tmp_path, files | {"part/fit.py": "", "part/requirements.txt": "tqdm"})
    assert _source_folders(read_listing(tmp_path / "part", "linux-64", Adjustments()), tmp_path) == (".",)
