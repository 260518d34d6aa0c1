"""What activation sets, as the real command and a real shell give it."""

import json
import os
import shutil
import sys

import pytest

from provision.catalog import load_catalog
from provision.host.toolkits import find_toolkits
from tests.support.projects import STACK, create, prefix_of, python_says
from tests.support.toolkits import make_toolkit
from tests.support.world import PYTHON

HERE = {toolkit.version.major for toolkit in find_toolkits({})}


def activated(user):
    return json.loads(python_says(user, "import json, os; print(json.dumps(dict(os.environ)))"))


def test_it_points_at_the_toolkit_that_matches_and_sets_the_recipes_variables(user, world, tmp_path):
    matching, wrong = make_toolkit(tmp_path / "it's 12", "12.8"), make_toolkit(tmp_path / "eleven", "11.8")
    (user.folder / "provision.yml").write_text("variables:\n  NOTE: '$(id) `id` {{ 1 }}'\n  RATE: 0.10\n")
    create(user, *STACK, "--gpu", "V100", "--gpu", "8.9", CUDA_HOME=str(wrong), CUDA_PATH=str(matching))
    variables = activated(user)
    assert variables["PATH"].split(":")[:2] == [f"{matching}/bin", f"{prefix_of(user)}/bin"]
    assert "LD_LIBRARY_PATH" not in variables
    assert variables == variables | {
        **{"CUDA_HOME": str(matching), "CUDA_PATH": str(matching), "TORCH_CUDA_ARCH_LIST": "7.0;8.9"},
        **{
            "PYTHONNOUSERSITE": "1",
            "CUDA_DEVICE_ORDER": "PCI_BUS_ID",
            "NOTE": "$(id) `id` {{ 1 }}",
            "RATE": "0.10",
        },
    }


@pytest.mark.skipif(12 in HERE, reason="this machine has a CUDA 12 toolkit")
def test_with_no_matching_toolkit_it_points_at_nothing_and_says_how_to_get_one(user, world):
    assert "provision create --with-nvcc" in create(user, *STACK, "--verbose").out
    assert "CUDA_HOME" not in activated(user)


def test_a_named_toolkit_is_remembered_outside_the_committed_files(user, world, tmp_path):
    home = make_toolkit(tmp_path / "private-toolkit", "12.6")
    create(user, *STACK, "--cuda-home", home)
    create(user)
    assert activated(user)["CUDA_HOME"] == str(home)
    assert not [path for path in user.folder.glob("*.yml") if "private-toolkit" in path.read_text()]


def test_a_named_toolkit_of_another_major_is_refused_before_any_download(user, world, tmp_path):
    assert (
        "nvcc is CUDA 11.8"
        in create(user, *STACK, "--cuda-home", make_toolkit(tmp_path / "k", "11.8"), expect=2).err
    )
    assert world.requests == []


def test_the_environments_own_compiler_wins_over_the_machines(user, world, tmp_path):
    for name in ("cuda-nvcc-impl", "cuda-version", *load_catalog().compiler.headers, "gxx", "ninja"):
        world.conda(name, "12.8")
    create(user, *STACK, "--with-nvcc", CUDA_HOME=str(make_toolkit(tmp_path / "k", "12.8")))
    variables, prefix = activated(user), prefix_of(user)
    assert [variables[name] for name in ("CUDA_HOME", "CC", "CXX")] == [
        str(prefix),
        f"{prefix}/bin/gcc",
        f"{prefix}/bin/g++",
    ]
    assert variables["TORCH_CUDA_ARCH_LIST"] == "7.0;7.5;8.0;8.6;9.0;10.0;12.0"


@pytest.mark.skipif(11 in HERE, reason="this machine has a CUDA 11 toolkit")
def test_cuda_11_without_a_toolkit_says_how_to_get_one_before_any_download(user, world, tmp_path):
    flags = ("--cuda", "11.7", "--with-nvcc")
    assert "nvidia/label/cuda-11.7.0" in create(user, *flags, expect=2).err
    for name in ("11.3", "11.7.1", "12.1"):
        (tmp_path / "modules" / "cuda").mkdir(parents=True, exist_ok=True)
        (tmp_path / "modules" / "cuda" / f"{name}.lua").touch()
    assert (
        "module load cuda/11.7.1\n"
        in create(user, *flags, expect=2, MODULEPATH=str(tmp_path / "modules")).err
    )
    assert world.requests == []


def test_tensorflow_finds_cudas_libraries_and_libdevice_and_nothing_else_is_exposed(user, world):
    wheels = f"lib/python{PYTHON}/site-packages/nvidia"
    shipped = [
        f"{wheels}/cudnn/lib/libcudnn.so.9",
        f"{wheels}/cuda_nvcc/bin/ptxas",
        "lib/libcudart.so.12",
        "lib/libssl.so.3",
    ]
    world.conda("pip", "26.0", dict.fromkeys(shipped, "x"), ["python"])
    world.wheel("tensorflow", "2.22.0")
    create(user, "--cuda", "12", "--python", PYTHON, "--with-tensorflow")
    variables = activated(user)
    exposed = sorted(entry.name for entry in os.scandir(variables["LD_LIBRARY_PATH"]) if entry.is_file())
    assert exposed == ["libcudart.so.12", "libcudnn.so.9"]
    assert variables["XLA_FLAGS"] == f'--xla_gpu_cuda_data_dir="{prefix_of(user)}/{wheels}/cuda_nvcc"'


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shell", "script"),
    [
        *(
            (shell, 'eval "$(provision activate)"; {show}; eval "$(provision deactivate)"; {show}')
            for shell in ("bash", "zsh", "dash")
        ),
        ("fish", "provision activate | source; {show}; provision deactivate | source; {show}"),
        ("tcsh", 'eval "`provision activate`"; {show}; eval "`provision deactivate`"; {show}'),
    ],
)
def test_activate_needs_no_conda_and_knows_the_shell_that_asks(user, world, shell, script):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    user.folder = user.folder.rename(user.folder.with_name("my  project (1) & *"))
    create(user, *STACK)
    ran = user.run(shell, "-c", script.format(show="python -c 'import sys; print(sys.prefix)'"))
    assert (ran.err, ran.out.splitlines()) == ("", [str(prefix_of(user)), sys.prefix])


def test_a_shell_that_was_activated_before_a_change_still_gets_back(user, world, tmp_path):
    (user.folder / "provision.yml").write_text("variables: {OLD: x}\n")
    create(user, *STACK, "--cuda-home", make_toolkit(tmp_path / "first", "12.8"))
    script = """
    env > before; eval "$(provision activate)"
    sed -i s/OLD/NEW/ provision.yml; provision create --no-check --cuda-home "$0"
    provision remove; echo "remove: $?"
    eval "$(provision deactivate)"; env > after
    """
    assert "remove: 2" in user.run("bash", "-c", script, make_toolkit(tmp_path / "second", "12.8")).out
    assert sorted((user.folder / "after").read_text().splitlines()) == sorted(
        (user.folder / "before").read_text().splitlines()
    )


def test_a_prefix_that_condas_compilers_cannot_use_is_refused_first(user, world):
    assert "-p PREFIX" in create(user, *STACK, "--with-nvcc", "-p", "my env", expect=2).err
    assert world.requests == []
