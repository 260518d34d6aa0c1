"""Locks that pass between conda-lock and provision."""

from dataclasses import replace

import pytest
import yaml

from provision.backends.mirrors import wheel_mirrors
from provision.core.errors import BadInput
from provision.lockfile.file import lock_text
from provision.lockfile.foreign import read_any_lock
from provision.lockfile.model import Package

PYTHON = {
    "name": "python",
    "version": "3.11.0",
    "manager": "conda",
    "platform": "linux-64",
    "url": "https://example.org/t/$LAB_TOKEN/lab/linux-64/python-3.11.0-0.conda",
    "hash": {"md5": "0" * 32},
}


def theirs(folder, *packages):
    path = folder / "conda-lock.yml"
    path.write_text(yaml.safe_dump({"version": 1, "package": [PYTHON, *packages]}))
    return read_any_lock(path, "linux-64")


def test_a_variable_without_braces_is_filled_in(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_TOKEN", "s3cret")
    lock = theirs(tmp_path)
    assert "/t/s3cret/lab/" in wheel_mirrors().to_local(lock.packages[0].url)
    assert lock.channels == ("https://example.org/t/${LAB_TOKEN}/lab",)


def test_a_wheel_without_a_hash_gets_a_way_out_that_keeps_their_lock(tmp_path):
    url = "https://example.org/tool-1-py3-none-any.whl"
    with pytest.raises(BadInput, match="tool has no valid hash") as refusal:
        theirs(tmp_path, PYTHON | {"name": "tool", "manager": "pip", "url": url, "hash": {}})
    assert "environment.yml" in refusal.value.fix


def test_conda_lock_gives_pip_a_git_address_unchanged(tmp_path):
    from conda_lock.conda_lock import render_lockfile_for_platform
    from conda_lock.lockfile import parse_conda_lock_file

    url = f"git+https://example.org/tool@{'a' * 40}#subdirectory=python"
    lock = theirs(tmp_path)
    ours = replace(lock, packages=(*lock.packages, Package("tool", "1", "pip", url, "a" * 40)))
    (tmp_path / "ours.yml").write_text(lock_text([ours]))
    lines = render_lockfile_for_platform(
        lockfile=parse_conda_lock_file(tmp_path / "ours.yml"),
        include_dev_dependencies=False,
        extras=None,
        kind="explicit",
        platform="linux-64",
    )
    assert f"# pip tool @ {url}" in lines
