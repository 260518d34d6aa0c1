"""Code that imports well, and uses a name or a call that a package has removed; and known bad pairs."""

import pytest

from provision.sources.removed_uses import removed_uses
from provision.sources.scripts import Scripts
from tests.support.projects import STACK, pip, rows, versions, write

USES_OLD_GRAPHS = "import networkx as nx\ndef load(a):\n    return nx.from_numpy_matrix(a)\nload\n"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import numpy as np\nx = np.zeros(1, dtype=np.float)", ["numpy.float"]),
        ("import numpy as np\nx = np.float32, np.random.float, other.float", []),
        ("from PIL import Image\nImage.ANTIALIAS", ["PIL.Image.ANTIALIAS"]),
        ("import collections.abc\ncollections.Mapping, collections.abc.Set", ["collections.Mapping"]),
        ("from collections import Iterable, deque", ["collections.Iterable"]),
        ("from . import numpy\nnumpy.float", []),
        ("import numpy as np\nnp.float = float\nnp.float(1)", []),
        ("import numpy as np\nif not hasattr(np, 'int'):\n    np.int = int\nnp.int(1)", []),
        ("import numpy as np\ntry:\n    np.int\nexcept AttributeError:\n    pass", []),
        ("import numpy as np\ntry:\n    np.int\nexcept OSError:\n    pass", ["numpy.int"]),
        ("import torch\nif torch.__version__ < '1.8':\n    torch.rfft(x)", []),
        ("import numpy as np\ndef nobody_calls():\n    np.int", []),
        ("import torch\ntorch.stft(x, 512)", ["an old form of torch.stft"]),
        ("import torch\ntorch.stft(x, 512, return_complex=False), torch.stft(x, **k), torch.stft(*a)", []),
        ("import yaml\nyaml.load(f), yaml.load(f, L), yaml.load(f, Loader=L)", ["an old form of yaml.load"]),
        ("from librosa.filters import mel as m\nm(1, 2), m(sr=1)", ["an old form of librosa.filters.mel"]),
        ("import pytorch_lightning as pl\npl.Trainer(gpus=1, tokenizer=2)", ["Trainer(gpus=)"]),
        ("from mine import Trainer\nTrainer(gpus=1)", []),
        ("print 'Python 2'", []),
        ("import numpy as np\ndef nobody_calls(dtype=np.int):\n    np.float", ["numpy.int"]),
        ("from __future__ import annotations\nimport numpy as np\nx: np.int", []),
        ("import numpy as np\nnp.float, np.int = float, int\nnp.int(1)", []),
        ("import collections\nsetattr(collections, n, v)\nfrom collections import Mapping", []),
    ],
)
def test_a_use_is_found_by_its_full_name_unless_the_code_allows_for_it(tmp_path, code, expected):
    write(tmp_path, {"train.py": "import lib.part", "lib/part.py": code, "lib/dead.py": USES_OLD_GRAPHS})
    assert [one.what for one in removed_uses(Scripts(tmp_path))] == expected


def test_a_name_that_came_back_is_gone_only_in_between(tmp_path):
    write(tmp_path, {"train.py": "import numpy\nnumpy.bool"})
    (use,) = removed_uses(Scripts(tmp_path))
    assert [use.is_gone_in(one) for one in ("1.23.5", "1.24.0rc1", "1.26.4", "2.0.0")] == [0, 1, 1, 0]


@pytest.fixture
def graphs(dated_world):
    dated_world.wheel("networkx", "2.8", code="from_numpy_matrix = 1")
    dated_world.wheel("networkx", "3.1")
    dated_world.wheel("modern", "1.0", ["networkx>=3"])
    return dated_world


def create(user, listed, code, expect=0):
    write(user.folder, {"requirements.txt": listed, "README.md": "python train.py", "train.py": code})
    return user.provision("create", "--from", ".", *STACK, "--as-of", "none", "--json", expect=expect).json


def test_an_import_holds_the_package_below_the_removal_and_that_lock_is_current(user, graphs):
    report = create(user, "networkx", USES_OLD_GRAPHS)["check"]
    assert versions(user, "networkx") == ["2.8"]
    assert "removed-from-networkx" not in rows(report)
    assert "train.py:3 uses networkx.from_numpy_matrix" in (user.folder / "provision.yml").read_text()
    user.provision("lock", "--check")


@pytest.mark.slow
@pytest.mark.parametrize("listed", ["networkx==3.1", "modern"])
def test_where_it_cannot_be_held_the_check_warns(user, graphs, listed):
    row = rows(create(user, listed, USES_OLD_GRAPHS)["check"])["removed-from-networkx"]
    assert versions(user, "networkx") == ["3.1"]
    assert "held_back" not in (user.folder / "provision.yml").read_text()
    assert row["detail"].startswith("warning: train.py:3 uses networkx.from_numpy_matrix, which networkx 3.0")
    assert row["detail"].endswith("provision create --pip 'networkx<3.0'")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("used", "locked"),
    [("bool float", "1.23.5"), ("bool NaN", "1.23.5"), ("bool trapz", "2.2.0"), ("float trapezoid", "2.4.0")],
)
def test_a_hold_for_one_name_loses_no_other(user, dated_world, used, locked):
    for version in ("1.23.5", "1.26.4", "2.2.0", "2.4.0"):
        dated_world.wheel("numpy", version)
    code = "import numpy as np\n" + "".join(f"np.{name}\n" for name in used.split())
    write(user.folder, {"requirements.txt": "numpy", "README.md": "python train.py", "train.py": code})
    user.provision("lock", "--from", ".", *STACK, "--as-of", "none")
    assert versions(user, "numpy") == [locked]


@pytest.mark.slow
def test_a_use_that_stops_the_script_at_once_is_a_failure_that_its_command_cures(user, graphs):
    made = create(user, "networkx==3.1", "import networkx\nLOAD = networkx.from_numpy_matrix", expect=1)
    row = rows(made["check"])["removed-from-networkx"]
    assert (row["status"], row["hint"]["options"]) == ("fail", {"pip": ["networkx<3.0"]})
    assert "Ready" in user.provision("create", "--pip", "networkx<3.0").out


def test_a_name_that_is_really_there_gets_no_row(user, graphs):
    graphs.wheel("networkx", "3.2", code="from_numpy_matrix = 1")
    assert "removed-from-networkx" not in rows(create(user, "networkx==3.2", USES_OLD_GRAPHS)["check"])


def test_a_conda_dependency_that_is_known_to_break_a_wheel_is_held_below_that_release(user, dated_world):
    for version in ("0.27.2", "0.28.1"):
        dated_world.conda_module("httpx", version, "httpx")
    dated_world.conda("notebook-server", "1.0", depends=["httpx"])
    dated_world.conda_module("numpy", "2.2.0", "numpy")
    dated_world.wheel("openai", "1.20.0", ["httpx"], "def OpenAI(api_key): pass")
    write(user.folder, {"env.yml": "dependencies: [notebook-server, {pip: [openai==1.20.0]}]"})
    user.provision("lock", "--from", "env.yml", *STACK, "--as-of", "none")
    assert versions(user, "httpx") == ["0.27.2"]


def test_a_known_bad_pair_is_tried_by_the_check(user, dated_world):
    dated_world.wheel("httpx", "0.28.1")
    dated_world.wheel("openai", "1.20.0", ["httpx"], "def OpenAI(api_key): raise TypeError('proxies')")
    made = user.provision("create", *STACK, *pip("openai==1.20.0", "httpx==0.28.1"), "--json", expect=1).json
    assert rows(made["check"])["openai"]["detail"].endswith("using it fails: TypeError: proxies")
