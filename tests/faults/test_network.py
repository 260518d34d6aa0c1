"""Servers that misbehave, for each of the three clients: rattler, uv and our own."""

import ssl
import subprocess
from itertools import repeat

import pytest

from tests.support.cli import NETWORK_VARIABLES
from tests.support.projects import STACK, create, prefix_of, python_says, site_of
from tests.support.world import World

WORKS = "import torch, sympy; print(sympy.__version__)"
CLIENTS = [("create", "pip-25.0-0.tar.bz2"), ("create", "sympy-1.14.0-py3"), ("pack", "sympy-1.14.0-py3")]
FAULTS = ["reset", "cut", "stall", 429, 503]
CODES = {
    "cut": ["download-interrupted"],
    "stall": ["download-interrupted", "server-unreachable"],
    503: ["server-unreachable"],
    403: ["access-denied"],
    404: ["not-on-server"],
}
pytestmark = pytest.mark.slow


@pytest.fixture
def locked(user, world, tmp_path):
    user.provision("lock", *STACK, PROVISION_CACHE_DIR=str(tmp_path / "another cache"))
    user.variables |= {"UV_HTTP_RETRIES": "1", "PROVISION_HTTP_TIMEOUT": "2"}
    world.requests.clear()


def do(user, command, **options):
    return user.provision(command, *(["--no-check"] if command == "create" else []), **options)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(("command", "file"), CLIENTS)
def test_a_passing_fault_is_retried(user, world, locked, command, file, fault):
    world.faults[file] = iter([fault])
    do(user, command)
    assert next(world.faults[file], "used") == "used"


@pytest.mark.parametrize("fault", CODES)
@pytest.mark.parametrize(("command", "file"), CLIENTS)
def test_a_lasting_fault_ends_with_the_address_and_leaves_nothing(user, world, locked, command, file, fault):
    world.faults[file] = repeat(fault)
    if fault != "stall":
        # rattler's random pauses between its retries may add up to more than the short timeout.
        del user.variables["PROVISION_HTTP_TIMEOUT"]
    ran = do(user, command, expect=3)
    said = ran.err
    assert f"{world.url}/" in said
    assert file in said
    assert ran.error_code in CODES[fault]
    assert sum(file in path for path in world.requests) < 30
    assert not prefix_of(user).exists()
    assert not list(user.folder.glob("*pack*"))


@pytest.mark.parametrize("file", ["repodata.json", "/pypi/sympy"])
def test_locking_survives_a_passing_fault_and_names_a_lasting_one(user, world, tmp_path, file):
    user.variables["UV_HTTP_RETRIES"] = "1"
    world.faults[file] = iter([503])
    user.provision("lock", *STACK, PROVISION_CACHE_DIR=str(tmp_path / "another cache"))
    world.faults[file] = repeat(503)
    said = user.provision("lock", "--update", "sympy", expect=3).err
    assert "503" in said
    assert world.url in said


def test_finished_downloads_are_kept(user, world, locked):
    world.refusals["/files/sympy"] = 404
    create(user, expect=3)
    world.refusals.clear()
    world.refusals["/conda"] = 404
    create(user)
    assert python_says(user, WORKS) == "1.14.0"


@pytest.mark.parametrize("damage", ["emptied", "deleted"])
def test_a_damaged_cache_entry_is_fetched_again(user, world, locked, damage):
    create(user)
    user.provision("remove")
    cache = user.home / ".cache/provision"
    for path in (
        *cache.glob("conda/pip-*/share/pip.txt"),
        *cache.glob("wheels/archive-*/*/sympy/__init__.py"),
    ):
        path.write_text("") if damage == "emptied" else path.unlink()
    create(user)
    assert (prefix_of(user) / "share/pip.txt").read_text() == "25.0"
    assert "1.14.0" in (site_of(user) / "sympy/__init__.py").read_text()


def test_a_proxy_is_used_by_every_client(user, world):
    """The server plays the proxy: nothing listens at the address that it is asked for."""
    nowhere = "http://127.0.0.1:9"
    user.variables |= {"CONDA_CHANNEL_ALIAS": f"{nowhere}/conda", "PIP_INDEX_URL": f"{nowhere}/pypi"}
    user.variables |= {"http_proxy": world.url, "NO_PROXY": "", "no_proxy": ""}
    create(user, *STACK)
    user.provision("pack")
    assert python_says(user, WORKS) == "1.14.0"


def test_a_private_ca_works_when_named_and_is_asked_for_when_not(user, tmp_path):
    script = """
    new="openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    $new -subj /CN=lab -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign
    $new -subj /CN=mirror -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key \\
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
    """
    if subprocess.run(["sh", "-ec", script], cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("making a certificate needs OpenSSL 3")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    world = World(tmp_path / "served", context)
    world.stock()
    user.variables = {
        name: value for name, value in user.variables.items() if name not in NETWORK_VARIABLES
    } | world.variables
    try:
        ran = create(user, *STACK, expect=3)
        assert (ran.error_code, "SSL_CERT_FILE" in ran.err) == ("certificate-not-trusted", True)
        (tmp_path / "empty.pem").touch()
        assert (
            "holds no certificate"
            in create(user, *STACK, expect=2, SSL_CERT_FILE=str(tmp_path / "empty.pem")).err
        )
        (user.home / ".condarc").write_text(f"ssl_verify: {tmp_path}/ca.pem\n")
        create(user, *STACK)
        user.provision("pack")
    finally:
        world.close()
