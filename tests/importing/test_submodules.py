"""The command that fetches a checkout's empty submodules."""

import shlex

import pytest

from provision.core import BadInput
from provision.sources.local import local_packages
from provision.sources.submodules import fetch_command
from tests.support.cli import User
from tests.support.projects import commit, write

OVER_HTTPS, OVER_SSH = "https://example.org/a/paper.git", "git@example.org:a/paper.git"


@pytest.mark.parametrize(
    ("origin", "address", "used"),
    [
        (OVER_HTTPS, "git@example.org:a/ops.git", "https://example.org/a/ops.git"),
        (OVER_HTTPS, "ssh://git@example.org/a/ops.git", "https://example.org/a/ops.git"),
        (OVER_SSH, "git://example.org/a/ops.git", "https://example.org/a/ops.git"),
        (OVER_SSH, "git@example.org:a/ops.git", None),
        (OVER_HTTPS, "git@lab.example.org:a/ops.git", None),
        (OVER_HTTPS, "ssh://git@example.org:2222/a/ops.git", None),
        (OVER_HTTPS, "../ops.git", None),
    ],
)
def test_a_user_with_no_ssh_key_can_fetch(user, origin, address, used):
    write(user.folder, {".gitmodules": f'[submodule "ops"]\n\tpath = ops\n\turl = {address}\n'})
    commit(user, "2026-01-22")
    assert user.run("git", "remote", "add", "origin", origin).code == 0
    *git, _, _, _, _ = fetch_command(user.folder)
    assert user.run(*git, "ls-remote", "--get-url", address).out.strip() == (used or address)


def test_the_command_for_a_listed_package_in_a_submodule_works_from_any_folder(user, tmp_path):
    author = User(tmp_path / "author")
    write(author.folder, {"python/setup.py": ""})
    commit(author, "2026-01-22")
    user.variables["GIT_ALLOW_PROTOCOL"] = "file"
    write(user.folder, {"envs/README.md": ""})
    commit(user, "2026-01-22")
    for words in (("add", author.folder.as_uri()), ("deinit", "--force")):
        assert user.run("git", "submodule", *words, "ops").code == 0
    with pytest.raises(BadInput) as caught:
        local_packages(user.folder / "envs", ["../ops/python"])
    (command,) = caught.value.remedy.steps
    assert user.run("env", "-C", "/", *shlex.split(command)).code == 0
    assert local_packages(user.folder / "envs", ["../ops/python"])


def test_a_folder_that_is_no_submodule_gets_no_git_command(tmp_path):
    write(tmp_path, {".git/config": "", "ops/README.md": ""})
    with pytest.raises(BadInput, match=r"has no setup\.py") as caught:
        local_packages(tmp_path, ["./ops"])
    assert not caught.value.remedy.steps
