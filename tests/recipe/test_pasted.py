"""Documents as they come from a web page, a chat or a JSON writer."""

import json

import pytest

from provision.core import documents
from provision.core.errors import BadInput


def read(tmp_path, text):
    (tmp_path / "file").write_text(text)
    return documents.load(tmp_path / "file").fields()


def test_non_breaking_spaces_lay_a_file_out_and_stay_inside_a_value(tmp_path):
    fields = read(tmp_path, "name:\xa0my\xa0env\npip:\n\xa0\xa0-\xa0tqdm\n  - rich\n")
    assert fields["name"].text() == "my\xa0env"
    assert [item.text() for item in fields["pip"].items()] == ["tqdm", "rich"]


@pytest.mark.parametrize("value", ["/opt/\U0001f680/größe", "\\ud83d\\ude80"])
def test_every_escape_of_json_is_read(tmp_path, value):
    assert read(tmp_path, json.dumps({"home": value}))["home"].text() == value


@pytest.mark.parametrize(
    ("text", "advice"), [("```yaml\ncuda: 11.7\n```\n", "```"), ('{"a": 1,\n// why\n"b": 2}', "comment")]
)
def test_what_came_along_with_the_text_is_named(tmp_path, text, advice):
    with pytest.raises(BadInput) as refusal:
        read(tmp_path, text)
    assert advice in refusal.value.fix
