"""A secret in any part of a URL reaches no project file and no message."""

import json

import pytest

from provision.core import redact
from tests.support.projects import STACK, create, pip, python_says

SECRET = "Zq8Xk2Lm9Pw4Rt7Vb3"


def assert_no_secret(user, ran):
    written = "".join(path.read_text() for path in user.folder.glob("*.yml"))
    assert [line for line in (written + ran.out + ran.err).splitlines() if SECRET in line] == []


@pytest.mark.parametrize(
    "tail",
    ["?token={}", "?a=1&code={}", "?passwd={}", "?jwt={}", "#token={}", "#sha256=00&access_token={}"],
)
def test_a_secret_in_a_query_or_a_fragment_is_removed_and_a_variable_stays(tail):
    url = "https://example.org/x.whl"
    assert redact(f"at {url}{tail.format(SECRET)} now") == f"at {url} now"
    assert redact(url + tail.format("${TOKEN}")) == url + tail.format("${TOKEN}")


@pytest.mark.parametrize("tail", ["#sha256=00ff", "#egg=key&subdirectory=auth", "?encode=1", " #token=1"])
def test_an_ordinary_query_or_fragment_stays(tail):
    assert redact(f"https://example.org/x.whl{tail}") == f"https://example.org/x.whl{tail}"


@pytest.mark.parametrize("key", ["pip", "channels", "indexes", "find_links"])
def test_a_recipe_with_a_secret_in_a_fragment_is_refused(user, world, key):
    address = f"{'x @ ' if key == 'pip' else ''}{world.url}/x.whl#token={SECRET}"
    (user.folder / "provision.yml").write_text(json.dumps({key: [address]}))
    ran = user.provision("render", *STACK, expect=2)
    assert (ran.error_code, SECRET in ran.err) == ("secret-in-address", False)


@pytest.mark.slow
@pytest.mark.parametrize("variable", ["UV_EXTRA_INDEX_URL", "UV_INDEX"])
def test_a_token_in_the_path_of_a_further_index_is_not_locked(user, world, variable):
    world.private_wheel("internal", "1.0", SECRET)
    address = f"{world.url}/{SECRET}/simple"
    user.variables[variable] = f"lab={address}" if variable == "UV_INDEX" else address
    assert_no_secret(user, user.provision("lock", "--verbose", *STACK, *pip("internal")))
    assert_no_secret(user, create(user, "--verbose", "--locked"))
    assert python_says(user, "import internal; print(internal.__version__)") == "1.0"


@pytest.mark.slow
@pytest.mark.parametrize("variable", ["PROVISION_TORCH_INDEX", "CONDA_CHANNEL_ALIAS", "PIP_INDEX_URL"])
def test_a_token_in_the_path_of_a_failing_mirror_is_not_printed(user, world, variable):
    user.variables[variable] = f"{world.url}/{SECRET}/missing"
    assert_no_secret(user, user.provision("lock", "--verbose", *STACK, expect=None))
