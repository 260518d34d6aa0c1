"""Error codes, and the next steps that errors offer."""

import ast
import errno
import os
import re
import shlex
from pathlib import Path

import pytest

from provision.backends.messages import NetworkCause
from provision.core.errors import from_os_error
from tests.support.projects import STACK, create, prefix_of

ROOT = Path(__file__).parents[2]


def offered(text):
    return [shlex.split(line)[1:] for line in text.splitlines() if line.strip().startswith("provision ")]


def test_a_next_step_works_on_the_project_that_was_named(user, world):
    refused = create(user, *STACK, "--locked", "--dir", "my work", "-n", "thesis", "--json", expect=2)
    # `lock` takes no -n.
    assert offered(refused.err) == offered(refused.json["error"]["fix"]) == [["lock", "--dir", "my work"]]
    user.provision(*offered(refused.err)[0], *STACK)
    assert [path.name for path in user.folder.iterdir()] == ["my work"]


@pytest.mark.slow
@pytest.mark.parametrize("where", [("-p", "my env"), ("-n", "thesis")])
def test_the_hint_after_a_creation_keeps_the_project_and_the_environment(user, world, where):
    ran = create(user, *STACK, "--verbose", "--dir", "sub", *where)
    assert ["create", "--with-nvcc", "--dir", "sub", *where] in offered(ran.out + ran.err)


def test_a_kernel_is_refused_for_a_lock_without_ipykernel(user, world):
    user.provision("lock", *STACK, "--dir", "theirs")
    refused = create(user, "--from", "theirs/conda-lock.yml", "--kernel", expect=2)
    assert refused.error_code == "kernel-not-locked"
    assert not prefix_of(user).exists()
    assert not list(user.home.rglob("kernel.json"))


@pytest.mark.parametrize(
    ("number", "code"),
    [
        (errno.ENOSPC, "disk-full"),
        (errno.EDQUOT, "disk-full"),
        (errno.EACCES, "not-writable"),
        (errno.EROFS, "not-writable"),
        (errno.ENOTEMPTY, "system-error"),
        (errno.EMFILE, "system-error"),
    ],
)
def test_a_failure_of_the_system_is_worded_by_its_cause(number, code):
    error = from_os_error(OSError(number, os.strerror(number), "/data/env"))
    assert (error.code, error.summary) == (code, f"/data/env: {os.strerror(number)}.")
    assert ("permissions" in error.fix, "space" in error.fix) == (code == "not-writable", code == "disk-full")


def test_the_command_line_shows_the_systems_cause(user):
    ran = user.provision("create", "--from", "x" * 300, expect=3)
    assert ran.error_code == "system-error"
    assert os.strerror(errno.ENAMETOOLONG) in ran.err


def codes_in(node):
    """The strings that are passed as `code`, or are its default."""
    values = [node.value] if isinstance(node, ast.keyword) and node.arg == "code" else []
    if isinstance(node, ast.arguments):
        defaults = zip(reversed(node.args), reversed(node.defaults), strict=False)
        values = [default for argument, default in defaults if argument.arg == "code"]
    for value in values:
        for choice in (value.body, value.orelse) if isinstance(value, ast.IfExp) else (value,):
            if isinstance(choice, ast.Constant) and isinstance(choice.value, str):
                yield choice.value


def test_the_manual_lists_exactly_the_error_codes_of_the_source():
    trees = (ast.parse(path.read_text()) for path in (ROOT / "provision").rglob("*.py"))
    raised = {code for tree in trees for node in ast.walk(tree) for code in codes_in(node)}
    section = (ROOT / "docs" / "commands.md").read_text().split("\n## Error codes\n")[1].split("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    assert sorted(re.findall(r"`(.*?)`", first_cells)) == sorted(raised | {one.value for one in NetworkCause})
