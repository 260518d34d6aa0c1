"""A name that a file reads from a package as it loads is as necessary as one that it imports."""

import pytest

from provision.sources.attributes import attributes_at_start
from provision.sources.scripts import Scripts
from tests.support.projects import STACK, versions, write


@pytest.mark.parametrize(
    ("code", "is_read"),
    [
        ("pad = F.old", True),
        ("class Net(F.old): pass", True),
        ("class Net:\n @F.old\n def fit(self): pass", True),
        ("def fit(how=F.old): pass", True),
        ("def fit(): F.old", False),
        ("if new: F.old", False),
        ("pad = hasattr(F, 'old') and F.old", False),
        ("F.old = None\npad = F.old", False),
        ("setattr(F, 'old', None)\npad = F.old", False),
        ("F = other()\npad = F.old", False),
        ("from others import F\npad = F.old", False),
        ("if new: import zoo.v1 as F\npad = F.old", False),
        ("from others import *\npad = F.old", False),
        ("import fit\npad = fit.old", False),
    ],
)
def test_only_what_is_sure_to_be_read_counts(tmp_path, code, is_read):
    files = {"README.md": "python fit.py", "fit.py": "import net", "net.py": f"import zoo.ops as F\n{code}"}
    write(tmp_path, files)
    assert list(map(str, attributes_at_start(Scripts(tmp_path)))) == (["zoo.ops.old"] if is_read else [])


def test_a_name_that_the_framework_lacks_is_a_failure_with_a_next_step(user, dated_world):
    files = {"README.md": "python fit.py", "fit.py": "import torch\npad = torch.long_gone"}
    write(user.folder, files | {"requirements.txt": "torch"})
    rows = user.provision("create", "--from", ".", *STACK, "--json", expect=1).json["check"]["checks"]
    (row,) = (one for one in rows if one["status"] == "fail")
    assert "fit.py:2" in row["detail"]
    assert row["fix"].startswith("Change that line, or choose another release with --torch.")


@pytest.mark.slow
def test_the_search_finds_the_release_that_has_the_name(user, dated_world):
    dated_world.wheel("zoo", "1.0", day="2023-01-01", code="class Old: pass")
    dated_world.wheel("zoo", "2.0", day="2024-01-01")
    files = {"README.md": "python fit.py", "fit.py": "import zoo\nclass Net(zoo.Old): pass"}
    write(user.folder, files | {"requirements.txt": "torch\nzoo"})
    user.provision("create", "--from", ".", "--as-of", "none", *STACK)
    assert versions(user, "zoo") == ["1.0"]
