import json

import pytest

from provision.install.cache import drop_if_damaged
from provision.lockfile.model import Package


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
