"""The commands that edit old code are run, and then the code is."""

import shlex
import subprocess
import sys

import pytest

from provision.catalog.api_changes import find_change
from provision.check.edits import asserted_version_rows, moved_imports_hint
from provision.sources.scripts import Scripts
from tests.support.projects import STACK, write

ASSERTS = {"README.md": "python train.py", "train.py": 'assert timm.__version__ == "0.3.2"  # check\n'}


def test_the_printed_command_frees_a_repository_of_torch_six(user, dated_world):
    files = {"requirements.txt": "torch", "README.md": "python fit.py", "fit.py": "import lib.a"}
    write(user.folder, files | {"lib/a.py": "from torch._six import inf"})
    ran = user.provision("create", "--from", ".", "--gpu", "H100", *STACK, "--json", expect=1)
    fix = next(row["fix"] for row in ran.json["check"]["checks"] if row["status"] == "fail")
    user.provision(*shlex.split(fix.rpartition(": provision ")[2]))
    assert "passed" in user.provision("create").out
    assert "from math import inf" in (user.folder / "lib/a.py").read_text()


@pytest.mark.parametrize("end", ["\n", "\r\n", "  # old\n"])
def test_each_name_keeps_its_meaning(tmp_path, end):
    lines = ["from torch._six import inf", "from torch._six import inf, string_classes,container_abcs"]
    code = end.join([*lines, "print(inf, string_classes, container_abcs.Sized)"])
    other = "from torch._six import inf as top\nfrom torch._six import PY3"
    write(tmp_path, {"it's a.py": code, "other.py": other})
    hint = moved_imports_hint("", find_change("torch._six", ""), [Scripts(tmp_path)])
    subprocess.run(hint.arguments[1:], check=True)
    printed = subprocess.check_output([sys.executable, tmp_path / "it's a.py"], text=True)
    assert printed == "inf <class 'str'> <class 'collections.abc.Sized'>\n"
    assert (tmp_path / "other.py").read_text().strip() == other


def test_no_edit_is_offered_for_another_removal(tmp_path):
    write(tmp_path, {"a.py": "from torch._six import inf"})
    assert not moved_imports_hint("", find_change("torch.rfft", ""), [Scripts(tmp_path)])


def test_an_asserted_version_is_offered_if_it_can_work(tmp_path):
    write(tmp_path, ASSERTS)
    (row,) = asserted_version_rows(Scripts(tmp_path), {"timm": "0.5.4", "torch": "1.7.1"}.get)
    assert (row.result.status, row.result.hint.options) == ("fail", {"pip": ["timm==0.3.2"]})
    assert not list(asserted_version_rows(Scripts(tmp_path), {"timm": "0.3.2"}.get))


@pytest.mark.parametrize("end", ["  # check", ", (\n    'another timm'\n)"])
def test_an_assertion_that_cannot_hold_is_turned_off(tmp_path, end):
    write(tmp_path, ASSERTS | {"train.py": f"assert timm.__version__ == '0.3.2'{end}"})
    installed = {"timm": "0.5.4", "torch": "2.1.0+cu121"}
    (row,) = asserted_version_rows(Scripts(tmp_path), installed.get)
    assert "timm 0.3.2 does not work with torch 2.1.0" in row.result.fix
    subprocess.run(row.result.hint.arguments[1:], check=True)
    subprocess.run([sys.executable, tmp_path / "train.py"], check=True)
    assert not list(asserted_version_rows(Scripts(tmp_path), installed.get))
