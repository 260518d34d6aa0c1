import os

import pytest

from provision.environment.installation import Installation
from provision.environment.integrity import edits_of, files_match


@pytest.mark.parametrize("count", [1, 20])
def test_each_missing_or_resized_file_is_noticed_whether_or_not_its_folder_is_listed(tmp_path, count):
    (tmp_path / "site/deep").mkdir(parents=True)
    sizes = [(f"{folder}{number}", None) for folder in ("", "deep/", "../") for number in range(count)]
    sizes.append(("deep/a.so", 4))
    root = tmp_path / "site"
    for path, _ in sizes:
        (root / path).write_text("text")
    assert files_match(root, sizes)
    for path, size in sizes:
        (root / path).write_text("longer")
        assert files_match(root, sizes) == (size is None)
        (root / path).unlink()
        assert not files_match(root, sizes)
        (root / path).write_text("text")


def test_a_dangling_link_is_there_and_a_missing_root_is_not(tmp_path):
    (tmp_path / "link").symlink_to("nowhere")
    assert files_match(tmp_path, [("link", None)])
    assert not files_match(tmp_path / "gone", [])


def test_a_command_that_conda_wrote_is_no_edit_of_the_record_that_its_package_ships(tmp_path):
    info = tmp_path / "lib/python3.11/site-packages/tool-1.0.dist-info"
    for folder in (info, tmp_path / "bin", tmp_path / "conda-meta"):
        folder.mkdir(parents=True)
    (info / "RECORD").write_text(f"../../../bin/tool,sha256={'A' * 43},1\n")
    os.utime(info / "RECORD", (0, 0))
    (tmp_path / "bin/tool").write_text("another first line")
    for installer, edits in (("conda", []), ("uv", [tmp_path / "bin/tool"])):
        (info / "INSTALLER").write_text(installer)
        installation = Installation(tmp_path)
        assert edits_of(installation, installation.wheels["tool"]) == edits
