import re
import shutil
import tempfile
from types import SimpleNamespace

import pytest

from provision.core.errors import WorkFailed
from provision.core.progress import Progress
from provision.install.space import require_space
from provision.lockfile.model import Package
from tests.support.projects import STACK, create, lock_document, python_says


def test_what_is_not_cached_must_fit_before_it_is_downloaded(user, world, monkeypatch, tmp_path):
    world.wheel("large", "1.0", code=f"# {'x' * 100_000}")
    user.provision("lock", *STACK, "--pip", "large")
    entry = next(entry for entry in lock_document(user)["package"] if entry["name"] == "large")
    large = [Package("large", "1.0", "pip", entry["url"], entry["hash"]["sha256"])]
    monkeypatch.setenv("PROVISION_CACHE_DIR", str(user.home / ".cache/provision"))
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=120_000))
    with pytest.raises(WorkFailed) as raised:
        require_space(large, tmp_path, Progress(), offline=False)
    assert (raised.value.code, "PROVISION_CACHE_DIR" in raised.value.fix) == ("disk-full", True)
    create(user)
    require_space(large, tmp_path, Progress(), offline=False)


def test_a_cache_on_another_file_system_works_with_a_note(user, world):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as cache:
        assert "files are copied" in create(user, *STACK, PROVISION_CACHE_DIR=cache).err
    assert python_says(user, "import torch; print(torch.__version__)") == "2.10.0"


def test_offline_lists_every_wheel_that_is_missing(user, world):
    create(user, *STACK)
    world.wheel("einops", "0.8.0")
    user.provision("lock", "--with-pyg", "--pip", "einops")
    said = create(user, "--offline", expect=3).err
    assert re.findall(r"\S+\.whl", said) == [
        "einops-0.8.0-py3-none-any.whl",
        "torch_geometric-2.8.0-py3-none-any.whl",
    ]
