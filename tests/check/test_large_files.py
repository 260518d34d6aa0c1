"""A clone made without Git LFS."""

import pytest

from provision.check.large_files import large_files_row
from provision.sources.scripts import Scripts
from tests.support.projects import write

POINTER = "version https://git-lfs.example.org/spec/v1\noid sha256:00\nsize 9\n"
FILES = {
    ".git/HEAD": "",
    ".gitattributes": "*.gz filter=lfs",
    "README.md": "python fit.py",
    "fit.py": "import net.words",
    "net/words.py": "FILE = HERE / 'vocab.txt.gz'",
    "net/vocab.txt.gz": POINTER,
    "figure.gz": POINTER,
}


def test_git_lfs_is_added_first_and_then_fetches_only_what_the_code_names(tmp_path, monkeypatch):
    write(tmp_path, FILES)
    monkeypatch.setenv("PATH", "")
    assert large_files_row(Scripts(tmp_path), {}.get).result.hint.options == {"add": ["git-lfs"]}
    result = large_files_row(Scripts(tmp_path), {"git-lfs": "3.5"}.get).result
    assert result.status == "fail"
    assert result.hint.arguments[-1].endswith("lfs pull --include net/vocab.txt.gz")


@pytest.mark.parametrize("change", [{"net/vocab.txt.gz": "words"}, {"fit.py": ""}])
def test_a_fetched_or_unused_file_is_no_problem(tmp_path, change):
    write(tmp_path, FILES | change)
    assert large_files_row(Scripts(tmp_path), {}.get) is None
