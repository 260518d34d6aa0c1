"""The user's settings for uv, rattler and logins, read as those programs document them."""

import os

import pytest

from provision.backends import uv
from provision.backends.download import download
from provision.core.progress import Progress
from provision.solve.wheel_solver import declare_metadata
from tests.support.projects import STACK, locked


@pytest.fixture
def here(user, world, monkeypatch):
    """This process gets the variables and the folder of `user`."""
    for name in [name for name in os.environ if name.startswith(("UV_", "PIP_", "XDG_", "PROVISION_"))]:
        monkeypatch.delenv(name)
    for name, value in user.variables.items():
        monkeypatch.setenv(name, value)
    # Should a setting be lost, uv's own default index is still not reached.
    for name in ("HTTPS_PROXY", "https_proxy"):
        monkeypatch.setenv(name, world.url)
    monkeypatch.chdir(user.folder)
    return monkeypatch


def test_ones_own_ways_with_uv_stay_out_of_the_lock(user, world):
    world.wheel("sympy", "1.13.0")
    user.provision("lock", *STACK, UV_RESOLUTION="lowest", UV_WORKING_DIR=str(user.home))
    assert locked(user)["sympy"] == "1.14.0"


@pytest.mark.parametrize(
    ("name", "value"), [("UV_CONFIG_FILE", "site.toml"), ("UV_NO_CONFIG", "1"), ("UV_PROJECT", "/")]
)
def test_uv_reads_what_we_declare_wherever_the_user_points_it(user, world, here, tmp_path, name, value):
    (user.folder / "site.toml").write_text(f'index-url = "{world.url}/pypi"')
    if name == "UV_CONFIG_FILE":
        here.delenv("PIP_INDEX_URL")
    here.setenv(name, value)
    declare_metadata(tmp_path, {("numpy", "2.2.0"): ["sympy"]})
    outcome = uv.run(["pip", "compile", "-", "--output-file=solved.txt"], tmp_path, "numpy")
    assert outcome.ok, outcome.report
    assert "sympy==1.14.0" in (tmp_path / "solved.txt").read_text()


def test_our_own_downloads_use_the_named_netrc_without_being_asked(user, world, here):
    world.logins["files"] = "robot:s3cret"
    (user.folder / "logins").write_text("machine 127.0.0.1 login robot password s3cret\n")
    here.setenv("NETRC", str(user.folder / "logins"))
    path = "/files/numpy-2.2.0-py3-none-any.whl"
    assert download(world.url + path, "numpy", Progress())
    assert world.requests == [path]


def test_a_mirror_whose_address_is_no_url(user, world):
    said = user.provision("lock", *STACK, expect=2, CONDA_CHANNEL_ALIAS="http://me:s3cret@127.0.0.1:port").err
    assert ("invalid port" in said, "s3cret" in said) == (True, False)


def test_a_uv_that_is_kept_offline_is_not_blamed_on_the_stack(user, world):
    assert "unset UV_OFFLINE" in user.provision("lock", *STACK, expect=3, UV_OFFLINE="1").err


def test_a_place_in_the_users_file_stays_relative_to_that_file(user, world, here, tmp_path):
    (user.folder / "wheels").symlink_to(world.root / "files")
    (user.folder / "site.toml").write_text('no-index = true\nfind-links = ["wheels"]\n')
    here.setenv("UV_CONFIG_FILE", "site.toml")
    declare_metadata(tmp_path, {("numpy", "2.2.0"): ["sympy"]})
    outcome = uv.run(["pip", "compile", "-", "--output-file=solved.txt"], tmp_path, "numpy")
    assert outcome.ok, outcome.report
    assert "sympy==1.14.0" in (tmp_path / "solved.txt").read_text()
