"""`create` brings back names that a package removed, and old code then runs unedited."""

import subprocess
import sys

import pytest

from provision.catalog.api_changes import find_change
from provision.catalog.shims import shims
from provision.install.shims import shim_files
from provision.render.templates import Templates
from tests.support.cli import User
from tests.support.projects import STACK, pip, prefix_of, python_says, site_of, versions, write
from tests.support.sources import source_files

TORCH = {"torch/__init__.py": "", "torch/nn/__init__.py": "", "torch/nn/functional.py": "pad = 'padding'"}


def says(site, names, code):
    for path, text in shim_files(site, names, Templates()).items():
        path.write_text(text)
    start = f"import site; site.addsitedir({str(site)!r})\n"
    return subprocess.check_output([sys.executable, "-S", "-c", start + code], text=True).strip()


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("from torch._six import inf, container_abcs as c; print(inf, c.__name__)", "inf collections.abc"),
        ("import torch; print(isinstance(b'', torch._six.string_classes))", "True"),
        ("import torch.nn.functional as F; print(F._pad)", "padding"),
        ("import sys; print('torch' in sys.modules)", "False"),
    ],
)
def test_a_name_is_there_however_it_is_reached(tmp_path, code, said):
    write(tmp_path, TORCH)
    assert says(tmp_path, list(shims()), code) == said


def test_a_release_that_still_has_the_name_keeps_its_own(tmp_path):
    write(tmp_path, TORCH | {"torch/_six.py": "inf = 'own'", "torch/nn/functional.py": "_pad = 'own'"})
    code = "from torch._six import inf, int_classes; from torch.nn.functional import _pad\n"
    assert says(tmp_path, list(shims()), code + "print(inf, _pad, int_classes(2.5))") == "own own 2"


def test_a_shim_that_cannot_work_does_not_break_its_package(tmp_path):
    write(tmp_path, TORCH | {"torch/nn/functional.py": ""})
    assert (
        says(tmp_path, list(shims()), "import torch.nn.functional as F; print(hasattr(F, '_pad'))") == "False"
    )


def test_every_shim_is_for_a_known_removal():
    assert [name for name in shims() if not getattr(find_change(name, ""), "is_removal", False)] == []


@pytest.mark.slow
def test_a_paper_keeps_its_pin_and_teammates_get_the_shim(user, dated_world, tmp_path):
    dated_world.releases("zoo", {"0.3": "2021-01-01"}, code="from torch._six import container_abcs")
    dated_world.releases("zoo", {"0.4": "2021-06-01"})
    write(user.folder, {"requirements.txt": "zoo==0.3", "README.md": "python fit.py", "fit.py": "import zoo"})
    ran = user.provision("create", "--from", ".", "--upgrade", "--as-of", "none", *STACK)
    assert ("Brought back torch._six" in ran.err, versions(user, "zoo")) == (True, ["0.3"])
    user.provision("lock", "--check")
    teammate = User(tmp_path / "teammate", dated_world.variables)
    write(teammate.folder, {path.name: path.read_text() for path in user.folder.glob("*.yml")})
    assert "Ready" in teammate.provision("create", "--locked").out
    assert "_provision_shims.pth" in user.provision("export", "--format", "dockerfile").out
    user.provision("remove")
    assert not prefix_of(user).exists()


@pytest.mark.slow
def test_a_line_that_would_fail_hours_later_is_cured_too(user, dated_world):
    clip = "import torch\ndef clip():\n    return torch._six.inf\n"
    write(user.folder, {"requirements.txt": "torch", "README.md": "python fit.py", "fit.py": clip + "clip"})
    assert "warning" not in user.provision("create", "--from", ".", *STACK).out
    assert python_says(user, "import fit; print(fit.clip())") == "inf"
    recipe = user.folder / "provision.yml"
    recipe.write_text(recipe.read_text().replace("- torch._six", ""))
    assert "--hold-back" in user.provision("create").out
    assert "Brought back" in user.provision("create", "--hold-back").err


@pytest.mark.slow
def test_a_rollback_restores_the_shims(user, dated_world):
    dated_world.releases("zoo", {"0.3": "2021-01-01"}, code="import torch._six")
    user.provision("create", *STACK, *pip("zoo"))
    broken = source_files("ops", "1.0")
    broken["backend.py"] += "def build_wheel(*_, **__): raise OSError\n"
    write(user.folder / "ops", broken)
    recipe = user.folder / "provision.yml"
    recipe.write_text(recipe.read_text().replace("- torch._six", ""))
    user.provision("create", *pip("./ops"), expect=3)
    assert python_says(user, "import zoo; print(zoo.__version__)") == "0.3"


@pytest.mark.slow
def test_a_lock_that_was_there_changes_only_when_asked(user, dated_world):
    dated_world.releases("zoo", {"0.3": "2021-01-01"}, code="import torch._six")
    user.provision("lock", *STACK, *pip("zoo"))
    recipe = (user.folder / "provision.yml").read_text()
    assert "with a shim: provision create --hold-back" in " ".join(
        user.provision("create", expect=1).out.split()
    )
    assert (user.folder / "provision.yml").read_text() == recipe
    user.provision("create", "--hold-back")
    (user.folder / "provision.yml").write_text(recipe)
    user.provision("create", expect=1)
    assert not list(site_of(user).glob("_provision_shims.*"))


def test_an_unknown_shim_is_refused_with_its_line(user):
    write(user.folder, {"provision.yml": "version: 1\nshims: [torch.six]"})
    said = user.provision("plan", expect=2).err
    assert ("line 2" in said, "torch._six" in said) == (True, True)


@pytest.mark.slow
def test_a_test_that_misreads_the_version_gets_the_shim_that_it_then_needs(user, dated_world):
    code = "import torch\nif int(torch.__version__.split('.')[1]) < 90:\n    from torch._six import inf\n"
    write(user.folder, {"requirements.txt": "torch", "README.md": "python fit.py", "fit.py": code})
    user.provision("create", "--from", ".", *STACK)
    assert python_says(user, "import fit; print(fit.inf)") == "inf"
