"""Each kind of file, as people save it."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from provision.core.errors import BadInput
from tests.importing.samples import EXPORT, PAPER, environment

REQUIREMENTS = "torch==2.0.1\ntorchvision==0.15.2\nscipy>=1.10\n"
CONDA_LIST = "\n".join(["# platform: linux-64", *EXPORT, "einops=0.4.1=pypi_0", ""])
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "padded": lambda text: text.replace("\n", "  \n\n# a: [1] note\n").encode(),
    "capitals": lambda text: text.replace("torch", "Torch").replace("python", "Python").encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_file_reads_the_same_however_it_was_saved(imported, save):
    for text in (PAPER, REQUIREMENTS, CONDA_LIST):
        assert imported(save(text), "anything.txt").recipe == imported(text).recipe


def test_each_output_of_conda_list_reads_like_an_export(imported):
    parts = [line.split("=") for line in EXPORT]
    table = "".join(f"{name:30}{version:16}{build}    pytorch\n" for name, version, build in parts)
    explicit = "".join(
        f"https://example.org/pkgs/main/linux-64/{'-'.join(part)}.conda#00\n" for part in parts
    )
    expected = imported(environment(*EXPORT, pip=["einops==0.4.1"])).recipe
    assert imported(CONDA_LIST, "list.yml").recipe == expected
    assert imported(f"# Name Version Build Channel\n{table}einops  0.4.1  pypi_0  pypi\n").recipe == expected
    assert imported(f"@EXPLICIT\n{explicit}").recipe == imported(environment(*EXPORT)).recipe


def test_selectors_and_markers_choose_the_targets_lines(imported):
    found = imported(
        """
        platforms: [linux-64, osx-arm64]
        dependencies:
        - python=3.10
        - pytorch=2.1.0
        - sel(linux): pytorch-cuda=11.8
        - sel(osx): cpuonly
        - cudatoolkit=10.2  # [win or aarch64]
        - h5py  # [linux and py>=38]
        - dataclasses  # [py<37]
        - tqdm  # as in [12]
        - rich  # [py in 38]
        - pip:
          - uvloop  # [not win]
          - colorama; sys_platform == "win32"
          - tomli; python_version < "3.11"
        """
    )
    assert found.stack == "2.1.0 11.8 pytorch 3.10"
    assert found.recipe.add == ("h5py", "tqdm", "rich")
    assert found.recipe.pip == ("uvloop", 'tomli; python_version < "3.11"')


def test_included_files_are_read_from_the_folder_of_the_file(imported, tmp_path):
    (tmp_path / "env/more").mkdir(parents=True)
    (tmp_path / "env/requirements.txt").write_text("-r more/base.txt\n-c more/limits.txt\nscipy\n")
    (tmp_path / "env/more/base.txt").write_text(
        "torch==2.1.0 \\\n  --hash=sha256:00\n-r ../requirements.txt\n"
    )
    (tmp_path / "env/more/limits.txt").write_text("scipy<1.12\nunused==1\n")
    found = imported(environment("pip", pip=["-r file:requirements.txt"]), "env/conda.yaml")
    assert (str(found.recipe.framework_version), found.recipe.pip) == ("2.1.0", ("scipy<1.12",))


def test_a_key_that_conda_ignores_is_told_with_its_line(imported):
    assert "the key 'description' (line 1)" in imported(f"description: mine\n{PAPER}").told


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("dependencies:\n\t- scipy\n", "line 2: this is not valid YAML"),
        ("dependencies: [a]\ndependencies: [b]\n", "line 2: 'dependencies' is already set"),
        ("name: x\ndependancies: [a]\n", "line 2: unknown key 'dependancies'"),
        ("name: x\n", "no list of `dependencies`"),
        ("dependencies:\n- scipy: 1.11\n", "line 2: unknown key 'scipy'"),
        ("dependencies:\n- --force\n", "line 2: '--force' is not a conda package spec"),
        ("dependencies:\n- 'a{{ 7 }}'\n", "line 2: 'a{{ 7 }}' is not a conda package spec"),
        ("dependencies:\n- a; touch b\n", "line 2: 'a; touch b' is not a conda package spec"),
        ("dependencies:\n- a=>1\n", "line 2: 'a=>1' is not a conda package spec"),
        ("channels: [--x]\ndependencies: [a]\n", "line 1: A channel must be"),
        ("dependencies: [a]\nvariables: {'a b': 1}\n", "line 2: 'a b' cannot be a variable"),
        ("a==1\nb==1\nscipy=>1.11\n", "line 3: 'scipy=>1.11' is not a pip requirement"),
        ("numpy==1.24.0 or later\n", "line 1: 'numpy==1.24.0 or later' is not a pip requirement"),
        ("Ubuntu 18.04\n", "line 1: 'Ubuntu 18.04' is not a pip requirement"),
        ("a==1\nsee the manual\n", "line 2: 'see the manual' is not a pip requirement"),
        ("scipy\n--target /etc\n", "line 2: '--target' is not an option"),
        ("scipy\n$(date)\n", "line 2: '$(date)' is not a pip requirement"),
        ("-r absent.txt\n", "absent.txt does not exist"),
        ("-r https://ann:hunter2@example.org/r.txt\n", "is on another machine"),
        ("dependencies:\n- 'a\n\t- x: https://ann:hunter2@example.org: [", "not valid YAML"),
        ("# nothing\n", "lists no packages"),
        (BOMB, "expands too far"),
    ],
)
def test_bad_input_is_named_with_its_line(imported, text, said):
    with pytest.raises(BadInput) as raised:
        imported(text)
    assert said in raised.value.summary
    assert raised.value.fix
    assert "hunter2" not in repr(vars(raised.value))


NAMES = "python pytorch torch torchvision pyg torch-sparse cudatoolkit pytorch-cuda tensorflow numpy -e -f ."
WORDS = st.tuples(
    st.sampled_from(NAMES.split()),
    st.sampled_from(["", "=", "==", "===", ">=", "<", "!=", "~=", " ", "::", " @ ", "[", ";"]),
    st.sampled_from(
        ["", "*", "0", "1", "1.12", "2.1.*", "3.9", "11.3.1", "12", "99.1", "1.2.3.4.5", "9e", "1|2"]
    ),
    st.sampled_from(["", "", "", "+cu113", "=cpu", "=*cuda120*", ".dev1", ",<9"]),
).map("".join)


@settings(max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(WORDS, max_size=2), st.lists(WORDS, max_size=1), st.booleans())
def test_any_file_gives_a_recipe_that_plans_or_a_clear_error(imported, conda, pip, upgrade):
    try:
        found = imported(environment(*conda, pip=pip), upgrade=upgrade)
    except BadInput as error:
        advice = error.fix or error.remedy.retry
    else:
        advice = found.plan.reasons
    assert advice


@pytest.mark.parametrize(
    ("text", "specs"),
    [
        ("torch==2.5.1 six==1.16.0 tqdm -f https://example.org/w", ("six==1.16.0", "tqdm")),
        ("pip install torch==2.5.1 six\npip3 install -U tqdm lab", ("six", "tqdm", "lab")),
        ("Package  Version\n-------- -------\nsix      1.16.0\ntorch    2.5.1", ("six==1.16.0",)),
        ("torch==2.5.1\ntqdm==4.66.0\nsix=1.16", ("tqdm==4.66.0", "six==1.16.*")),
        ("Python 3.11\ntorch 2.5.1\nsix 1.16.0", ("six==1.16.0",)),
        ("python==3.11\ntorch==2.5.1\nsix", ("six",)),
        ("torch==2.5.1\ncv2\nPIL==10.0.0\nos\nargparse", ("opencv-python", "pillow==10.0.0")),
        ("-f https://example.org/w\npytorch==2.5.1\nyaml", ("pyyaml",)),
        ('torch==2.5.1\nh5py==3.10.0\',\n"six",\ntqdm>=4,', ("h5py==3.10.0", "six", "tqdm>=4")),
        ("torch==2.5.1\nscipy>=1.10<2", ("scipy<2,>=1.10",)),
    ],
)
def test_a_list_that_was_written_for_people(imported, text, specs):
    found = imported(text, "requirements.txt")
    assert (found.recipe.pip, found.recipe.add, found.stack.split()[0]) == (specs, (), "2.5.1")


def test_cudatoolkit_beside_torch_still_gives_the_variant(imported):
    found = imported("python=3.8\ntorch==1.13.1\ncudatoolkit=11.6\nnumpy==1.21.0", "requirements.txt")
    assert (found.stack.split()[:2], found.recipe.pip) == (["1.13.1", "11.6"], ())
