"""The data files, and the dialect that they are written in."""

import re
from pathlib import Path

import pytest
import typer
import yaml

from provision.catalog import load_catalog
from provision.cli.app import app
from provision.core.documents import TextLoader
from provision.core.remedies import NextStep
from provision.explain import templates
from provision.explain.derived_facts import STEPS
from provision.explain.exceptions import CLASH, MIXED, NOT_INSTALLED, PYTHON_CLASH
from provision.explain.patterns import Pattern
from provision.explain.prefilter import PhraseFilter, WordFilter
from provision.explain.rules import DATA, load_rules
from tests.support.logs import explain_text

RULES = load_rules().rules
CODES = {rule.code for rule in RULES} | {CLASH, PYTHON_CLASH, NOT_INSTALLED, MIXED}


def test_rules_name_only_codes_and_steps_that_exist():
    for rule in RULES:
        assert {*rule.explains, *rule.replaces} <= CODES
        assert set(rule.derive) <= set(STEPS)
        assert rule.severity in ("error", "warning", "info")


def test_every_wording_of_a_rule_gives_a_summary_and_advice():
    for rule in RULES:
        for pattern in rule.match:
            known = {*pattern.regex.groupindex, *rule.when}
            for texts in (rule.summary, rule.advice):
                needed = re.findall(r"\{(\w+)\??\}", re.sub(r"\[\[.*?\]\]", "", texts[-1]))
                assert set(needed) <= known, (rule.code, pattern.source)


def test_every_provision_command_is_a_next_step_that_the_cli_accepts():
    cli = typer.main.get_command(app)
    commands = {template for rule in RULES for template in rule.commands if "provision" in template}
    assert len(commands) > 10
    for template in commands:
        every_fact = dict.fromkeys(re.findall(r"\{(\w+)", template), "1")
        (step,) = templates.commands([template], every_fact)
        assert isinstance(step, NextStep), template
        # This parses the flags without running the command.
        cli.commands[step.command].make_context(step.command, step.flags())


def test_no_sentence_spells_a_provision_command():
    command = re.compile(rf"provision (?:{'|'.join(typer.main.get_command(app).commands)})\b")
    sentences = [text for rule in RULES for text in (*rule.summary, *rule.notes, *rule.advice)]
    assert [text for text in sentences if command.search(text)] == []


def test_the_rules_know_every_pyg_extension_of_the_catalog():
    for name in load_catalog().pyg_extensions:
        (finding,) = explain_text(f"PyTorch and {name} were compiled with different CUDA versions", {})
        assert (finding.code, finding.facts["package"]) == ("pyg-cuda-mismatch", name)


def test_a_training_log_passes_no_rules_prefilter():
    log = b"INFO Epoch 3, step 40: train loss 0.3, lr 1e-4, cuda memory 9 GiB, 4.1it/s, error rate 2%"
    word_filter = WordFilter(log)
    exact = [pattern for rule in RULES if not rule.is_hint for pattern in rule.match]
    assert [pattern.text for pattern in word_filter.passing(exact)] == []


@pytest.mark.parametrize(
    ("source", "text", "matches"),
    [
        ("out of memory", "OUT of\nmemory", True),
        ("colou?r (?:red|blue)", "color blue", True),
        ("red|blue", "blue", True),
        ("(?:very )?red(?! wine)", "red", True),
        ("[a (|]x(?P<n>yz)+", "(xyzyz", True),
        (r"sm_\d{2,3}a", "sm_90a", True),
        ("colour (?:red|blue)", "colour green", False),
        (r"Errno {1,2}28\]", "errno  28]", True),
        ("driver~too old", "driver 470.1 is\ntoo old", True),
        ("driver~too old", "driver is new", False),
    ],
)
def test_the_prefilter_agrees_with_the_pattern(source, text, matches):
    pattern = Pattern(source)
    assert bool(pattern.regex.search(text)) == WordFilter(text.encode()).allows(pattern) == matches
    assert PhraseFilter(text).allows(pattern) == matches


@pytest.mark.parametrize(
    ("source", "text"), [("driver~too old", "the driver works. The GPU is too old"), ("a: (?!b)", "a: b")]
)
def test_a_pattern_does_not_overreach(source, text):
    assert not Pattern(source).regex.search(text)


def test_the_rules_also_load_without_libyaml():
    for text in map(Path.read_bytes, DATA.rglob("*.yml")):
        assert yaml.load(text, yaml.BaseLoader) == yaml.load(text, TextLoader)


def test_every_pattern_compiles():
    book = load_rules()
    lists = [book.mentions, book.nonfatal]
    lists += [each for rule in RULES for each in (rule.match, rule.near, rule.unless, rule.unless_after)]
    assert all(part.regex for patterns in lists for each in patterns for part in (each, *each.companions))


def test_the_manual_lists_every_code():
    manual = (Path(__file__).parents[2] / "docs" / "explain.md").read_text()
    assert {code for code in CODES if f"`{code}`" not in manual} == set()
