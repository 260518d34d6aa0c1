import json

import pytest

from provision.environment.installation import Installation
from provision.environment.integrity import conda_package_is_complete, wheel_is_complete

INFO = "lib/python3.11/site-packages/six-1.0.dist-info"


@pytest.fixture
def prefix(tmp_path):
    (tmp_path / INFO).mkdir(parents=True)
    (tmp_path / "conda-meta").mkdir()
    return tmp_path


@pytest.mark.parametrize(
    ("installer", "recorded", "expected"),
    [
        ("conda", "conda", True),
        ("", "", True),
        pytest.param("pip", "pip", True, id="kept from its build"),
        pytest.param("pip", "conda", False, id="replaced by pip"),
        ("pip", None, False),
        ("", None, False),
    ],
)
def test_which_distributions_are_condas(prefix, installer, recorded, expected):
    (prefix / INFO / "INSTALLER").write_text(installer)
    if recorded is not None:
        paths = [{"_path": f"{INFO}/INSTALLER", "size_in_bytes": len(recorded)}]
        (prefix / "conda-meta/six-1.0-0.json").write_text(json.dumps({"paths_data": {"paths": paths}}))
    installation = Installation(prefix)
    assert installation.is_from_conda(installation.wheels["six"]) == expected


def test_the_current_pythons_wheel_wins_and_links_are_not_counted(prefix):
    (prefix / "lib/python3.1").symlink_to("python3.11")
    (prefix / "lib/python3.12/site-packages/six-2.0.dist-info").mkdir(parents=True)
    (prefix / "bin").mkdir()
    (prefix / "bin/python").symlink_to("python3.11")
    installation = Installation(prefix)
    assert [site.parent.name for site in installation.sites] == ["python3.11", "python3.12"]
    assert installation.wheels["six"].version == "1.0"


@pytest.mark.parametrize("data", [b"", b"[]", b"\xff\0,,", b'{"files": 1, "paths_data": {"paths": [1]}}'])
def test_damaged_records_raise_no_error(prefix, data):
    (prefix / INFO / "RECORD").write_bytes(data)
    (prefix / "conda-meta/odd.json").write_bytes(data)
    installation = Installation(prefix)
    assert not wheel_is_complete(installation.wheels["six"])
    assert installation.conda["odd"].files == []
    conda_package_is_complete(prefix, installation.conda["odd"])
