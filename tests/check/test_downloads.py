"""Data that does not come with its package."""

import sys
from pathlib import Path

import pytest

from provision.check.downloads import hub_models_row, nltk_data_row
from provision.check.missing import missing_nltk_data
from provision.check.probe import Prober
from provision.sources.scripts import Scripts
from tests.support.projects import write

# It has WordNet, and fails in NLTK's own words for the rest.
NLTK = """
from types import SimpleNamespace as Part
def lacks(name):
    def use(*_):
        raise LookupError(f"Resource \\x1b[93m{name}\\x1b[0m not found.\\n  Please use the NLTK Downloader")
    return use
sent_tokenize = lacks("punkt_tab")
corpus = Part(stopwords=Part(ensure_loaded=lacks("stopwords")), wordnet=Part(ensure_loaded=dict))
"""


def scripts_with(folder, code):
    write(folder / "paper", {"README.md": "python train.py", "train.py": "import text", "text.py": code})
    return Scripts(folder / "paper")


def nltk_result(folder, code):
    write(folder, {"site/nltk.py": NLTK})
    prober = Prober(Path(sys.executable), {"PYTHONPATH": str(folder / "site")}, 60)
    row = nltk_data_row(scripts_with(folder, f"import nltk\n{code}"), prober)
    return row and row.result


def test_stop_words_that_are_read_at_the_start_fail_the_check(tmp_path):
    found = nltk_result(tmp_path, "STOP = set(stopwords.words('english'))")
    assert (found.status, found.hint.options) == ("fail", {"add": ["nltk_data"]})
    assert "stopwords (text.py:2)" in found.detail


def test_data_for_a_function_is_a_warning_and_a_new_format_is_downloaded(tmp_path):
    found = nltk_result(tmp_path, "def split(text):\n    return nltk.word_tokenize(text)")
    assert found.status == "skip"
    assert found.detail.endswith("provision run -- python -m nltk.downloader punkt_tab")


@pytest.mark.parametrize(
    "code",
    [
        "nltk.download('stopwords')\nstopwords.words()",
        "from nltk import download\nstopwords.words()",
        "nltk.data.path.append('.')\nstopwords.words()",
        "wordnet.synsets('a')",
        "vocabulary.words()",
    ],
)
def test_data_that_is_there_or_that_the_code_fetches_is_not_named(tmp_path, code):
    assert nltk_result(tmp_path, code) is None


def test_the_latest_nltk_quotes_the_name():
    assert missing_nltk_data("*** Resource 'omw-1.4' not found. Please use the NLTK Downloader") == "omw-1.4"


@pytest.mark.parametrize(
    ("code", "is_named"),
    [
        ("words = Tokenizer.from_pretrained('gpt2')", True),
        ("def load():\n    return Tokenizer.from_pretrained('gpt2')", False),
        ("words = Tokenizer.from_pretrained('./gpt2')", False),
        ("words = Tokenizer.from_pretrained('assets/gpt2')", False),
        ("words = Tokenizer.from_pretrained('checkpoints/gpt2')", False),
        ("words = Tokenizer.from_pretrained('gpt2', local_files_only=True)", False),
    ],
)
def test_a_model_that_is_downloaded_at_the_start_is_named(tmp_path, code, is_named):
    write(tmp_path, {"paper/assets/README.md": ""})
    row = hub_models_row(scripts_with(tmp_path, code))
    assert ("gpt2 (text.py:1)" in row.result.detail) if is_named else row is None
