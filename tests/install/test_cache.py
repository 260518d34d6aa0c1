import fcntl
import json
import threading
from pathlib import Path

import pytest

from provision.core.progress import Progress
from provision.install.cache import drop_if_damaged
from provision.lockfile.model import Package
from provision.sources.cache import fetch_source
from tests.support.projects import STACK, create


@pytest.mark.parametrize(
    ("has_link_file", "offline", "kept"), [(True, False, True), (False, False, False), (False, True, True)]
)
def test_a_noarch_package_that_lost_its_commands_is_fetched_again(
    tmp_path, monkeypatch, has_link_file, offline, kept
):
    monkeypatch.setenv("PROVISION_CACHE_DIR", str(tmp_path))
    folder = tmp_path / "conda/tool-1.0-0"
    listing = {"paths": [{"_path": "site-packages/tool.py", "path_type": "hardlink", "size_in_bytes": 0}]}
    files = {"info/paths.json": json.dumps(listing), "site-packages/tool.py": ""}
    for name, text in (files | ({"info/link.json": "{}"} if has_link_file else {})).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    package = Package("tool", "1.0", "conda", "https://example.org/main/noarch/tool-1.0-0.conda", "", "")
    drop_if_damaged(package, offline=offline)
    assert folder.exists() == kept


def test_a_noarch_package_that_never_had_a_link_file_is_downloaded_once(user, world):
    world.conda_module("numpy", "2.2.0", "numpy")
    world.conda("tool", "1.0", {"site-packages/tool.py": ""}, subdir="noarch")
    create(user, *STACK, "--add", "tool")
    user.provision("remove")
    create(user)
    assert world.requests.count("/conda/conda-forge/noarch/tool-1.0-0.tar.bz2") == 1


def test_a_damaged_package_is_deleted_only_when_no_other_run_is_installing(user, world, monkeypatch):
    create(user, *STACK)
    cache = user.home / ".cache/provision"
    monkeypatch.setenv("PROVISION_CACHE_DIR", str(cache))
    damaged = cache / "conda/pip-25.0-0/share/pip.txt"
    damaged.write_text("")
    package = Package("pip", "25.0", "conda", "https://example.org/main/noarch/pip-25.0-0.tar.bz2", "")
    dropping = threading.Thread(target=drop_if_damaged, args=[package], kwargs={"offline": False})
    # rattler made this file. If it locks another one some day, opening it fails.
    with (cache / "conda/.cache.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        dropping.start()
        dropping.join(0.3)
        assert damaged.exists()
    dropping.join()
    assert not damaged.exists()


def test_two_runs_may_clone_the_same_commit_at_once(user, monkeypatch):
    monkeypatch.setenv("PROVISION_CACHE_DIR", str(user.home))
    (user.folder / "setup.py").touch()
    git = ("git", "-c", "user.name=a", "-c", "user.email=a@example.org")
    for step in ("init", "add .", "commit -m first", "rev-parse HEAD"):
        commit = user.run(*git, *step.split()).out.strip()
    package = Package("tool", "1.0", "pip", f"git+{user.folder.as_uri()}@{commit}", commit)
    rename = Path.rename

    def rename_second(partial, whole):
        monkeypatch.setattr(Path, "rename", rename)
        fetch_source(package, Progress(), offline=False)
        return rename(partial, whole)

    monkeypatch.setattr(Path, "rename", rename_second)
    assert (fetch_source(package, Progress(), offline=False) / "setup.py").exists()


def test_conda_packages_whose_entry_points_are_in_quotes_get_their_commands(user, world):
    world.conda_module("numpy", "2.2.0", "numpy")
    for name in ("saw", "drill"):
        files = {f"site-packages/{name}.py": f"def main(): print('{name} ran')"}
        link = {"entry_points": [f'{name} = "{name}:main"']}
        world.conda(name, "1.0", files, ["python"], subdir="noarch", link=link)
    create(user, *STACK, "--add", "saw", "--add", "drill")
    assert user.provision("run", "--", "sh", "-c", "saw; drill").out == "saw ran\ndrill ran\n"
