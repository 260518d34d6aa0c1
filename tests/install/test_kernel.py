import json

import pytest

from provision.install.kernel import register_kernel, unregister_kernels
from tests.support.projects import STACK, create


@pytest.fixture
def kernels(user, monkeypatch):
    monkeypatch.setenv("HOME", str(user.home))
    for name in ("JUPYTER_DATA_DIR", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    return user.home / ".local/share/jupyter/kernels"


def test_the_kernel_is_activated_where_it_starts(user, world, kernels):
    launcher = "import json, os, sys; print(json.dumps([sys.argv, sys.prefix, dict(os.environ)])); sys.exit()"
    world.wheel("ipykernel-launcher", "1.0", code=launcher)
    prefix = user.root / "it (and) HOME; *"
    create(user, *STACK, "--pip", "ipykernel-launcher", "-p", prefix)
    spec = json.loads((register_kernel(prefix, "My Paper") / "kernel.json").read_text())
    assert (spec["display_name"], [path.name for path in kernels.iterdir()]) == ("My Paper", ["my-paper"])

    (prefix / "etc/conda/activate.d/later.sh").write_text('echo noise; export SEEN_ON="$NODE"\n')
    ran = user.run(*(word.replace("{connection_file}", "a b.json") for word in spec["argv"]), NODE="gpu07")
    arguments, started_in, variables = json.loads(ran.out)
    assert (arguments[1:], started_in) == (["-f", "a b.json"], str(prefix))
    assert (variables["SEEN_ON"], variables["CONDA_PREFIX"]) == ("gpu07", str(prefix))
    assert variables["PYTHONNOUSERSITE"] == "1"


def test_other_kernels_are_never_replaced_or_removed(kernels, tmp_path):
    (kernels / "paper").mkdir(parents=True)
    (kernels / "paper/kernel.json").write_text("not ours")
    first, second = (register_kernel(tmp_path / name, "paper") for name in "ab")
    assert len({first, second, kernels / "paper"}) == 3
    assert register_kernel(tmp_path / "a", "paper") == first
    unregister_kernels(tmp_path / "a")
    assert set(kernels.iterdir()) == {second, kernels / "paper"}
    assert (kernels / "paper/kernel.json").read_text() == "not ours"


def test_a_name_cannot_leave_the_folder_of_kernels(kernels, tmp_path, monkeypatch):
    unregister_kernels(tmp_path)
    assert register_kernel(tmp_path, "../..") == kernels / "provision"
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "data"))
    assert register_kernel(tmp_path, "x") == tmp_path / "data/kernels/x"
