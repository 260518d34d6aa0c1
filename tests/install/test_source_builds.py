"""Source packages whose build imports torch. The compiler packages here are empty; tests/real has the
true ones."""

import hashlib
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from provision.catalog import load_catalog
from provision.catalog.package_builds import SourceBuild
from provision.install.activation import Activation
from provision.install.build_settings import default_variables, ninja_variables
from provision.install.build_tools import build_tools
from provision.sources.metadata import read_facts
from provision.sources.readme import Readme
from tests.support.cli import User
from tests.support.projects import (
    STACK,
    create,
    lock_document,
    locked,
    prefix_of,
    python_says,
    versions,
    write,
)
from tests.support.sources import source_files
from tests.support.world import MACHINE, PYTHON, SUBDIR

# A build backend in one file, so that no setuptools is needed. The module says what its build saw.
BACKEND = r"""
import os, zipfile, torch
def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    with open(os.environ["BUILD_LOG"], "a") as log:
        print("built", file=log)
    seen = [torch.__version__, *(os.environ.get(name) for name in ("TORCH_CUDA_ARCH_LIST", "FORCE_CUDA"))]
    with zipfile.ZipFile(f"{wheel_directory}/fused-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("fused.py", f"SEEN = {seen}")
        info = "fused-1.0.dist-info"
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: fused\nVersion: 1.0\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
    return "fused-1.0-py3-none-any.whl"
"""
SOURCE = {
    "pyproject.toml": '[build-system]\nrequires = ["torch"]\nbuild-backend = "backend"\nbackend-path = '
    '["."]\n',
    "backend.py": BACKEND,
    "kernel.cu": "",
    "setup.py": "setup(name='fused')",
    "fused.egg-info/requires.txt": "einops\n\n[test]\nnot-on-the-index\n",
}


@pytest.fixture
def builds(user, world, tmp_path):
    """Counts the builds so far."""
    world.compilers()
    world.wheel("einops", "0.8.0")
    log = tmp_path / "builds"
    log.touch()
    user.variables["BUILD_LOG"] = str(log)
    return lambda: len(log.read_text().split())


@pytest.mark.slow
def test_it_is_built_against_the_environments_torch_once_for_each_target(user, world, builds):
    world.sdist("fused", "1.0", SOURCE)
    create(user, *STACK, "--with-nvcc", "--gpu", "8.6", "--pip", "fused")
    assert locked(user)["einops"] == "0.8.0"
    assert python_says(user, "import fused; print(*fused.SEEN)") == "2.10.0 8.6 1"
    user.provision("remove")
    create(user)
    assert builds() == 1
    create(user, "--gpu", "9.0")
    assert (builds(), python_says(user, "import fused; print(fused.SEEN[1])")) == (2, "9.0")


@pytest.mark.slow
def test_a_source_package_in_the_oldest_tar_format_is_not_taken_for_a_damaged_file(user, world, builds):
    world.sdist("fused", "1.0", SOURCE, v7=True)
    create(user, *STACK, "--with-nvcc", "--pip", "fused")
    assert (builds(), locked(user)["fused"]) == (1, "1.0")


def write_recipe(user, **variables):
    recipe = {"with": ["nvcc"], "pip": ["fused"], "variables": variables}
    (user.folder / "provision.yml").write_text(json.dumps(recipe))


@pytest.mark.slow
def test_only_a_variable_that_a_build_may_read_causes_a_rebuild(user, world, builds):
    world.sdist("fused", "1.0", SOURCE)
    write_recipe(user, WANDB_PROJECT="a")
    create(user, *STACK)
    run_time = {"WANDB_PROJECT": "b", "HF_HOME": "/data", "OMP_NUM_THREADS": "2", "NCCL_DEBUG": "INFO"}
    write_recipe(user, **run_time)
    create(user, *STACK)
    assert builds() == 1
    write_recipe(user, **run_time, MMCV_WITH_OPS="1", NCCL_HOME="/opt/nccl")
    assert ": MMCV_WITH_OPS, NCCL_HOME." in create(user, *STACK).err
    assert builds() == 2


@pytest.mark.slow
def test_what_the_first_release_built_is_not_built_again(user, world, builds):
    def digest(text):
        return hashlib.sha256(text.encode()).hexdigest()

    world.sdist("fused", "1.0", SOURCE)
    write_recipe(user, WANDB_PROJECT="a")
    create(user, *STACK, "--gpu", "8.6")
    # Its key counted every variable.
    document = lock_document(user)
    hashes = {package["name"]: package["hash"]["sha256"] for package in document["package"]}
    tools = [hashes[name] for name in ("torch", "gxx", "cuda-nvcc-impl")]
    key = digest(json.dumps([tools, PYTHON, SUBDIR, ["8.6"], None, [["WANDB_PROJECT", "a"]]]))[:16]
    state = prefix_of(user) / "etc/provision/state.json"
    state.write_text(json.dumps(json.loads(state.read_text()) | {"built_for": key}))
    [cached] = user.home.glob(".cache/provision/built/fused-*")
    cached.rename(cached.with_name(f"fused-{digest(hashes['fused'] + key)[:24]}"))

    assert not create(user, "--json").json["changed"]
    user.provision("remove")
    create(user)
    assert builds() == 1


def write_source(folder):
    for name, text in SOURCE.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("inside", "spec"), [("", "fused @ git+{}"), ("", "git+{}"), ("ops", "git+{}#subdirectory=ops")]
)
def test_one_from_git_is_locked_to_its_commit(user, world, builds, tmp_path, inside, spec):
    repository = tmp_path / "Research-Code"
    write_source(repository / inside)
    script = (
        "git init -q; git add .; git -c user.name=t -c user.email=t@example.org commit -qm x; "
        "git rev-parse HEAD"
    )
    commit = subprocess.check_output(script, shell=True, cwd=repository, text=True).strip()
    create(user, *STACK, "--with-nvcc", "--gpu", "8.6", "--pip", spec.format(repository.as_uri()))
    assert f"@{commit}" in (user.folder / "conda-lock.yml").read_text()
    assert python_says(user, "import fused; print(fused.SEEN[0])") == "2.10.0"
    assert not create(user, "--json").json["changed"]


@pytest.mark.slow
def test_without_a_compiler_it_is_refused_before_anything_is_installed(user, world, builds):
    world.sdist("fused", "1.0", SOURCE)
    said = create(user, *STACK, "--pip", "fused", expect=2).err
    assert "provision create --with-nvcc" in said
    assert (builds(), list(user.folder.iterdir())) == (0, [])


@pytest.mark.slow
def test_an_imported_file_gets_the_compiler_that_it_needs(user, world, builds):
    world.sdist("fused", "1.0", SOURCE)
    (user.folder / "requirements.txt").write_text("torch==2.10.0\nfused\n")
    assert "Adding --with-nvcc" in user.provision("lock", *STACK, "--from", "requirements.txt").err
    assert "gxx" in locked(user)


@pytest.mark.slow
def test_a_failed_build_shows_the_compilers_words_and_the_log(user, world, builds):
    failing = BACKEND.replace(
        "    seen =", '    raise SystemExit("kernel.cu(3): error: no such member")\n    seen ='
    )
    world.sdist("fused", "1.0", SOURCE | {"backend.py": failing})
    said = create(user, *STACK, "--with-nvcc", "--pip", "fused", expect=3).err
    assert "kernel.cu(3): error: no such member" in said
    assert "no such member" in Path(said.split("The whole log: ")[1].splitlines()[0]).read_text()
    assert user.provision("list", "--json").json == {"environments": []}


@pytest.mark.slow
def test_a_build_for_gpus_that_nvcc_has_dropped_is_made_for_the_target(user, world, builds, tmp_path):
    nvcc = tmp_path / "cuda/bin/nvcc"
    refusal = "echo \"nvcc fatal : Unsupported gpu architecture 'compute_37'\" >&2; exit 1"
    write(tmp_path, {"cuda/bin/nvcc": f'#!/bin/sh\ncase "$*" in *_37*) {refusal};; esac\necho "$@"'})
    nvcc.chmod(0o755)
    # As torch's cpp_extension runs it.
    compiling = f"""
    import subprocess
    os.environ["CUDA_HOME"] = {str(nvcc.parents[1])!r}
    flags = " -c 'a b.cu' -gencode=arch=compute_37,code=sm_37 -gencode arch=compute_50,code=sm_50 -O3"
    seen = subprocess.check_output(os.environ.get("PYTORCH_NVCC", {str(nvcc)!r}) + flags, shell=True).split()
    _ ="""
    world.sdist("fused", "1.0", SOURCE | {"backend.py": BACKEND.replace("\n    seen =", compiling)})
    create(user, *STACK, "--with-nvcc", "--gpu", "9.0", "--pip", "fused")
    said = python_says(user, "import fused; print(b' '.join(fused.SEEN).decode())")
    assert said == "-c a b.cu -O3 -gencode=arch=compute_90,code=sm_90"


@pytest.mark.parametrize(
    ("setup", "setuptools", "packaging", "tools"),
    [
        ("", "58.0", "21.3", []),
        ("", "80.0", "25.0", []),
        ("", "80.0", "21.3", ["packaging"]),
        ("import pkg_resources", "58.0", "21.3", ["setuptools<81", "packaging"]),
    ],
)
def test_a_build_gets_a_packaging_that_its_setuptools_can_use(tmp_path, setup, setuptools, packaging, tools):
    write(tmp_path, {"setup.py": setup, "pyproject.toml": "[build-system]\nrequires = []"})
    lock = SimpleNamespace(packages=[], versions={"setuptools": setuptools, "packaging": packaging})
    assert build_tools(read_facts(tmp_path), SourceBuild(), lock) == tools


@pytest.mark.slow
@pytest.mark.skipif(
    sys.version_info < (3, 11), reason="the tests' index has this Python, the oldest for its torch"
)
def test_a_build_that_uses_what_python_removed_is_offered_an_older_one(user, world):
    preamble = "import sys; sys.exit(\"AttributeError: module 'inspect' has no attribute 'getargspec'\")"
    files = source_files("paths", "1.0", preamble=preamble)
    world.sdist("paths", "1.0", files | {"PKG-INFO": "Metadata-Version: 2.2\nName: paths\nVersion: 1.0\n"})
    error = create(user, *STACK, "--pip", "paths", "--json", expect=3).json["error"]
    assert "--python 3.10" in error["command"]
    create(user, *STACK, "--dir", "other")
    error = user.provision("add", "paths", "--dir", "other", "--json", expect=3).json["error"]
    assert "your command again" in error["fix"]
    assert "create --python 3.10" in error["fix"]


@pytest.mark.slow
@pytest.mark.parametrize(("pin", "offered"), [("==1.0", "--python 3.10"), ("", "--pip paths==2.0")])
def test_a_later_wheel_is_not_offered_against_the_pin_of_a_folder(user, world, pin, offered):
    files = source_files("paths", "1.0", preamble="import sys; sys.exit('no Rust compiler')")
    world.sdist("paths", "1.0", files | {"PKG-INFO": "Metadata-Version: 2.2\nName: paths\nVersion: 1.0\n"})
    linux = f"manylinux_2_17_{MACHINE}"
    world.wheel("paths", "1.0", tag=f"cp310-cp310-{linux}")
    world.wheel("paths", "2.0", tag=f"cp310-abi3-{linux}")
    write(
        user.folder,
        {"fork/pyproject.toml": f'[project]\nname="fork"\nversion="1"\ndependencies=["paths{pin}"]'},
    )
    error = create(user, *STACK, "--pip", "./fork", "--pip", "paths==1.0", "--json", expect=3).json["error"]
    assert offered in error["command"]


@pytest.mark.slow
def test_a_folder_of_the_project_is_built_after_torch_and_what_it_needs_is_locked(user, world, builds):
    write_source(user.folder / "ops")
    (user.folder / "provision.yml").write_text("local: [ops]\nwith: [nvcc]\n")
    create(user, *STACK)
    assert python_says(user, "import fused, einops; print(fused.SEEN[0])") == "2.10.0"
    assert str(user.folder) not in (user.folder / "conda-lock.yml").read_text()
    again = create(user, "--json").json
    assert (again["changed"], again["installed_by_hand"], builds()) == (False, [], 1)


@pytest.mark.slow
def test_a_pack_carries_the_wheel_that_was_built(user, world, builds, tmp_path):
    world.sdist("fused", "1.0", SOURCE)
    user.provision("lock", *STACK, "--with-nvcc", "--gpu", "8.6", "--pip", "fused")
    ran = user.provision("pack", expect=2)
    assert (ran.error_code, "provision create" in ran.err) == ("not-built", True)
    create(user)
    packed = user.provision("pack", "--json").json["pack"]
    other = User(tmp_path / "other")
    world.close()
    create(other, "--from", packed)
    assert (python_says(other, "import fused; print(fused.SEEN[1])"), builds()) == ("8.6", 1)


@pytest.mark.slow
def test_old_source_that_todays_tools_reject_is_built_with_those_of_its_time(user, dated_world):
    for version, day in (("0.29.37", "2021-01-01"), ("3.1.0", "2026-01-01")):
        dated_world.wheel("cython", version, code=f"VERSION = {version!r}", day=day)
    files = source_files(
        "old", "1.0", preamble="import cython; assert cython.VERSION < '3'", requires=["cython"]
    )
    dated_world.sdist("old", "1.0", files | {"PKG-INFO": "Metadata-Version: 2.2\nName: old\nVersion: 1.0\n"})
    assert "Trying the build tools of" in create(user, *STACK, "--pip", "old").err
    assert python_says(user, "import old; print('built')") == "built"


@pytest.mark.slow
def test_a_tool_that_old_source_does_not_declare_is_also_of_its_time(user, dated_world):
    for version, day in (("0.29.37", "2021-01-01"), ("3.1.0", "2026-01-01")):
        dated_world.wheel("cython", version, code=f"VERSION = {version!r}", day=day)
    files = source_files("old", "1.0", preamble="import cython; assert cython.VERSION < '3'")
    files |= {"PKG-INFO": "Metadata-Version: 2.2\nName: old\nVersion: 1.0\n", "setup.py": "import cython"}
    dated_world.sdist("old", "1.0", files)
    create(user, *STACK, "--pip", "old")
    assert python_says(user, "import old; print('built')") == "built"


@pytest.mark.slow
def test_an_extension_is_built_against_the_old_numpy_that_will_load_it(user, dated_world):
    for version in ("1.23.5", "2.2.0"):
        dated_world.wheel("numpy", version)
    preamble = "import numpy; MORE_FILES = {'made.py': f'NUMPY = {numpy.__version__!r}'}"
    files = source_files("score", "1.0", preamble=preamble, requires=["numpy"])
    dated_world.sdist(
        "score", "1.0", files | {"PKG-INFO": "Metadata-Version: 2.2\nName: score\nVersion: 1.0\n"}
    )
    for version in ("2.2.0", "1.23.5"):
        create(user, *STACK, "--pip", "score", "--pip", f"numpy=={version}")
        assert python_says(user, "import made; print(made.NUMPY)") == version
        shutil.rmtree(user.folder / ".provision")


def test_the_list_that_a_setup_py_reads_may_include_others(tmp_path):
    (tmp_path / "requirements").mkdir()
    (tmp_path / "setup.py").write_text("setup(install_requires=parse('requirements.txt'))")
    (tmp_path / "requirements.txt").write_text("tqdm\n-r requirements/run.txt")
    (tmp_path / "requirements/run.txt").write_text("-r base.txt\n-r ../requirements.txt\nyacs")
    (tmp_path / "requirements/base.txt").write_text("scipy>=1")
    (tmp_path / "corpus.txt").symlink_to("unmounted")
    assert read_facts(tmp_path).requires == ("tqdm", "yacs", "scipy>=1")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("tables>=0.0.5<0.2.0", "tables>=0.0.5,<0.2.0"),
        ("opencv-python>=3.", "opencv-python>=3"),
        ("numpy>=1.19.*,<2.*; os_name == 'posix'", "numpy>=1.19,<2; os_name == 'posix'"),
        ("numpy==1.19.*", "numpy==1.19.*"),
    ],
)
def test_a_range_in_old_metadata_is_mended(tmp_path, written, meant):
    (tmp_path / "setup.py").write_text(f"setup(install_requires=[{written!r}])")
    assert read_facts(tmp_path).requires == (meant,)


@pytest.mark.slow
def test_a_failed_build_offers_the_nearest_release_with_a_wheel(user, dated_world):
    files = source_files("video", "1.0", preamble="raise SystemExit('no libavformat')")
    dated_world.sdist(
        "video", "1.0", files | {"PKG-INFO": "Metadata-Version: 2.2\nName: video\nVersion: 1.0\n"}
    )
    for version in ("3.0", "4.0"):
        dated_world.wheel("video", version, tag="py3-none-manylinux1_x86_64")
    offered = create(user, *STACK, "--pip", "video==1.0", "--json", expect=3).json["error"]["command"]
    assert "video==3.0" in offered
    user.provision(*shlex.split(offered)[1:])
    assert user.provision("add", "video==1.0", expect=3).err.split()[-3:] == [
        "provision",
        "add",
        "video==3.0",
    ]


def test_tools_under_setup_requires_are_there_before_setup_py_starts(tmp_path):
    (tmp_path / "setup.py").write_text("import numpy\nsetup(setup_requires=['cython', 'numpy'])")
    facts = read_facts(tmp_path)
    assert (facts.undeclared_tools, facts.build_requires[-2:]) == (("numpy", "cython"), ("cython", "numpy"))


@pytest.mark.slow
def test_the_readmes_options_for_setup_py_reach_the_build(user, dated_world):
    files = source_files("ops", "1.0", "")
    files["backend.py"] = files["backend.py"].replace(
        "    name =", "    assert config_settings == {'--global-option': '--no_ext'}\n    name =", 1
    )
    files |= {"setup.py": "'--no_ext' in sys.argv", "README.md": "python setup.py develop --no_ext --user"}
    (user.folder / "ops").mkdir()
    for name, text in files.items():
        (user.folder / "ops" / name).write_text(text)
    create(user, *STACK, "--pip", "./ops")
    assert python_says(user, "import ops; print(ops.__name__)") == "ops"
    (user.folder / "ops/README.md").write_text("No GPU: setup.py develop --no_ext\nElse: setup.py develop")
    assert Readme(user.folder / "ops").setup_flags() == []


@pytest.mark.slow
def test_a_build_that_lacks_a_header_gets_the_conda_package_that_has_it(user, dated_world):
    dated_world.conda_module("numpy", "2.2.0", "numpy")
    dated_world.conda("portaudio", "19", {"include/portaudio.h": ""})
    files = source_files("microphone", "1.0", "")
    needs = f"os.path.exists({str(user.folder / '.provision/env/include/portaudio.h')!r})"
    check = f"    import os, sys\n    {needs} or sys.exit('a.c:9: fatal error: portaudio.h: No such file')\n"
    files["backend.py"] = files["backend.py"].replace("    name =", f"{check}    name =", 1)
    files["PKG-INFO"] = "Metadata-Version: 2.2\nName: microphone\nVersion: 1.0\n"
    dated_world.sdist("microphone", "1.0", files)
    dated_world.wheel("microphone", "2.0")
    create(user, *STACK)
    offered = user.provision("add", "microphone==1.0", expect=3).err.splitlines()[-1]
    assert "--add portaudio" in offered
    create(user, *shlex.split(offered)[2:])
    assert python_says(user, "import microphone; print(microphone.__name__)") == "microphone"


@pytest.mark.slow
def test_a_build_that_links_to_the_driver_gets_its_stub(user, dated_world):
    dated_world.conda_module("numpy", "2.2.0", "numpy")
    dated_world.conda("cuda-driver-dev", "12.8", {"lib/stubs/libcuda.so": ""})
    files = source_files("kernels", "1.0")
    check = (
        "    import os, sys\n    folders = os.environ.get('LIBRARY_PATH', '').split(':')\n"
        "    any(os.path.exists(f'{x}/libcuda.so') for x in folders) or sys.exit('ld: cannot find -lcuda')\n"
    )
    files["backend.py"] = files["backend.py"].replace("    name =", f"{check}    name =", 1)
    files["PKG-INFO"] = "Metadata-Version: 2.2\nName: kernels\nVersion: 1.0\n"
    dated_world.sdist("kernels", "1.0", files)
    said = create(user, *STACK, "--pip", "kernels", expect=3).err
    assert "Trying the build tools of" not in said
    create(user, *shlex.split(said.splitlines()[-1])[2:])
    assert python_says(user, "import kernels; print('built')") == "built"


@pytest.mark.slow
def test_old_source_is_generated_again_by_the_last_old_cython_whatever_the_lock_has(user, dated_world):
    dated_world.releases("cython", {"0.29.21": "2020-07-08", "0.29.37": "2023-12-18", "3.1.0": "2026-01-01"})
    check = "import cython, os; assert cython.__version__ == '0.29.37' and os.environ['CYTHON_FORCE_REGEN']"
    files = source_files("old", "1.0", preamble=check)
    files |= {"PKG-INFO": "Metadata-Version: 2.2\nName: old\nVersion: 1.0\n", "setup.py": "import cython"}
    dated_world.sdist("old", "1.0", files)
    create(user, *STACK, "--pip", "old", "--pip", "cython")
    assert python_says(user, "import old, cython; print(cython.__version__)") == "3.1.0"


@pytest.mark.slow
@pytest.mark.parametrize("is_listed", [True, False])
def test_a_repository_whose_own_build_is_broken_can_run_from_its_checkout(user, dated_world, is_listed):
    dated_world.wheel("einops", "0.8")
    files = source_files("mine", "1", preamble="open('README_old.md')")
    files["pyproject.toml"] += '[project]\nname = "mine"\nversion = "1"\n'
    files["pyproject.toml"] += "" if is_listed else 'dependencies = ["einops"]\n'
    write(user.folder, files | {"requirements.txt": "einops" * is_listed, "mine/__init__.py": ""})
    offered = create(user, "--from", ".", *STACK, expect=3).err.splitlines()[-1]
    user.provision(*shlex.split(offered)[1:], "--no-check")
    assert python_says(user, "import einops, mine; print('there')") == "there"


@pytest.mark.slow
def test_a_build_that_asks_for_a_numpy_from_before_this_python_gets_the_locks(user, dated_world):
    preamble = "import numpy; MORE_FILES = {'made.py': f'NUMPY = {numpy.__version__!r}'}"
    files = source_files("pitch", "1.0", preamble=preamble, requires=["numpy<v1.20.0"])
    dated_world.sdist(
        "pitch", "1.0", files | {"PKG-INFO": "Metadata-Version: 2.2\nName: pitch\nVersion: 1.0\n"}
    )
    create(user, *STACK, "--pip", "pitch")
    assert python_says(user, "import made; print(made.NUMPY)") == locked(user)["numpy"]


@pytest.mark.slow
def test_an_editable_build_gets_a_setuptools_that_can_do_it_and_the_lock_keeps_its_own(user, dated_world):
    for version in ("58.0", "69.5", "80.0"):
        dated_world.wheel("setuptools", version)
    preamble = "import setuptools; assert setuptools.__version__ == '69.5'; build_editable = lambda *a, **k: "
    files = source_files("mine", "1", preamble=preamble + "build_wheel(*a, **k)", requires=["setuptools"])
    files["pyproject.toml"] += '[project]\nname = "mine"\nversion = "1"\n'
    write(user.folder, files | {"setup.py": "import numpy"})
    create(user, *STACK, "--pip", "-e .", "--pip", "setuptools==58.0")
    assert python_says(user, "import mine, setuptools; print(setuptools.__version__)") == "58.0"


@pytest.mark.slow
def test_a_build_that_cannot_download_says_so(user, world):
    preamble = "import sys; sys.exit('urllib.error.URLError: <urlopen error [Errno -2] Name not known>')"
    files = source_files("scorer", "1.0", preamble=preamble)
    world.sdist("scorer", "1.0", files | {"PKG-INFO": "Metadata-Version: 2.2\nName: scorer\nVersion: 1.0\n"})
    assert "its setup.py downloads" in create(user, *STACK, "--pip", "scorer", expect=3).err


@pytest.mark.slow
def test_a_repositorys_own_copy_of_a_known_package_is_compiled_and_not_downloaded(user, dated_world):
    files = source_files("mamba_ssm", "1.0", preamble="import os; assert os.environ['MAMBA_FORCE_BUILD']")
    files["pyproject.toml"] += '[project]\nname = "mamba_ssm"\nversion = "1.0"\n'
    write(user.folder / "copy", files)
    create(user, *STACK, "--pip", "./copy")
    assert python_says(user, "import mamba_ssm; print('built')") == "built"


@pytest.mark.slow
@pytest.mark.parametrize(("code", "is_offered"), [("", True), ("import windows", False)])
def test_a_dependency_of_the_project_that_does_not_build_can_be_left_out(user, world, code, is_offered):
    files = source_files("windows", "1.0", preamble="raise SystemExit('error: no GTK')")
    world.sdist(
        "windows", "1.0", files | {"PKG-INFO": "Metadata-Version: 2.2\nName: windows\nVersion: 1.0\n"}
    )
    project = '[project]\nname = "mine"\nversion = "1"\ndependencies = ["torch", "windows"]\n'
    own = {"pyproject.toml": project + "[tool.uv]\npackage = false\n", "train.py": code}
    write(user.folder, own | {"README.md": "python train.py"})
    offered = create(user, "--from", ".", *STACK, expect=3).err.splitlines()[-1]
    assert ("--without windows" in offered) == is_offered
    if is_offered:
        assert "Ready" in user.provision(*shlex.split(offered)[1:]).out


@pytest.mark.slow
def test_a_release_without_operators_gets_no_compiler_and_no_switch_for_them(user, world):
    files = source_files("mmcv", "1.2", preamble="import os; assert 'MMCV_WITH_OPS' not in os.environ")
    files |= {
        "PKG-INFO": "Metadata-Version: 2.2\nName: mmcv\nVersion: 1.2\n",
        "setup.py": "import torch",
        "nms.cu": "",
    }
    world.sdist("mmcv", "1.2", files)
    assert "nvcc" not in create(user, *STACK, "--pip", "mmcv==1.2", "--no-check").err
    assert python_says(user, "import mmcv; print('built')") == "built"


@pytest.mark.parametrize(
    ("loads", "variables", "expected"),
    [
        ("cuda_spec or cpu_spec", {}, "1"),
        ("by_device", {}, None),
        ("cuda_spec or cpu_spec", {"FORCE_CUDA": "0"}, None),
    ],
)
def test_the_copy_for_the_cpu_is_compiled_only_if_it_may_be_loaded(tmp_path, loads, variables, expected):
    write(tmp_path, {"setup.py": "getenv('FORCE_ONLY_CUDA')", "torch_near/__init__.py": f"spec = {loads}"})
    build = next(one for one in load_catalog().builds if one.cuda)
    found = default_variables(
        Activation(build, None, ["9.0"], variables), SourceBuild(), read_facts(tmp_path)
    )
    assert found.get("FORCE_ONLY_CUDA") == expected


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("g++"), reason="it needs g++")
def test_a_build_for_an_old_standard_and_a_removed_header_is_mended(user, world, builds, tmp_path):
    message = "C++17 or later compatible compiler is required to use ATen."
    code = (
        f"#if __cplusplus < 201703L\n#error {message}\n#endif\n#if __has_include(<THC/THC.h>)\nfound\n#endif"
    )
    compiling = f"""
    import subprocess
    command = [os.environ["CXX"], "-std=c++14", "-E", "-P", "-x", "c++", "-"]
    seen = [subprocess.check_output(command, input={code!r}, text=True).strip()]
    seen.append(os.environ["NVCC_APPEND_FLAGS"])
    _ ="""
    world.sdist("fused", "1.0", SOURCE | {"backend.py": BACKEND.replace("\n    seen =", compiling)})
    write(user.folder, {"provision.yml": f"version: 1\nvariables: {{CXX: {shutil.which('g++')}}}"})
    create(user, *STACK, "--with-nvcc", "--gpu", "9.0", "--pip", "fused")
    assert python_says(user, "import fused; print(*fused.SEEN)").split() == ["found", "-std=c++17"]


def test_two_requirements_that_a_missing_comma_joined_do_not_stop_the_solver(tmp_path):
    write(tmp_path, {"setup.py": "setup(install_requires=['torch>=1.1' 'scipy>=1', 'tqdm>=4.0post1'])"})
    assert read_facts(tmp_path).requires == ("torch>=1.1", "scipy>=1", "tqdm>=4.0post1")


@pytest.mark.slow
def test_a_locked_source_package_is_not_traded_for_an_older_release_of_its_user(user, dated_world):
    dated_world.wheel("tracker", "1.0")
    dated_world.wheel("tracker", "2.0", ["spawn"])
    dated_world.wheel("spawn", "1.0", tag="py3-none-manylinux2014_s390x")
    dated_world.sdist("spawn", "1.0", source_files("spawn", "1.0"))
    dated_world.wheel("trainer", "1.0", ["tracker>=2"])
    user.provision("lock", *STACK, "--pip", "tracker", "--pip", "trainer")
    user.provision("remove", "trainer")
    assert versions(user, "tracker") == ["2.0"]


@pytest.mark.parametrize(
    ("name", "has_ninja", "expected"),
    [("torch_scatter", True, "True"), ("torch_scatter", False, "False"), ("torch_near", True, "False")],
)
def test_pygs_extensions_compile_with_ninja_where_there_is_one(tmp_path, name, has_ninja, expected):
    setup = f"""
from setuptools import setup
from setuptools.command.build_ext import build_ext
class Build(build_ext):
    use_ninja = False
    def run(self):
        print(bool(self.use_ninja))
setup(name={name!r}, py_modules=[], cmdclass={{"build_ext": Build}})
"""
    write(tmp_path, {"setup.py": setup, "bin/ninja": ""})
    (tmp_path / "bin/ninja").chmod(0o755 if has_ninja else 0o644)
    variables = ninja_variables(read_facts(tmp_path), {"PATH": str(tmp_path / "bin")}, tmp_path)
    command = [sys.executable, "setup.py", "-q", "build_ext"]
    assert subprocess.check_output(command, cwd=tmp_path, env=variables, text=True).strip() == expected
