"""The user's settings for uv, rattler and logins, read as those programs document them."""

import os

import pytest

from provision.backends import uv
from provision.backends.download import download
from provision.backends.mirrors import wheel_mirrors
from provision.core.files import digest
from provision.core.progress import Progress
from tests.support.projects import STACK, create, lock_document, locked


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
    uv.declare_metadata(tmp_path, {("numpy", "2.2.0"): ["sympy"]})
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
    ran = user.provision("lock", *STACK, expect=3, UV_OFFLINE="1")
    assert (ran.error_code, "unset UV_OFFLINE" in ran.err) == ("uv-offline", True)


def test_a_place_in_the_users_file_stays_relative_to_that_file(user, world, here, tmp_path):
    (user.folder / "wheels").symlink_to(world.root / "files")
    (user.folder / "site.toml").write_text('no-index = true\nfind-links = ["wheels"]\n')
    here.setenv("UV_CONFIG_FILE", "site.toml")
    uv.declare_metadata(tmp_path, {("numpy", "2.2.0"): ["sympy"]})
    outcome = uv.run(["pip", "compile", "-", "--output-file=solved.txt"], tmp_path, "numpy")
    assert outcome.ok, outcome.report
    assert "sympy==1.14.0" in (tmp_path / "solved.txt").read_text()


@pytest.mark.parametrize(
    ("part", "is_token"),
    [
        ("pypi-remote-2024", False),
        ("Team_Wheels_py311", False),
        ("SECRETTOKEN1234", True),
        ("3f2b8c1e-9a4d-4e7b-8c2f-1d5e6a7b8c9d", True),
        ("aBxQ-ZkLmnOpq12", True),
    ],
)
def test_only_a_token_in_a_mirrors_path_is_kept_out_of_the_lock(here, part, is_token):
    here.setenv("PIP_INDEX_URL", f"https://example.org/{part}/simple")
    url, hidden = (f"https://example.org/{name}/a.whl" for name in (part, "${PROVISION_INDEX_TOKEN}"))
    assert wheel_mirrors().to_public(url) == (hidden if is_token else url)
    assert wheel_mirrors().to_local(hidden) == url
    assert "PROVISION_INDEX_TOKEN" not in os.environ


def test_one_projects_logins_and_secrets_do_not_apply_to_the_next(here):
    here.setenv("LAB", "lab-secret")
    first = wheel_mirrors(["https://robot:${LAB}@example.org/simple"])
    assert first.to_local("https://example.org/a.whl") == "https://robot:lab-secret@example.org/a.whl"
    url = "https://example.org/lab-secret/a.whl"
    assert wheel_mirrors().to_local(url) == wheel_mirrors().to_public(url) == url


def test_a_locked_url_loses_its_login_and_keeps_the_query_that_the_download_needs(here):
    url = "example.org/a.whl?sig=abcdef"
    assert wheel_mirrors().to_public(f"https://me:s3cret@{url}") == f"https://{url}"


def test_the_lock_identifies_the_index_by_its_address_without_the_login(user, world):
    user.provision("lock", *STACK, PIP_INDEX_URL=world.url.replace("//", "//me:s3cret@") + "/pypi/")
    assert digest(f"{world.url}/pypi")[:12] in lock_document(user)["metadata"]["custom_metadata"].values()


def test_the_proxy_in_condarc_serves_every_client(user, world):
    nowhere = "http://127.0.0.1:9"
    user.variables |= {"CONDA_CHANNEL_ALIAS": f"{nowhere}/conda", "PIP_INDEX_URL": f"{nowhere}/pypi"}
    user.variables |= {"NO_PROXY": "", "no_proxy": ""}
    (user.home / ".condarc").write_text(f"proxy_servers:\n  http: {world.url}\n")
    create(user, *STACK)
    user.provision("pack")


def test_the_newer_variable_for_the_index_wins_in_every_solve(user, world):
    user.provision("lock", *STACK, UV_DEFAULT_INDEX=f"{world.url}/pypi", UV_INDEX_URL=f"{world.url}/other")
    assert [path for path in world.requests if path.startswith("/other")] == []
