from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provision.core import documents
from provision.core.errors import BadInput
from provision.project.contents import recipe_text
from provision.recipe.editor import edit_recipe
from provision.recipe.model import Recipe
from provision.recipe.reader import parse_recipe, read_recipe
from provision.recipe.values import parse_cuda
from provision.render.templates import Templates

CLEAN = "version: 1\ncuda: 11.7\npython: 3.10\nwith: [pyg]\nadd:\n  - scipy=1.10\nvariables:\n  WHO: Zoë\n"


def parse(text):
    return parse_recipe(documents.parse(text, "provision.yml"))


@pytest.mark.parametrize("typed", ["11.7", "11.7.1", "cu117", "CU117", "+cu117", "117", "cuda11.7", " 11.7 "])
def test_cuda_as_people_type_it(typed):
    assert str(parse_cuda(typed)) == "11.7"


def test_an_unquoted_python_keeps_its_zero():
    assert str(parse(CLEAN).python) == "3.10"


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-32")),
        *(CLEAN.replace("\n", end).encode() for end in ("\r\n", "\r", "  \n\n", " # note\n")),
        f"---\n{CLEAN}...\n".encode(),
        CLEAN.replace("scipy", "SciPy").replace("[pyg]", "PyG").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    (tmp_path / "provision.yml").write_bytes(saved)
    assert read_recipe(tmp_path / "provision.yml") == parse(CLEAN)


@pytest.mark.parametrize(
    ("text", "summary", "fix"),
    [
        ("cuda: 11.7\npyhton: 3.10", "line 2: unknown key 'pyhton'", "Did you mean 'python'?"),
        ("cuda: 11.7\nadd:\n\t- scipy", "line 3: this is not valid YAML", "not tabs"),
        ("cuda: [11.7", "not valid YAML", "Correct"),
        ("cuda: 11.7\ncuda: 12.1", "line 2: 'cuda' is already set on line 1", "Keep one"),
        ("version: 2", "format version 2 is newer", "Upgrade"),
        ("<<<<<<< HEAD\ncuda: 11.7", "merge conflict", "provision lock"),
        ("variables: {PATH: /x}", "cannot replace PATH", "activate.d"),
        ("variables: {'a;b': x}", "cannot be a variable's name", "letters"),
        ("pip: ['x @ https://me:secret@example.org/x.whl']", "holds a password", ".netrc"),
        (
            "a: &a [x,x,x,x,x,x,x,x,x]\n"
            + "".join(f"{b}: &{b} [{f'*{a},' * 9}]\n" for a, b in zip("abcdefg", "bcdefgh", strict=True)),
            "expands too far",
            "aliases",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named_with_its_line(text, summary, fix):
    with pytest.raises(BadInput) as raised:
        parse(text)
    assert summary in raised.value.summary
    assert fix in raised.value.fix


any_text = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")) | st.sampled_from(
    ["", "no", "null", "~", "3.10", "a: b", "# c", "a #b", "{{ x }}", "a,b", "x:", "<<<<<<< a"]
)


@given(any_text)
def test_any_value_survives_being_written_and_edited(value):
    recipe = Recipe(variables={"VALUE": value, "NO": "x"})
    text = recipe_text(Templates(), recipe)
    assert parse(text) == recipe
    assert parse(edit_recipe(text, replace(recipe, pip=("einops",)))) == replace(recipe, pip=("einops",))
    assert parse(edit_recipe("cuda: auto\n", recipe)) == recipe


@pytest.mark.parametrize(
    "value", ["TRUE", "+1", "0o17", "1e3", "2020-13-45", "2024-01-01T00:00:00.5Z", "1_000", "="]
)
def test_an_edit_leaves_other_values_as_they_were_typed(value):
    text = f"variables:\n  VALUE: {value}\n  EMPTY:\n"
    edited = edit_recipe(text, replace(parse(text), python=parse(CLEAN).python))
    assert edited == f'{text}python: "3.10"\nversion: 1\n'
