from provision.check.asserted_versions import asserted_version_rows
from provision.sources.scripts import Scripts
from tests.support.projects import write


def test_an_asserted_version_is_offered(tmp_path):
    write(
        tmp_path, {"README.md": "python train.py", "train.py": 'assert timm.__version__ == "0.3.2"  # check'}
    )
    (row,) = asserted_version_rows(Scripts(tmp_path), {"timm": "0.5.4", "torch": "2.1.0"}.get)
    assert (row.result.status, row.result.hint.options) == ("fail", {"pip": ["timm==0.3.2"]})
    assert not list(asserted_version_rows(Scripts(tmp_path), {"timm": "0.3.2"}.get))
